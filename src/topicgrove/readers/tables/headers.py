"""Find the header among the first rows of a CSV file or a sheet, and collect the rows below it.

The header is the first of 60 rows that names a column to read and spans the table. In a table of
one column, a blank line is an empty item.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median_low
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.table import CONTENT, USUAL, Hints, Table, check_columns, plain_name

FIRST_ROWS = 60  # The header is among them.
QUOTING = 'Put "quotes" around a cell that holds the delimiter, a line break or a (doubled) quote.'

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)

Row = tuple[int, list[str]]  # Its number, and its cells.


def names_content(names: Iterable[str], hints: Hints) -> bool:
    """Return whether one of these names is of a column that would be read."""
    wanted = {*CONTENT, *map(plain_name, hints.columns)}
    return any(plain_name(name) in wanted for name in names)


def extent(cells: Sequence[str]) -> int:
    """Count a row's cells, without the blank ones at the end."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def find_header(rows: Sequence[list[str]], hints: Hints) -> int | None:
    """The first row that names a column to read and spans the table, if what is above it can be
    titles. Otherwise the first row that is more than a lone cell. None if all are blank."""
    extents = {at: width for at, row in enumerate(rows) if (width := extent(row))}
    usual = {*USUAL, "split", *map(plain_name, hints.columns)}
    named = [at for at in extents if names_content(rows[at], hints)]
    for at in named:
        below = [width for other, width in extents.items() if other > at]
        is_sure = sum(plain_name(cell) in usual for cell in rows[at]) > 1
        if extents[at] > 1 and (is_sure or extents[at] >= median_low(below or [0])):
            fullest = max(map(_filled, rows[:at]), default=0)
            if is_sure or fullest < _filled(rows[at]) or at - 1 not in extents:
                return at
    wide = [at for at, width in extents.items() if width > 1 and not rows[at][0].startswith("#")]
    if named and not (wide and wide[0] < named[0]):
        return named[0]
    return wide[0] if 2 * len(wide) >= len(extents) > 0 else next(iter(extents), None)


def rectangle(
    path: Path, titles: Sequence[Row], header: Row, rows: Iterable[Row], unit: str, **details: str
) -> Table:
    """The rows below the header, without empty ones and those that repeat the head of the file."""
    width = extent(header[1])
    names = header[1][:width]
    check_columns(width, path)
    heads = {tuple(map(plain_name, cells[: extent(cells)])) for _, cells in (*titles, header)}
    starts = {*names, *(cells[0] for _, cells in titles if cells)} if width > 1 else set()
    skipped: dict[str, list[int]] = {
        "title rows": [number for number, cells in titles if extent(cells)],
        "repeated headers": [],
        "empty rows": [],
    }
    flat: list[Any] = []  # One list for all cells spares the garbage collector.
    numbers: list[int] = []
    for number, cells in rows:
        if not (cells and cells[0].strip()) and not extent(cells):
            if width > 1:
                skipped["empty rows"].append(number)
                continue
            cells = [""]  # In a lone column, a blank line is an item with nothing in it.
        elif cells[0] in starts:
            if tuple(map(plain_name, cells[: extent(cells)])) in heads:
                skipped["repeated headers"].append(number)
                continue
            if sorted(cells[:width]) == sorted(names):
                raise InputError(
                    f"{path}, {unit} {number}: the header is repeated in another order. "
                    "Save each table as a file of its own, and give their folder."
                )
        if len(cells) != width:
            if len(cells) < width or extent(cells) > width:
                cure = QUOTING if unit == "line" else ""
                cure = "If it is a note or a footer, delete it." if len(cells) == 1 else cure
                raise InputError(
                    f"{path}, {unit} {number}: the row has {len(cells)} cells, but the header on "
                    f"{unit} {header[0]} has {width} ({listed(names)}). Each column needs a name, "
                    f"and each row a cell for each column. {cure}"
                )
            del cells[width:]
        flat += cells
        numbers.append(number)
    while width == 1 and flat and not flat[-1]:
        del flat[-1], numbers[-1]
    if width > 1 and len(numbers) > 1:
        label, *rest = (cell.strip() for cell in flat[-width:])
        is_total = _TOTAL.fullmatch(label) and not any(map(str.isalpha, "".join(rest)))
        if is_total and plain_name(names[0]) not in CONTENT and _lacks_content(names[1:], rest):
            skipped["rows of totals"] = [numbers.pop()]
            del flat[-width:]
        elif is_total or (numbers[-1] - 1 in skipped["empty rows"][-1:] and not any(rest)):
            warn(
                f"{path}, {unit} {numbers[-1]}: {label!r:.60} is read as an item. If that row is "
                "a footer, delete it."
            )
    return Table(
        str(path),
        path.parent,
        names,
        lambda at: flat[at::width],
        numbers,
        unit,
        details={**details, "header": f"{unit} {header[0]}"},
        skipped={why: [f"{unit} {n}" for n in found] for why, found in skipped.items() if found},
    )


def _lacks_content(names: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether there are usual columns of pictures, tags or text, and the row leaves them empty."""
    content = [cell for name, cell in zip(names, cells, strict=True) if plain_name(name) in CONTENT]
    return bool(content) and not any(content)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
