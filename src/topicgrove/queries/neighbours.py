"""How much each fitted item has to say about a query."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.ivf import MISSING, Found, InvertedFile
from topicgrove.numerics.nearest import largest, product_blocks
from topicgrove.numerics.projection import Points
from topicgrove.storage.section import Section

NEIGHBOURS = 112
INDEXED_NEIGHBOURS = 64  # Among many items these predict as well, in under half the time.
_VOTE_TEMPERATURE = 0.08
_KERNEL_WIDTH = 0.5
_RIDGE = 0.1
_SPARE = 16  # Asked of an index besides, for those that are barred.
_SHARING = 64  # Queries.


class Neighbours(NamedTuple):
    """Queries × fitted items. A row sums to 1, or to 0 where the query has no neighbour.

    The two share their unsorted indices, so use them only in ways that do not sort, as products.
    """

    votes: csr_array  # A softmax of the cosines.
    ridge: csr_array  # Kernel ridge regression among them, in which lookalikes share one vote.

    @classmethod
    def of(cls, columns: np.ndarray, votes: Points, ridge: Points, n_points: int) -> Self:
        """Each argument is queries × neighbours."""
        starts = np.arange(len(columns) + 1) * columns.shape[1]
        starts = starts.astype(np.int32 if columns.size < 2**31 else np.int64)
        parts, shape = (columns.ravel(), starts), (len(columns), n_points)
        return cls(*(csr_array((each.ravel(), *parts), shape) for each in (votes, ridge)))

    @classmethod
    def from_state(cls, state: Section, n_queries: int, n_points: int) -> Self:
        columns = state.array("columns", np.int32, (n_queries, None), 0, n_points - 1)
        votes = state.array("votes", np.float32, columns.shape, 0, 1.001)
        return cls.of(columns, votes, state.array("ridge", np.float32, columns.shape), n_points)

    def to_state(self) -> dict[str, Any]:
        shape = (self.votes.shape[0], self.votes.nnz // self.votes.shape[0])
        return {
            "columns": self.votes.indices.astype(np.int32, copy=False).reshape(shape),
            "votes": self.votes.data.reshape(shape),
            "ridge": self.ridge.data.reshape(shape),
        }


def find_neighbours(
    queries: Points,
    points: Points,
    usable: np.ndarray,
    barred: csr_array,
    index: InvertedFile | None = None,
) -> Neighbours:
    """Search among the `usable` points, less those that `barred` (queries × points) marks.

    With an index of those points the search is approximate, unless a query has many barred.
    """
    candidates = np.flatnonzero(usable & points.any(axis=1))
    k = min(NEIGHBOURS if index is None else INDEXED_NEIGHBOURS, len(candidates))
    columns = np.empty((len(queries), k), np.int32)
    votes, ridge = np.empty(columns.shape, np.float32), np.empty(columns.shape, np.float32)
    if index is None or np.diff(barred.indptr).max(initial=0) > _SPARE:
        found = _exact(queries, points, candidates, barred, k)
    else:
        found = _approximate(queries, index, barred, k)
    for rows, nearest, cosines in found if k else ():
        real = (cosines > MISSING) & queries[rows].any(axis=1, keepdims=True)
        columns[rows] = nearest
        votes[rows] = softmax(cosines / _VOTE_TEMPERATURE, axis=1) * real
        ridge[rows] = _regress(points, nearest, cosines, real)
    return Neighbours.of(columns, votes, ridge, len(points))


def _exact(
    queries: Points, points: Points, candidates: np.ndarray, barred: csr_array, k: int
) -> Found:
    barred = barred[:, candidates]
    for rows, block in product_blocks(queries, points[candidates]):
        block[barred[rows].nonzero()] = MISSING
        nearest, cosines = largest(block, k)
        yield np.arange(len(queries))[rows], candidates[nearest], cosines


def _approximate(queries: Points, index: InvertedFile, barred: csr_array, k: int) -> Found:
    for rows, found, cosines in index.search(queries, k + _SPARE):
        cosines[barred[rows][np.arange(len(found))[:, None], found].toarray() != 0] = MISSING
        best, cosines = largest(cosines, k)
        yield rows, np.take_along_axis(found, best, axis=1), cosines


def _regress(points: Points, nearest: np.ndarray, cosines: Points, real: np.ndarray) -> Points:
    """Return queries × neighbours: the weights of a kernel ridge regression for each query."""
    from scipy.linalg.lapack import sposv

    weights = np.exp((cosines - 1) / _KERNEL_WIDTH) * real
    with one_thread():  # BLAS's threads only hinder one another on small matrices.
        for at, kernel in enumerate(_kernels(points, nearest)):
            if not real[at].all():
                kernel *= np.outer(real[at], real[at])
            kernel.ravel()[:: len(kernel) + 1] += _RIDGE
            weights[at] = sposv(kernel.T, weights[at], lower=True, overwrite_a=True)[1]
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-3)


def _kernels(points: Points, nearest: np.ndarray) -> Iterator[Points]:
    """Yield the kernel among each query's neighbours. Queries that are alike share most of theirs,
    and then one matrix for all of them takes less work."""

    def among(rows: np.ndarray) -> Points:
        chosen = points[rows]
        kernel = chosen @ chosen.T
        kernel -= 1
        kernel /= _KERNEL_WIDTH
        return np.exp(kernel, out=kernel)

    for part in np.split(nearest, range(_SHARING, len(nearest), _SHARING)):
        union, places = np.unique(part, return_inverse=True)
        if len(union) ** 2 > 1.25 * part.size * part.shape[1]:
            yield from map(among, part)
        else:
            shared = among(union)
            yield from (shared[own].take(own, axis=1) for own in places.reshape(part.shape))
