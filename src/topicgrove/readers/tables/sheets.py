"""Spreadsheets: xlsx, xls and ods."""

import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.lines import whole_bytes
from topicgrove.readers.table import DEFAULTS, USUAL, Hints, Table, as_text, plain_name
from topicgrove.readers.tables.headers import FIRST_ROWS, find_header, names_content, rectangle
from topicgrove.readers.tables.sheet_cells import UNCOMPUTED, SheetCells, scan_workbook

# A part of a number format: text in quotes or escaped, spacing or a colour, or any one character.
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^]]*\]|(.)')


def read_workbook(path: Path, hints: Hints) -> Table:
    """The first visible sheet that names a column to read, else the first that holds anything."""
    data = whole_bytes(path)
    try:
        scanned = scan_workbook(data, path)
        name, rows, names, rivals = _choose_sheet(data, hints)
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the library's Rust is no Exception.
        raise InputError(
            f"{path} is damaged, locked by a password, or no spreadsheet ({error!s:.100}). "
            "Open it in a spreadsheet program, and save the sheet as CSV."
        ) from None
    if rivals:
        warn(
            f"{path}: the sheet {name!r} is read, but not {listed(rivals)}. To read another, move "
            "it to the front. To read all, save each as CSV and give their folder."
        )
    at = find_header(list(map(_texts, rows[:FIRST_ROWS])), hints)
    if at is None:
        raise InputError(f"{path} is empty. Give a sheet whose first row names its columns.")
    _show_cells(rows, at, scanned.get(name) or SheetCells(path), hints)
    numbered = enumerate(map(_texts, rows), 1)
    table = rectangle(path, list(islice(numbered, at)), next(numbered), numbered, "row", sheet=name)
    others = [other for other in names if other != name]
    return replace(table, skipped={**table.skipped, "other sheets": others}) if others else table


def _choose_sheet(data: bytes, hints: Hints) -> tuple[str, list[Any], list[str], list[str]]:
    """Return the best sheet's name and rows, all sheets' names, and those of its rivals."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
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


def _show_cells(rows: list[Any], header: int, cells: SheetCells, hints: Hints) -> None:
    """Write the cells below the header as the sheet shows them, and warn where that fails.

    Only the columns that have a role get more than leading zeros, so that vectors stay exact.
    """
    names = _texts(rows[header])
    wanted = {*USUAL, *map(plain_name, hints.columns)} - {*DEFAULTS["time"]}
    read = {column for column, name in enumerate(names) if plain_name(name) in wanted}
    doubts: dict[int, tuple[int, str]] = {}
    for (row, column), code in cells.formats.items():
        if not (header < row < len(rows) and column < len(names)):
            continue
        value = rows[row][column]
        if code == UNCOMPUTED and column in read:
            doubts.setdefault(
                column, (row, "has a formula with no saved result, and is read as empty")
            )
        elif type(value) in (int, float):
            shown = _formatted(value, code)
            if shown and (column in read or (shown.isdecimal() and float(shown) == value)):
                rows[row][column] = shown
            elif column in read:
                doubts.setdefault(
                    column, (row, f"is read as {as_text(value)}, without its format {code!r:.60}")
                )
    for column, (row, doubt) in doubts.items():
        warn(
            f"{cells.path}, row {row + 1}: the column {names[column]!r} {doubt}. To read it as it "
            "is shown, open the sheet in a spreadsheet program and save it as CSV."
        )
    for column, top, bottom in cells.merges:
        if top > header and column < len(names):
            for below in rows[top + 1 : bottom + 1]:
                if any(cell != "" for cell in below):  # Otherwise it only makes a row taller.
                    below[column] = rows[top][column]


def _formatted(value: float, code: str) -> str | None:
    """Apply a format of digits and fixed text, such as `000` or `"IMG_"0000`. Others give None."""
    parts = _FORMAT_PART.findall(code.partition(";")[0] if code[0] != '"' else code)
    if not any(mark for _, _, mark in parts):
        return "".join(quoted + escaped for quoted, escaped, _ in parts)
    marks = [mark for _, _, mark in parts if mark]
    if value < 0 or value % 1 or set(marks) - set("0#-() :$") or re.search(r"\[[<>=]", code):
        return None
    digits, places, shown = list(str(int(value))), marks.count("0") + marks.count("#"), ""
    for quoted, escaped, mark in reversed(parts):
        if mark in ("0", "#"):
            places -= 1
            start = -1 if places else 0  # The first place takes all the digits that are left.
            mark, digits = "".join(digits[start:]) or mark.strip("#"), digits[:start]
        shown = quoted + escaped + mark + shown
    return shown
