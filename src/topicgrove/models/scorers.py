"""What a model has to offer in order to annotate, search and classify."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.models.protocols import Mixture
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.arrays import Doubles

Grid = NDArray[np.float32]  # Items × names.
Codes: TypeAlias = csr_array | NDArray[np.floating]  # A row for each item.
Decoder: TypeAlias = Callable[[Codes], Grid]

_REGRESSION_ITEMS = 20_000


class Scorer(Protocol):
    """Reads items once, as codes. Any name's probability then follows from those in linear time."""

    def codes(self, items: Collection, target: Target) -> Codes:
        """Return a code for each item, from whatever modes the items have."""

    def decoder(self, target: Target, columns: Positions) -> Decoder:
        """Return a function from codes to items × these names: the chance that each applies."""

    def needs_calibration(self, target: Target) -> bool:
        """Return False where the model gives probabilities itself, which a calibration on items
        that it knows by heart would only sharpen."""

    def without(self, rows: Positions) -> "Scorer":
        """Return the model without these fitted items, as far as it can forget them."""


@dataclass(frozen=True, eq=False)
class MixtureScorer:
    """An item's code is its shares of the components, which each have words and labels."""

    mixture: Mixture
    fitted: Collection
    whole: "MixtureScorer | None" = None  # Before `left_out` were.
    left_out: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    _shares: list[csr_array] = field(default_factory=list)  # Of the fitted items, once read.

    def codes(self, items: Collection, target: Target) -> Codes:
        return self.mixture.weights(items, target.mode)

    def decoder(self, target: Target, columns: Positions) -> Decoder:
        if target.mode is None:
            components = self._labels(target, columns)
        else:
            per_token = np.minimum(self.mixture.words(target.mode, columns).T, 1 - 1e-6)
            components = -np.expm1(np.float32(target.tokens) * np.log1p(-per_token), order="C")
        return lambda codes: np.asarray(codes @ components, np.float32)

    def needs_calibration(self, target: Target) -> bool:
        return True

    def without(self, rows: Positions) -> Self:
        return replace(self, mixture=self.mixture.without(rows), whole=self, left_out=rows)

    def _labels(self, target: Target, columns: Positions) -> Grid:
        if not self._shares:
            self._shares.append((self.whole or self).mixture.weights(self.fitted))
        counted = target.known.astype(np.float32)
        counted[self.left_out] = 0
        shares = self._shares[0].T * counted
        counts = (shares @ target.truth[:, columns]).toarray() + target.frequencies[columns]
        return counts / (shares.sum(axis=1)[:, None] + 1)


def regress_labels(codes: NDArray[np.floating], target: Target) -> Decoder:
    """Fit a logistic regression on the fitted items' codes, for a model without labels."""
    from sklearn.linear_model import LogisticRegression

    sample = np.random.default_rng(0).permutation(np.flatnonzero(target.known))[:_REGRESSION_ITEMS]
    rows = np.union1d(sample, target.truth.indices[target.truth.indptr[:-1]])  # Every label occurs.
    truth, points = target.truth.tocsr()[rows], codes[rows]
    scale = 5 / (np.sqrt(points.var(axis=0).sum()) or 1)
    items, labels = truth.nonzero()  # An item with several labels is an example of each.
    if len(target.names) == 1:
        return lambda given: np.ones((given.shape[0], 1), np.float32)
    fitted = LogisticRegression(max_iter=500, tol=1e-3).fit(scale * points[items], labels)
    return lambda given: (1 - (1 - fitted.predict_proba(scale * given)) ** target.tokens).astype(
        np.float32
    )


def positive_shares(strengths: NDArray[np.floating]) -> Doubles:
    """Return each row's shares of its squared positive entries. Equal ones where it has none."""
    squares = np.maximum(strengths, 0, dtype=np.float64) ** 2
    squares += 1e-12 * squares.max(axis=1, keepdims=True, initial=0) + 1e-300
    return squares / squares.sum(axis=1, keepdims=True)
