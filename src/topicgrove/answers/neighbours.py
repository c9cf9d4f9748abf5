"""How much each fitted item has to say about a query."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.nearest import largest, product_blocks
from topicgrove.numerics.projection import Points

_NEIGHBOURS = 112
_VOTE_TEMPERATURE = 0.08
_KERNEL_WIDTH = 0.5
_RIDGE = 0.1
_BARRED = -2.0  # Below any cosine.


class Neighbours(NamedTuple):
    """Queries × fitted items. A row sums to 1, or to 0 where the query has no neighbour."""

    votes: csr_array  # A softmax of the cosines.
    ridge: csr_array  # Kernel ridge regression among them, in which lookalikes share one vote.


def find_neighbours(
    queries: Points, points: Points, usable: np.ndarray, barred: csr_array
) -> Neighbours:
    """Among the `usable` points, less those that `barred` (queries × points) marks."""
    candidates = np.flatnonzero(usable & points.any(axis=1))
    shape, k = (len(queries), len(points)), min(_NEIGHBOURS, len(candidates))
    if not k:
        return Neighbours(csr_array(shape, dtype=np.float32), csr_array(shape, dtype=np.float32))
    points, barred = points[candidates], barred[:, candidates]
    columns, votes, ridge = [], [], []
    for rows, block in product_blocks(queries, points):
        block[barred[rows].nonzero()] = _BARRED
        nearest, cosines = largest(block, k)
        real = (cosines > _BARRED) & queries[rows].any(axis=1, keepdims=True)
        columns.append(candidates[nearest])
        votes.append(softmax(cosines / _VOTE_TEMPERATURE, axis=1) * real)
        with one_thread():  # BLAS's threads only hinder one another on small matrices.
            for first in range(0, len(nearest), 16):
                part = slice(first, first + 16)
                ridge.append(_regress(points[nearest[part]], cosines[part], real[part]))

    def matrix(weights: Sequence[np.ndarray]) -> csr_array:
        values, starts = np.vstack(weights).astype(np.float32), np.arange(shape[0] + 1) * k
        return csr_array((values.ravel(), np.vstack(columns).ravel(), starts), shape)

    return Neighbours(matrix(votes), matrix(ridge))


def _regress(neighbours: Points, cosines: Points, real: np.ndarray) -> np.ndarray:
    kernel = np.exp((neighbours @ neighbours.transpose(0, 2, 1) - 1) / _KERNEL_WIDTH)
    kernel *= real[:, :, None] & real[:, None, :]
    kernel += _RIDGE * np.eye(kernel.shape[1], dtype=np.float32)
    toward = np.exp((cosines - 1) / _KERNEL_WIDTH) * real
    weights = np.linalg.solve(kernel, toward[..., None])[..., 0]
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-3)
