"""Approximate nearest neighbours of unit vectors, from USearch's graph (HNSW)."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import warn
from topicgrove.numerics.projection import Points

MOST_EXACT = 200_000  # Items. With fewer, the graph takes longer to build than it mostly saves.
MISSING = -2.0  # Below any cosine.

_LINKS = 16
_BREADTH_TO_ADD = 64
_BREADTH_TO_SEARCH = 64  # Or as many as are asked for.
_BLOCK = 256  # Rows of one call, for which Ctrl-C has to wait.


def is_large(points: Points) -> bool:
    """Whether a graph should serve. USearch is no dependency where it would need a compiler."""
    if len(points) > MOST_EXACT and not find_spec("usearch"):
        warn(f"Exact neighbours of {len(points):,} items are slow. `pip install usearch` helps.")
        return False
    return len(points) > MOST_EXACT


class Graph:
    """An index of the `usable` points, less those that are zero.

    It holds bytes, and equal points once, since a search gets stuck among them. One thread adds
    them in a fixed order, which gives the same graph every time.
    """

    def __init__(self, points: Points, usable: NDArray[np.bool_] | bool = True) -> None:
        from usearch.index import Index

        rows, width = np.flatnonzero(usable & points.any(axis=1)), points.shape[1]
        codes = np.empty((len(rows), width), np.int8)
        for part in _blocks(len(rows)):
            codes[part] = _bytes(points[rows[part]])
        _, first, kinds, self._sizes = np.unique(codes.view(f"V{width}").ravel(), True, True, True)
        self._points, self._members = points, rows[np.argsort(kinds, kind="stable")]
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._index = Index(
            ndim=width,
            metric="cos",
            dtype="i8",
            connectivity=_LINKS,
            expansion_add=_BREADTH_TO_ADD,
            expansion_search=_BREADTH_TO_SEARCH,
        )
        order = np.random.default_rng(0).permutation(len(first))
        for part in _blocks(len(order)):
            self._index.add(order[part], codes[first[order[part]]], threads=1)

    def search(self, queries: Points, k: int) -> Iterator[tuple[slice, NDArray[np.intp], Points]]:
        """Runs of the queries, each with k near points a query and their exact cosines. Where
        fewer are found, the cosine is `MISSING`. Of many equal points, the first are taken."""
        for part in _blocks(len(queries)):
            block = queries[part]
            found = np.zeros((len(block), k), np.intp)
            cosines = np.full(found.shape, MISSING, np.float32)
            for at, code in enumerate(_bytes(block)):
                if code.any() and len(self._members):
                    near = self._near(code, k)
                    found[at, : len(near)] = near
                    cosines[at, : len(near)] = np.einsum("ij,j->i", self._points[near], block[at])
            yield part, found, cosines

    def _near(self, code: NDArray[np.int8], k: int) -> NDArray[np.intp]:
        kinds = self._index.search(code, k, threads=1).keys.astype(np.intp)
        sizes = self._sizes[kinds]
        before = np.cumsum(sizes) - sizes
        shifts = np.repeat(self._starts[kinds] - before, np.clip(k - before, 0, sizes))
        return self._members[shifts + np.arange(len(shifts))]


def _bytes(points: Points) -> NDArray[np.int8]:
    longest = np.maximum(np.abs(points).max(axis=1, keepdims=True), 1e-30)
    return np.rint(points / longest * 127).astype(np.int8)


def _blocks(count: int) -> Iterator[slice]:
    return (slice(first, first + _BLOCK) for first in range(0, count, _BLOCK))
