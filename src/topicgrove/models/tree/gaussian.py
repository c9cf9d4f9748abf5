"""Vector modes: a node's mean is drawn around its parent's, and an item's point around its leaf's.

Points are principal components, scaled so that the variance around a leaf is 1. Components are
independent, so several modes simply lie side by side, with NaN where an item lacks one.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.taxonomy import leaf_paths
from topicgrove.models.tree.state import Ids, Moments
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blocks import dense_blocks
from topicgrove.numerics.projection import Points, Projection, fit_projection, is_present
from topicgrove.numerics.scratch import scratch

MAX_COMPONENTS = 128
_COMPONENTS_COUNTED = 48  # By default, a mode weighs as much as this many independent components.
_PROJECTED_CELLS = 2**17  # At a time, so that they stay in the processor's cache.
_LEAST_GAIN = 20  # In nats, after weighting.
_LEAST_VARIANCE = 1e-3  # Around a leaf, as a share of the mean variance of the components.


class GaussianPrior(NamedTuple):
    """One vector mode's priors."""

    projection: Projection
    spreads: Doubles  # [level, component]: τ², the variance of a node around its parent.
    weight: float

    def points(self, vectors: Points) -> Points:
        result, first = scratch((len(vectors), len(self.projection.centre)), np.float32), 0
        for part in dense_blocks(vectors, _PROJECTED_CELLS):
            result[first : (first := first + len(part))] = self._points(part)
        return result

    def _points(self, vectors: Points) -> Points:
        points = np.clip(self.projection(vectors), -1e6, 1e6)
        points[~is_present(vectors)] = np.nan
        return points


def choose_gaussian_prior(
    vectors: Points, paths: Ids, weight: float | None, seed: int, known: Projection | None = None
) -> GaussianPrior:
    """Estimate the variances from the first clustering. The projection may be `known` already."""
    projection, present = (
        known or fit_projection(vectors, MAX_COMPONENTS, seed),
        is_present(vectors),
    )
    points = np.vstack([projection(part) for part in dense_blocks(vectors)])[present]
    steps, squares = level_steps(points, paths := paths[present]), np.zeros(points.shape[1])
    for part in dense_blocks(points):
        squares += np.square(part, dtype=np.float64).sum(axis=0)
    freedom = max(len(points) - len(np.unique(paths[:, -1])), 1)
    noise = (squares - len(points) * steps.sum(axis=0)).clip(0) / freedom
    # Halfway to one variance for all, so that a component of no account is not blown up.
    noise = (noise + noise.mean()) / 2 + _LEAST_VARIANCE * (squares.mean() / len(points) or 1)
    spreads = level_spreads(steps / noise)
    scale = (noise**-0.5).astype(np.float32)
    scaled = Projection(projection.axes * scale, projection.centre * scale, None)
    return GaussianPrior(scaled, spreads, _choose_weight(spreads) if weight is None else weight)


def level_steps(points: NDArray[np.floating], paths: NDArray[np.integer]) -> Doubles:
    """Return the levels below the root × components: the mean square of the step from the mean of
    an item's parent to that of its node. The root's is 0. Items that lack the mode are left out."""
    leaves, ends = sum_points(points, paths[:, -1]), leaf_paths(paths)
    squares = [np.zeros(points.shape[1])]
    for nodes in ends.T[1:]:
        counts, sums = (sum_points(each, nodes).sums for each in (leaves.counts, leaves.sums))
        squares.append((np.square(sums) / counts.clip(1)).sum(axis=0))
    return np.diff(squares, axis=0).clip(0) / leaves.counts.sum(axis=0).clip(1)


def level_spreads(steps: Doubles) -> Doubles:
    """Return levels × components: the prior variance of a node around its parent."""
    return np.vstack([np.zeros(steps.shape[1]), steps + 0.01])


def _choose_weight(spreads: Doubles) -> float:
    """Temper a wide vector, but never so much that the leaves dissolve.

    Half the sum of the spreads is the log likelihood that a point gains, on average, from its own
    leaf over the root. In a diverse collection that gain is small. If tempering shrinks it further,
    the prior's liking for large nodes wins, and one leaf swallows the others.
    """
    tempered = _COMPONENTS_COUNTED / spreads.shape[1]
    return float(min(1.0, max(tempered, _LEAST_GAIN / (spreads.sum() / 2))))


def sum_points(points: NDArray[np.floating], leaves: NDArray[np.integer]) -> Moments:
    ids, group = np.unique(leaves, return_inverse=True)
    shape = (len(ids), len(group))
    members = csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape)
    return Moments(ids, members @ ~np.isnan(points), members @ np.nan_to_num(points))


def node_means(
    ids: NDArray[np.integer],
    parents: NDArray[np.integer],
    levels: NDArray[np.integer],
    moments: Iterable[Moments],
    spreads: Doubles,
    random: np.random.Generator | None = None,
) -> Doubles:
    """Return nodes × components: a draw from the means' joint posterior or, without `random`, its
    mean.

    Evidence passes up the tree as a precision and a precision × mean, and means come down. The
    root's mean is 0. `ids` rise, and `parents` holds ids.
    """
    parents = np.searchsorted(ids, parents)
    precision, shift, means = np.zeros((3, len(ids), spreads.shape[1]))
    for part in moments:
        precision[np.searchsorted(ids, part.ids)] += part.counts
        shift[np.searchsorted(ids, part.ids)] += part.sums
    by_level = [np.flatnonzero(levels == level) for level in range(len(spreads))]
    for nodes, spread in zip(by_level[:1:-1], spreads[:1:-1], strict=True):
        damping = 1 / (1 + precision[nodes] * spread)
        np.add.at(precision, parents[nodes], precision[nodes] * damping)
        np.add.at(shift, parents[nodes], shift[nodes] * damping)
    for nodes, spread in zip(by_level[1:], spreads[1:], strict=True):
        damping = 1 / (1 + precision[nodes] * spread)
        means[nodes] = (means[parents[nodes]] + shift[nodes] * spread) * damping
        if random is not None:
            means[nodes] += np.sqrt(spread * damping) * random.standard_normal(damping.shape)
    return means
