"""Columns whose cells are vectors."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError, warn
from topicgrove.readers.table import Table
from topicgrove.readers.vectors import as_matrix, checked_vectors

_SAMPLE = 20  # Cells.
# NumPy prints "..." for the middle of a long vector, which is then refused by name.
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf|nan|none|\.\.\.", re.I)


def vector_columns(table: Table, positions: Iterable[int]) -> dict[str, int]:
    """Find the columns with lists of one width. Lists of whole numbers are ids or counts."""
    found = {}
    for at in positions:
        title = table.header[at].strip()
        filled = (cell for cell in table.values(at) if cell is not None and not _is_blank(cell))
        sample = list(islice(filled, _SAMPLE))
        if not (title and sample and all(map(is_list, sample))):
            continue
        lists = [list(map(str, entries(cell))) for cell in sample]
        numbers = [number for texts in lists for number in texts]
        if all(map(_NUMBER.fullmatch, numbers)) and re.search(r"\d\.|\.\d|\de", " ".join(numbers)):
            width, count = Counter(map(len, lists)).most_common(1)[0]
            if 2 * count <= len(lists):
                warn(
                    f"{table.source}: the column {title!r} is not read, since its lists of "
                    "numbers differ in length. For a mode of vectors, give them one width."
                )
            elif width > 1:
                found[title] = at
    return found


def stack_vectors(
    table: Table, rows: Sequence[int], cells: Callable[[int], Any], cure: str
) -> NDArray[np.float32]:
    """Return the vectors of these rows, where `cells(row)` gives one's entries, or none."""
    matrix, first = None, 0
    for item, row in enumerate(rows):
        if not len(vector := cells(row)):
            continue
        if matrix is None:
            as_matrix(np.empty((0, len(vector))), table.source)  # Refuses too great a width.
            matrix, first = np.full((len(rows), len(vector)), np.nan), row
        if len(vector) != matrix.shape[1]:
            raise InputError(
                f"{table.place(row)}: the vector has width {len(vector):,}, but the one on "
                f"{table.unit} {table.lines[first]} has {matrix.shape[1]:,}. Give all "
                "vectors from one encoder."
            )
        try:
            matrix[item] = vector
        except (ValueError, TypeError, OverflowError):
            matrix[item] = [_number(cell, table.place(row), cure) for cell in vector]
    if matrix is None:
        raise InputError(f"{table.source} has only empty vectors. {cure}")
    return checked_vectors(matrix, lambda item: table.place(rows[item]))


def is_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.lstrip().startswith("[")
    return isinstance(cell, list | tuple) or (isinstance(cell, np.ndarray) and cell.ndim > 0)


def entries(cell: Any) -> Any:
    """Return the entries of a list, also of one written as JSON or as NumPy prints it."""
    if isinstance(cell, str):
        return cell.strip().removeprefix("[").removesuffix("]").replace(",", " ").split()
    return cell if is_list(cell) else [] if cell is None else [cell]


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.strip() in ("", "[]")
    return is_list(cell) and not len(cell)


def _number(cell: Any, place: str, cure: str) -> float:
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        return np.nan
    with suppress(ValueError, TypeError, OverflowError):
        return float(cell)
    raise InputError(f"{place}: {cell!r:.60} is not a number such as -0.25. {cure}")
