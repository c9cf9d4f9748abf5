"""One chain's topics: the sums that the items gave them, and the distributions that follow.

With q as in `inference`, n_k = Σ q_ik, and s² the variance within the start's clusters:

    φ_kw ∝ η + Σ q_ik over the tokens of w
    μ_k  = Σ q_ik x_i / (n_k + 0.1)
    σ²_k = (Σ q_ik (x_i − μ_k)² + 0.1 μ_k² + 50 s²) / (n_k + 50)
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.models.flat.regions.observations import Batch
from topicgrove.models.flat_sampler.table import TopicTable, without_debts
from topicgrove.numerics.arrays import Doubles, Floats

# The priors, as so many regions: at the centre of all, and with the usual variance.
MEAN_PRIOR = 0.1
VARIANCE_PRIOR = 50.0


class Gaussians(NamedTuple):
    """A diagonal Gaussian for each topic, in one mode of vectors."""

    sizes: Doubles  # [topic]: its expected number of regions.
    sums: Doubles  # [topic, coordinate]
    squares: Doubles  # [topic, coordinate]
    usual: Doubles  # [coordinate]: the variance that each topic's is shrunk toward.
    weight: float  # The power to which a region's density is raised.

    @property
    def means(self) -> Doubles:
        return self.sums / (self.sizes[:, None] + MEAN_PRIOR)

    @property
    def scatter(self) -> Doubles:
        return np.maximum(self.squares - self.sums * self.means, 0)

    @property
    def variances(self) -> Doubles:
        return (self.scatter + VARIANCE_PRIOR * self.usual) / (self.sizes[:, None] + VARIANCE_PRIOR)

    def polynomial(self) -> tuple[Doubles, Doubles]:
        """Return slopes and offsets: the weighted log density is [x, x²] @ slopes + offsets."""
        means, variances = self.means, self.variances
        slopes = np.hstack([means / variances, -0.5 / variances]).T
        offsets = -0.5 * (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1)
        return self.weight * slopes, self.weight * offsets


class Sums(NamedTuple):
    """What one batch adds to a chain."""

    moments: list[Doubles]  # By mode of vectors: topics × [1, x, x²].
    words: NDArray[np.int32]
    counts: Floats  # [word of `words`, topic]

    @classmethod
    def of(cls, batch: Batch, topics: Floats) -> Self:
        """Sum a batch, given its items × observations × topics of probabilities."""
        *spans, rest = batch.spans()
        n_topics, moments = topics.shape[2], []
        for points, span in zip(batch.points, spans, strict=True):
            shares = (topics[:, span] * batch.times[:, span, None]).reshape(-1, n_topics)
            powers = _powers(points)
            moments.append(shares.T @ np.hstack([np.ones((len(powers), 1)), powers]))
        words, positions = np.unique(batch.words.ravel(), return_inverse=True)
        entries = batch.times[:, rest].ravel(), (positions, np.arange(len(positions)))
        by_word = csr_array(entries, (len(words), len(positions)))
        return cls(moments, words, by_word @ topics[:, rest].reshape(-1, n_topics))


@dataclass(frozen=True, eq=False)
class Chain:
    table: TopicTable  # Its `alpha` has one row, which all modes share.
    widths: Sequence[int]  # [mode of tokens]: its number of words.
    gaussians: Sequence[Gaussians]

    @cached_property
    def phi(self) -> Floats:
        """Words × topics: each word's probability in each topic."""
        return self.table.probabilities(self.widths) if self.widths else self.table.counts

    def log_densities(self, batch: Batch) -> Doubles:
        """Return items × observations × topics of weighted log densities."""
        parts = [
            (_powers(points) @ slopes + offsets).reshape(*points.shape[:2], -1)
            for points, (slopes, offsets) in zip(batch.points, self._polynomials, strict=True)
        ]
        return np.concatenate([*parts, np.log(self.phi[batch.words])], axis=1, dtype=np.float64)

    def counted(self, parts: Iterable[Sums]) -> Self:
        """Return a chain with the same priors, with these sums alone."""
        counts = np.zeros_like(self.table.counts)
        moments = [np.zeros((len(g.sizes), 1 + 2 * len(g.usual))) for g in self.gaussians]
        for part in parts:
            counts[part.words] += part.counts
            for total, more in zip(moments, part.moments, strict=True):
                total += more
        gaussians = []
        for total, old in zip(moments, self.gaussians, strict=True):
            sums, squares = np.hsplit(total[:, 1:], 2)
            gaussians.append(old._replace(sizes=total[:, 0], sums=sums, squares=squares))
        return replace(self, table=self.table._replace(counts=counts), gaussians=gaussians)

    def minus(self, other: Self) -> Self:
        """Subtract sums. A topic that is left with next to no regions falls back on the priors."""
        gaussians = []
        for own, less in zip(self.gaussians, other.gaussians, strict=True):
            kept = own.sizes - less.sizes > MEAN_PRIOR
            sizes, sums, squares = (
                ((a - b).T * kept).T for a, b in zip(own[:3], less[:3], strict=True)
            )
            gaussians.append(own._replace(sizes=sizes, sums=sums, squares=squares))
        counts = without_debts(self.table.counts - other.table.counts)
        return replace(self, table=self.table._replace(counts=counts), gaussians=gaussians)

    @cached_property
    def _polynomials(self) -> list[tuple[Doubles, Doubles]]:
        return [each.polynomial() for each in self.gaussians]


def _powers(points: Floats) -> Doubles:
    rows = points.reshape(-1, points.shape[2]).astype(np.float64)
    return np.hstack([rows, rows**2])
