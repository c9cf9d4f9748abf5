"""Sums of a matrix of counts. SciPy's first copy all entries into the wider type."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_BLOCK = 2**20


def row_sums(counts: csr_array) -> NDArray[np.int64]:
    before, total = np.zeros(len(counts.indptr), np.int64), 0
    for first in range(0, counts.nnz, _BLOCK):
        running = (
            counts.data[first : min(first + _BLOCK, counts.nnz)].cumsum(dtype=np.int64) + total
        )
        rows = slice(*np.searchsorted(counts.indptr, [first, first + len(running)], "right"))
        before[rows], total = running[counts.indptr[rows] - first - 1], running[-1]
    return np.diff(before)


def column_sums(counts: csr_array) -> NDArray[np.int64]:
    sums = np.zeros(counts.shape[1])
    for first in range(0, counts.nnz, _BLOCK):
        part = slice(first, min(first + _BLOCK, counts.nnz))
        sums += np.bincount(counts.indices[part], counts.data[part], len(sums))
    return sums.astype(np.int64)
