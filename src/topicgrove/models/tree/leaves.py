"""One chain's tree as a mixture of its leaves, for reading items that it has not seen.

Nothing here is random, so an item reads the same in any batch.

A leaf has one distribution over a mode's words: the mix of φ along its path, by the level shares of
its items. An item's weighted likelihood picks among the leaves.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.models.targets import Positions
from topicgrove.models.tree.gaussian import GaussianPrior, node_means, sum_points
from topicgrove.models.tree.state import Moments, Sample, path_nodes
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.blocks import row_blocks, row_sums
from topicgrove.numerics.projection import Points

_LEVEL_PSEUDO_TOKENS = 10  # How firmly a leaf's level shares are held to the whole tree's.
_KEPT_LOGS = 2**23  # Words × leaves.


class DirichletPrior(NamedTuple):
    """One token mode's priors."""

    base: NDArray[np.float32]
    mass: float
    weight: float


class Observed(NamedTuple):
    """Items as the sampler's modes see them."""

    counts: Mapping[str, csr_array]
    points: Mapping[str, Points]  # NaN where an item lacks the mode.

    @property
    def n_items(self) -> int:
        return next(iter({**self.counts, **self.points}.values())).shape[0]

    def take(self, rows: slice | Positions) -> "Observed":
        return Observed(*({name: mode[rows] for name, mode in part.items()} for part in self))


@dataclass(frozen=True, eq=False)
class Words:
    """A token mode. A leaf's distribution is Σ θ̄ φ along its path, where θ̄ holds the level
    shares of the leaf's items."""

    prior: DirichletPrior
    paths: Ints  # [leaf, level]
    counts: csr_array  # [word, node]
    level_counts: Doubles  # [leaf, level]

    def log_likelihoods(self, counts: csr_array) -> Doubles:
        """Return items × leaves: the log probability of each item's tokens, at weight 1."""
        n_words = counts.shape[1]
        if n_words <= counts.nnz and n_words * len(self.paths) <= _KEPT_LOGS:
            return counts.astype(np.float32) @ self._logs
        words, columns = np.unique(counts.indices, return_inverse=True)
        shape = (counts.shape[0], len(words))
        compact = csr_array((counts.data.astype(np.float32), columns, counts.indptr), shape)
        return compact @ np.log(self.probabilities(words))

    def probabilities(self, words: NDArray[np.integer]) -> NDArray[np.float32]:
        """Return words × leaves: each word's probability in each leaf."""
        result = (self.counts[words] @ self._mixer).toarray()
        result += np.outer(
            self.prior.base[words], self.shares.sum(axis=1) * np.float32(self.prior.mass)
        )
        return result

    def total(self, words: slice) -> Doubles:
        """Return the sum of `probabilities` over a run of words."""
        smoothing = self.prior.base[words].sum() * self.prior.mass * self.shares.sum(axis=1)
        return self.counts[words].sum(axis=0) @ self._mixer + smoothing

    def by_level(self, words: NDArray[np.integer], leaf: int) -> Doubles:
        """Return words × levels: the terms of one leaf's `probabilities`."""
        return self._smoothed(words, leaf) * self.shares[leaf]

    def topics(self, words: NDArray[np.integer], leaf: int) -> Doubles:
        """Return words × levels: their probabilities in each topic on one leaf's path."""
        return self._smoothed(words, leaf) / self._masses[self.paths[leaf]]

    def _smoothed(self, words: NDArray[np.integer], leaf: int) -> Doubles:
        counts = self.counts[words][:, self.paths[leaf]].toarray()
        return counts + self.prior.mass * self.prior.base[words, None]

    @cached_property
    def _masses(self) -> Doubles:
        return self.counts.sum(axis=0, dtype=np.float64) + self.prior.mass

    @cached_property
    def _logs(self) -> NDArray[np.float32]:
        return np.log(self.probabilities(np.arange(self.counts.shape[0])))

    @cached_property
    def shares(self) -> NDArray[np.float32]:
        """Leaves × levels of θ̄ / (the node's tokens + λ)."""
        overall = self.level_counts.sum(axis=0) + 1
        theta = self.level_counts + _LEVEL_PSEUDO_TOKENS * overall / overall.sum()
        theta /= theta.sum(axis=1, keepdims=True)
        return (theta / self._masses[self.paths]).astype(np.float32)

    @cached_property
    def _mixer(self) -> csr_array:
        n_leaves, depth = self.paths.shape
        cells = (self.paths.ravel(), np.repeat(np.arange(n_leaves), depth))
        return csr_array((self.shares.ravel(), cells), shape=(self.counts.shape[1], n_leaves))


