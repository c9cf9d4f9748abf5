"""UCI bag of words and Matrix Market: a header, then `item word count` lines, with ids from 1.

SciPy's `mmread` is not used: it allocates what a header claims, and knows no line of a bad count.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from topicgrove.errors import InputError, warn
from topicgrove.readers.counts.entries import Parsed, batches, check_shape, count_matrix, positions
from topicgrove.readers.files.lines import text_lines

_BANNER = re.compile(
    r"\s*%%MatrixMarket\s+matrix\s+(coordinate|array(?!\s+pattern))\s+"
    r"(real|double|integer|unsigned-integer|pattern)\s+(general|symmetric)\s*",
    re.IGNORECASE,
)
_SIZE = re.compile("[0-9]{1,30}")


def read_uci(path: Path, encoding: str | None) -> Parsed:
    lines = text_lines(path, encoding)
    number, sizes = _sizes(path, lines, 0, 3, "items, words and counts")
    return _parsed(path, *_body(path, lines, number, sizes, 3), sizes)


def read_matrix_market(path: Path, encoding: str | None) -> Parsed:
    lines = text_lines(path, encoding)
    number, line = next(((at, text) for at, text in enumerate(lines, 1) if text.strip()), (1, ""))
    banner = _BANNER.fullmatch(line)
    if banner is None:
        raise InputError(
            f"{path}, line {number}: {line.strip()!r:.80} does not start a matrix of counts. "
            "Begin with `%%MatrixMarket matrix coordinate integer general`."
        )
    storage, kind, symmetry = map(str.lower, banner.groups())
    is_half = symmetry == "symmetric"  # SciPy writes that of its own accord.
    if storage == "coordinate":
        number, sizes = _sizes(path, lines, number, 3, "items, words and counts")
        entries, places = _body(path, lines, number, sizes, 2 if kind == "pattern" else 3)
        if kind == "pattern":
            entries = np.column_stack([entries, np.ones(len(entries))])
    else:
        number, (n_rows, n_words) = _sizes(path, lines, number, 2, "items and words")
        sizes = [n_rows, n_words, n_rows * (n_rows + 1) // 2 if is_half else n_rows * n_words]
        values, places = _body(path, lines, number, sizes, 1)
        words, rows = np.triu_indices(n_rows) if is_half else divmod(np.arange(len(values)), n_rows)
        entries = np.column_stack([rows + 1, words + 1, values])
    if is_half:
        mirrored = entries[:, 0] != entries[:, 1]
        entries = np.concatenate([entries, entries[mirrored][:, [1, 0, 2]]])
        places = np.concatenate([places, places[mirrored]])
    return _parsed(path, entries, places, sizes)


def _is_data(line: str) -> bool:
    return line.lstrip()[:1] not in "%#"  # The empty string is in it too.


def _sizes(
    path: Path, lines: Iterator[str], number: int, wanted: int, meaning: str
) -> tuple[int, list[int]]:
    """Return the header's last line, and its numbers. `number` lines have been read."""
    fields: list[str] = []
    while len(fields) < wanted and (line := next(lines, None)) is not None:
        number += 1
        fields += line.split(maxsplit=wanted) if _is_data(line) else []
        if not all(map(_SIZE.fullmatch, fields)):
            break
    if len(fields) != wanted or not all(map(_SIZE.fullmatch, fields)):
        raise InputError(
            f"{path}, line {max(number, 1)}: the header is {' '.join(fields)!r:.60}. "
            f"Give the numbers of {meaning} there."
        )
    return number, list(map(int, fields))


def _body(
    path: Path, lines: Iterator[str], number: int, sizes: list[int], width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the entries, each of `width` numbers, and the line of each."""
    check_shape(path, *sizes)
    parts, numbering = [], []
    for first, batch in batches(lines, number + 1):
        kept = np.arange(len(batch))
        if (numbers := _numbers(batch, width)) is None:
            kept = np.flatnonzero(list(map(_is_data, batch)))
            numbers = _numbers([batch[at] for at in kept], width)
        if numbers is None:
            at = next(at for at in kept if _numbers([batch[at]], width) is None)
            form = ("a count", "an item and a word", "an item, a word and a count")[width - 1]
            raise InputError(
                f"{path}, line {first + at}: cannot read {batch[at].strip()!r:.60}. "
                f"Give {form} there, as plain numbers with spaces between."
            )
        parts.append(numbers)
        numbering.append(first + kept)
    entries, places = np.concatenate(parts), np.concatenate(numbering)
    if (found := len(entries)) != sizes[2]:
        message = (
            f"{path}: the header announces {sizes[2]:,} counts, but {found:,} follow. If the file "
            "was cut short, copy it again; otherwise correct the header."
        )
        # A file that gets to its last cell was edited rather than cut.
        if not (found and width > 1 and entries[-1, :2].tolist() == sizes[:2]):
            raise InputError(message)
        warn(message)
    return entries, places


def _numbers(lines: list[str], width: int) -> np.ndarray | None:
    """Return a row for each line, if each has `width` numbers."""
    if lines and not _is_data(lines[0]):  # NumPy warns where it finds nothing.
        return None
    try:
        numbers = np.loadtxt(lines, ndmin=2, comments=None) if lines else np.empty((0, width))
    except ValueError:
        return None
    return numbers if numbers.shape == (len(lines), width) else None


def _parsed(path: Path, entries: np.ndarray, places: np.ndarray, sizes: list[int]) -> Parsed:
    def place(entry: int) -> str:
        return f"{path}, line {places[entry]}"

    cure = "Ids start at 1 in this format, and end at the header's size. Correct one of them."
    rows = positions(entries[:, 0], 1, sizes[0], "item", cure, place)
    words = positions(entries[:, 1], 1, sizes[1], "word", cure, place)
    return Parsed(count_matrix(path, entries[:, 2], (rows, words), (sizes[0], sizes[1]), place), 1)
