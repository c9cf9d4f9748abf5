"""Which items are of subjects that a tree lacks, and where their branches attach."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

from topicgrove.data.collection import Collection
from topicgrove.data.join import joined
from topicgrove.models.tree.chains import Problem, cut_shards, fetched, to_sample
from topicgrove.models.tree.embedding import embed, smooth
from topicgrove.models.tree.evidence import Evidence
from topicgrove.models.tree.fitting import first_chains
from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.initial import weighted_points
from topicgrove.models.tree.leaves import Leaves, Observed, count_leaves
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import build_levels, find_leaves, graph_mode, leaf_budget
from topicgrove.models.tree.state import Ids, Priors, Sample
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor

_MOST_IN_GRAPH = 30_000  # Items.
_BATCH = 4096
_FOLDS = 5
_MOST_RECENT = 3000
_LANDMARKS = 3000  # Old items that show where the old nodes lie among the candidates.
_GRAPH_ITEMS = 6000
_FEWEST_ITEMS = 4  # Of a new subject.
# In the log probability of a weighted token or component. An overgrown leaf splits for less.
_LEAST_GAIN, _LEAST_GAIN_IF_OVERGROWN = 0.05, 0.01
_OVERGROWN = 4  # Times the items of the median leaf, or of a usual one if that is more.
_USUAL_LEAF = 15
_LEAST_KINSHIP = 0.75  # As a share of the usual.


class Subjects(NamedTuple):
    """The candidates are the fitted items that are `leaving`, followed by all new ones."""

    leaving: Ids  # Rows of fitted items.
    is_novel: NDArray[np.bool_]  # [candidate]
    paths: Ids  # [novel candidate, level]: in a tree of their own.
    points: Points  # [novel candidate, coordinate]
    landmarks: Ids  # Rows among the fitted items that stay.
    landmark_points: Points
    graph: Points  # [item that stays, then candidate, component]: see `graph_mode`.

    def first_paths(self, fitted: TreePosterior, candidates: Observed, chain: int) -> Ids:
        """Give a candidate of a known subject an old leaf, and the others new ones.

        The first chain takes the leaf that is nearest in the graph, and the others the likeliest.
        """
        old = fitted.samples[chain].paths
        starts = _likeliest_paths(fitted.trees()[chain], candidates)
        known, asked = (
            np.flatnonzero(is_in_graph(part)) for part in np.split(self.graph, [len(old)])
        )
        if not chain and len(known) and len(asked):
            first = known[np.unique(old[known, -1], return_index=True)[1]]
            centres = _centres(self.graph[known], old[known, -1])
            nearest = pairwise_distances_argmin(self.graph[len(old) + asked], centres)
            starts[asked] = old[first[nearest]]
        if self.is_novel.any():
            starts[self.is_novel] = attach_clusters(
                self.paths, self.points, old[self.landmarks], self.landmark_points, old.max() + 1
            )
        return starts


def find_subjects(
    fitted: TreePosterior,
    recent: Ids,
    new: Collection,
    priors: Priors,
    settings: Settings,
    max_nodes: int,
    seed: int,
    executor: Executor,
) -> Subjects:
    """Cluster the new items together with the `recent` fitted ones, and keep the clusters that
    explain their items better than the tree does. So a subject may arrive a few items at a time."""
    recent, n_old = recent[-_MOST_RECENT:], len(fitted.paths)
    pool = joined(fitted.items.take(recent), new)
    others = np.setdiff1d(np.arange(n_old), recent)
    random = np.random.default_rng(seed)
    landmarks = np.sort(_from_each_leaf(random.permutation(others), fitted.paths[:, -1]))
    views = embed(joined(fitted.items.take(landmarks), pool).modes, seed, executor).views
    marks, points = np.split(normalize(np.hstack(views)), [len(landmarks)])

    observed, depth = fitted.observe(pool), settings.depth
    in_use = max(len(np.unique(sample.paths[:, -1])) for sample in fitted.samples)
    most = min(max_nodes - in_use, len(pool) // _FEWEST_ITEMS) if len(landmarks) else 0
    is_novel, paths = np.zeros(len(pool), bool), np.zeros((len(pool), depth), np.int64)
    if most > 0:
        clusters = find_leaves(
            [points], leaf_budget(len(pool), depth, settings.detail, most), seed, 0
        )
        paths = build_levels(
            clusters, depth, Evidence(observed, fitted.word_priors, fitted.vector_priors)
        )
        shards = cut_shards(
            list(observed.counts.values()), weighted_points(pool, fitted.vector_priors), 1
        )
        problem = Problem(*shards, priors, max_nodes, seed)
        [chain] = first_chains(problem, lambda _: paths, 1, executor)
        rival = to_sample(problem, fetched(problem, chain, executor))
        is_novel = _are_novel(fitted, recent, observed, rival)
    leaving = recent[is_novel[: len(recent)]]
    is_candidate = is_novel | (np.arange(len(pool)) >= len(recent))
    staying = landmarks - np.searchsorted(leaving, landmarks)
    graph = np.empty((n_old + len(new), 0), np.float32)
    if len(graph) <= _MOST_IN_GRAPH and settings.start == "ward":
        rows = np.concatenate([landmarks, recent, np.arange(n_old, len(graph))])
        chosen = np.sort(random.permutation(len(rows))[:_GRAPH_ITEMS])
        graph = graph_mode(smooth(np.vstack([marks, points])[chosen]), rows[chosen], len(graph))
    order = np.concatenate([np.setdiff1d(np.arange(n_old), leaving), leaving])
    graph[:n_old] = graph[order]
    return Subjects(
        leaving, is_novel[is_candidate], paths[is_novel], points[is_novel], staying, marks, graph
    )


def _from_each_leaf(rows: Ids, leaves: Ints) -> Ids:
    """Return the first `_LANDMARKS` of these rows, taking one from each leaf in turn."""
    by_leaf = rows[np.argsort(leaves[rows], kind="stable")]
    ranks = np.arange(len(rows)) - np.searchsorted(leaves[by_leaf], leaves[by_leaf])
    return by_leaf[np.argsort(ranks, kind="stable")[:_LANDMARKS]]


def is_in_graph(points: Points) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(points).any(axis=1))


def _are_novel(
    fitted: TreePosterior, recent: Ids, pool: Observed, rival: Sample
) -> NDArray[np.bool_]:
    """Return which items of the pool a rival tree, of the pool alone, explains better.

    Both trees read each item without its own counts. One item's gain is noisy, so its leaf in the
    rival has to gain as a whole, and must have a new item, or a sync would regroup for no reason.
    """
    priors, leaves, tree = (
        (fitted.word_priors, fitted.vector_priors),
        rival.paths[:, -1],
        fitted.trees()[0],
    )
    whole = count_leaves(*priors, pool, rival, np.arange(pool.n_items))
    gains, by_leaf = np.zeros(pool.n_items), np.argsort(leaves, kind="stable")
    for fold in range(min(_FOLDS, pool.n_items)):
        rows = np.sort(by_leaf[fold::_FOLDS])
        own = recent[rows[rows < len(recent)]]
        old = tree.less(fitted.count(0, own)) if len(own) else tree
        rest, part = whole.less(count_leaves(*priors, pool, rival, rows)), pool.take(rows)
        gains[rows] = _best_evidence(rest, part) - _best_evidence(old, part)
    gains /= np.maximum(_amounts(fitted, pool), 1)

    homes = _likeliest_paths(tree, pool)[:, -1]
    sizes = np.bincount(np.append(fitted.paths[:, -1], homes[len(recent) :]))
    is_overgrown = sizes[homes] > _OVERGROWN * max(np.median(tree.sizes), _USUAL_LEAF)
    margins = gains - np.where(is_overgrown, _LEAST_GAIN_IF_OVERGROWN, _LEAST_GAIN)
    is_novel = np.zeros(pool.n_items, bool)
    for rows in np.split(by_leaf, np.flatnonzero(np.diff(leaves[by_leaf])) + 1):
        gaining = rows[gains[rows] > 0]
        if len(gaining) >= _FEWEST_ITEMS and gaining.max() >= len(recent):
            is_novel[gaining] = np.median(margins[rows]) > 0
    return is_novel


def _likeliest_paths(tree: Leaves, items: Observed) -> Ids:
    best = [(tree.log_prior + scores).argmax(axis=1) for scores in _evidence(tree, items)]
    return tree.paths[np.concatenate(best)].astype(np.int64)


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
            if not len(children):  # No landmark lies below it.
                is_inside[leaf] = False
                continue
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
