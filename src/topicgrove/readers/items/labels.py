"""A column of labels, and the files of labels, ids or times that come beside a count file."""

import os
import unicodedata
from dataclasses import replace

from topicgrove.data.collection import all_labels
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.lines import text_lines
from topicgrove.readers.files.paths import expanded
from topicgrove.readers.table import Table
from topicgrove.readers.words.tags import parse_lists


def read_labels(table: Table, name: str) -> list[str | None]:
    """Return a column's labels as typed but normalised, and warn of a likely typing slip."""
    cells = parse_lists(table.cells(name))
    texts = [all_labels([cell]) if isinstance(cell, list) else cell for cell in cells]
    composed = {text: unicodedata.normalize("NFC", text) for text in dict.fromkeys(texts) if text}
    seen: dict[str, str] = {}
    for text, label in composed.items():
        bare = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (other := seen.setdefault(bare, label)) != label:
            warn(
                f"{table.place(texts.index(text))}: {label!r:.60} and {other!r:.60} count as two "
                "labels. If they are one, write them alike."
            )
            break
    return [text and composed[text] for text in texts]


def names_a_file(table: Table, value: str) -> bool:
    """Return whether the value names a file, and no column of the table."""
    return not table.has(value) and os.path.isfile(os.path.expanduser(value))  # noqa: PTH111, PTH113


def with_column(table: Table, name: str, file: str, encoding: str | None) -> Table:
    """Return the file's lines as the column `name`, in place of any that the table has."""
    cells = [line.strip() for line in text_lines(expanded(file), encoding)]
    while len(cells) > len(table) and not cells[-1]:
        cells.pop()
    if len(cells) != len(table):
        raise InputError(
            f"{file} has {len(cells):,} lines, but {table.source} has {len(table):,} items. Give "
            f"--{name} a file with one value a line for each of them, and no header."
        )
    details = {**table.details, f"{name}s from": file}
    return replace(table.with_column(name, cells), details=details)
