"""Exact nearest neighbours by dot product, a block of queries at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from topicgrove.numerics.projection import Points

BLOCK_CELLS = 4_000_000
_LEAST_ROWS = 16  # With fewer, the time goes into reading the points.


def product_blocks(queries: Points, points: Points) -> Iterator[tuple[slice, Points]]:
    """Yield runs of the queries, each with its dot products with all points."""
    step = max(_LEAST_ROWS, BLOCK_CELLS // max(len(points), 1))
    for first in range(0, len(queries), step):
        rows = slice(first, first + step)
        yield rows, queries[rows] @ points.T


def largest(block: Points, k: int) -> tuple[NDArray[np.intp], Points]:
    """Return the columns of each row's k largest values, in no order, and those values."""
    if k == 1:
        columns = block.argmax(axis=1, keepdims=True)
    else:
        columns = np.argpartition(block, -k, axis=1)[:, -k:].copy()
    return columns, np.take_along_axis(block, columns, axis=1)


def nearest_points(queries: Points, points: Points, k: int) -> tuple[NDArray[np.intp], Points]:
    found = [largest(block, k) for _, block in product_blocks(queries, points)]
    columns, products = zip(*found, strict=True)
    return np.vstack(columns), np.vstack(products)
