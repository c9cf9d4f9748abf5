"""Which new items are of subjects that a tree lacks, and where their branches attach."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.leaves import Leaves, Observed, count_leaves
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.start import leaf_budget
from topicgrove.models.tree.state import Ids, Sample
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.projection import Points

_BATCH = 4096
_FOLDS = 5
_FEWEST_ITEMS = 3  # Of a new subject.
_LEAST_GAIN = 0.05  # In the log probability of a weighted token or component.
_LEAST_KINSHIP = 0.75  # As a share of the usual.


def likeliest_paths(tree: Leaves, items: Observed) -> Ids:
    best = [(tree.log_prior + scores).argmax(axis=1) for scores in _evidence(tree, items)]
    return tree.paths[np.concatenate(best)].astype(np.int64)


def find_novel(
    posterior: TreePosterior, tree: Leaves, items: Observed, rival: Sample
) -> NDArray[np.bool_]:
    """Return which items a rival tree, of the new items alone, explains better than the old `tree`.

    The rival reads each item without that item's counts. One item's gain is noisy, so its leaf
    in the rival has to gain as a whole.
    """
    everyone, leaves = np.arange(items.n_items), rival.paths[:, -1]
    whole = count_leaves(posterior.word_priors, posterior.vector_priors, items, rival, everyone)
    gains, by_leaf = -_best_evidence(tree, items), np.argsort(leaves, kind="stable")
    for fold in range(min(_FOLDS, items.n_items)):
        rows = np.sort(by_leaf[fold::_FOLDS])
        rest = whole.less(
            count_leaves(posterior.word_priors, posterior.vector_priors, items, rival, rows)
        )
        gains[rows] += _best_evidence(rest, items.take(rows))
    gains /= np.maximum(_amounts(posterior, items), 1)
    novel = np.zeros(items.n_items, bool)
    for rows in np.split(by_leaf, np.flatnonzero(np.diff(leaves[by_leaf])) + 1):
        if (gains[rows] > 0).sum() >= _FEWEST_ITEMS and np.median(gains[rows]) > _LEAST_GAIN:
            novel[rows] = gains[rows] > 0
    return novel


def subject_budget(n_items: int, depth: int, detail: float, max_nodes: int) -> int:
    """Return a number of leaves that leaves each large enough to be a subject."""
    return leaf_budget(n_items, depth, detail, min(max_nodes, n_items // _FEWEST_ITEMS // 2 or 1))


def branch_sizes(paths: Ints, n_items: int, detail: float, max_nodes: int) -> list[int]:
    """Return how many nodes so many novel items get at each level: above the leaves, as many for an
    item as the old items have. Empty where the tree is full."""
    in_use = [len(np.unique(nodes)) for nodes in paths.T[1:]]
    spare = max_nodes - max(in_use)
    if spare < 1 or not n_items:
        return []
    most = subject_budget(n_items, paths.shape[1], detail, spare)
    usual = [max(1, round(count * n_items / len(paths))) for count in in_use]
    return [*(min(count, most) for count in usual[:-1]), most]


def attach_clusters(
    clusters: Ids, points: Points, old_paths: Ints, old_points: Points, first_id: int
) -> Ids:
    """Return paths that attach a tree of `clusters` to the old tree.

    The items at `old_points` have `old_paths`, and show where the old nodes lie.
    Each leaf goes down the old tree while it is nearly as akin to a child as that level's own
    children are, and has its own cluster's ancestors from there on. New ids start at `first_id`.
    """
    leaves, first, leaf_of = np.unique(clusters[:, -1], return_index=True, return_inverse=True)
    centres, own = _centres(points, clusters[:, -1]), clusters[first]
    paths, is_inside = np.zeros_like(own), np.ones(len(leaves), bool)
    old = _Nodes.of(old_paths, old_points)
    for level in range(1, own.shape[1]):
        least = _LEAST_KINSHIP * old.usual_kinship(level)
        for leaf in np.flatnonzero(is_inside):
            node = paths[leaf, level - 1]
            [children] = np.nonzero(old.parents == node)
            kinship = _kinship(centres[[leaf]], old.centres[children], old.centres[node])
            is_inside[leaf], paths[leaf, level] = kinship.max() > least, children[kinship.argmax()]
        places = paths[~is_inside, level - 1] * (own.max() + 1) + own[~is_inside, level]
        opened, numbers = np.unique(places, return_inverse=True)
        paths[~is_inside, level] = first_id + numbers
        first_id += len(opened)
    return paths[leaf_of]


class _Nodes(NamedTuple):
    """The old nodes, by their ids. One without a landmark is in no level and has no parent."""

    levels: Ids
    parents: Ids
    sizes: Doubles
    centres: Doubles

    @classmethod
    def of(cls, paths: Ints, points: Points) -> Self:
        levels, parents = np.full((2, paths.max() + 1), -1)
        levels[paths], parents[paths[:, 1:]] = np.arange(paths.shape[1]), paths[:, :-1]
        centres = np.zeros((len(levels), points.shape[1]))
        for nodes in paths.T:
            centres[np.unique(nodes)] = _centres(points, nodes)
        return cls(levels, parents, np.bincount(paths.ravel()).astype(np.float64), centres)

    def usual_kinship(self, level: int) -> float:
        """Return the median kinship of this level's children to their siblings; inf for leaves."""
        has_siblings = self.sizes < self.sizes[self.parents]
        [children] = np.nonzero((self.levels == level + 1) & has_siblings)
        if not len(children):
            return np.inf
        nodes, sums = self.parents[children], self.centres * self.sizes[:, None]
        rest = (sums[nodes] - sums[children]) / (self.sizes[nodes] - self.sizes[children])[:, None]
        kinship = _kinship(self.centres[children], rest, self.centres[self.parents[nodes]])
        return max(float(np.median(kinship)), 0.1)


def _kinship(first: Doubles, second: Doubles, origin: Doubles) -> Doubles:
    """Return whether two centres differ from a node above them in the same way, as a cosine."""
    return (normalize(first - origin) * normalize(second - origin)).sum(axis=1)


def _centres(points: Points, groups: NDArray[np.integer]) -> Doubles:
    moments = sum_points(points.astype(np.float64), groups)
    return moments.sums / moments.counts


def _evidence(tree: Leaves, items: Observed) -> Iterator[Doubles]:
    for first in range(0, items.n_items, _BATCH):
        yield tree.evidence(items.take(slice(first, first + _BATCH)))


def _best_evidence(tree: Leaves, items: Observed) -> Doubles:
    return np.concatenate([scores.max(axis=1) for scores in _evidence(tree, items)])


def _amounts(posterior: TreePosterior, items: Observed) -> Doubles:
    """Return each item's tokens and components, by their modes' weights."""
    tokens = [
        prior.weight * items.counts[name].sum(axis=1)
        for name, prior in posterior.word_priors.items()
    ]
    components = [
        prior.weight * np.isfinite(items.points[name]).sum(axis=1)
        for name, prior in posterior.vector_priors.items()
    ]
    return np.sum([*tokens, *components], axis=0)