@dataclass(frozen=True, eq=False)
class Means:
    """A vector mode. A leaf's distribution is a unit Gaussian at its posterior mean."""

    prior: GaussianPrior
    paths: Ints
    moments: tuple[Moments, ...]  # They add up.

    def log_likelihoods(self, points: Points) -> Doubles:
        means, x = self.centres, points.astype(np.float64)
        gaps = np.square(x).sum(axis=1)[:, None] - 2 * x @ means.T + np.square(means).sum(axis=1)
        return np.nan_to_num(-(gaps + x.shape[1] * np.log(2 * np.pi)) / 2)

    @cached_property
    def centres(self) -> Doubles:
        """Leaves × components."""
        ids, parents, levels, _ = path_nodes(self.paths)
        means = node_means(ids, parents, levels, self.moments, self.prior.spreads)
        return means[np.searchsorted(ids, self.paths[:, -1])]


@dataclass(frozen=True, eq=False)
class Leaves:
    """Leaves are in the order of their first items. Ids play no part, so they break no tie."""

    paths: Ints  # [leaf, level]
    sizes: NDArray[np.intp]  # [leaf]
    words: Mapping[str, Words]
    means: Mapping[str, Means]

    @property
    def log_prior(self) -> Doubles:
        with np.errstate(divide="ignore"):
            return np.log(self.sizes / self.sizes.sum())

    def evidence(self, items: Observed, weighted: bool = True) -> Doubles:
        """Return items × leaves: the log likelihood of all modes."""
        total = np.zeros((items.n_items, len(self.paths)))
        for name, words in self.words.items():
            if items.counts[name].nnz:
                total += words.prior.weight**weighted * words.log_likelihoods(items.counts[name])
        for name, means in self.means.items():
            total += means.prior.weight**weighted * means.log_likelihoods(items.points[name])
        return total

    def less(self, other: Self) -> Self:
        """Return this tree after some of its items, which `other` counts, have left."""
        words = {
            name: replace(
                mine,
                counts=mine.counts - other.words[name].counts,
                level_counts=mine.level_counts - other.words[name].level_counts,
            )
            for name, mine in self.words.items()
        }
        means = {
            name: replace(mine, moments=(*mine.moments, Moments(ids, -counts, -sums)))
            for name, mine in self.means.items()
            for ids, counts, sums in other.means[name].moments
        }
        sizes = self.sizes - other.sizes
        return replace(self, sizes=sizes if sizes.any() else self.sizes, words=words, means=means)


def count_leaves(
    word_priors: Mapping[str, DirichletPrior],
    vector_priors: Mapping[str, GaussianPrior],
    items: Observed,
    sample: Sample,
    rows: Positions,
) -> Leaves:
    """Return a chain's tree, with the counts of the fitted items in `rows`."""
    item_paths, depth = sample.paths, sample.paths.shape[1]
    _, first, inverse = np.unique(item_paths[:, -1], return_index=True, return_inverse=True)
    first, leaf_of = np.unique(first[inverse], return_inverse=True)
    paths, n_nodes = item_paths[first], item_paths.max() + 1
    lengths = token_lengths(items)
    starts = lengths.cumsum().reshape(lengths.shape) - lengths
    words = {}
    for mode, (name, prior) in enumerate(word_priors.items()):
        shape = (items.counts[name].shape[1], n_nodes)
        table, by_level = csr_array(shape, dtype=np.int64), np.zeros(paths.size)
        for block in row_blocks(lengths[rows, mode]):
            part = rows[block]
            counts, length = items.counts[name][part], lengths[part, mode]
            offsets = np.repeat(starts[part, mode] - (length.cumsum() - length), length)
            levels = sample.levels[offsets + np.arange(len(offsets))]
            places = np.repeat(leaf_of[part] * depth, length) + levels
            by_level += np.bincount(places, minlength=paths.size)
            cells = np.repeat(counts.indices * np.int64(n_nodes), counts.data)
            table += _count_cells(cells + paths.ravel()[places], shape)
        words[name] = Words(prior, paths, table.astype(np.float32), by_level.reshape(-1, depth))
    means = {
        name: Means(prior, paths, _sum_rows(items.points[name], item_paths[:, -1], rows))
        for name, prior in vector_priors.items()
    }
    return Leaves(paths, np.bincount(leaf_of[rows], minlength=len(paths)), words, means)


def token_lengths(items: Observed, n_items: int | None = None) -> NDArray[np.int64]:
    """Return items × token modes: the numbers of tokens."""
    lengths = [row_sums(counts) for counts in items.counts.values()]
    return np.array(lengths, np.int64).reshape(len(lengths), n_items or items.n_items).T.copy()


def _sum_rows(points: Points, leaves: Ints, rows: Positions) -> tuple[Moments, ...]:
    parts = (rows[block] for block in row_blocks(np.full(len(rows), points.shape[1])))
    return tuple(sum_points(points[part], leaves[part]) for part in parts)


def _count_cells(cells: NDArray[np.int64], shape: tuple[int, int]) -> csr_array:
    if shape[0] * shape[1] < 4 * len(cells):
        counts = np.bincount(cells)
        found = np.flatnonzero(counts)
        counts = counts[found]
    else:
        found, counts = np.unique(cells, return_counts=True)
    return csr_array((counts, np.divmod(found, shape[1])), shape=shape)
