"""Pairs of duplicates, and the search for near points that proposes them."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.numerics.ivf import InvertedFile, assign_cells, is_large
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import Points

Rows = NDArray[np.intp]
Pairs = NDArray[np.intp]  # [pair, 2]

KINDS = ("exact", "copy", "burst")  # Ever looser.
EXACT, COPY, BURST = range(len(KINDS))

_CROWD, _NEARER, _EQUAL = 16, 0.5, 0.02  # The last two are a ratio and a cosine distance.
_COMPARED = 600  # With one point, in a large collection.


class Links(NamedTuple):
    pairs: Pairs
    kinds: NDArray[np.intp]

    @classmethod
    def of(cls, *parts: tuple[Pairs, NDArray[np.integer] | int]) -> Self:
        kinds = [np.broadcast_to(kind, len(pairs)) for pairs, kind in parts]
        pairs = [np.empty((0, 2), np.intp), *(pairs for pairs, _ in parts)]
        return cls(np.vstack(pairs), np.concatenate([np.empty(0, np.intp), *kinds]))

    def groups(self, n_items: int, loosest: int = BURST) -> NDArray[np.int32]:
        """Return a number for each item, which is shared along chains of links up to this kind."""
        from scipy.sparse.csgraph import connected_components

        cells = self.pairs[self.kinds <= loosest].T
        graph = csr_array((np.ones(cells.shape[1], bool), tuple(cells)), (n_items, n_items))
        return connected_components(graph, directed=False)[1].astype(np.int32)


def equal_pairs(rows: Rows, keys: Iterable[Hashable]) -> tuple[Pairs, Rows]:
    """Pair each row with the first that has its key. Return those pairs, and the first rows."""
    seen: dict[Hashable, int] = {}
    firsts = [seen.setdefault(key, row) for row, key in zip(rows.tolist(), keys, strict=True)]
    pairs = np.column_stack([np.array(firsts, np.intp), rows])
    return pairs[pairs[:, 0] != rows], rows[pairs[:, 0] == rows]


def near_pairs(
    points: Points,
    rows: Rows,
    k: int,
    least: float,
    asking: NDArray[np.bool_] | None = None,
    stands_out: bool = False,
) -> Pairs:
    """Pair each of these rows that is `asking` with its k nearest among them, above a cosine.

    A neighbour that `stands_out` is also nearly equal, or far nearer than the row's sixteenth. So
    a crowded subject proposes few pairs.
    """
    askers = rows if asking is None else rows[asking[rows]]
    if len(rows) < 2 or not len(askers):
        return np.empty((0, 2), np.intp)
    among, most = points[rows], min(max(k, _CROWD * stands_out) + 1, len(rows))
    if is_large(len(rows)):
        found = InvertedFile(among, assign_cells(among), _COMPARED).search(points[askers], most)
    else:
        found = iter([(np.arange(len(askers)), *nearest_points(points[askers], among, most))])
    pairs = []
    for some, near, cosines in found:
        ordered = np.sort(cosines, axis=1)
        is_near = (cosines > least) & (cosines >= ordered[:, [max(most - k - 1, 0)]])
        if stands_out and most > _CROWD:
            is_near &= 1 - cosines < np.maximum(_NEARER * (1 - ordered[:, :1]), _EQUAL)
        at, rank = np.nonzero(is_near)
        pairs.append(np.column_stack([askers[some[at]], rows[near[at, rank]]]))
    return distinct(np.vstack(pairs))


def distinct(pairs: Pairs) -> Pairs:
    """Return each pair of different rows once, the lower row first."""
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
