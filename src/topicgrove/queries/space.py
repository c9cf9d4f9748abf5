"""Coordinates in which items can be compared, whichever modes they have."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.models.checks import stored_projection
from topicgrove.numerics.projection import Points, Projection, fit_projection, unit_rows
from topicgrove.queries.cache import Cache
from topicgrove.storage.section import Section

Modes = tuple[str, ...]

_WIDTH = 256
_WORDS_WEIGHT = 0.5  # Of all modes of words together, where pictures and vectors weigh 1.


class Space:
    """Each mode's principal directions in the fitted items. A dot product is a cosine."""

    def __init__(self, fitted: Collection, cache: Cache | None = None) -> None:
        self.fitted, self.cache = fitted, cache or Cache()
        self._fitted_directions: dict[str, Points] = {}
        self._last: tuple[Modes, Points] | None = None  # The fitted items' points.

    def points(self, items: Collection, modes: Sequence[str]) -> Points:
        """Unit vectors from these modes; zeros for an item that has none of them."""
        if items is not self.fitted:
            return self._points(items, modes)
        if self._last is None or self._last[0] != tuple(modes):
            self._last = tuple(modes), self._points(items, modes)
        return self._last[1]

    def _points(self, items: Collection, modes: Sequence[str]) -> Points:
        readable = [self.fitted.modes[name].readable for name in modes]
        parts = [np.zeros((len(items), 0 if modes else 1), np.float32)]
        for name, is_words in zip(modes, readable, strict=True):
            share = (_WORDS_WEIGHT if is_words else 1) / readable.count(is_words)
            parts.append(self._directions(items, name) * share**0.5)
        return unit_rows(np.hstack(parts))

    def projection(self, name: str) -> Projection:
        rows = self.fitted.modes[name].rows

        def read(state: Section) -> Projection:
            has_idf = name in self.fitted.token_modes
            idf = state.array("idf", np.float32, rows.shape[1:], 0, 100) if has_idf else None
            return stored_projection(state, rows.shape[1])._replace(idf=idf)

        key = ("projection", name)
        return self.cache.get(key, lambda: fit_projection(rows, _WIDTH)._asdict(), read)

    def _directions(self, items: Collection, name: str) -> Points:
        if items is not self.fitted:
            return self.projection(name).directions(items.modes[name].rows)
        if name not in self._fitted_directions:
            self._fitted_directions[name] = self.projection(name).directions(items.modes[name].rows)
        return self._fitted_directions[name]


def by_modes(items: Collection) -> Iterator[tuple[Modes, NDArray[np.intp]]]:
    """Each combination of modes that occurs, with the items that have just those."""
    present = np.column_stack([mode.present for mode in items.modes.values()])
    codes = present @ (1 << np.arange(present.shape[1])[::-1])
    for code, first in zip(*np.unique(codes, return_index=True), strict=True):
        has = present[first]
        names = tuple(name for name, chosen in zip(items.modes, has, strict=True) if chosen)
        yield names, np.flatnonzero(codes == code)
