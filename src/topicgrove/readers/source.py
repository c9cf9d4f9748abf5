"""`read`: from a file, a folder or a data frame to a collection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.join import stamps_of
from topicgrove.data.options import Columns, ReadOptions
from topicgrove.data.packed import RowsById
from topicgrove.errors import InputError
from topicgrove.numerics.scratch import Spool
from topicgrove.readers.files.encodings import one_encoding_warning
from topicgrove.readers.items.assembly import gather_items
from topicgrove.readers.items.counts import open_with_counts
from topicgrove.readers.items.embeddings import read_embeddings
from topicgrove.readers.items.labels import names_a_file, with_column
from topicgrove.readers.items.passages import into_passages
from topicgrove.readers.items.roles import choose_roles, named_columns
from topicgrove.readers.items.rows import select_rows
from topicgrove.readers.items.stacking import Stack
from topicgrove.readers.options import checked_options
from topicgrove.readers.origin import origin_of
from topicgrove.readers.parts import open_parts
from topicgrove.readers.stamps import UNKNOWN
from topicgrove.readers.table import Hints, Table
from topicgrove.readers.videos.speech import speech_model
from topicgrove.readers.videos.threads import decoding_jobs
from topicgrove.storage.inputs import protect_items, recording

_FILE_ROLES = ("id", "label", "time")  # Each may be a file with a value on each line.


def read(
    source: Any = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    image: str | None = None,
    video: str | None = None,
    videos: bool = False,
    transcribe: bool | str | Path | None = None,
    tags: str | Iterable[str] | None = None,
    text: str | Iterable[str] | None = None,
    id: str | Path | None = None,
    label: str | Path | None = None,
    time: str | Path | None = None,
    language: str | None = None,
    where: Mapping[str, Any] | None = None,
    counts: Any = None,
    vocabulary: Any = None,
    embedding: Any = None,
    features: str | Iterable[str] | None = None,
    grid: int | None = None,
    scale: int | None = None,
    codebook_size: int | None = None,
    min_df: int | float | None = None,
    max_df: int | float | None = None,
    stop_words: str | Iterable[str] | None = None,
    phrases: bool | None = None,
    lemmas: bool | None = None,
    passages: bool | int | None = None,
    name_in: str | None = None,
    pretokenized: bool | None = None,
    tag_separator: str | None = None,
    strict: bool = False,
    cache: bool = True,
    like: Any = None,
) -> Collection:
    """Read a collection as it is kept. Any item may lack any mode.

    No picture is opened and no word is dropped yet: a fit does that, by the options given here.
    Videos are decoded, since each of their shots is an item.

    Parameters
    ----------
    source : path, or a pandas or Polars data frame
        A folder of photos or videos; a table (CSV, TSV, JSON, JSON Lines, Parquet or xlsx) or its
        shards; a data set (COCO, Flickr8k, MIRFLICKR, Hugging Face or WebDataset); plain text; or
        a file of counts, which becomes the mode "words". It may be left out if `counts` is given.
    format : str
        The source's layout, such as "csv" or "ldac". By default its name and content tell that.
    encoding : str
        Of text files, such as "cp1251". By default it is recognised.
    image : str
        The column of picture paths, relative to the table. By default `image` or `file_name`.
    video : str
        The column of video paths, relative to the table. By default `video`; "" reads none.
    videos : bool
        In a folder of photos, make the shots of its videos items too.
    transcribe : bool or str
        Let Whisper write down the speech in videos that have no subtitles, and make files of sound
        items too, cut into passages. True is "openai/whisper-base"; or give a hub name or folder.
    tags, text : str or list of str
        Columns that each become a mode. By default `tags` and `keywords`, and `text`, `caption`
        and `captions`. An empty list reads none.
    id, label, time : str
        Columns that are kept, but never used as features. By default `id`; `label`; and `time`,
        `date` or `year`. Without an id, an item has its picture's path, else its row's number.
        Each may also be a text file with one value a line, for each row of the source.
    language : str
        A column that says each row's language. Text is then split into one mode for each.
    where : dict
        Keep the rows that hold this value, or one of this list of values, in each column.
    counts : path or matrix, or a dict by name of those
        Each entry is a mode, with a row for each row of the source before `where`; without a name
        it is "words". A file is LDA-C, UCI bag of words, Matrix Market, svmlight, MALLET lines,
        GibbsLDA++ lines or SciPy's .npz.
    vocabulary : path or list of str, or a dict by name of those
        The words of counts, in the order of their ids. By default `FILE.vocab`, `vocab.NAME.txt`
        for `docword.NAME.txt`, or `vocab.txt` beside the file. Without one, or with "none", words
        are their ids, counted from 0.
    embedding : path, array, data frame, or a list or a dict by name of those
        Ready vectors, each entry a mode: a .npy file or an array with a row for each row of the
        source before `where`, or a table that is joined by id. A pattern joins several .npy files.
        A row of NaN is a missing vector. The pictures are then not described, unless `features` is
        given too.
    features : str or list of str
        How pictures become modes: "sift" and "color" (the default), "regions", "none", "siglip2",
        or another image encoder's hub name or folder, such as "facebook/dinov2-small". "siglip2"
        suits photos best, and downloads 1.5 GB on its first use. For vectors of the texts, give
        "minilm", "minilm-multilingual", or another sentence encoder's hub name or folder.
    grid, scale, codebook_size : int
        The pixels between patches, a patch's width, and the number of visual words in a mode.
    min_df, max_df : int or float
        Drop words in fewer or more items than this number, or this share.
    stop_words : str or list of str
        Words to drop, or files of them. "en" stands for the English list, and "none" for no list.
        By default each mode of text drops its own language's list.
    phrases : bool
        Let the fit make single words of collocations, such as "new_york".
    lemmas : bool
        Let the fit count each word as its dictionary form, such as "tax" for "taxes".
    passages : bool or int
        Cut the texts into passages of about so many words; True is 120. Each is an item.
    name_in : str
        The mode, or the language, whose words name the topics.
    pretokenized : bool
        Split text at spaces alone, and take the entries of a list as they are.
    tag_separator : str
        What stands between tags. By default it is decided for each column.
    strict : bool
        Make an unreadable picture, video or subtitle file an error rather than a warning.
    cache : bool
        Keep pictures' descriptors, encoders' vectors and transcripts on disk for the next fit.
    like : fitted model or Collection
        Read the source as that one was read. Columns that this source lacks are missing modes.
    """
    return read_changed(locals())[0]


def read_changed(
    keywords: Mapping[str, Any], earlier: Collection | None = None
) -> tuple[Collection, NDArray[np.bool_]]:
    """`read`, with its keywords in a dict. Files that are as `earlier` has them are not opened.

    The second result marks their items, which have only ids, paths, labels and stamps.
    """
    given = checked_options(keywords)
    source, like, where, embedding = map(keywords.get, ("source", "like", "where", "embedding"))
    encoding, strict = keywords.get("encoding"), bool(keywords.get("strict"))
    if where is not None and not (
        isinstance(where, Mapping) and all(isinstance(name, str) for name in where)
    ):
        raise InputError(f'`where` is {where!r:.60}. Give a dict such as {{"split": "train"}}.')
    known = getattr(like, "items_", like)
    if not isinstance(known, Collection | None):
        raise InputError(f"`like` is {like!r:.60}. Give a fitted model or a Collection.")
    asked = ReadOptions().updated(**given).columns
    columns = None if known is None else known.options.columns
    remembered = known.origin.keywords if known and known.origin else {}
    asks = keywords.get("transcribe")
    whisper = speech_model(remembered.get("transcribe") if asks is None else asks)
    hints = Hints(
        encoding,
        strict,
        named_columns(asked) + named_columns(columns),
        given.get("tag_separator"),
        for_model=known is not None,
        videos=bool(keywords.get("videos") or remembered.get("videos")),
        transcribes=whisper is not None,
        unchanged=_unchanged(earlier, where),
    )
    has_vectors = not (embedding is None or (isinstance(embedding, list | dict) and not embedding))
    if has_vectors and columns is None:
        given.setdefault("features", ())
    with recording() as files, one_encoding_warning():
        layout, counts, vocabulary = map(keywords.get, ("format", "counts", "vocabulary"))
        options = (ReadOptions() if known is None else known.options).updated(**given)
        found, role_files = None, list[str]()
        if counts is None and not (options.vocabulary.passages or keywords.get("videos")):
            found = _gather_parts(
                source, layout, hints, asked, where or {}, options, known, has_vectors
            )
        if found is None:
            table = open_with_counts(source, layout, hints, counts, vocabulary, known)
            _check_table(table, bool(keywords.get("videos")))
            role_files = [r for r in _FILE_ROLES if r in given and names_a_file(table, given[r])]
            for role in role_files:
                table = with_column(table, role, given[role], encoding)
                asked = replace(asked, **cast(Any, {role: role}))
            roles = choose_roles(
                table, asked, _earlier_columns(table, known), has_vectors or bool(table.modes)
            )
            found = (
                *gather_items(table, select_rows(table, where or {}), roles, options, known),
                table,
            )
        items, firsts, table = found
        vectors = (
            read_embeddings(embedding, items, firsts, table.first_row + len(table), known)
            if has_vectors
            else {}
        )
        origin = origin_of(
            {**keywords, "videos": hints.videos, "transcribe": whisper}, role_files, table.stamp
        )
        items = replace(items, modes={**items.modes, **vectors}, origin=origin)
        items = replace(items, strict=strict, cache=bool(keywords.get("cache", True)))
        if items.options.vocabulary.passages:
            items = into_passages(items)
        if items.shots:
            from topicgrove.readers.videos.shots import cut_into_shots  # It loads OpenCV.

            has_text = known is None or any(mode.kind == "text" for mode in known.modes.values())
            subtitled = (has_text or bool(asks)) and asked.text != ()
            uncut = _skipped(items, table.layout, hints).tolist()
            with decoding_jobs(getattr(like, "n_jobs", None)):
                items = cut_into_shots(items, known, encoding, subtitled, whisper, uncut)
        elif asks and known is None:
            raise InputError(
                f"{items.source} has no videos or sound for --transcribe. Leave it out, or name "
                "their column with --video."
            )
    items = replace(items, inputs=tuple(files))
    protect_items(items)  # No output may replace a file that was read.
    return items, _skipped(items, table.layout, hints)


def _check_table(table: Table, videos: bool) -> None:
    if not len(table):
        raise InputError(f"{table.source} has no rows. Give a table with one item a row.")
    if videos and table.layout != "photos":
        raise InputError(
            f"--videos is for a folder of photos, which {table.source} is not. Leave it out."
        )


def _earlier_columns(table: Table, known: Collection | None) -> Columns | None:
    if known is None or not table.stamps:
        return None if known is None else known.options.columns
    first: dict[str, Any] = {  # A library may get its first keywords later.
        role: (role,)
        for role in ("tags", "text")
        if table.has(role)
        and not getattr(known.options.columns, role)
        and role not in _declined(known)
    }
    return replace(known.options.columns, **first)


def _gather_parts(
    source: Any,
    layout: str | None,
    hints: Hints,
    asked: Columns,
    where: Mapping[str, Any],
    options: ReadOptions,
    known: Collection | None,
    has_vectors: bool,
    is_retry: bool = False,
) -> tuple[Collection, Sequence[int], Table] | None:
    """Return a large source's items, the rows at which they begin, and its last part.

    It is None for a source that has to be read whole, as one with an id in several parts has.
    """
    if (parts := open_parts(source, layout, hints)) is None:
        return None
    stack, firsts = Stack(), Spool(np.int64)
    for table in parts:
        if any(getattr(asked, r) and names_a_file(table, getattr(asked, r)) for r in _FILE_ROLES):
            return None
        roles = choose_roles(table, asked, _earlier_columns(table, known), has_vectors)
        if roles.video:
            return None
        if rows := select_rows(table, where, is_part=True):
            items, own = gather_items(table, rows, roles, options, known)
            found = items.options.columns.separators
            is_changed = stack.first is not None and set(options.columns.separators) - set(found)
            options = options.updated(separators=found)
            if is_changed:  # The earlier parts held too few tags to show what parts them.
                again = source, layout, hints, asked, where, options, known, has_vectors
                return None if is_retry else _gather_parts(*again, is_retry=True)
            stack.add(items)
            firsts.add(table.first_row + np.asarray(own))
    if stack.first is None or RowsById((items := stack.collection()).ids).has_repeats():
        return None
    return replace(items, source=str(source)), cast(Sequence[int], firsts.array()), table


def _skipped(items: Collection, layout: str, hints: Hints) -> NDArray[np.bool_]:
    """Only in a folder do the files hold all that is known of an item."""
    if not (hints.unchanged and layout in ("photos", "videos")):
        return np.zeros(len(items), bool)
    return np.array([key in hints.unchanged for key in _file_stamps(items)])


def _unchanged(earlier: Collection | None, where: Any) -> set[tuple[str, int]]:
    """Photos' metadata is always read for `where`, which chooses by it."""
    if earlier is None:
        return set()
    pairs = zip(_file_stamps(earlier), earlier.shots or [None] * len(earlier), strict=True)
    return {key for key, shot in pairs if key[1] != UNKNOWN and (shot or not where)}


def _file_stamps(items: Collection) -> list[tuple[str, int]]:
    """Return the key that `Hints.unchanged` has for each item. A shot's is its video's."""
    each = zip(
        items.files, items.shots or [None] * len(items), stamps_of(items).tolist(), strict=True
    )
    return [(file or "", own if shot else whole) for file, shot, (own, whole) in each]


def _declined(known: Collection | None) -> list[str]:
    """Return the roles that the user left out of a fit, as `--tags ''` does."""
    keywords = known.origin.keywords if known and known.origin else {}
    return [role for role in ("tags", "text") if keywords.get(role) == []]
