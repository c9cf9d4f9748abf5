"""Tell a table's format by its name, and read one file or a folder of them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.folders import walk
from topicgrove.readers.files.lines import unpacked_name
from topicgrove.readers.table import Hints, Table
from topicgrove.readers.tables.arrow import read_arrow, read_parquet
from topicgrove.readers.tables.delimited import read_delimited
from topicgrove.readers.tables.json_files import read_json, read_json_lines
from topicgrove.readers.tables.shards import read_shards
from topicgrove.readers.tables.sheets import read_workbook

_LOCK = "~$"  # Marks the lock of a workbook that is open.
_ABOUT = ("readme", "license", "licence", "dataset_info", "dataset_dict.json", "state.json")
# Each format's reader and suffixes. Of a folder with several formats, the first of these is read.
FORMATS: dict[str, tuple[Callable[[Path, Hints], Table], tuple[str, ...]]] = {
    "parquet": (read_parquet, (".parquet", ".pq")),
    "arrow": (read_arrow, (".arrow", ".feather")),
    "jsonl": (read_json_lines, (".jsonl", ".ndjson")),
    "csv": (read_delimited, (".csv", ".tsv")),
    "xlsx": (read_workbook, (".xlsx", ".xlsm", ".xls", ".ods")),
    "json": (read_json, (".json",)),
}


def table_format(path: Path) -> str | None:
    """Return the format that a file is named as."""
    for name, (_, suffixes) in FORMATS.items():
        if unpacked_name(path).endswith(suffixes) and not os.path.isdir(path):  # noqa: PTH112
            return name
    return None


def read_tables(name: str, path: Path, hints: Hints) -> Table:
    """Read a file in the format `name`, or a folder's files that are named so."""
    read, suffixes = FORMATS[name]
    if not path.is_dir():
        return read(path, hints)
    if not (files := [file for file in _files(path) if table_format(file) == name]):
        raise InputError(f"{path} holds no file named *{suffixes[0]}. Check --format.")
    return read_shards(files, str(path), hints, lambda file: read(file, hints))


def parquet_files(folder: Path) -> list[Path]:
    return [file for file in _files(folder) if table_format(file) == "parquet"]


def holds_shards(path: Path) -> bool:
    """Return whether a folder holds tables, other than a few that come with its texts."""
    files = _files(path)
    texts = sum(unpacked_name(file).endswith(".txt") for file in files)
    return len(list(filter(table_format, files))) >= max(1, texts)


def read_folder(path: Path, hints: Hints) -> Table:
    if not (found := {file: name for file in _files(path) if (name := table_format(file))}):
        raise InputError(f"{path} is no folder of tables. Check --format.")
    chosen = next(name for name in FORMATS if name in found.values())
    table = read_tables(chosen, path, hints)
    if others := [file.relative_to(path).as_posix() for file in found if found[file] != chosen]:
        warn(
            f"{path}: its {chosen} files are read, but not {listed(others, 3)}. To read "
            "those, give --format, or a pattern such as 'part-*'."
        )
        table = replace(table, skipped={**table.skipped, "tables in another format": others})
    return replace(table, details={"format": chosen, **table.details})


def warn_of_table(folder: Path, kind: str, unread: Iterable[str]) -> bool:
    """Warn if a table lies at the top of a folder of pictures or videos, and say if one does."""
    top = (folder / name for name in unread if "/" not in name)
    if table := next(filter(table_format, top), None):
        warn(
            f"{folder} is read as a folder of {kind}, without the table {table.name}. "
            f"To read the table, give {table} as the source."
        )
    return table is not None


def _files(folder: Path) -> list[Path]:
    """List a folder's files, without hidden ones and those that only describe a data set."""
    files = (folder / name for name in walk(folder)[0])
    return [file for file in files if not file.name.lower().startswith((_LOCK, *_ABOUT))]
