"""Tell near-duplicates, such as bursts and resized copies, from items that are merely alike."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from topicgrove.data.collection import Collection
from topicgrove.numerics.ivf import InvertedFile, assign_cells, is_large
from topicgrove.numerics.nearest import nearest_points, product_blocks
from topicgrove.numerics.projection import Points
from topicgrove.queries.space import Space

_LEAST_COSINE = 0.85
_CLOSENESS = 0.25  # Of the usual distance (1 − cosine) to an item's tenth neighbour.
_SAME_TEXT = 0.99
_LEAST_WIDTH = 16  # Narrower vectors often point the same way by chance.
_COMPARED, _LINKED = 400, 32  # In a large collection: for one item, and the most links of one.


class Duplicates:
    """Pictures and vectors decide where the model has them, and text otherwise. Equal tags do not
    make duplicates."""

    def __init__(self, space: Space) -> None:
        self._space = space
        modes = space.fitted.modes
        self._looks = [
            name
            for name, mode in modes.items()
            if mode.kind == "visual" or (not mode.readable and mode.rows.shape[1] >= _LEAST_WIDTH)
        ]
        texts = [name for name, mode in modes.items() if mode.kind in ("text", "counts")]
        self._modes = self._looks or texts

    def points(self, items: Collection) -> Points:
        return self._space.points(items, self._modes)

    def links(self, first: Points, second: Points) -> csr_array:
        """Which of the first points are near-duplicates of which of the second."""
        blocks = [csr_array(block > self.threshold) for _, block in product_blocks(first, second)]
        return vstack(blocks, format="csr")

    def groups(self, points: Points) -> NDArray[np.int32]:
        """A number for each point, shared along chains of near-duplicates."""
        if is_large(len(points)):
            return self._approximate_groups(points)
        groups = np.arange(len(points), dtype=np.int32)
        for rows, block in product_blocks(points, points):
            # Only links between groups are listed: those among equal items are too many.
            first, second = np.nonzero((block > self.threshold) & (groups[rows, None] != groups))
            groups = _joined(groups, first + rows.start, second)
        return groups

    def _approximate_groups(self, points: Points) -> NDArray[np.int32]:
        links = []
        for rows, found, cosines in InvertedFile(points, assign_cells(points), _COMPARED).search(
            points, _LINKED
        ):
            first, rank = np.nonzero(cosines > self.threshold)
            links.append(np.array([rows[first], found[first, rank]], np.int32))
        groups = _joined(np.arange(len(points), dtype=np.int32), *np.hstack(links))
        # A crowd's members see only one another, so one of each is compared with the other crowds.
        _, heads, sizes = np.unique(groups, return_index=True, return_counts=True)
        if len(heads := heads[sizes >= _LINKED]) < 2:
            return groups
        _, leaders, crowds = np.unique(self.groups(points[heads]), True, True)
        return _joined(groups, heads, heads[leaders[crowds]])

    def fitted_groups(self) -> NDArray[np.int32]:
        fitted = self._space.fitted
        return self._space.cache.get(
            ("duplicate groups",),
            lambda: {"groups": self.groups(self.points(fitted)).astype(np.int32)},
            lambda state: state.array("groups", np.int32, (len(fitted),), 0, len(fitted)),
        )

    @property
    def threshold(self) -> float:
        """The cosine above which two items are near-duplicates."""
        return self._space.cache.get(
            ("duplicate threshold",),
            lambda: {"cosine": self._choose_threshold()},
            lambda state: state.number("cosine", 0.5, 1),
        )

    def _choose_threshold(self) -> float:
        """In a collection where all is alike, duplicates have to be much more so."""
        points = self.points(self._space.fitted)
        points = points[points.any(axis=1)]
        least = _LEAST_COSINE if self._looks else _SAME_TEXT
        if len(points) < 3:
            return _SAME_TEXT
        sample, rank = points[:: 1 + len(points) // 500], min(10, len(points) // 3) + 1
        usual = 1 - np.median(nearest_points(sample, points, rank)[1].min(axis=1))
        return float(np.clip(1 - _CLOSENESS * usual, least, 1 - 1e-4))


def _joined(groups: NDArray[np.int32], first: np.ndarray, second: np.ndarray) -> NDArray[np.int32]:
    """The groups once these pairs of points are linked, numbered as they first occur."""
    from scipy.sparse.csgraph import connected_components

    if not len(first):
        return groups
    cells, shape = (groups[first], groups[second]), (len(groups), len(groups))
    links = csr_array((np.ones(len(first), bool), cells), shape)
    return connected_components(links, directed=False)[1][groups]
