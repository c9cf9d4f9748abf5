"""How much each fitted item has to say about a query."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from topicgrove import progress
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.graph import MISSING, Graph, is_large
from topicgrove.numerics.nearest import largest, product_blocks
from topicgrove.numerics.projection import Points

_NEIGHBOURS = 112
_VOTE_TEMPERATURE = 0.08
_KERNEL_WIDTH = 0.5
_RIDGE = 0.1
_SPARE = 16  # Asked of a graph besides, for those that are barred or that it ranks wrongly.

_Found = Iterator[tuple[slice, np.ndarray, Points]]  # Some queries, their neighbours, the cosines.


class Neighbours(NamedTuple):
    """Queries × fitted items. A row sums to 1, or to 0 where the query has no neighbour."""

    votes: csr_array  # A softmax of the cosines.
    ridge: csr_array  # Kernel ridge regression among them, in which lookalikes share one vote.


def graph_if_large(points: Points, usable: np.ndarray) -> Graph | None:
    if not is_large(points):
        return None
    with progress.task("Indexing the fitted items"):
        return Graph(points, usable)


def find_neighbours(
    queries: Points,
    points: Points,
    usable: np.ndarray,
    barred: csr_array,
    graph: Graph | None = None,
) -> Neighbours:
    """Among the `usable` points, less those that `barred` (queries × points) marks.

    With a graph of those points, the search is approximate, and only a few may be barred.
    """
    candidates = np.flatnonzero(usable & points.any(axis=1))
    shape, k = (len(queries), len(points)), min(_NEIGHBOURS, len(candidates))
    if not k:
        return Neighbours(csr_array(shape, dtype=np.float32), csr_array(shape, dtype=np.float32))
    starts = np.arange(len(queries) + 1, dtype=np.int32 if len(queries) * k < 2**31 else np.int64)
    columns = np.empty((len(queries), k), starts.dtype)
    votes, ridge = np.empty(columns.shape, np.float32), np.empty(columns.shape, np.float32)
    found = (
        _exact(queries, points, candidates, barred, k)
        if graph is None
        else _approximate(queries, graph, barred, k)
    )
    for rows, nearest, cosines in found:
        real = (cosines > MISSING) & queries[rows].any(axis=1, keepdims=True)
        columns[rows] = nearest
        votes[rows] = softmax(cosines / _VOTE_TEMPERATURE, axis=1) * real
        with one_thread():  # BLAS's threads only hinder one another on small matrices.
            for first in range(0, len(nearest), 16):
                part = slice(first, first + 16)
                ridge[rows][part] = _regress(points[nearest[part]], cosines[part], real[part])
    return Neighbours(  # SciPy may sort a matrix's columns in place, so each has its own.
        csr_array((votes.ravel(), columns.flatten(), starts * k), shape),
        csr_array((ridge.ravel(), columns.ravel(), starts * k), shape),
    )


def _exact(
    queries: Points, points: Points, candidates: np.ndarray, barred: csr_array, k: int
) -> _Found:
    barred = barred[:, candidates]
    for rows, block in product_blocks(queries, points[candidates]):
        block[barred[rows].nonzero()] = MISSING
        nearest, cosines = largest(block, k)
        yield rows, candidates[nearest], cosines


def _approximate(queries: Points, graph: Graph, barred: csr_array, k: int) -> _Found:
    for rows, found, cosines in graph.search(queries, k + _SPARE):
        cosines[barred[rows][np.arange(len(found))[:, None], found].toarray() != 0] = MISSING
        best, cosines = largest(cosines, k)
        yield rows, np.take_along_axis(found, best, axis=1), cosines


def _regress(neighbours: Points, cosines: Points, real: np.ndarray) -> np.ndarray:
    kernel = np.exp((neighbours @ neighbours.transpose(0, 2, 1) - 1) / _KERNEL_WIDTH)
    kernel *= real[:, :, None] & real[:, None, :]
    kernel += _RIDGE * np.eye(kernel.shape[1], dtype=np.float32)
    toward = np.exp((cosines - 1) / _KERNEL_WIDTH) * real
    weights = np.linalg.solve(kernel, toward[..., None])[..., 0]
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-3)
