"""CSV and TSV, which the csv module parses.

The delimiter is chosen here, because `csv.Sniffer` fails on title rows and on a lone column, and
may take the commas between tags for it. PyArrow's reader has to be told the delimiter.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError, warn
from topicgrove.readers.files.lines import (
    MAX_LINE_CHARACTERS,
    file_encoding,
    text_lines,
    unpacked_name,
)
from topicgrove.readers.table import Hints, Table
from topicgrove.readers.tables.headers import (
    FIRST_ROWS,
    QUOTING,
    Row,
    extent,
    find_header,
    names_content,
    rectangle,
)
from topicgrove.readers.words.tags import name_of

_DELIMITERS = ",\t;|"
_NONE = "\x1f"  # The delimiter of a lone column, whose cells may hold any of the others.
_SAMPLE = 1_000_000  # Characters.


class _BadQuote(InputError):
    pass


def read_delimited(path: Path, hints: Hints) -> Table:
    """The delimiter is the one that makes a header of known names, with rows as wide below it."""
    limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        encoding = file_encoding(path, hints.encoding)
        try:
            return _read(path, hints, encoding, csv.QUOTE_MINIMAL)
        except _BadQuote as error:
            # Many programs write tabs and never quote, so a text may begin with a quotation mark.
            with suppress(InputError):
                table = _read(path, hints, encoding, csv.QUOTE_NONE)
                if table.details["delimiter"] == "tab":
                    return table
            raise InputError(str(error)) from None
    finally:
        csv.field_size_limit(limit)


def _read(path: Path, hints: Hints, encoding: str, quoting: Any) -> Table:
    parse = partial(csv.reader, skipinitialspace=True, quoting=quoting)
    with closing(text_lines(path, encoding)) as lines:
        head = _head(lines)
        choices = "\t" + _DELIMITERS if unpacked_name(path).endswith(".tsv") else _DELIMITERS
        if head and (said := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', head[0])):  # For Excel.
            choices, head[0] = said[1].strip(" ") or choices, "\n"
        trials = {mark: _trial(parse(head, delimiter=mark), hints) for mark in choices}
        delimiter = max(trials, key=lambda mark: trials[mark][0])
        _, line, is_lone = trials[delimiter]
        if not line:
            raise InputError(f"{path} is empty. Give a table whose first line names its columns.")
        titles: list[Row] = [
            (number, next(parse([text], delimiter=delimiter), []))
            for number, text in enumerate(head[: line - 1], 1)
        ]
        delimiter = _NONE if is_lone else delimiter
        reader = parse(chain(head[line - 1 :], lines), delimiter=delimiter, strict=True)
        rows = _rows(reader, line, path)
        details = {"encoding": encoding, "delimiter": "none" if is_lone else name_of(delimiter)}
        return rectangle(path, titles, next(rows), rows, "line", **details)


def _head(lines: Iterator[str]) -> list[str]:
    """Enough lines to show the header and some rows."""
    head, filled, size = [], 0, 0
    for line in islice(lines, 100 * FIRST_ROWS):
        head.append(line)
        filled += not line.isspace()
        size += len(line)
        if filled >= FIRST_ROWS or (size > _SAMPLE and filled > 2):
            break
    return head


def _trial(reader: Any, hints: Hints) -> tuple[tuple[float, ...], int, bool]:
    """Return a delimiter's score, the header's line (0 for none), and if there is one column."""
    rows, starts = [], [1]
    with suppress(csv.Error):  # Reading in earnest names the place.
        for cells in reader:
            rows.append(cells)
            starts.append(reader.line_num + 1)
    at = find_header(rows, hints)
    if at is None:
        return (2, 0), 0, False  # Nothing but delimiters.
    header, below = rows[at], [cells for cells in rows[at + 1 :] if extent(cells)]
    width, is_named = extent(header), names_content(header, hints)
    fitting = sum(extent(cells) <= width <= len(cells) for cells in below) / max(1, len(below))
    # Under one word, rows of one greater width may be a table whose title that word is.
    is_titled = len(below) > 1 and len(widths := set(map(len, below))) == 1 and max(widths) > 1
    is_titled = is_titled and len(header) == 1 and not extent(rows[at + 1])
    score = (is_named, width > 1 or is_titled, fitting, len(header))
    return score, starts[at], len(header) == 1 and not is_titled


def _rows(reader: Any, first: int, path: Path) -> Iterator[Row]:
    """Yield each record, with the line where it starts."""
    start, is_wary = first, reader.dialect.delimiter == "\t"
    try:
        for cells in reader:
            end = first + reader.line_num
            if is_wary and end > start + 1 and _swallowed(cells, end - start - 1):
                is_wary = False
                warn(
                    f"{path}, line {start}: a quoted cell runs on to line {end - 1}, over what "
                    f"look like rows. If they are, the quotation mark is stray. {QUOTING}"
                )
            yield start, cells
            start = end
    except csv.Error as error:
        raise _BadQuote(
            f"{path}, line {start}: a quoted cell does not end properly ({error}). {QUOTING}"
        ) from None


def _swallowed(cells: list[str], breaks: int) -> bool:
    return sum(cell.count("\t") for cell in cells) == breaks * (len(cells) - 1) > 0
