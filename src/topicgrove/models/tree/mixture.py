"""An item on several paths: its shares of the leaves of a fitted tree."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import softmax

from topicgrove.models.tree.leaves import Leaves, Means, Observed
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.projection import Points

_EM_STEPS = 12
_PRIOR_TOKENS = 1.0  # What the prior counts for.
_START_FLAT = 0.3
_FURTHER_LEAVES = 2  # That may explain a vector, after its first.


def leaf_shares(
    tree: Leaves, items: Observed, mixed: Collection[str], allowed: NDArray[np.bool_]
) -> Doubles:
    """Return items × leaves, with rows that sum to 1 over the `allowed` leaves.

    Each token of the `mixed` modes comes from a leaf of its own, and EM finds the shares. Their
    prior is the item's blend of leaves in its vectors or, without any, its one path.
    """
    log_prior = np.where(allowed, tree.log_prior, -np.inf)
    evidence = tree.evidence(items)
    first = (log_prior + evidence).argmax(axis=1)
    blends = [
        _blend(means, items.points[name], first, allowed) for name, means in tree.means.items()
    ]
    prior = sum(blends, np.zeros_like(evidence))
    lacking = ~prior.any(axis=1)
    prior[lacking] = softmax(log_prior + evidence[lacking], axis=1)
    prior /= prior.sum(axis=1, keepdims=True)
    if not mixed:
        return prior
    parts = [(tree.words[name], items.counts[name]) for name in mixed]
    used = [np.unique(counts.indices) for _, counts in parts]
    chances = np.vstack([words.probabilities(u) for (words, _), u in zip(parts, used, strict=True)])
    counts = hstack(
        [w.prior.weight * c[:, u] for (w, c), u in zip(parts, used, strict=True)], "csr"
    )
    return _by_em(counts, chances, prior, softmax(log_prior))


def _by_em(counts: csr_array, chances: Points, prior: Doubles, usual: Doubles) -> Doubles:
    """`chances` is words × leaves. The steps start partly from the `usual` shares, since a leaf
    without any share never gains one."""
    result = prior.copy()
    for row, span in enumerate(pairwise(counts.indptr)):
        tokens = counts.data[slice(*span)].astype(np.float32)
        if not tokens.any():
            continue
        words = chances[counts.indices[slice(*span)]]
        pseudo = (_PRIOR_TOKENS * prior[row]).astype(np.float32)
        shares = ((1 - _START_FLAT) * prior[row] + _START_FLAT * usual).astype(np.float32)
        for _ in range(_EM_STEPS):  # A step does not depend on the sum of the shares.
            shares = shares * (tokens / (words @ shares) @ words) + pseudo
        result[row] = shares / shares.sum()
    return result


def _blend(
    means: Means, points: Points, first: NDArray[np.intp], allowed: NDArray[np.bool_]
) -> Doubles:
    """Return items × leaves: a point as a weighted mean of a few leaves' means; zeros without one.

    From the `first` leaf on, each step moves toward the leaf that explains most of what is left,
    if that gains half the nats that it takes to name a leaf. This is the Frank-Wolfe method.
    """
    centres, rows = means.centres, np.arange(len(points))
    lengths, present = np.square(centres).sum(axis=1), ~np.isnan(points[:, 0])
    shares, blend = np.zeros((len(points), len(centres))), centres[first]
    shares[rows, first] = 1
    for _ in range(_FURTHER_LEAVES):
        left = np.nan_to_num(points - blend)
        along = left @ centres.T - (left * blend).sum(axis=1, keepdims=True)
        apart = lengths - 2 * blend @ centres.T + np.square(blend).sum(axis=1, keepdims=True)
        steps = np.clip(along / np.maximum(apart, 1e-9), 0, 0.5) * allowed
        gains = means.prior.weight * steps * (along - steps * apart / 2)
        best = gains.argmax(axis=1)
        step = (steps[rows, best] * (2 * gains[rows, best] > np.log(len(centres))))[:, None]
        shares, blend = (1 - step) * shares, (1 - step) * blend + step * centres[best]
        shares[rows, best] += step[:, 0]
    return shares * present[:, None]
