"""One wing of visible units v. With the hidden units h it adds to the log probability

    bias·v + log base(v) + (v − centre)ᵀ W h,

so that given h its units are independent, each with the natural parameter `bias + W h`. Centring
only moves the origin of h to the mean item.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, gammaln, logsumexp, softmax

from topicgrove.numerics.projection import Points, Rows

Kind = Literal["binomial", "gaussian", "choice"]  # In a choice, just one unit is on.
Reals = NDArray[np.floating]


class Visible(NamedTuple):
    """What some items show to a wing. The rows of the others are zero."""

    rows: Rows
    present: NDArray[np.bool_]

    def take(self, items: NDArray[np.intp] | slice) -> "Visible":
        return Visible(self.rows[items], self.present[items])


@dataclass(frozen=True, eq=False)
class Wing:
    kind: Kind
    trials: int  # N, of a binomial wing. Otherwise 1.
    weights: Points  # [visible unit, hidden unit]
    bias: Points
    centre: Points

    def drive(self, rows: Rows) -> Reals:
        """Return what these values add to the mean of h."""
        return rows @ self.weights - self.centre @ self.weights

    def field(self, hidden: Reals, units: NDArray[np.intp] | slice = slice(None)) -> Reals:
        return hidden @ self.weights[units].T + self.bias[units]

    def mean(self, field: Reals) -> Reals:
        if self.kind == "gaussian":
            return field
        return softmax(field, axis=-1) if self.kind == "choice" else self.trials * expit(field)

    def variance(self, field: Reals) -> Reals:
        if self.kind == "gaussian":
            return np.ones_like(field)
        mean = self.mean(field)
        return mean * (1 - mean / self.trials)

    def any_count(self, field: Reals) -> Reals:
        """Return the probability that a binomial unit is not 0."""
        return -np.expm1(-self.trials * np.logaddexp(0, field))

    def draw(self, mean: Points, random: np.random.Generator) -> Rows:
        if self.kind == "gaussian":
            return mean + random.standard_normal(mean.shape, np.float32)
        if self.kind == "binomial":
            return _binomial(mean, self.trials, random)
        chosen = (mean.cumsum(axis=1)[:, :-1] < random.random((len(mean), 1))).sum(axis=1)
        ones, starts = np.ones(len(mean), np.float32), np.arange(len(mean) + 1)
        return csr_array((ones, chosen, starts), mean.shape)

    def log_normaliser(self, field: Reals) -> Reals:
        """Return the log of the sum over v of base(v) exp(field·v)."""
        if self.kind == "gaussian":
            return np.square(field).sum(axis=-1) / 2
        if self.kind == "choice":
            return logsumexp(field, axis=-1)
        return self.trials * np.log1p(np.exp(np.minimum(field, 60))).sum(axis=-1)

    def log_base(self, rows: Rows) -> Reals:
        """Return the binomial coefficients, or the standard normal density."""
        if not isinstance(rows, csr_array):
            return -(np.square(rows).sum(axis=1) + rows.shape[1] * np.log(2 * np.pi)) / 2
        n, counts = self.trials, rows.data
        terms = gammaln(n + 1) - gammaln(counts + 1) - gammaln(n - counts + 1)
        return csr_array((terms, rows.indices, rows.indptr), rows.shape).sum(axis=1)

    def log_probability(self, rows: Rows, field: Reals) -> Reals:
        return (rows * field).sum(axis=1) + self.log_base(rows) - self.log_normaliser(field)


def _binomial(mean: Points, trials: int, random: np.random.Generator) -> csr_array:
    """Draw by inversion. P(count > 0) is below the mean, which rules out most cells at once."""
    draws = random.random(mean.shape, np.float32)
    cells = np.flatnonzero(draws < mean)
    draw, chance = draws.flat[cells], np.minimum(mean.flat[cells] / np.float64(trials), 1 - 1e-9)
    exactly, counts = (1 - chance) ** trials, np.zeros(len(cells), np.float32)
    more = 1 - exactly
    for count in range(1, trials + 1):
        if not (reached := draw < more).any():
            break
        counts += reached
        exactly *= (trials - count + 1) / count * chance / (1 - chance)
        more -= exactly
    starts = np.searchsorted(cells, np.arange(len(mean) + 1) * mean.shape[1])
    return csr_array((counts, cells % mean.shape[1], starts), mean.shape)
