"""What a model has to beat: the words' frequencies, and the words of the nearest fitted items.

Each has the two methods of a `models.protocols.Mixture` that scoring needs, and `labels`.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array, eye_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.evaluation.splits import hide_tokens
from topicgrove.models.targets import Target
from topicgrove.numerics.ivf import InvertedFile, assign_cells, is_large
from topicgrove.queries.neighbours import find_neighbours
from topicgrove.queries.space import Modes, Space, by_modes

_PSEUDO_COUNT = 0.5
_TUNING_ITEMS = 500
_SMOOTHINGS = np.linspace(0.02, 0.98, 25)


class Frequency:
    """Every item gets the fitted items' frequencies."""

    def __init__(self, fitted: Collection, mode: str, share: float) -> None:
        counts = fitted.token_modes[mode].counts.sum(axis=0) + _PSEUDO_COUNT
        self.frequencies = (counts / counts.sum()).astype(np.float32)
        self.classes = Target.labels(fitted)

    def labels(self, items: Collection) -> list[str]:
        return [self.classes.names[self.classes.frequencies.argmax()]] * len(items)

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        return csr_array(np.ones((len(items), 1), np.float32))

    def words(self, mode: str, words: NDArray[np.integer]) -> NDArray[np.float32]:
        return self.frequencies[words, None]


class Neighbours:
    """A softmax of the cosines weighs the nearest fitted items' words, and the frequencies smooth
    them by as much as suits fitted items that lose `share` of their tokens."""

    def __init__(self, fitted: Collection, mode: str, share: float) -> None:
        self._space, self._usable = Space(fitted), fitted.token_modes[mode].present
        self._frequency, counts = Frequency(fitted, mode, share), fitted.token_modes[mode].counts
        lengths = np.maximum(counts.sum(axis=1), 1)[:, None]
        self._words = csc_array(counts / lengths, dtype=np.float32)
        self._indexes: dict[tuple[Modes, bytes], InvertedFile | None] = {}

        rows = np.flatnonzero(self._usable)[:_TUNING_ITEMS]
        seen, _, hidden = hide_tokens(fitted.take(rows), mode, share)
        votes = self._votes(
            seen, self._usable, eye_array(len(fitted), dtype=bool, format="csr")[rows]
        )
        cells = hidden.counts.tocoo()
        near = (votes @ self._words).toarray()[cells.coords]
        usual = self._frequency.frequencies[cells.col]
        fits = [cells.data @ np.log((1 - each) * near + each * usual) for each in _SMOOTHINGS]
        self._smoothing = float(_SMOOTHINGS[np.argmax(fits)])

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        votes = self._votes(items, self._usable) * (1 - self._smoothing)
        return hstack([votes, csr_array(1 - votes.sum(axis=1)[:, None])], format="csr")

    def words(self, mode: str, words: NDArray[np.integer]) -> NDArray[np.float32]:
        return np.hstack([self._words[:, words].T.toarray(), self._frequency.words(mode, words)])

    def labels(self, items: Collection) -> list[str]:
        classes = self._frequency.classes
        votes = (self._votes(items, classes.known) @ classes.truth).toarray()
        return [classes.names[at] for at in (votes + 1e-6 * classes.frequencies).argmax(axis=1)]

    def _votes(
        self, items: Collection, usable: NDArray[np.bool_], barred: csr_array | None = None
    ) -> csr_array:
        """Items × fitted items. An item is compared in the modes that it has."""
        barred = csr_array((len(items), len(usable)), dtype=bool) if barred is None else barred
        space, votes = self._space, csr_array(barred.shape, dtype=np.float32)
        places = eye_array(len(items), dtype=np.float32, format="csc")
        for modes, rows in by_modes(items):
            queries, points = (space.points(c, modes) for c in (items.take(rows), space.fitted))
            if (key := (modes, usable.tobytes())) not in self._indexes:
                cells = assign_cells(points, usable) if is_large(usable.sum()) else None
                self._indexes[key] = None if cells is None else InvertedFile(points, cells)
            found = find_neighbours(queries, points, usable, barred[rows], self._indexes[key])
            votes += places[:, rows] @ found.votes
        return votes


BASELINES = {"frequency": Frequency, "neighbours": Neighbours}
