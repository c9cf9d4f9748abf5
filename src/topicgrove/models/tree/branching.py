"""Which new items are of subjects that a tree lacks, and where their branches hang."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from topicgrove.models.tree.forest import Forest
from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.leaves import Leaves, Observed, count_leaves
from topicgrove.models.tree.start import level_sizes
from topicgrove.models.tree.state import Floats, Ids, Ints, Sample
from topicgrove.numerics.projection import Points

_BATCH = 4096
_FOLDS = 5
_FEWEST_ITEMS = 3  # Of a new subject.
_LEAST_GAIN = 0.05  # In the log probability of a weighted token or component.
_NEARER = 0.9  # A mixed node's centre is close to its parent's, and a little nearer by chance.


def likeliest_paths(tree: Leaves, items: Observed) -> Ids:
    best = [(tree.log_prior + scores).argmax(axis=1) for scores in _evidence(tree, items)]
    return tree.paths[np.concatenate(best)].astype(np.int64)


def find_novel(forest: Forest, tree: Leaves, items: Observed, rival: Sample) -> NDArray[np.bool_]:
    """Which items a rival tree, of the new items alone, explains better than the old `tree`.

    The rival reads each item without that item's counts. One item's gain is noisy, so its leaf
    in the rival has to gain as a whole.
    """
    everyone, leaves = np.arange(items.n_items), rival.seats[:, -1]
    whole = count_leaves(forest.bags, forest.clouds, items, rival, everyone)
    gains, by_leaf = -_best_evidence(tree, items), np.argsort(leaves, kind="stable")
    for fold in range(min(_FOLDS, items.n_items)):
        rows = np.sort(by_leaf[fold::_FOLDS])
        rest = whole.less(count_leaves(forest.bags, forest.clouds, items, rival, rows))
        gains[rows] += _best_evidence(rest, items.take(rows))
    gains /= np.maximum(_amounts(forest, items), 1)
    novel = np.zeros(items.n_items, bool)
    for rows in np.split(by_leaf, np.flatnonzero(np.diff(leaves[by_leaf])) + 1):
        if (gains[rows] > 0).sum() >= _FEWEST_ITEMS and np.median(gains[rows]) > _LEAST_GAIN:
            novel[rows] = gains[rows] > 0
    return novel


def branch_sizes(seats: Ints, n_items: int, detail: float, max_nodes: int) -> list[int]:
    """How many nodes so many novel items get at each level: above the leaves, as many for an item
    as the old items have. Empty where the tree has no room."""
    in_use = [len(np.unique(nodes)) for nodes in seats.T[1:]]
    room = max_nodes - max(in_use)
    if room < 1 or not n_items:
        return []
    most = level_sizes(n_items, seats.shape[1], detail, min(room, n_items // _FEWEST_ITEMS))
    usual = [max(1, round(count * n_items / len(seats))) for count in in_use]
    return [*map(min, usual[:-1], most), most[-1]]


def hang(clusters: Ids, points: Points, seats: Ints, seated: Points, first_id: int) -> Ids:
    """Paths for the items of a tree of `clusters`, in a tree where items at `seated` have `seats`.

    Each leaf goes down the old tree while a child's centre is plainly nearer than the node's own,
    and has its own cluster's ancestors from there on. New nodes have ids from `first_id`.
    """
    leaves, first, leaf_of = np.unique(clusters[:, -1], return_index=True, return_inverse=True)
    centres, own = _centres(points, clusters[:, -1]), clusters[first]
    paths, is_inside = np.zeros_like(own), np.ones(len(leaves), bool)
    gaps = np.square(centres - seated.mean(axis=0)).sum(axis=1)
    for level in range(1, own.shape[1]):
        if level == own.shape[1] - 1:
            is_inside[:] = False
        nodes, members = np.unique(seats[:, level], return_index=True)
        children = _centres(seated, seats[:, level])
        for leaf in np.flatnonzero(is_inside):
            [near] = np.nonzero(seats[members, level - 1] == paths[leaf, level - 1])
            distances = np.square(children[near] - centres[leaf]).sum(axis=1)
            is_inside[leaf] = distances.min() < _NEARER * gaps[leaf] or (
                len(near) == 1 and level > 1  # An only child has its parent's centre.
            )
            paths[leaf, level], gaps[leaf] = nodes[near[distances.argmin()]], distances.min()
        places = paths[~is_inside, level - 1] * (own.max() + 1) + own[~is_inside, level]
        opened, numbers = np.unique(places, return_inverse=True)
        paths[~is_inside, level] = first_id + numbers
        first_id += len(opened)
    return paths[leaf_of]


def _centres(points: Points, groups: NDArray[np.integer]) -> Floats:
    moments = sum_points(points.astype(np.float64), groups)
    return moments.sums / moments.counts


def _evidence(tree: Leaves, items: Observed) -> Iterator[Floats]:
    for first in range(0, items.n_items, _BATCH):
        yield tree.evidence(items.take(slice(first, first + _BATCH)))


def _best_evidence(tree: Leaves, items: Observed) -> Floats:
    return np.concatenate([scores.max(axis=1) for scores in _evidence(tree, items)])


def _amounts(forest: Forest, items: Observed) -> Floats:
    """Each item's tokens and components, by their modes' weights."""
    tokens = [bag.weight * items.counts[name].sum(axis=1) for name, bag in forest.bags.items()]
    components = [
        cloud.weight * np.isfinite(items.points[name]).sum(axis=1)
        for name, cloud in forest.clouds.items()
    ]
    return np.sum([*tokens, *components], axis=0)
