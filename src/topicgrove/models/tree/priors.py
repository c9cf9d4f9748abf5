"""Choose each mode's base measure, prior mass and weight from the data, without labels."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr, gammaln

from topicgrove.models.tree.state import Floats, Ids
from topicgrove.numerics.sums import column_sums, row_sums


def base_measure(counts: csr_array) -> Floats:
    """The words' smoothed frequencies, toward which every node is shrunk."""
    frequencies = column_sums(counts) + 1
    return frequencies / frequencies.sum()


def choose_weight(counts: csr_array) -> float:
    """How much one token of this mode counts in the choice of a path.

    An item's tokens are not independent: one patch of sky brings a hundred more. A typical item
    counts as at most √(V / 2) tokens, where V is the perplexity of the mode's words: about where
    words begin to repeat by chance. Up to eight tokens, as tags are, keep their full weight.
    """
    lengths, shares = row_sums(counts), base_measure(counts)
    enough = max(8, (np.exp(entr(shares / shares.sum()).sum()) / 2) ** 0.5)
    return float(min(1.0, enough / lengths[lengths > 0].mean()))


def choose_mass(counts: csr_array, leaves: Ids) -> float:
    """0.6 of the mass under which the words of these leaves (one per item) are likeliest.

    A node gets only its level's part of those words. With the whole mass, small leaves dissolve.
    """
    from scipy.optimize import minimize_scalar

    # All in int32, or SciPy would copy the counts into the wider type.
    group = np.unique(leaves, return_inverse=True)[1].astype(np.int32)
    cells = (group, np.arange(len(group), dtype=np.int32))
    pooled = csr_array((np.ones_like(group), cells)) @ counts
    pooled.sort_indices()
    lengths, means = pooled.sum(axis=1), base_measure(counts)[pooled.indices]

    def cost(log_mass: float) -> float:
        mass = np.exp(log_mass)
        words = gammaln(pooled.data + mass * means) - gammaln(mass * means)
        return (gammaln(lengths + mass) - gammaln(mass)).sum() - words.sum()

    # Where the leaves hardly differ, the likelihood rises without end.
    most = np.log(max(min(2 * counts.shape[1], lengths.mean() / 2), 10))
    best = minimize_scalar(cost, bounds=(0, most), options={"xatol": 0.02})
    return 0.6 * float(np.exp(best.x))
