"""`read`: from a file or a data frame to a collection."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.data.options import ReadOptions
from topicgrove.errors import InputError
from topicgrove.readers.columns import choose_roles
from topicgrove.readers.delimited import read_delimited
from topicgrove.readers.frames import is_frame, read_frame
from topicgrove.readers.items import gather_items, select_rows
from topicgrove.readers.json_lines import read_json_lines
from topicgrove.readers.keywords import checked_options
from topicgrove.readers.table import Table

_FORMATS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}
_WANTED = f"Give a table named {', '.join(f'*{suffix}' for suffix in _FORMATS)}, gzipped or not."


def read(
    source: Any,
    *,
    image: str | None = None,
    tags: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | None = None,
    label: str | None = None,
    time: str | None = None,
    where: Mapping[str, Any] | None = None,
    features: str | Iterable[str] | None = None,
    grid: int | None = None,
    scale: int | None = None,
    codebook_size: int | None = None,
    min_df: int | float | None = None,
    max_df: int | float | None = None,
    stop_words: str | Iterable[str] | None = None,
    pretokenized: bool | None = None,
    tag_separator: str | None = None,
    strict: bool = False,
    cache: bool = True,
    like: Any = None,
) -> Collection:
    """Read a table with one item a row. Any item may lack any mode.

    No picture is opened and no word is dropped yet: a fit does that, by the options given here.

    Parameters
    ----------
    source : path, or a pandas or Polars data frame
        A CSV, TSV or JSON Lines file, gzipped or not.
    image : str
        The column of picture paths, relative to the table. By default `image` or `file_name`.
    tags, text : str or list of str
        Columns that each become a mode. By default `tags` and `keywords`, and `text`, `caption`
        and `captions`. An empty list reads none.
    id, label, time : str
        Columns that are kept, but never used as features. By default `id`; `label`; and `time`,
        `date` or `year`. Without an id, an item has its picture's path, else its row's number.
    where : dict
        Keep the rows that hold this value, or one of this list of values, in each column.
    features : str or list of str
        How pictures become modes: "sift", "color", both (the default) or "none".
    grid, scale, codebook_size : int
        The pixels between patches, a patch's width, and the number of visual words in a mode.
    min_df, max_df : int or float
        Drop words in fewer or more items than this number, or this share.
    stop_words : str or list of str
        Words to drop. "en" stands for the English list, and "none" for no list.
    pretokenized : bool
        Split text at spaces alone, and take the entries of a list as they are.
    tag_separator : str
        What stands between tags. By default it is decided for each column.
    strict : bool
        Make an unreadable picture an error rather than a warning.
    cache : bool
        Keep pictures' descriptors on disk for the next fit.
    like : fitted model or Collection
        Read the source as that one was read. Columns that this source lacks are missing modes.
    """
    given = checked_options(
        image=image,
        tags=tags,
        text=text,
        id=id,
        label=label,
        time=time,
        features=features,
        grid=grid,
        scale=scale,
        codebook_size=codebook_size,
        min_df=min_df,
        max_df=max_df,
        stop_words=stop_words,
        pretokenized=pretokenized,
        tag_separator=tag_separator,
    )
    if where is not None and not (
        isinstance(where, Mapping) and all(isinstance(name, str) for name in where)
    ):
        raise InputError(f'`where` is {where!r:.60}. Give a dict such as {{"split": "train"}}.')
    earlier = _options_of(like)
    table = _open(source)
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a table with one item a row.")
    roles = choose_roles(table, ReadOptions(**given), earlier)
    options = replace(earlier or ReadOptions(), **given)
    collection = gather_items(table, select_rows(table, where or {}), roles, options)
    return replace(collection, strict=bool(strict), cache=bool(cache))


def _options_of(like: Any) -> ReadOptions | None:
    items = getattr(like, "items_", like)
    options = items.options if isinstance(items, Collection) else items
    if options is not None and not isinstance(options, ReadOptions):
        raise InputError(f"`like` is {like!r:.60}. Give a fitted model or a Collection.")
    return options


def _open(source: Any) -> Table:
    if is_frame(source):
        return read_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give the path of a table, or a pandas or "
            "Polars data frame. Matrices and lists of texts go straight to a model's `fit`."
        )
    if "://" in str(source):
        raise InputError(f"{source} is an address. Download the file, and give its path.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (pathlib's raises for an overlong name)
        raise InputError(f"{path} is a folder. {_WANTED}")
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _FORMATS:
        raise InputError(f"{path} is not in a format that topicgrove reads. {_WANTED}")
    return _FORMATS[suffix](path)
