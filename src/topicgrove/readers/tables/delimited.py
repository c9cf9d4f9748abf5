"""CSV and TSV."""

import csv
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.lines import MAX_LINE_CHARACTERS, text_lines
from topicgrove.readers.table import Table, listed

_DELIMITERS = ",\t;|"
_QUOTING = 'Put "quotes" around a cell that holds the delimiter, a line break or a (doubled) quote.'


def read_delimited(path: Path) -> Table:
    """The first line that is not blank names the columns, and shows the delimiter."""
    limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        with closing(_records(path)) as records:
            header, rows, lines = _rectangle(records, path)
    finally:
        csv.field_size_limit(limit)
    return Table(str(path), path.parent, header, lambda i: [row[i] for row in rows], lines)


def _records(path: Path) -> Generator[tuple[int, list[str]], None, None]:
    """Each record from the header on, with the line where it starts."""
    lines = text_lines(path)
    for skipped, first in enumerate(lines):  # noqa: B007
        # Excel's "sep=;" says what the header shows too.
        if first.strip(f"{_DELIMITERS} \r\n") and not re.fullmatch(r"sep=.\s*", first):
            break
    else:
        raise InputError(f"{path} is empty. Give a table whose first line names its columns.")
    unquoted = re.sub('"[^"]*"', "", first)
    delimiter = max("\t" + _DELIMITERS if _is_tsv(path) else _DELIMITERS, key=unquoted.count)
    reader = csv.reader(
        chain([first], lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    start = skipped + 1
    try:
        for record in reader:
            yield start, record
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start}: a quoted cell does not end properly ({error}). {_QUOTING}"
        ) from None


def _rectangle(
    records: Iterator[tuple[int, list[str]]], path: Path
) -> tuple[list[str], list[list[str]], list[int]]:
    _, header = next(records)
    width = len(header)
    while width > 1 and not header[width - 1].strip():
        width -= 1
    header = header[:width]
    rows: list[list[str]] = []
    lines: list[int] = []
    filled = 0  # How many rows there are without the blank lines that end the file.
    for line, record in records:
        if width == 1 and not record:
            rows.append([""])  # In a lone column, a blank line is an item with nothing in it.
            lines.append(line)
            continue
        if width > 1 and not any(map(str.strip, record)):
            continue
        if len(record) < width or any(map(str.strip, record[width:])):
            raise InputError(
                f"{path}, line {line}: the row has {len(record)} cells, but the header has "
                f"{width} ({listed(header)}). The first line must name the columns, and each row "
                f"needs a cell for each. {_QUOTING}"
            )
        if width > 1 and record[:width] == header:
            raise InputError(f"{path}, line {line}: the header is repeated. Delete that line.")
        rows.append(record)
        lines.append(line)
        filled = len(rows)
    return header, rows[:filled], lines[:filled]


def _is_tsv(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".tsv")
