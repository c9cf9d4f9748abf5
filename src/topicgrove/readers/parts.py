"""Open a large source as a series of small tables, of which only one is in memory at a time."""

import glob
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicgrove import progress
from topicgrove.numerics import scratch
from topicgrove.readers.datasets import webdataset
from topicgrove.readers.files.folders import walk
from topicgrove.readers.files.paths import (
    absolute,
    common_folder,
    expanded,
    is_path,
    is_pattern,
    matching_files,
    prefix,
)
from topicgrove.readers.formats import layout_of
from topicgrove.readers.table import Hints, Table
from topicgrove.readers.tables.arrow import parquet_parts, parquet_shape
from topicgrove.readers.tables.layouts import parquet_files
from topicgrove.readers.tables.shards import in_natural_order, split_of_shard

PART_ROWS = 25_000
LEAST_TARS = 30  # With the usual 10,000 items each, so many make a large collection.


def open_parts(source: Any, layout: str | None, hints: Hints) -> Iterator[Table] | None:
    """Return the parts of many rows of Parquet, or of many tars. For other sources it is None."""
    if not is_path(source):
        return None
    exists = os.path.exists(path := expanded(source))  # noqa: PTH110 (never raises)
    if not (exists or is_pattern(str(path))) or not _may_be_large(path):
        return None
    files = [path] if exists else matching_files(str(path))
    if hints.transcribes:
        return None
    name = layout_of(files[0], layout)
    if name in ("shards", "parquet") and files[0].is_dir():
        files = [file for folder in files for file in parquet_files(folder)]
    elif name == "webdataset" and exists and path.is_dir():
        files = [path / each for each in walk(path)[0] if webdataset.is_tar(each)]
    if name == "webdataset" and len(files) >= LEAST_TARS:
        root = absolute(path) if exists else common_folder([file.parent for file in files])
        return _numbered(_tars(path, root, files, hints), str(path), name, None)
    if name not in ("shards", "parquet") or not all(f.suffix in (".parquet", ".pq") for f in files):
        return None
    shapes = list(map(parquet_shape, files))
    if len({header for _, header in shapes}) == 1 and scratch.is_large(
        total := sum(n for n, _ in shapes)
    ):
        return _numbered(
            _parquet(in_natural_order(files), hints, files == [path]), str(path), name, total
        )
    return None


def _may_be_large(path: Path) -> bool:
    """Spare the other sources a second look at their layout."""
    if not os.path.isdir(path):  # noqa: PTH112
        return path.suffix in (".parquet", ".pq", ".tar") or is_pattern(str(path))
    patterns = ("*.parquet", "*.tar", "*/*.parquet", "*/*.tar")
    # pathlib's would raise for a folder that vanishes meanwhile.
    return any(next(glob.iglob(each, root_dir=path), None) for each in patterns)  # noqa: PTH207


def _tars(source: Path, root: Path, files: list[Path], hints: Hints) -> Iterator[Table]:
    for file in files:
        yield webdataset.read_tars(
            source, root, [absolute(file).relative_to(root).as_posix()], hints
        )


def _parquet(files: list[Path], hints: Hints, is_alone: bool) -> Iterator[Table]:
    root = common_folder([file.parent for file in files])
    splits = [
        None if is_alone else split_of_shard(absolute(f).relative_to(root).as_posix())
        for f in files
    ]
    for file, split in zip(files, splits, strict=True):
        for table in parquet_parts(file, hints, PART_ROWS):
            own = replace(
                table, root=root, folders=[prefix(absolute(file.parent), root)] * len(table)
            )
            lacks_split = any(splits) and not own.has("split")
            yield own.with_column("split", [split] * len(own)) if lacks_split else own


def _numbered(
    tables: Iterator[Table], source: str, layout: str, total: int | None
) -> Iterator[Table]:
    first = 0
    with progress.task(f"Reading {source}", total) as advance:
        for table in tables:
            yield replace(table, layout=layout, first_row=first)
            first += len(table)
            advance(len(table))
