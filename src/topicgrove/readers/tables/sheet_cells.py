"""Find out what python-calamine does not tell about a workbook's cells.

It has no number formats and no merged cells of ods. It also lays a sheet out in full, and ends the
process if memory runs out, so each sheet is measured here first.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any
from xml.parsers import expat

from topicgrove.errors import InputError
from topicgrove.readers.table import MAX_CELL_CHARACTERS

MAX_WORKBOOK_BYTES = 2_000_000_000  # Unpacked.
MAX_SHEET_CELLS = 50_000_000  # From A1 to the last row and column that hold a value.
MAX_SHEET_CHARACTERS = 1_000_000_000

UNCOMPUTED = "="  # Stands for the format of a formula that has no saved result.

_BUILT_IN = {"2": "0.00", "4": "#,##0.00", "9": "0%", "10": "0.00%", "11": "0.00E+00"}
_PLAIN = re.compile(r"General|@|[#,]*0?", re.IGNORECASE)
_GROUPING = re.compile(r"[.,'\s]")  # It depends on the locale, and is no part of an id.
_REPEATS = 1_000  # The rows of one repeated number that get their format.
_XLS = b"\xd0\xcf\x11\xe0"


@dataclass
class SheetCells:
    """Rows and columns count from 0."""

    path: Path
    formats: dict[tuple[int, int], str] = field(default_factory=dict)  # Only the unusual ones.
    merges: list[tuple[int, int, int]] = field(default_factory=list)  # Column, first and last row.
    height: int = 0
    width: int = 0
    characters: int = 0

    def admit(self, height: int, width: int, characters: int) -> None:
        """Count a value, which reaches this far, against the limits."""
        if height > self.height or width > self.width:
            self.height, self.width = max(height, self.height), max(width, self.width)
            if self.height * self.width > MAX_SHEET_CELLS:
                raise InputError(
                    f"{self.path} has a sheet of {self.height:,} rows by {self.width:,} columns, "
                    f"and the limit is {MAX_SHEET_CELLS:,} cells. Delete stray cells far from the "
                    "table, or save it as CSV."
                )
        self.characters += characters
        if self.characters > MAX_SHEET_CHARACTERS:
            raise InputError(
                f"{self.path} has a sheet of over {MAX_SHEET_CHARACTERS:,} characters, which is "
                "the limit. Save a part of it."
            )


def scan_workbook(data: bytes, path: Path) -> dict[str, SheetCells]:
    """Return what there is to know of each sheet, by its name."""
    if data.startswith(_XLS):
        return dict(_xls(data, path))
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.filename = str(path)
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        if sum(part.file_size for part in parts) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path} unpacks to over {MAX_WORKBOOK_BYTES:,} bytes. Save the sheet as CSV."
            )
        return dict((_ods if "content.xml" in archive.namelist() else _xlsx)(archive, path))


def _xls(data: bytes, path: Path) -> Iterator[tuple[str, SheetCells]]:
    import xlrd

    options = {"formatting_info": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    for sheet in book.sheets():
        found = SheetCells(path)
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                found.admit(row + 1, column + 1, len(str(cell.value)))
                if cell.ctype == xlrd.XL_CELL_NUMBER and not _PLAIN.fullmatch(codes[cell.xf_index]):
                    found.formats[row, column] = codes[cell.xf_index]
        found.merges = [(column, top, end - 1) for top, end, column, _ in sheet.merged_cells]
        yield sheet.name, found


def _xlsx(archive: zipfile.ZipFile, path: Path) -> Iterator[tuple[str, SheetCells]]:
    codes, lengths = dict(_BUILT_IN), []
    styles: list[str] = []
    for tag, given, _ in _elements(archive, "styles.xml"):
        if tag == "numFmt" and not styles:
            codes[given["numFmtId"]] = given["formatCode"]
        elif tag == "cellXfs":  # The styles before these are named ones, which no cell points at.
            styles = []
        elif tag == "xf":
            styles.append(codes.get(given.get("numFmtId", ""), ""))
    unusual = {str(at): code for at, code in enumerate(styles) if not _PLAIN.fullmatch(code)}
    for tag, _, text in _elements(archive, "sharedStrings.xml"):
        if tag == "si":
            lengths.append(0)
        elif lengths:
            lengths[-1] += len(text)
    targets = {
        g.get("Id"): g.get("Target", "") for _, g, _ in _elements(archive, "workbook.xml.rels")
    }
    for about in (given for tag, given, _ in _elements(archive, "workbook.xml") if tag == "sheet"):
        target = next((targets[v] for key, v in about.items() if key.endswith(":id")), "")
        found, row, column = SheetCells(path), -1, -1
        cell: dict[str, str] = {}
        for tag, given, text in _elements(archive, posixpath.normpath(target).lstrip("/")):
            if tag == "row":
                row, column = int(given.get("r", row + 2)) - 1, -1
            elif tag == "c":
                cell = given
                row, column = _position(cell["r"]) if "r" in cell else (row, column + 1)
            elif tag == "f" and cell.get("t") != "str":
                found.formats[row, column] = UNCOMPUTED
            elif tag == "is" or (tag in ("v", "t") and text.strip()):
                kind = cell.get("t", "n")
                found.admit(row + 1, column + 1, lengths[int(text)] if kind == "s" else len(text))
                found.formats.pop((row, column), None)
                if kind == "n" and cell.get("s") in unusual:
                    found.formats[row, column] = unusual[cell["s"]]
            elif tag == "mergeCell":
                (top, left), *rest = map(_position, given["ref"].split(":"))
                found.merges += [(left, top, bottom) for bottom, _ in rest]
        yield about["name"], found


def _ods(archive: zipfile.ZipFile, path: Path) -> Iterator[tuple[str, SheetCells]]:
    """A cell holds its text as it is shown, which becomes a format of that text alone."""
    found, top, bottom, left, right, copies = SheetCells(path), 0, 0, 0, 0, 0
    number = None
    for tag, given, text in _elements(archive, "content.xml"):
        if tag == "table":
            found, bottom = SheetCells(path), 0
            yield given.get("table:name", ""), found
        elif tag == "table-row":
            top, bottom, right = bottom, bottom + int(given.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table-cell", "covered-table-cell"):
            left, right = right, right + int(given.get("table:number-columns-repeated", 1))
            copies, number = (bottom - top) * (right - left), given.get("office:value")
            if any(key.startswith("office:") for key in given):
                found.admit(bottom, right, copies * len(given.get("office:string-value", "")))
            if span := given.get("table:number-rows-spanned"):
                found.merges.append((left, top, top + int(span) - 1))
        elif size := len(text.strip()) + (int(given.get("text:c", 1)) if tag == "s" else 0):
            found.admit(0, 0, copies * size)
            if number and tag == "p":  # The last one is the cell's own, and others are comments.
                for place in product(range(top, min(bottom, top + _REPEATS)), range(left, right)):
                    found.formats[place] = f'"{text}"'
                    if _GROUPING.sub("", text) == _GROUPING.sub("", number) or "E+" in text:
                        del found.formats[place]


def _position(name: str) -> tuple[int, int]:
    """Return the row and the column of a cell such as `B7`."""
    letters = name.rstrip("0123456789")
    return int(name[len(letters) :]) - 1, _column(letters)


@lru_cache(maxsize=1 << 14)
def _column(letters: str) -> int:
    return sum((ord(letter) & 31) * 26**at for at, letter in enumerate(letters[:9][::-1])) - 1


def _elements(archive: zipfile.ZipFile, name: str) -> Iterator[list[Any]]:
    """Yield each element of a part as its bare tag, its attributes and the text up to the next."""
    parts = [part for part in archive.namelist() if f"/{part}".lower().endswith(f"/{name.lower()}")]
    pending: list[list[Any]] = []

    def add_text(text: str) -> None:
        pending[-1][2] += text
        if len(pending[-1][2]) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"{archive.filename} has a cell of over {MAX_CELL_CHARACTERS:,} characters, which "
                "is the limit. Split the item into several."
            )

    parser = expat.ParserCreate()
    parser.buffer_text, parser.buffer_size = True, 1 << 20
    parser.StartElementHandler = lambda tag, given: pending.append(
        [tag.rpartition(":")[2], given, ""]
    )
    parser.CharacterDataHandler = add_text
    for part in sorted(parts, key=len)[:1]:
        with archive.open(part) as xml:  # Reading to the end also checks the stated size.
            while chunk := xml.read(1 << 20):
                parser.Parse(chunk)
                yield from pending[:-1]
                del pending[:-1]
        parser.Parse(b"", True)
    yield from pending
