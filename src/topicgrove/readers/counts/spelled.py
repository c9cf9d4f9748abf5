"""MALLET's and GibbsLDA++'s lines, which spell their words out."""

import unicodedata
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.counts.entries import Parsed
from topicgrove.readers.files.lines import open_bytes, text_lines
from topicgrove.readers.matrices import count_tokens

_SERIALISED = b"\xac\xed"  # How Java starts a stream of objects.
_PUNCTUATION = ".,;:!?\"'()[]“”‘’«»…"


def read_mallet(path: Path, encoding: str | None) -> Parsed:
    """`name label text`. With tabs between the three, a name or a label may hold spaces."""
    with open_bytes(path) as raw:
        if raw.read(2) == _SERIALISED:
            raise InputError(
                f"{path} holds MALLET's Java objects, which are not read. Give the text file that "
                "`mallet import-file` made it from."
            )
    rows, lines = [], []
    for number, line in enumerate(text_lines(path, encoding), 1):
        if line.isspace():
            continue
        fields = line.split("\t", 2) if line.count("\t") > 1 else line.split(maxsplit=2)
        if len(fields) < 2:
            raise InputError(
                f"{path}, line {number}: {line.strip()!r:.60} has no label. A MALLET line has a "
                "name, a label and the words, with spaces or tabs between."
            )
        rows.append([*fields, ""])
        lines.append(number)
    items = (
        [word for piece in _pieces(row[2].lower()) if (word := piece.strip(_PUNCTUATION))]
        for row in rows
    )
    columns = {"id": [row[0] for row in rows], "label": [row[1] for row in rows]}
    mode = count_tokens(items, "counts", lambda row: f"{path}, line {lines[row]}")
    return Parsed(mode.counts, words=mode.vocabulary, lines=lines, columns=columns)


def read_low(path: Path, encoding: str | None) -> Parsed:
    """Read the number of items, then the words of each on a line."""
    lines = text_lines(path, encoding)
    header, rows = next(lines, "").strip(), list(lines)
    if not (header.isdecimal() and len(header) < 30):
        raise InputError(f"{path}, line 1: it is {header!r:.60}. Give the number of items there.")
    while len(rows) > int(header) and rows[-1].isspace():
        rows.pop()
    if len(rows) != int(header):
        raise InputError(
            f"{path}, line 1: it announces {int(header):,} items, but {len(rows):,} lines follow. "
            "If the file was cut short, copy it again; otherwise correct the number."
        )
    mode = count_tokens(map(_pieces, rows), "counts", lambda row: f"{path}, line {row + 2}")
    return Parsed(mode.counts, words=mode.vocabulary, lines=range(2, len(rows) + 2))


def _pieces(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()
