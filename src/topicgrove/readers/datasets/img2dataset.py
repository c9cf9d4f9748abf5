"""img2dataset's outputs `files` and `parquet`. Its third, `webdataset`, is read as any other."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.datasets.folders import head, parquet_columns
from topicgrove.readers.datasets.small_texts import SmallTexts
from topicgrove.readers.datasets.webdataset import Member, is_text, read_tars
from topicgrove.readers.files.folders import holds, names_in, walk
from topicgrove.readers.layout import Hints
from topicgrove.readers.photos.files import is_picture
from topicgrove.readers.table import Table
from topicgrove.readers.tables.arrow import read_parquet
from topicgrove.readers.tables.embedded import picture_references
from topicgrove.readers.tables.shards import read_shards

_NUMBERED = re.compile(r"(.*/)?[0-9]+\.(\w+)", re.DOTALL)


def is_img2dataset(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix == ".parquet" and _picture_column(path) is not None
    if holds(path, lambda name: is_picture(name) and not _NUMBERED.fullmatch(name)):
        return False
    samples, tables = _numbered(path)
    if samples:
        return all(key in head(path / samples[0], 1 << 20) for key in (b'"key"', b'"status"'))
    return any(map(is_img2dataset, tables[:1]))


def read_img2dataset(source: Path, hints: Hints) -> Table:
    """A folder of samples is an unpacked WebDataset shard. The table beside it only repeats it."""
    samples, tables = _numbered(source) if source.is_dir() else ([], [])
    if folders := sorted({name.rpartition("/")[0] or "." for name in samples}):
        return read_tars(source, source, folders, hints, _files)
    if tables:
        return read_shards(tables, str(source), hints, lambda path: read_img2dataset(path, hints))
    if (column := _picture_column(source)) is None:
        raise InputError(f"{source} is damaged, or not from img2dataset. Check it and --format.")
    table = read_parquet(source, hints)
    header = ["metadata.image" if title == "image" else title for title in table.header]
    header[(own := table.header.index(column))] = "image"
    cells = cache(lambda at: picture_references(source, column) if at == own else table.values(at))
    return replace(table, header=header, values=cells, names=table.texts("key"))


def _numbered(folder: Path) -> tuple[list[str], list[Path]]:
    """The samples' JSON files, and the shards' Parquet files."""
    names = list(filter(_NUMBERED.fullmatch, walk(folder)[0]))
    tables = [folder / name for name in names if name.endswith(".parquet")]
    return [name for name in names if name.endswith(".json")], tables


def _picture_column(path: Path) -> str | None:
    """It is named after the pictures' format."""
    names = parquet_columns(path) or []
    return next((n for n in ("jpg", "png", "webp") if {n, "key", "status"} <= {*names}), None)


def _files(root: Path, shard: str, small: SmallTexts) -> Iterator[Member]:
    for name in names_in(root / shard):
        path = f"{shard}/{name}".removeprefix("./")
        yield name, path, small.read(root / path, path) if is_text(name) else b""
