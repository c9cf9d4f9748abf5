"""Learn Dirichlet priors from counts, by Minka's fixed point on histograms (Wallach 2008)."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csc_array, csr_array
from scipy.special import digamma

from topicgrove.data.modes import MAX_ITEM_TOKENS
from topicgrove.numerics.arrays import Doubles

_STEPS = 10


class Histogram(NamedTuple):
    """How many draws from one Dirichlet gave each count of each outcome, and each total."""

    counts: csr_array  # [outcome, count]
    totals: csr_array  # [0, total]

    @classmethod
    def of(cls, draws: csc_array) -> Self:
        """Count a histogram from draws × outcomes."""
        entries, totals = draws.tocoo(), draws.sum(axis=1)
        return cls(
            _histogram(entries.col, entries.data, draws.shape[1]),
            _histogram(np.zeros_like(totals), totals, 1),
        )

    def plus(self, other: Self) -> "Histogram":
        return Histogram(self.counts + other.counts, self.totals + other.totals)


def learn_asymmetric(histogram: Histogram, alpha: Doubles, usual: float) -> Doubles:
    """Update α. A Gamma prior with its mode at `usual` keeps an unused topic's α above zero."""
    counts, totals = histogram.counts.tocoo(), histogram.totals.tocoo()
    for _ in range(_STEPS):
        own = alpha[counts.row]
        gains = np.bincount(counts.row, counts.data * _rise(own, counts.col), len(alpha))
        alpha = (alpha * gains + 1) / (totals.data @ _rise(alpha.sum(), totals.col) + 1 / usual)
    return alpha


def learn_symmetric(
    counts: NDArray[np.integer], totals: Doubles, outcomes: int, eta: float, usual: float
) -> float:
    """Update η from the nonzero cells in `counts` and each draw's sum in `totals`."""
    values, times = np.unique(counts, return_counts=True)
    for _ in range(_STEPS):
        gain = times @ _rise(eta, values)
        eta = (eta * gain + 1) / (outcomes * _rise(outcomes * eta, totals).sum() + 1 / usual)
    return float(eta)


def _rise(start: Doubles | float, count: NDArray[np.number]) -> Doubles:
    return digamma(start + count) - digamma(start)


def _histogram(rows: NDArray[np.integer], values: NDArray[np.integer], n_rows: int) -> csr_array:
    shape = (n_rows, 32 * MAX_ITEM_TOKENS + 1)  # LDA joins an item's modes into one.
    return coo_array((np.ones(len(rows), np.int64), (rows, values)), shape).tocsr()
