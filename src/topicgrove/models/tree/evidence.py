"""The marginal likelihood of groups of items, by which the start prunes its leaves."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from topicgrove.models.tree.gaussian import GaussianPrior, sum_points
from topicgrove.models.tree.leaves import DirichletPrior, Observed
from topicgrove.models.tree.state import Ids
from topicgrove.numerics.arrays import Doubles


class Evidence(NamedTuple):
    """A flat mixture with the sampler's weights: a group has one distribution in each mode."""

    items: Observed
    word_priors: Mapping[str, DirichletPrior]
    vector_priors: Mapping[str, GaussianPrior]

    def take(self, rows: Ids) -> "Evidence":
        return self._replace(items=self.items.take(rows))

    def of(self, leaves: Ids, groups: csr_array) -> Doubles:
        """Return the log marginal likelihood of each of `groups` × leaves, less a constant for each
        item. `leaves` has each item's leaf."""
        total = np.zeros(groups.shape[0])
        for name, (base, mass, weight) in self.word_priors.items():
            counts = groups @ pooled_counts(self.items.counts[name], leaves)
            total += weight * dirichlet_evidence(counts, base, mass)
        for name, prior in self.vector_priors.items():
            _, counts, sums = sum_points(self.items.points[name], leaves)
            spread = prior.spreads.sum(axis=0)
            growth = 1 + (groups @ counts) * spread
            terms = np.square(groups @ sums) * spread / growth - np.log(growth)
            total += prior.weight * terms.sum(axis=1) / 2
        return total


def pooled_counts(counts: csr_array, leaves: Ids) -> csr_array:
    """Return leaves × words, in the order of the leaves' ids."""
    # All in int32, or SciPy would copy the counts into the wider type.
    group = np.unique(leaves, return_inverse=True)[1].astype(np.int32)
    cells = (group, np.arange(len(group), dtype=np.int32))
    return (csr_array((np.ones_like(group), cells)) @ counts).sorted_indices()


def dirichlet_evidence(counts: csr_array, base: np.ndarray, mass: float) -> Doubles:
    """Return the log Dirichlet-multinomial probability of each row's tokens."""
    prior = mass * base[counts.indices].astype(np.float64)
    words = csr_array(
        (gammaln(counts.data + prior) - gammaln(prior), counts.indices, counts.indptr), counts.shape
    )
    return words.sum(axis=1) - gammaln(counts.sum(axis=1) + mass) + gammaln(mass)
