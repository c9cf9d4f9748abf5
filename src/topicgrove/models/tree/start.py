"""The first paths of a chain: Ward's clustering finds leaves, and average linkage groups them.

Two ideas made the upper levels worse, and are not used: the pictures' concepts with their hypernyms
as a mode of tokens, and a linkage by the edges of the neighbour graph.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin
from sklearn.preprocessing import normalize

from topicgrove.models.tree.dendrogram import Dendrogram
from topicgrove.models.tree.embedding import smooth
from topicgrove.models.tree.evidence import Evidence
from topicgrove.models.tree.state import Ids
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor, Local
from topicgrove.training.folding import Block, Fold

_ITEMS_PER_LEAF = 15
_BRANCHES = 12  # The most that a node gets on average, at detail 1.
_WARD_ITEMS = 5_000  # Ward is quadratic, so it sees at most this many and the rest follow them.
_WARD_LEAVES, _MANY_ITEMS = 1000, 30_000  # More items get more leaves, in two steps.
_PARTS, _BATCH = 8, 16  # In the second step: the parts of a cluster, and the clusters of a task.
_GRAPH_COMPONENTS, _GRAPH_PRECISION = 32, 25.0


class Clusters(NamedTuple):
    """The leaves of a start."""

    leaves: Ids  # [item]: numbered from 0, without gaps.
    rows: Ids  # The items that were clustered. Every leaf has some, and the others followed them.
    points: Points  # [row, coordinate]: diffused over their neighbour graph, at unit length.

    def centres(self) -> Points:
        """Return each leaf's direction, at unit length."""
        return normalize(members(self.leaves[self.rows]) @ self.points)

    def dendrogram(self) -> Dendrogram:
        return Dendrogram.of(self.centres(), np.bincount(self.leaves).astype(np.float64))


def leaf_budget(n_items: int, depth: int, detail: float, max_nodes: int) -> int:
    """Return how many leaves a start has before it is pruned."""
    most = min(_BRANCHES ** (depth - 1), _WARD_LEAVES) * max(n_items / _MANY_ITEMS, 1) ** 0.75
    leaves = min(max(n_items / _ITEMS_PER_LEAF, n_items**0.5), most)
    return round(np.clip(leaves * detail, 1, min(n_items, max_nodes)))


def find_leaves(
    views: Sequence[Points], n_leaves: int, seed: int, chain: int, executor: Executor | None = None
) -> Clusters:
    """Cluster the items. The first chain gets the best start that the views give.

    The others each cluster a random part of the items, with the views weighted at random, so
    that the chains disagree where the data leave room and their mean predicts better.
    """
    random, n_items = np.random.default_rng([seed, chain]), len(views[0])
    weights = np.exp(random.normal(0, 0.3 if chain else 0, len(views))).astype(np.float32)
    points = normalize(np.hstack([w * view for w, view in zip(weights, views, strict=True)]))
    wanted = max(n_items // 2, 2 * n_leaves) if chain else n_items
    has_steps = n_leaves > _WARD_LEAVES and n_items > _WARD_ITEMS
    most = _WARD_ITEMS // 2 if has_steps else _WARD_ITEMS
    sample = np.sort(random.permutation(n_items)[: min(wanted, most)])
    diffused = smooth(points[sample], 2 if chain else 6)
    by_leaf = members(found := _ward(diffused, n_leaves // _PARTS if has_steps else n_leaves))
    leaves = pairwise_distances_argmin(points, normalize(by_leaf, "l1") @ points[sample])
    leaves[sample] = found
    coarse = Clusters(leaves.astype(np.int64), sample, diffused)
    return _subdivided(coarse, points, n_leaves, executor or Local()) if has_steps else coarse


def _subdivided(coarse: Clusters, points: Points, n_leaves: int, executor: Executor) -> Clusters:
    """Cluster each cluster's own items, into its share of the leaves."""
    groups = [np.flatnonzero(coarse.leaves == at) for at in range(coarse.leaves.max() + 1)]
    batches = [groups[first : first + _BATCH] for first in range(0, len(groups), _BATCH)]
    blocks = ({str(at): points[rows] for at, rows in enumerate(each)} for each in batches)
    found: list[Clusters] = []
    executor.fold(Fold(_subdivide, n_leaves / len(points), _nothing, found.extend), blocks)
    leaves, diffused, first = np.empty_like(coarse.leaves), points.copy(), 0
    for rows, own in zip(groups, found, strict=True):
        leaves[rows], diffused[rows[own.rows]] = first + own.leaves, own.points
        first += own.leaves.max() + 1
    return Clusters(leaves, np.arange(len(points)), diffused)


def _subdivide(rate: float, number: int, block: Block) -> tuple[list[Clusters], None]:
    sizes = (int(np.clip(rate * len(each), 1, _WARD_LEAVES)) for each in block.values())
    pairs = zip(block.values(), sizes, strict=True)
    return [find_leaves([points], size, 0, 0) for points, size in pairs], None


def _nothing(*parts: None) -> None:
    return None


def build_levels(clusters: Clusters, depth: int, evidence: Evidence | None = None) -> Ids:
    """Return items × levels of node ids, which rise with the level from the root's 0.

    Given the `evidence`, leaves that it does not tell apart become one first.
    """
    is_discrete = False
    if evidence is not None:
        dendrogram = clusters.dendrogram()
        groups = dendrogram.pruned(evidence.of(clusters.leaves, dendrogram.members()))
        clusters = clusters._replace(leaves=groups[clusters.leaves])
        is_discrete = 3 * (groups.max() + 1) <= 2 * len(groups)
    dendrogram = clusters.dendrogram()
    return dendrogram.paths(dendrogram.level_sizes(depth - 1, is_discrete))[clusters.leaves]


def graph_mode(diffused: Points, rows: Ids, n_items: int) -> Points:
    """Return these rows' diffused coordinates as a Gaussian mode, which only the sampler sees.

    The model reads each item by itself, so without this mode the sweeps would forget who an item's
    neighbours are. Items outside the graph lack the mode.
    """
    centred = diffused - diffused.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_GRAPH_COMPONENTS:]
    points = np.full((n_items, axes.shape[1]), np.nan, np.float32)
    points[rows] = _GRAPH_PRECISION**0.5 * centred @ axes
    return points


def _ward(points: Points, n_groups: int) -> Ids:
    if len(points) < 2:
        return np.zeros(len(points), np.int64)
    distances = squareform(euclidean_distances(points), checks=False)
    distances[distances < 1e-3] = 0  # Equal items stay together, whatever the rounding.
    groups = fcluster(linkage(distances, "ward"), n_groups, "maxclust")
    return np.unique(groups, return_inverse=True)[1]


def members(groups: Ids) -> csr_array:
    """Return groups × items: 1 where the item is in the group."""
    return csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
