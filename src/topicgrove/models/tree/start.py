"""The first paths of a chain: Ward's clustering of the items' coordinates, cut into levels."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from sklearn.metrics import euclidean_distances, pairwise_distances_argmin
from sklearn.preprocessing import normalize

from topicgrove.models.tree.embedding import smooth
from topicgrove.models.tree.state import Ids
from topicgrove.numerics.projection import Points

_ITEMS_PER_LEAF = 15
_BRANCHES = 12  # The most that a node gets on average, at detail 1.
_PLAIN_GAP = 1.4  # Between the heights of two merges in a row.
_WARD_ITEMS = 5_000  # Ward is quadratic, so it sees at most this many and the rest follow them.


def level_sizes(n_items: int, depth: int, detail: float, max_nodes: int) -> list[int]:
    """Return how many nodes to start with at each level below the root."""
    leaves = min(max(n_items / _ITEMS_PER_LEAF, n_items**0.5), _BRANCHES ** (depth - 1), 1000)
    leaves = np.clip(leaves * detail, 1, min(n_items, max_nodes, _WARD_ITEMS // 2))
    top = min(leaves, np.clip(1.7 * leaves ** (1 / (depth - 1)), 3, _BRANCHES))
    return [round(size) for size in np.geomspace(leaves, top, depth - 1)[::-1]]


def start_paths(views: Sequence[Points], sizes: Sequence[int], seed: int, chain: int) -> Ids:
    """Return items × levels of node ids. The first chain gets the best start that the views give.

    The others each cluster a random part of the items, with the views weighted at random, so
    that the chains disagree where the data leave room and their mean predicts better.
    """
    random, n_items = np.random.default_rng([seed, chain]), len(views[0])
    weights = np.exp(random.normal(0, 0.3 if chain else 0, len(views))).astype(np.float32)
    points = normalize(np.hstack([w * view for w, view in zip(weights, views, strict=True)]))
    wanted = max(n_items // 2, 2 * sizes[-1]) if chain else n_items
    sample = np.sort(random.permutation(n_items)[: min(wanted, _WARD_ITEMS)])
    cuts = _ward_cuts(smooth(points[sample], 2 if chain else 6), sizes)

    _, first, leaf_of = np.unique(cuts[:, -1], return_index=True, return_inverse=True)
    members = csr_array((np.ones(len(sample), np.float32), (leaf_of, np.arange(len(sample)))))
    centres = normalize(members, "l1") @ points[sample]
    paths = cuts[first[pairwise_distances_argmin(points, centres)]]
    paths[sample] = cuts
    return paths


def _ward_cuts(points: Points, sizes: Sequence[int]) -> Ids:
    cuts = np.zeros((len(points), len(sizes) + 1), np.int64)
    merges = None
    if len(points) > 1:
        distances = squareform(euclidean_distances(points), checks=False)
        distances[distances < 1e-3] = 0  # Equal items stay together, whatever the rounding.
        merges = linkage(distances, "ward")
    for level, size in enumerate(sizes, 1):
        if merges is not None and level < len(sizes):
            most = _at_a_gap(merges[::-1, 2], size, fewest=int(np.ptp(cuts[:, level - 1])) + 2)
        else:
            most = size
        groups = 1 if merges is None else fcluster(merges, most, "maxclust")
        cuts[:, level] = cuts[:, level - 1].max() + groups
    return cuts


def _at_a_gap(heights: np.ndarray, size: int, fewest: int) -> int:
    """Return fewer clusters than `size` if the merges' heights have a plain gap there."""
    counts = np.arange(max(fewest, 3, size // 3), min(size, len(heights)) + 1)
    gaps = heights[counts - 2] / np.maximum(heights[counts - 1], 1e-9)
    return int(min(counts[gaps > _PLAIN_GAP], default=size))
