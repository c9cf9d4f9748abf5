"""One chain's tree as a mixture of its leaves, for reading items that it has not seen.

A leaf's distribution over a mode's words is Σ θ̄_ℓ φ_ℓ along its path, where θ̄ holds the level
shares of the leaf's items. Nothing here is random, so an item reads the same in any batch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.models.tree.state import Floats, Ints, Sample

_LEVEL_PSEUDO_TOKENS = 10  # How firmly a leaf's level shares are held to the whole tree's.


class Bag(NamedTuple):
    """One token mode of the fitted items, with its priors."""

    counts: csr_array
    base: NDArray[np.float32]
    mass: float
    weight: float


class Tally(NamedTuple):
    """One mode's counts in one tree."""

    words: csr_array  # [word, node]
    levels: Floats  # [leaf, level]


class Leaves:
    def __init__(
        self, bags: Sequence[Bag], paths: Ints, sizes: Floats, tallies: Sequence[Tally]
    ) -> None:
        self.bags, self.paths, self.sizes, self.tallies = bags, paths, sizes, tallies
        with np.errstate(divide="ignore"):
            self.log_prior = np.log(sizes / sizes.sum())
        self._mixers = [self._mixer(bag, tally) for bag, tally in zip(bags, tallies, strict=True)]

    def log_likelihoods(self, mode: int, counts: csr_array) -> NDArray[np.float32]:
        """Items × leaves: the log probability of each item's tokens, at weight 1."""
        words, columns = np.unique(counts.indices, return_inverse=True)
        shape = (counts.shape[0], len(words))
        compact = csr_array((counts.data.astype(np.float32), columns, counts.indptr), shape)
        return compact @ np.log(self.word_probabilities(mode, words))

    def word_probabilities(self, mode: int, words: NDArray[np.integer]) -> NDArray[np.float32]:
        """Words × leaves."""
        mixer, smoothing = self._mixers[mode]
        counted = (self.tallies[mode].words[words] @ mixer).toarray()
        counted += np.outer(self.bags[mode].base[words], smoothing)
        return counted

    def expected_words(self, mode: int, posterior: Floats) -> NDArray[np.float32]:
        """Items × words: the distribution of one more token, given items × leaves."""
        mixer, smoothing = self._mixers[mode]
        shares = posterior.astype(np.float32)
        counted = (self.tallies[mode].words @ (mixer @ shares.T)).T
        return counted + np.outer((shares * smoothing).sum(axis=1), self.bags[mode].base)

    def evidence(self, batch: Sequence[csr_array]) -> Floats:
        """Items × leaves: the weighted log likelihood of all modes."""
        total = np.zeros((batch[0].shape[0], len(self.paths)))
        for mode, (bag, counts) in enumerate(zip(self.bags, batch, strict=True)):
            if counts.nnz:
                total += bag.weight * self.log_likelihoods(mode, counts)
        return total

    def without(self, sample: Sample, rows: NDArray[np.intp]) -> "Leaves":
        """This tree as it would be if these fitted items took their tokens away."""
        leaf_of = _number_leaves(sample)[1]
        leaving = zip(self.tallies, _tally(self.bags, sample, leaf_of, rows), strict=True)
        tallies = [
            Tally(all_.words - part.words, all_.levels - part.levels) for all_, part in leaving
        ]
        sizes = self.sizes - np.bincount(leaf_of[rows], minlength=len(self.sizes))
        return Leaves(self.bags, self.paths, sizes if sizes.any() else self.sizes, tallies)

    def _mixer(self, bag: Bag, tally: Tally) -> tuple[csr_array, NDArray[np.float32]]:
        """Nodes × leaves of θ̄ / (tokens + λ), and what each leaf takes from the base measure."""
        overall = tally.levels.sum(axis=0) + 1
        theta = tally.levels + _LEVEL_PSEUDO_TOKENS * overall / overall.sum()
        theta /= theta.sum(axis=1, keepdims=True)
        shares = (
            theta / (tally.words.sum(axis=0, dtype=np.float64)[self.paths] + bag.mass)
        ).astype(np.float32)
        n_leaves, depth = self.paths.shape
        cells = (self.paths.ravel(), np.repeat(np.arange(n_leaves), depth))
        mixer = csr_array((shares.ravel(), cells), shape=(tally.words.shape[1], n_leaves))
        return mixer, shares.sum(axis=1) * np.float32(bag.mass)


def count_leaves(bags: Sequence[Bag], sample: Sample) -> Leaves:
    """The tree that a chain's seats and levels make of the fitted items."""
    first, leaf_of = _number_leaves(sample)
    tallies = _tally(bags, sample, leaf_of, np.arange(len(leaf_of)))
    return Leaves(bags, sample.seats[first], np.bincount(leaf_of).astype(float), tallies)


def _number_leaves(sample: Sample) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each leaf's first item, and each item's leaf. Ids play no part, so they break no tie."""
    _, first, inverse = np.unique(sample.seats[:, -1], return_index=True, return_inverse=True)
    return np.unique(first[inverse], return_inverse=True)


def _tally(
    bags: Sequence[Bag], sample: Sample, leaf_of: NDArray[np.intp], rows: NDArray[np.intp]
) -> list[Tally]:
    """The counts of the items in `rows`."""
    depth, n_nodes, n_leaves = sample.seats.shape[1], sample.seats.max() + 1, leaf_of.max() + 1
    lengths = np.column_stack([bag.counts.sum(axis=1, dtype=np.int64) for bag in bags])
    starts = (lengths.cumsum().reshape(lengths.shape) - lengths)[rows]
    tallies = []
    for mode, bag in enumerate(bags):
        counts, length = bag.counts[rows], lengths[rows, mode]
        offsets = np.repeat(starts[:, mode] - (length.cumsum() - length), length)
        levels = sample.levels[offsets + np.arange(len(offsets))]
        items, words = np.repeat(rows, length), np.repeat(counts.indices, counts.data)
        by_level = np.bincount(leaf_of[items] * depth + levels, minlength=n_leaves * depth)
        cells = words.astype(np.int64) * n_nodes + sample.seats.ravel()[items * depth + levels]
        tallies.append(
            Tally(
                _count_cells(cells, (counts.shape[1], n_nodes)),
                by_level.reshape(-1, depth).astype(float),
            )
        )
    return tallies


def _count_cells(cells: NDArray[np.int64], shape: tuple[int, int]) -> csr_array:
    if shape[0] * shape[1] < 4 * len(cells):
        counts = np.bincount(cells)
        found = np.flatnonzero(counts)
        counts = counts[found]
    else:
        found, counts = np.unique(cells, return_counts=True)
    return csr_array((counts.astype(np.float32), np.divmod(found, shape[1])), shape=shape)
