"""Approximate nearest neighbours of unit vectors, from an inverted file (IVF) of k-means cells.

A query is compared with a fixed number of points, in the cells whose centres are nearest to it.
Where the centres are themselves many, they get an inverted file of their own.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.numerics.nearest import largest, nearest_points
from topicgrove.numerics.projection import Points, unit_rows

MOST_EXACT = 10_000  # Points. With fewer, a query is compared with all of them.
MISSING = -2.0  # Below any cosine.

_CELL, _LARGEST_CELL = 128, 384  # Points.
_LEAST_COMPARED, _MOST_COMPARED, _WORK = 1500, 4000, 768_000  # Points, and points × width.
_MOST_PROBES = 48  # Cells for one query.
_TRAINING_POINTS, _ROUNDS = 48, 4  # For each cell.
_BATCH = 4096

Cells = NDArray[np.int32]  # Each point's cell, or -1.
Found = Iterator[tuple[NDArray[np.intp], NDArray[np.intp], Points]]


def is_large(n_points: int) -> bool:
    return n_points > MOST_EXACT


def assign_cells(points: Points, usable: NDArray[np.bool_] | bool = True) -> Cells:
    """Cluster the `usable` points that are not zero. The result is the same every time."""
    rows, cells = np.flatnonzero(usable & points.any(axis=1)), np.full(len(points), -1, np.int32)
    if not len(rows):
        return cells
    count = 1 + len(rows) // _CELL
    sample = points[np.random.default_rng(0).permutation(rows)[: _TRAINING_POINTS * count]]
    centres = sample[:count]
    for _ in range(_ROUNDS):
        centres = unit_rows(_members(_nearest(sample, centres, 1)[:, 0]) @ sample)
    members = _members(_nearest(points, centres, 1)[rows, 0])
    # Many equal points fall into one cell, which is cut so that no query has to read them all.
    sizes = np.diff(members.indptr)
    ranks = np.arange(len(rows)) - np.repeat(members.indptr[:-1], sizes)
    cells[rows[members.indices]] = np.cumsum(ranks % _LARGEST_CELL == 0) - 1
    return cells


class InvertedFile:
    def __init__(self, points: Points, cells: Cells, compared: int | None = None) -> None:
        """A query is `compared` with about so many points: by default, more if they are narrow."""
        usual = min(max(_WORK // points.shape[1], _LEAST_COMPARED), _MOST_COMPARED)
        self._points, self._members, self._compared = points, _members(cells), compared or usual

    def search(self, queries: Points, k: int) -> Found:
        """Yield rows of the queries, each with k near points and their exact cosines.

        Where fewer are found, the cosine is `MISSING`. Queries that are alike come together, and
        no query's result depends on the others.
        """
        sizes, starts = np.diff(self._members.indptr), self._members.indptr
        if not (len(sizes) and len(queries)):
            shape = (len(queries), k)
            yield np.arange(len(queries)), np.zeros(shape, np.intp), np.full(shape, MISSING, "f4")
            return
        probes = _nearest(queries, self._centres, min(_MOST_PROBES, len(sizes)))
        order = np.lexsort((probes[:, 1 % probes.shape[1]], probes[:, 0]))
        for rows in np.split(order, range(_BATCH, len(order), _BATCH)):
            cells = probes[rows]
            offsets = np.cumsum(sizes[cells], axis=1) - sizes[cells]
            cosines = self._compare(queries[rows], cells, offsets, k)
            places, cosines = largest(cosines, k)
            ranks = np.zeros(places.shape, np.int8)  # Of the cell that each place lies in.
            for offset in offsets.T[1:][offsets.min(axis=0)[1:] < self._compared]:
                ranks += places >= offset[:, None]
            shifts = np.take_along_axis(starts[cells] - offsets, ranks, axis=1)
            yield rows, self._members.indices.take(places + shifts, mode="clip"), cosines

    def _compare(self, queries: Points, cells: np.ndarray, offsets: np.ndarray, k: int) -> Points:
        """Return each query's cosines with its cells' points, which begin at these offsets."""
        starts = self._members.indptr
        width = max(self._compared + np.diff(starts).max(), k)
        result = np.full(len(queries) * width, MISSING, np.float32)
        owners, ranks = np.nonzero((offsets < self._compared) & queries.any(axis=1, keepdims=True))
        visits = _members(cells[owners, ranks])
        for visit in np.split(visits.indices, visits.indptr[1:-1]) if len(owners) else ():
            who, rank = owners[visit], ranks[visit]
            cell = cells[who[0], rank[0]]
            points = self._points[self._members.indices[starts[cell] : starts[cell + 1]]]
            runs = sliding_window_view(result, len(points), writeable=True)
            runs[who * width + offsets[who, rank]] = queries[who] @ points.T
        return result.reshape(len(queries), width)

    @cached_property
    def _centres(self) -> Points:
        return unit_rows(self._members @ self._points)


def _members(cells: NDArray[np.integer]) -> csr_array:
    """Return cells × points, for the cells that have any."""
    rows = np.flatnonzero(cells >= 0)
    used, numbers = np.unique(cells[rows], return_inverse=True)
    return csr_array((np.ones(len(rows), np.float32), (numbers, rows)), (len(used), len(cells)))


def _nearest(queries: Points, centres: Points, k: int) -> NDArray[np.intp]:
    """Return each query's k nearest centres, the nearest first."""
    if is_large(len(centres)):
        found, cosines = np.empty((len(queries), k), np.intp), np.empty((len(queries), k), "f4")
        for rows, near, scores in InvertedFile(centres, assign_cells(centres)).search(queries, k):
            found[rows], cosines[rows] = near, scores
    else:
        found, cosines = nearest_points(queries, centres, k)
    return np.take_along_axis(found, np.lexsort((found, -cosines)), axis=1)
