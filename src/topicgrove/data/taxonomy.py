"""What people see of a model: its topics' names and places, and which items belong to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.numerics.blocks import row_blocks

Ids = NDArray[np.int32]

LEAST_MEMBERSHIP = 0.03  # Of an item's proportions, but for its largest.
LEAST_OUTSIDE_SHARE = 0.15  # For an item to be also in a topic off its path.


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """A tree of topics, or a list, which is a tree of one level without a root.

    A topic's id is its position, and leaves may lie at any depth. The taxonomy is apart from the
    posterior, which stays what the fit found when a person edits the topics.
    """

    parents: Ids  # For each topic; -1 at the root, and throughout a list.
    names: tuple[str, ...]
    membership: csr_array  # Items × topics. Every item has a weight in at least one leaf.

    @classmethod
    def from_paths(cls, paths: NDArray[np.integer]) -> Self:
        """Return an unnamed tree from items × levels of ids. A short path repeats its leaf."""
        parents = np.full(paths.max() + 1, -1, np.int32)
        for above, below in pairwise(leaf_paths(paths).T):
            parents[below[below != above]] = above[below != above]
        return cls.from_leaves(parents, paths[:, -1])

    @classmethod
    def from_leaves(cls, parents: Ids, leaves: NDArray[np.integer]) -> Self:
        """Return an unnamed tree from each topic's parent and each item's leaf."""
        tree = cls(parents, ("",) * len(parents), _one_hot(leaves, len(parents), np.float32))
        vars(tree)["leaves"] = tree.membership.indices
        return tree

    @classmethod
    def from_proportions(cls, proportions: NDArray[np.float32]) -> Self:
        """Return an unnamed list from items × topics."""
        least = np.minimum(proportions.max(axis=1, keepdims=True), LEAST_MEMBERSHIP)
        parents = np.full(proportions.shape[1], -1, np.int32)
        return cls(parents, ("",) * len(parents), csr_array(proportions * (proportions >= least)))

    def named(self, names: Sequence[str]) -> Self:
        named = replace(self, names=tuple(names))
        vars(named).update(vars(self) | vars(named))  # What has been worked out still holds.
        return named

    def __len__(self) -> int:
        return len(self.parents)

    @cached_property
    def lineages(self) -> Ids:
        """Topics × levels: the path down to each topic, which then repeats the topic."""
        upward = [np.arange(len(self), dtype=np.int32)]
        while (upward[-1] >= 0).any():
            upward.append(np.where(upward[-1] >= 0, self.parents[upward[-1]], -1))
        stacked = np.column_stack(upward[:-1])
        steps = (stacked >= 0).sum(axis=1, keepdims=True) - 1 - np.arange(stacked.shape[1])
        return np.take_along_axis(stacked, steps.clip(0), axis=1)

    @cached_property
    def levels(self) -> NDArray[np.intp]:
        """Each topic's distance from the top."""
        return np.count_nonzero(np.diff(self.lineages), axis=1)

    @cached_property
    def leaves(self) -> Ids:
        """The topic in which each item has most weight. Of equal ones, that is the first."""
        weights, starts = self.membership.data, self.membership.indptr
        most = np.repeat(np.maximum.reduceat(weights, starts[:-1]), np.diff(starts))
        best = np.flatnonzero(weights == most)
        return self.membership.indices[best[np.searchsorted(best, starts[:-1])]].astype(np.int32)

    @cached_property
    def paths(self) -> Ids:
        """Items × levels of topic ids."""
        return self.lineages[self.leaves]

    def rows(self, topic: int) -> Ids:
        """Return the items whose leaf is this topic, or lies below it."""
        return self.members.indices[slice(*self.members.indptr[topic : topic + 2])]

    def even_sample(self, size: int, least: int = 30) -> NDArray[np.intp]:
        """Return about `size` random items in order, with about `least` or more of each leaf."""
        sizes = np.bincount(self.leaves).clip(1)
        shares = np.maximum(size / len(self.leaves), least / sizes).astype(np.float32)
        draws = np.random.default_rng(0).random(len(self.leaves), np.float32)
        return np.flatnonzero(draws < shares[self.leaves])

    def subtree(self, topic: int) -> NDArray[np.bool_]:
        """Return which topics are this one, or lie below it."""
        return np.asarray((self.lineages == topic).any(axis=1))

    @cached_property
    def members(self) -> csr_array:
        """Topics × items: 1 where the item's leaf is the topic, or lies below it."""
        return (self.subtrees @ _one_hot(self.leaves, len(self), np.int32).T).sorted_indices()

    def sizes(self, chosen: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.intp]:
        """Return how many of the chosen items lie in and below each topic."""
        return self.subtrees @ np.bincount(self.leaves[chosen], minlength=len(self))

    def outside_shares(self, rows: NDArray[np.intp], mixtures: csr_array) -> csr_array:
        """Return these items × topics: their large shares of the topics that they do not lie in.

        `mixtures` has their shares of the leaves, and a topic's share is the sum of its leaves'.
        """
        shares = (mixtures @ self.subtrees.T).tocoo()
        is_own = (self.paths[rows[shares.row]] == shares.col[:, None]).any(axis=1)
        kept = ~is_own & (shares.data >= LEAST_OUTSIDE_SHARE)
        return csr_array((shares.data[kept], (shares.row[kept], shares.col[kept])), shares.shape)

    def count_having(self, counts: csr_array) -> csr_array:
        """Return topics × words: how many items in and below each topic have the word."""
        having = csr_array((len(self), counts.shape[1]), dtype=np.int32)
        for rows in row_blocks(np.diff(counts.indptr)):
            members = _one_hot(self.leaves[rows], len(self), np.int32).T.tocsr()
            having += members @ counts[rows].sign().astype(np.int32)
        return (self.subtrees @ having).sorted_indices()

    @cached_property
    def subtrees(self) -> csr_array:
        """Topics × topics: 1 where the column is the row, or lies below it."""
        below = np.repeat(np.arange(len(self), dtype=np.int32), self.lineages.shape[1])
        cells = (np.ones_like(below), (self.lineages.ravel(), below))
        return csr_array(cells, (len(self), len(self))).sign()


def leaf_paths(paths: NDArray[np.integer]) -> NDArray[Any]:
    """Return one of the items' paths for each leaf, in the order of the leaves' ids."""
    rows = np.full(paths[:, -1].max() + 1, -1)
    rows[paths[:, -1]] = np.arange(len(paths))
    return paths[rows[rows >= 0]]


def _one_hot(columns: NDArray[np.integer], width: int, dtype: type) -> csr_array:
    """The indices are int32, or a product would copy the counts into the wider type."""
    starts = np.arange(len(columns) + 1, dtype=np.int32)
    parts: tuple = (np.ones(len(columns), dtype), columns.astype(np.int32), starts)
    return csr_array(parts, (len(columns), width))
