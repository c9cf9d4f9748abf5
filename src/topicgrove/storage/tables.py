"""Results as rows: in a data frame, or in a CSV, Excel or Parquet file."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, Protocol, Self, SupportsIndex, TypeVar, overload

from topicgrove.data.answers import Row, to_frame
from topicgrove.data.text import html_table
from topicgrove.errors import InputError
from topicgrove.storage.atomic import atomic_write, check_output
from topicgrove.storage.paths import StrPath

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SHOWN_ROWS = 60
_SHEET_ROWS = 2**20  # Excel has no more.
MOSES_SIDES = {".f2e": "source", ".e2f": "target"}  # The side that a table's words are given.
_SPACES = str.maketrans("\t\n\r", "   ")  # A token from a list in Python may hold these.


class HasRows(Protocol):
    def rows(self) -> Iterable[Row]: ...


T = TypeVar("T", bound=HasRows)


class Results(list[T]):
    """A list of results that can also be a table. `columns` head the table of an empty one."""

    def __init__(self, results: Iterable[T] = (), columns: Sequence[str] = ()) -> None:
        super().__init__(results)
        self._columns = columns

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> T: ...
    @overload
    def __getitem__(self, index: slice, /) -> Self: ...
    def __getitem__(self, index: Any, /) -> Any:
        found = super().__getitem__(index)
        return self._like(found) if isinstance(index, slice) else found

    def __add__(self, other: list[Any]) -> Self:  # type: ignore[override]
        return self._like(super().__add__(other))

    def copy(self) -> Self:
        return self._like(self)

    def _like(self, results: Iterable[T]) -> Self:
        """Return these results as a table of the same kind."""
        other = type(self)(results)
        vars(other).update(vars(self))
        return other

    def rows(self) -> Iterator[Row]:
        """Flat dicts, which pandas and Polars both take."""
        return chain.from_iterable(result.rows() for result in self)

    def to_frame(self) -> Any:
        """A pandas data frame."""
        return to_frame(self.rows()) if self else to_frame(()).reindex(columns=self._columns)

    def _repr_html_(self) -> str:
        """Show the first rows in a notebook."""
        rows = list(islice(self.rows(), _SHOWN_ROWS + 1))
        cells = [
            list(rows[0] if rows else self._columns),
            *(r.values() for r in rows[:_SHOWN_ROWS]),
        ]
        more = f"The first {_SHOWN_ROWS} rows of {len(self):,} results." * (len(rows) > _SHOWN_ROWS)
        return html_table(cells) + more

    def save(self, path: StrPath) -> None:
        """Write a .csv, .xlsx or .parquet file."""
        write_table(path, self.rows(), self._columns)


def check_table_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(
            f"Cannot write a table to {path}. End its name in .csv, .xlsx or .parquet."
        )
    check_output(path)


def write_table(path: StrPath, rows: Iterable[Row], columns: Sequence[str] = ()) -> None:
    """All rows have the same keys. The file appears whole or not at all."""
    check_table_path(path)
    write = _WRITERS[Path(path).suffix.lower()]
    rest = iter(rows)
    first = next(rest, None)
    with atomic_write(path) as file:
        write(file, list(first or columns), rest if first is None else chain([first], rest))


def check_lexicon_path(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".tsv", ".csv", ".parquet", *MOSES_SIDES):
        raise InputError(
            f"Cannot write a lexicon to {path}. End its name in .tsv, .csv or .parquet, "
            "or in .f2e or .e2f for Moses."
        )
    check_output(path)


def write_lexicon(path: StrPath, entries: Iterable[tuple[str, str, float]]) -> None:
    """TSV and Moses' tables are for translation systems: no header, quoting or apostrophes."""
    check_lexicon_path(path)
    suffix = Path(path).suffix.lower()
    if suffix in (".csv", ".parquet"):
        columns = "word", "translation", "probability"
        write_table(path, (dict(zip(columns, entry, strict=True)) for entry in entries), columns)
        return
    with atomic_write(path) as file:
        for word, translation, chance in entries:
            if suffix == ".tsv":
                line = f"{word.translate(_SPACES)}\t{translation.translate(_SPACES)}\t{chance:.6g}"
            else:  # Moses splits a line at any white space.
                line = f"{'_'.join(translation.split())} {'_'.join(word.split())} {chance:.7f}"
            file.write(f"{line}\n".encode(errors="backslashreplace"))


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


def _write_xlsx(file: BinaryIO, names: list[str], rows: Iterator[Row]) -> None:
    """Text is marked as text, so that Excel turns neither it nor a correction into a date."""
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "nan_inf_to_errors": True}
    with Workbook(file, options) as book:
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        sheet.set_column(0, max(len(names) - 1, 0), 24, as_text)  # For rows that are added.
        general = book.add_format()
        for number, cells in enumerate(chain([names], (row.values() for row in rows))):
            if number == _SHEET_ROWS:
                raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows. Write a .csv or .parquet.")
            for column, value in enumerate(cells):
                if isinstance(value, str):
                    text = value.encode(errors="backslashreplace").decode()
                    sheet.write_string(number, column, text, as_text)
                elif value is not None:
                    sheet.write(number, column, value, general)


_WRITERS = {".csv": _write_csv, ".xlsx": _write_xlsx, ".parquet": _write_parquet}
