"""Work on a large array a run of rows at a time, so that temporaries stay small."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

BLOCK = 2**20


def row_blocks(sizes: NDArray[np.integer]) -> list[slice]:
    """Return runs of rows whose sizes add up to about a million. There is always at least one."""
    starts = sizes.cumsum(dtype=np.int64) - sizes
    cuts = 1 + np.flatnonzero(np.diff(starts // BLOCK))
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)])]


def dense_blocks(array: np.ndarray, cells: int = 0) -> list[np.ndarray]:
    """Return views of a dense array's runs of rows, of about a million `cells` each."""
    step = max(1, (cells or BLOCK) // (array[:1].size or 1))
    return [array[first : first + step] for first in range(0, len(array) or 1, step)]


def has_values(vectors: np.ndarray) -> NDArray[np.bool_]:
    """Return which rows are not all zeros. The first column settles that for nearly all."""
    found = np.asarray(vectors[:, :1].any(axis=1))
    for rows in dense_blocks(np.flatnonzero(~found), BLOCK // (vectors.shape[1] or 1)):
        found[rows] = vectors[rows].any(axis=1)
    return found


def row_sums(counts: csr_array) -> NDArray[np.int64]:
    """Sum each row. SciPy's `sum` would first copy all entries into the wider type."""
    before, total = np.zeros(len(counts.indptr), np.int64), 0
    for first in range(0, counts.nnz, BLOCK):
        running = counts.data[first : min(first + BLOCK, counts.nnz)].cumsum(dtype=np.int64) + total
        rows = slice(*np.searchsorted(counts.indptr, [first, first + len(running)], "right"))
        before[rows], total = running[counts.indptr[rows] - first - 1], running[-1]
    return np.diff(before)


def column_sums(counts: csr_array) -> NDArray[np.int64]:
    sums = np.zeros(counts.shape[1])
    for first in range(0, counts.nnz, BLOCK):
        part = slice(first, min(first + BLOCK, counts.nnz))
        sums += np.bincount(counts.indices[part], counts.data[part], len(sums))
    return sums.astype(np.int64)


def ranked_rows(matrix: csr_array) -> list[list[tuple[int, float]]]:
    """Return each row's columns with their values, the largest first."""
    pairs = list(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True))
    rows = (pairs[first:last] for first, last in pairwise(matrix.indptr.tolist()))
    return [sorted(row, key=lambda pair: (-pair[1], pair[0])) for row in rows]
