"""Turn modes into the values of visible units: counts with a ceiling, and vectors to scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.models.harmonium.wings import Visible
from topicgrove.numerics.projection import Projection, fit_projection

MAX_TRIALS = 64
MAX_COMPONENTS = 256
_WHITENING = 0.4  # A component is divided by this power of its standard deviation.
_FARTHEST = 100  # In standard deviations of the Gaussian units.


@dataclass(frozen=True, eq=False)
class Inputs:
    """For each mode: the N of its binomial units, or the projection onto its Gaussian ones."""

    scales: Sequence[int | Projection]

    @classmethod
    def fit(cls, items: Collection, spread: float, trials: int | None) -> Self:
        """Choose each mode's scale. `spread` is the Gaussian units' root mean variance. Without
        `trials`, N is the count that one in a hundred exceeds."""
        return cls(
            [
                trials or int(min(np.quantile(mode.counts.data, 0.99, method="higher"), MAX_TRIALS))
                if isinstance(mode, TokenMode)
                else _projection(mode.vectors[mode.present], spread)
                for mode in items.modes.values()
            ]
        )

    @property
    def trials(self) -> list[int]:
        return [1 if isinstance(scale, Projection) else scale for scale in self.scales]

    def __call__(self, items: Collection) -> list[Visible]:
        shown = []
        for scale, mode in zip(self.scales, items.modes.values(), strict=True):
            if isinstance(scale, Projection):
                with np.errstate(over="ignore"):
                    rows = scale(mode.rows).clip(-_FARTHEST, _FARTHEST)
            else:
                assert isinstance(mode, TokenMode)
                counts = np.minimum(mode.counts.data, scale).astype(np.float32)
                rows = csr_array((counts, mode.counts.indices, mode.counts.indptr), mode.rows.shape)
            shown.append(Visible(rows, mode.present))
        return shown


def by_wings(shown: Sequence[Visible]) -> Iterator[tuple[list[bool], NDArray[np.intp]]]:
    """Yield each combination of wings that occurs, with the items that have just those."""
    keys = sum(each.present.astype(np.int64) << at for at, each in enumerate(shown))
    for key in np.unique(keys).tolist():
        yield [bool(key >> at & 1) for at in range(len(shown))], np.flatnonzero(keys == key)


def _projection(vectors: NDArray[np.float32], spread: float) -> Projection:
    """Fit partly whitened principal components. Hidden units model only variance above 1."""
    whole = fit_projection(vectors, MAX_COMPONENTS)
    deviations = whole(vectors[:: 1 + len(vectors) // 20_000]).std(axis=0, dtype=np.float64)
    kept = deviations > 1e-4 * deviations.max()
    if deviations.max() < 1e-6:
        return Projection(0 * whole.axes[:, :1], 0 * whole.centre[:1], None)
    factors = deviations[kept] ** -_WHITENING
    factors *= spread / np.sqrt(np.mean(np.square(factors * deviations[kept])))
    axes, centre = whole.axes[:, kept] * factors, whole.centre[kept] * factors
    return Projection(axes.astype(np.float32), centre.astype(np.float32), None)
