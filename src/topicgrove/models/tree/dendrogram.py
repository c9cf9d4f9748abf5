"""A binary tree over the start's leaves: how it is built, pruned, and cut into levels."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.tree.state import Ids
from topicgrove.numerics.arrays import Doubles

_LEAST_COSINE = 0.09  # Between the members of two groups that share a main branch, on average.
_FEWEST_BRANCHES, _MOST_BRANCHES = 3, 24
_LARGEST_BRANCH = 0.35  # As a share of the items.
_PLAIN_GAP = 0.2  # Between the cosines of two merges in a row.
_FEW_LEAVES = 12  # For each branch.
_ENTROPY_COST = 0.6


class Dendrogram(NamedTuple):
    """The leaves are the nodes 0 to n − 1, and merge `i` makes the node n + i."""

    merges: Ids  # [merge, 2]: the most similar pair first.
    cosines: Doubles  # [merge]
    sizes: Doubles  # [leaf]: items.

    @classmethod
    def of(cls, centres: np.ndarray, sizes: Doubles) -> Self:
        """Join unit vectors by average linkage, where each counts for its `sizes` items.

        Ward's criterion would rather join two small groups than two similar ones.
        """
        n, weights = len(centres), sizes.astype(np.float64)
        cosines = (centres @ centres.T).astype(np.float64)
        np.fill_diagonal(cosines, -np.inf)
        nodes, nearest = np.arange(n), cosines.argmax(axis=1)
        merges, heights = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
        for merge in range(n - 1):
            kept = int(cosines[np.arange(n), nearest].argmax())
            pair = [kept, gone := int(nearest[kept])]
            merges[merge], heights[merge] = nodes[pair], cosines[kept, gone]
            first, second = weights[pair]
            joined = (first * cosines[kept] + second * cosines[gone]) / (first + second)
            cosines[kept] = cosines[:, kept] = joined
            cosines[gone] = cosines[:, gone] = -np.inf
            nodes[kept], weights[kept] = n + merge, first + second
            # A mean is no nearer than the nearer of its parts, so all other rows keep theirs.
            is_stale = ((nearest == kept) | (nearest == gone)) & np.isfinite(joined)
            is_stale[kept] = True
            stale = np.flatnonzero(is_stale)
            nearest[stale] = cosines[stale].argmax(axis=1)
        return cls(merges, heights, sizes)

    def members(self) -> csr_array:
        """Return nodes × leaves: 1 where the leaf is the node, or lies below it."""
        below = [[leaf] for leaf in range(len(self.sizes))]
        for first, second in self.merges.tolist():
            below.append(below[first] + below[second])
        starts = np.cumsum([0, *map(len, below)], dtype=np.int32)
        leaves = np.concatenate(below, dtype=np.int32)
        return csr_array((np.ones_like(leaves), leaves, starts))

    def pruned(self, evidence: Doubles) -> Ids:
        """Return a group for each leaf, such that leaves that the data do not tell apart share one.

        `evidence` is the log marginal likelihood of each node's items as one group. A split must
        gain more than that, by a part of the nats that it takes to say on which side each item is.
        """
        n, counts = len(self.sizes), self.members() @ self.sizes
        whole = evidence + _ENTROPY_COST * counts * np.log(counts)
        best, groups = whole.copy(), np.arange(len(whole))
        for node, pair in enumerate(self.merges, n):
            best[node] = max(whole[node], best[pair].sum())
        for node in range(len(whole) - 1, n - 1, -1):
            if groups[node] != node or best[node] == whole[node]:
                groups[self.merges[node - n]] = groups[node]
        return np.unique(groups[:n], return_inverse=True)[1]

    def cut(self, n_groups: int) -> Ids:
        """Return each leaf's group, numbered from 0."""
        n = len(self.sizes)
        groups = np.arange(2 * n - 1)
        for merge in range(n - n_groups - 1, -1, -1):
            groups[self.merges[merge]] = groups[n + merge]
        return np.unique(groups[:n], return_inverse=True)[1]

    def paths(self, sizes: Sequence[int]) -> Ids:
        """Return leaves × levels of node ids, for a root and levels with so many nodes."""
        cuts = np.column_stack([self.cut(size) for size in (1, *sizes)])
        return cuts + np.cumsum([0, *(cuts.max(axis=0)[:-1] + 1)])

    def level_sizes(self, n_levels: int, is_discrete: bool) -> Sequence[int]:
        """Return how many nodes each of so many levels gets. The last has every leaf.

        The levels between the first and the last grow geometrically, but move to a plain gap.
        So does the first in a small tree that `is_discrete`, whose leaves have no finer structure.
        """
        n = len(self.sizes)
        counts = [self._count_branches(min(n, _MOST_BRANCHES), is_discrete)] if n_levels > 1 else []
        for remaining in range(n_levels - 1, 1, -1):
            above = max(counts[-1], min(n, 2 * n ** (1 / n_levels)))
            even = above * (n / above) ** (1 / remaining)
            near = [k for k in self._plain_gaps() if max(counts[-1], even / 2) < k <= 2.5 * even]
            counts.append(min(near, key=lambda k: abs(np.log(k / even)), default=round(even)))
        return [*counts, n]

    def _count_branches(self, most: int, is_discrete: bool) -> int:
        """Keep unlike groups apart, and split a branch that holds too much of the collection."""
        unlike = 1 + int((self.cosines < _LEAST_COSINE).sum())
        count = min(max(unlike, _FEWEST_BRANCHES), most)
        first = min(self._plain_gaps(), default=most + 1)
        if is_discrete and first <= most and len(self.sizes) <= _FEW_LEAVES * first:
            return first
        largest = _LARGEST_BRANCH * self.sizes.sum()
        while (
            count < min(most, _FEW_LEAVES)
            and np.bincount(self.cut(count), self.sizes).max() > largest
        ):
            count += 1
        return count

    def _plain_gaps(self) -> list[int]:
        """Return the numbers of groups that are far more alike within than between."""
        gaps = np.diff(self.cosines[::-1], append=1)
        return (2 + np.flatnonzero(gaps > _PLAIN_GAP)).tolist()
