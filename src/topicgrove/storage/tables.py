"""Results as rows: in a data frame, or in a CSV or Parquet file."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeVar

from topicgrove.data.rows import Row, to_frame
from topicgrove.errors import InputError
from topicgrove.storage.atomic import StrPath, atomic_write, check_writable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SPACES = str.maketrans("\t\n\r", "   ")  # A token from a list in Python may hold these.


class HasRows(Protocol):
    def rows(self) -> Iterable[Row]: ...


T = TypeVar("T", bound=HasRows)


class Results(list[T]):
    """A list of results that can also be a table. `columns` head the table of an empty one."""

    def __init__(self, results: Iterable[T] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(results)
        self._columns = columns

    def rows(self) -> Iterator[Row]:
        """Flat dicts, which pandas and Polars both take."""
        return chain.from_iterable(result.rows() for result in self)

    def to_frame(self) -> Any:
        """A pandas data frame."""
        return to_frame(self.rows()) if self else to_frame(()).reindex(columns=self._columns)

    def save(self, path: StrPath) -> None:
        """Write a .csv or .parquet file."""
        write_table(path, self.rows(), self._columns)


def check_table_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"Cannot write a table to {path}. End its name in .csv or .parquet.")
    check_writable(path)


def write_table(path: StrPath, rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
    """All rows have the same keys. The file appears whole or not at all."""
    check_table_path(path)
    write = _write_csv if Path(path).suffix.lower() == ".csv" else _write_parquet
    rest = iter(rows)
    first = next(rest, None)
    with atomic_write(path) as file:
        write(file, list(first or columns), rest if first is None else chain([first], rest))


def check_lexicon_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".tsv", ".csv", ".parquet"):
        raise InputError(
            f"Cannot write a lexicon to {path}. End its name in .tsv, .csv or .parquet."
        )
    check_writable(path)


def write_lexicon(path: StrPath, entries: Iterable[tuple[str, str, float]]) -> None:
    """TSV is for translation systems, so it has no header, no quoting and no apostrophes."""
    check_lexicon_path(path)
    if Path(path).suffix.lower() != ".tsv":
        columns = "word", "translation", "probability"
        write_table(path, (dict(zip(columns, entry, strict=True)) for entry in entries), columns)
        return
    with atomic_write(path) as file:
        for word, translation, chance in entries:
            line = f"{word.translate(_SPACES)}\t{translation.translate(_SPACES)}\t{chance:.6g}\n"
            file.write(line.encode(errors="backslashreplace"))


def _write_csv(file: BinaryIO, names: list[str], rows: Iterator[Row]) -> None:
    """A spreadsheet would run a text that starts like a formula, so that gets an apostrophe."""

    def cell(value: Any) -> Any:
        return (
            f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
        )

    text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
    writer = csv.writer(text)
    if names:
        writer.writerow(map(cell, names))
    for row in rows:
        writer.writerow(map(cell, row.values()))
    text.detach()


def _write_parquet(file: BinaryIO, names: list[str], rows: Iterator[Row]) -> None:
    import pyarrow
    from pyarrow import parquet

    columns: dict[str, list[Any]] = {name: [] for name in names}
    for row in rows:
        for key, value in row.items():
            plain = (
                value.encode(errors="backslashreplace").decode() if type(value) is str else value
            )
            columns.setdefault(key, []).append(plain)
    parquet.write_table(pyarrow.table(columns), file)
