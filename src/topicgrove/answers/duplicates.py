"""Tell near-duplicates, such as bursts and resized copies, from items that are merely alike."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.sparse.csgraph import connected_components

from topicgrove.answers.space import Space
from topicgrove.data.collection import Collection
from topicgrove.numerics.nearest import nearest_points, product_blocks
from topicgrove.numerics.projection import Points

_LEAST_COSINE = 0.85
_CLOSENESS = 0.25  # Of the usual distance (1 − cosine) to an item's tenth neighbour.
_SAME_TEXT = 0.99
_LEAST_WIDTH = 16  # Narrower vectors often point the same way by chance.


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
        blocks = [csr_array(block > self._threshold) for _, block in product_blocks(first, second)]
        return vstack(blocks, format="csr")

    def groups(self, points: Points) -> NDArray[np.int32]:
        """A number for each point, shared along chains of near-duplicates."""
        return connected_components(self.links(points, points), directed=False)[1]

    @cached_property
    def _threshold(self) -> float:
        """In a collection where all is alike, duplicates have to be much more so."""
        points = self.points(self._space.fitted)
        points = points[points.any(axis=1)]
        least = _LEAST_COSINE if self._looks else _SAME_TEXT
        if len(points) < 3:
            return _SAME_TEXT
        sample, rank = points[:: 1 + len(points) // 500], min(10, len(points) // 3) + 1
        usual = 1 - np.median(nearest_points(sample, points, rank)[1].min(axis=1))
        return float(np.clip(1 - _CLOSENESS * usual, least, 1 - 1e-4))
