"""Coordinates in which items can be compared, whichever modes they have."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from topicgrove.data.collection import Collection
from topicgrove.numerics.projection import Points, Projection, fit_projection

Modes = tuple[str, ...]

_WIDTH = 256
_WORDS_WEIGHT = 0.5  # Of all modes of words together, where pictures and vectors weigh 1.


class Space:
    """Each mode's principal directions in the fitted items. A dot product is a cosine."""

    def __init__(self, fitted: Collection) -> None:
        self.fitted = fitted
        self._projections: dict[str, Projection] = {}
        self._fitted_directions: dict[str, Points] = {}

    def points(self, items: Collection, modes: Sequence[str]) -> Points:
        """Unit vectors from these modes; zeros for an item that has none of them."""
        readable = [self.fitted.modes[name].readable for name in modes]
        parts = [np.zeros((len(items), 0 if modes else 1), np.float32)]
        for name, is_words in zip(modes, readable, strict=True):
            share = (_WORDS_WEIGHT if is_words else 1) / readable.count(is_words)
            parts.append(self._directions(items, name) * share**0.5)
        return normalize(np.hstack(parts))

    def _directions(self, items: Collection, name: str) -> Points:
        if name not in self._projections:
            rows = self.fitted.modes[name].rows
            self._projections[name] = fit_projection(rows, _WIDTH)
            self._fitted_directions[name] = self._projections[name].directions(rows)
        if items is self.fitted:
            return self._fitted_directions[name]
        return self._projections[name].directions(items.modes[name].rows)


def by_modes(items: Collection) -> Iterator[tuple[Modes, NDArray[np.intp]]]:
    """Each combination of modes that occurs, with the items that have just those."""
    present = np.column_stack([mode.present for mode in items.modes.values()])
    combinations, group = np.unique(present, axis=0, return_inverse=True)
    for index, has in enumerate(combinations):
        names = tuple(name for name, chosen in zip(items.modes, has, strict=True) if chosen)
        yield names, np.flatnonzero(group.ravel() == index)
