"""What every format of counts is parsed into, and the checks that they share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from topicgrove.errors import InputError, warn
from topicgrove.readers.matrices import MAX_ITEMS, MAX_WORDS, checked_counts

MAX_SPARE_ROWS = 1_000_000  # How many more rows than entries a file may claim.

BATCH = 1 << 22  # Characters.


@dataclass(frozen=True)
class Parsed:
    """A count file, before it has a vocabulary. Column 0 is the file's first id."""

    counts: csr_array
    first_id: int = 0
    first_id_varies: bool = False  # Between files of this format.
    is_sized: bool = True  # Whether the file states its width. If not, its highest id gives that.
    may_start_at_0: bool = False  # Whether only the format's custom says that ids start at 1.
    words: tuple[str, ...] | None = None  # Where the file spells them out.
    lines: Sequence[int] | None = None  # Of the rows, where each has one.
    columns: Mapping[str, Sequence[str | None]] = field(default_factory=dict)


def batches(lines: Iterable[str], first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Enough lines at a time for NumPy to parse quickly, with the number of the first."""
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size > BATCH:
            yield first, batch
            first, batch, size = first + len(batch), [], 0
    yield first, batch


def check_shape(path: Path, n_rows: int, n_words: int, n_entries: int) -> None:
    """Refuse what a header claims, before any memory is spent on it."""
    if n_rows > MAX_ITEMS or n_words > MAX_WORDS:
        raise InputError(
            f"{path} claims {n_rows:,} items by {n_words:,} words, and the limit is {MAX_ITEMS:,} "
            f"by {MAX_WORDS:,}. Correct its header, or use fewer items and words."
        )
    if n_rows > n_entries + MAX_SPARE_ROWS:
        raise InputError(
            f"{path} claims {n_rows:,} items but only {n_entries:,} counts, so over "
            f"{MAX_SPARE_ROWS:,} items are empty. Correct its header, or leave those out."
        )


def positions(
    ids: NDArray[Any], first: int, size: int, unit: str, cure: str, place: Callable[[int], str]
) -> NDArray[np.int32]:
    """Ids that start at `first`, as positions from 0 that are less than `size`."""
    wrong = ~((ids >= first) & (ids < first + size) & (ids == np.rint(ids)))
    if wrong.any():
        entry = int(wrong.argmax())
        raise InputError(
            f"{place(entry)}: the {unit} id {ids[entry]:.15g} is not one of {first} to "
            f"{first + size - 1:,}. {cure}"
        )
    return (ids - first).astype(np.int32)


def count_matrix(
    path: Path, values: NDArray[Any], at: Any, shape: tuple[int, int], place: Callable[[int], str]
) -> csr_array:
    """`at` holds rows and columns within the shape. Repeated entries add up.

    Fractions are read, so that `inspect` can show them, though no model takes them.
    """
    cure = "Give raw counts of words, not tf-idf or other weights. Dense vectors go to --embedding."
    if (wrong := ~np.isfinite(values) | (values < 0)).any():
        entry = int(wrong.argmax())
        problem = "negative" if values[entry] < 0 else "not finite"
        raise InputError(f"{place(entry)}: the count {values[entry]:.10g} is {problem}. {cure}")
    if (fractions := values != np.rint(values)).any():
        entry = int(fractions.argmax())
        warn(
            f"{place(entry)}: the count {values[entry]:.10g} is a fraction, which no model takes. "
            + cure
        )
    with np.errstate(over="ignore"):  # An infinite sum is refused.
        return checked_counts(coo_array((values, at), shape=shape), str(path), fractions=True)
