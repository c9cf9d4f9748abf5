"""This package's layouts, the most particular first."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.folders import walk
from topicgrove.readers.files.lines import unpacked_name
from topicgrove.readers.layout import Hints, Layout
from topicgrove.readers.table import Table
from topicgrove.readers.tables.arrow import read_arrow, read_parquet
from topicgrove.readers.tables.delimited import read_delimited
from topicgrove.readers.tables.json_files import read_json, read_json_lines
from topicgrove.readers.tables.shards import read_shards
from topicgrove.readers.tables.sheets import read_workbook

_LOCK = "~$"  # Marks the lock of a workbook that is open.
_ABOUT = ("readme", "license", "licence", "dataset_info", "dataset_dict.json", "state.json")


def _file(name: str, read: Callable[[Path, Hints], Table], *suffixes: str) -> Layout:
    def recognises(path: Path) -> bool:
        return unpacked_name(path).endswith(suffixes) and not os.path.isdir(path)  # noqa: PTH112

    def read_file_or_folder(path: Path, hints: Hints) -> Table:
        if not path.is_dir():
            return read(path, hints)
        files = [file for file in _files(path) if recognises(file)]
        if not files:
            raise InputError(f"{path} holds no file named *{suffixes[0]}. Check --format.")
        return read_shards(files, str(path), hints, lambda file: read(file, hints))

    return Layout(name, recognises, read_file_or_folder)


# Of a folder with several formats, the first of these is read.
_FILES = (
    _file("parquet", read_parquet, ".parquet", ".pq"),
    _file("arrow", read_arrow, ".arrow", ".feather"),
    _file("jsonl", read_json_lines, ".jsonl", ".ndjson"),
    _file("csv", read_delimited, ".csv", ".tsv"),
    _file("xlsx", read_workbook, ".xlsx", ".xlsm", ".xls", ".ods"),
    _file("json", read_json, ".json"),
)


def is_table(path: str | os.PathLike[str]) -> bool:
    """Whether a file is named as a table is."""
    return any(layout.recognises(Path(path)) for layout in LAYOUTS)


def _files(folder: Path) -> list[Path]:
    """Without hidden ones, and those that only describe a data set."""
    files = (folder / name for name in walk(folder)[0])
    return [file for file in files if not file.name.lower().startswith((_LOCK, *_ABOUT))]


def _tables(files: list[Path]) -> list[Path]:
    return [file for file in files if any(layout.recognises(file) for layout in _FILES)]


def _holds_shards(path: Path) -> bool:
    """Not where a table or two only come with a folder of texts."""
    files = _files(path)
    texts = sum(unpacked_name(file).endswith(".txt") for file in files)
    return len(_tables(files)) >= max(1, texts)


def _read_folder(path: Path, hints: Hints) -> Table:
    files = _tables(_files(path))
    if not files:
        raise InputError(f"{path} is no folder of tables. Check --format.")
    layout = next(layout for layout in _FILES if any(map(layout.recognises, files)))
    table = layout.read(path, hints)
    others = [file.relative_to(path).as_posix() for file in files if not layout.recognises(file)]
    if others:
        warn(
            f"{path}: its {layout.name} files are read, but not {listed(others, 3)}. To read "
            "those, give --format, or a pattern such as 'part-*'."
        )
        table = replace(table, skipped={**table.skipped, "tables in another format": others})
    return replace(table, details={"format": layout.name, **table.details})


LAYOUTS: tuple[Layout, ...] = (*_FILES, Layout("shards", _holds_shards, _read_folder))
