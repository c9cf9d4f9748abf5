"""Spreadsheets: xlsx, xls and ods."""

import io
import re
import zipfile
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.lines import whole_bytes
from topicgrove.readers.layout import Hints
from topicgrove.readers.table import Table, as_text
from topicgrove.readers.tables.headers import FIRST_ROWS, find_header, names_content, rectangle

MAX_WORKBOOK_BYTES = 2_000_000_000  # Unpacked.
MAX_SHEET_CELLS = 50_000_000  # From A1 to the last row and column that hold a value.

_CURE = "Save the sheet as CSV."
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>\s*<[^/]"""
)


def read_workbook(path: Path, hints: Hints) -> Table:
    """The first visible sheet that names a column to read, else the first that holds anything."""
    data = io.BytesIO(whole_bytes(path))
    try:
        _check_sizes(data, path)
        name, rows, names, rivals = _choose_sheet(data, hints)
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the library's Rust is no Exception.
        raise InputError(
            f"{path} is damaged, locked by a password, or no spreadsheet ({error!s:.100}). "
            f"Open it in a spreadsheet program. {_CURE}"
        ) from None
    if rivals:
        warn(
            f"{path}: the sheet {name!r} is read, but not {listed(rivals)}. To read another, move "
            "it to the front. To read all, save each as CSV and give their folder."
        )
    numbered = enumerate(map(_texts, rows), 1)
    head = list(islice(numbered, FIRST_ROWS))
    at = find_header([cells for _, cells in head], hints)
    if at is None:
        raise InputError(f"{path} is empty. Give a sheet whose first row names its columns.")
    table = rectangle(path, head[:at], head[at], chain(head[at + 1 :], numbered), "row", sheet=name)
    others = [other for other in names if other != name]
    return replace(table, skipped={**table.skipped, "other sheets": others}) if others else table


def _choose_sheet(data: IO[bytes], hints: Hints) -> tuple[str, list[Any], list[str], list[str]]:
    """Its name and rows, all sheets' names, and those of the sheets that would do as well."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data.seek(0)
    book = CalamineWorkbook.from_filelike(data)
    found: dict[bool, list[str]] = {True: [], False: []}
    rows: list[Any] = []
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            head = list(map(_texts, sheet.to_python(skip_empty_area=False, nrows=FIRST_ROWS)))
            if (at := find_header(head, hints)) is not None:
                found[names_content(head[at], hints)].append(about.name)
                if (found[True] or found[False]) == [about.name]:
                    rows = sheet.to_python(skip_empty_area=False)
    name, *rivals = found[True] or found[False] or [""]
    return name, rows, book.sheet_names, rivals


def _texts(cells: list[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else as_text(cell) or "" for cell in cells]


def _check_sizes(data: IO[bytes], path: Path) -> None:
    """The library lays a sheet out in full, and ends the process if memory runs out."""
    if not zipfile.is_zipfile(data):
        return
    with zipfile.ZipFile(data) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes. {_CURE}")
        for part in parts:
            with archive.open(part) as xml:  # Reading to the end also checks the stated size.
                height, width = _reach(xml)
            if height * width > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path} has a sheet of {height:,} rows by {width:,} columns, and the limit "
                    f"is {MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or "
                    "save it as CSV."
                )


def _reach(xml: IO[bytes]) -> tuple[int, int]:
    """The last row and column with a value. A sheet's stated dimension is often wrong."""
    height, width, tail = 0, 0, b""
    while chunk := xml.read(1 << 20):
        if cells := _FILLED_CELL.findall(tail + chunk):
            columns, rows = zip(*cells, strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(_column_number, set(columns)))
        tail = chunk[-200:]
    return height, width


def _column_number(letters: bytes) -> int:
    return sum((letter & 31) * 26**place for place, letter in enumerate(letters[:9][::-1]))
