"""LDA-C and svmlight: a line for each item, with `id:count` pairs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from topicgrove.errors import InputError
from topicgrove.readers.counts.entries import Parsed, batches, count_matrix, positions
from topicgrove.readers.files.lines import text_lines
from topicgrove.readers.matrices import MAX_WORDS

ZERO_BASED = "# Column indices are zero-based"  # As scikit-learn writes them.
ONE_BASED = "# Column indices are one-based"

NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
PAIRS = re.compile(rf"(?:\s*+\d++:{NUMBER}(?!\S))*+\s*+", re.ASCII)
_LENGTH = re.compile(r"\s*+(\d{1,12})(?!\S)", re.ASCII)
_LABEL = re.compile(r"\s*+(?:([^\s:]++)(?!\S))?\s*+(?:qid:(\S++))?", re.ASCII)


def read_ldac(path: Path, encoding: str | None) -> Parsed:
    """`N id:count ...`, with ids from 0. A blank line before the last item is an empty item."""
    rows: list[str] = []
    n_rows = 0
    for number, line in enumerate(text_lines(path, encoding), 1):
        if line.isspace():
            rows.append("")
            continue
        length = _LENGTH.match(line)
        if length is None:
            raise InputError(
                f"{path}, line {number}: {line.strip()!r:.60} does not start with its number of "
                "pairs. An LDA-C line reads `2 0:3 7:1`. For other formats, give --format."
            )
        rows.append(_checked(line[length.end() :], path, number))
        n_rows = number
        if int(length[1]) != line.count(":"):
            raise InputError(
                f"{path}, line {number}: it announces {length[1]} pairs, but has "
                f"{line.count(':'):,}. Correct the line or, if it starts with a label, give "
                "--format svmlight."
            )
    lines = range(1, n_rows + 1)
    counts, _ = _matrix(path, rows[:n_rows], lines, 0)
    return Parsed(counts, is_sized=False, lines=lines)


def read_svmlight(path: Path, encoding: str | None) -> Parsed:
    """`label [qid:N] id:count ... [# name]`. Ids start at 1, unless the file shows otherwise."""
    rows, lines, stated = [], [], None
    columns: dict[str, list[str | None]] = {"id": [], "label": [], "qid": []}
    for number, line in enumerate(text_lines(path, encoding), 1):
        body, _, comment = line.partition("#")
        if not body.strip():
            stated = {ZERO_BASED: 0, ONE_BASED: 1}.get(line.strip(), stated)
            continue
        start = _LABEL.match(body)
        assert start is not None  # All its parts are optional.
        rows.append(_checked(body[start.end() :], path, number))
        lines.append(number)
        for values, value in zip(columns.values(), (comment.strip(), *start.groups()), strict=True):
            values.append(value or None)
    if len(set(columns["id"]) - {None}) < len(rows):
        del columns["id"]  # Then they are remarks, not names.
    counts, first = _matrix(path, rows, lines, stated)
    return Parsed(
        counts,
        first_id=first,
        first_id_varies=True,
        is_sized=False,
        may_start_at_0=stated is None and first == 1,
        lines=lines,
        columns={name: values for name, values in columns.items() if any(values)},
    )


def _checked(pairs: str, path: Path, number: int) -> str:
    sound = PAIRS.match(pairs)
    if rest := pairs[sound.end() if sound else 0 :]:
        raise InputError(
            f"{path}, line {number}: {rest[:100].split(' ')[0].rstrip()!r:.60} is no pair of a "
            "word's id and its count. Write it as in `7:2`."
        )
    return pairs


def _matrix(
    path: Path, rows: list[str], lines: Sequence[int], first: int | None
) -> tuple[csr_array, int]:
    """The counts, and the first id. Unless that is given, it is 0 only if an id is."""
    numbers = np.concatenate([_numbers(batch) for _, batch in batches(rows)])
    ids, values = numbers[::2], numbers[1::2]
    owners = np.repeat(np.arange(len(rows), dtype=np.int32), [row.count(":") for row in rows])
    if first is None:
        first = int(ids.all())

    def place(entry: int) -> str:
        return f"{path}, line {lines[owners[entry]]}"

    words = positions(ids, first, MAX_WORDS, "word", "Number the words within that.", place)
    shape = (len(rows), int(words.max(initial=0)) + 1)
    return count_matrix(path, values, (owners, words), shape, place), first


def _numbers(rows: Iterable[str]) -> np.ndarray:
    """Parse the numbers of checked pairs. NumPy would read blank text as -1."""
    text = " ".join(rows).replace(":", " ").strip()
    return np.fromstring(text, sep=" ") if text else np.empty(0)
