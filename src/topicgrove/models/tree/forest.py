"""A fitted tree model: every chain's sample, and the first one's tree as users see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.special import logsumexp, softmax

from topicgrove.data.collection import Collection
from topicgrove.models.tree.leaves import Bag, Leaves, count_leaves
from topicgrove.models.tree.state import Floats, Ints, Sample

MERGED = "all"  # The name of hLDA's one mode, where the items have several.
_BATCH = 4096


def token_bags(items: Collection, merged: bool) -> dict[str, csr_array]:
    """The modes as the sampler sees them: each on its own, or side by side as one."""
    bags = {name: mode.counts for name, mode in items.modes.items()}
    if merged and len(bags) > 1:
        return {MERGED: hstack(list(bags.values()), format="csr")}
    return bags


@dataclass(frozen=True, eq=False)
class Forest:
    """The first sample's nodes below `n_topics` are the topics. Its others are leaves (and their
    ancestors) that are no fitted item's likeliest, which serve in predictions only."""

    bags: Mapping[str, Bag]
    samples: Sequence[Sample]
    n_topics: int
    _trees: dict[int, Leaves] = field(default_factory=dict, init=False)

    def tree(self, chain: int) -> Leaves:
        if chain not in self._trees:
            self._trees[chain] = count_leaves(list(self.bags.values()), self.samples[chain])
        return self._trees[chain]

    def read(self, bags: Mapping[str, csr_array]) -> Iterator[tuple[Floats, Ints]]:
        """Batches of items × the shown leaves' probabilities, each with those leaves' paths."""
        tree = self.tree(0)
        shown = tree.paths[:, -1] < self.n_topics
        for batch in _batches(bags):
            scores = tree.log_prior + tree.evidence(batch)
            yield softmax(scores[:, shown], axis=1), tree.paths[shown]

    def likeliest(self, bags: Mapping[str, csr_array]) -> tuple[Ints, Floats]:
        """Each item's likeliest path, and its probability."""
        found = [(paths[p.argmax(axis=1)], p.max(axis=1)) for p, paths in self.read(bags)]
        paths, probabilities = zip(*found, strict=True)
        return np.vstack(paths), np.concatenate(probabilities)

    def memberships(self, bags: Mapping[str, csr_array]) -> Floats:
        """Items × topics: the probability that the item's path passes through the topic."""
        parts = []
        for probabilities, paths in self.read(bags):
            starts = np.arange(0, paths.size + 1, paths.shape[1])
            shape = (len(paths), self.n_topics)
            parts.append(
                probabilities @ csr_array((np.ones(paths.size), paths.ravel(), starts), shape)
            )
        return np.minimum(np.vstack(parts), 1)

    def log_probabilities(self, bags: Mapping[str, csr_array]) -> Floats:
        """Of each item's tokens, all at weight 1, under the mean of the chains."""
        parts = []
        for batch in _batches(bags):
            by_chain = [
                logsumexp(
                    tree.log_prior + sum(tree.log_likelihoods(*pair) for pair in enumerate(batch)),
                    axis=1,
                )
                for tree in map(self.tree, range(len(self.samples)))
            ]
            parts.append(logsumexp(by_chain, axis=0) - np.log(len(by_chain)))
        return np.concatenate(parts)

    def expected_words(self, bags: Mapping[str, csr_array], mode: str) -> Floats:
        """Items × words: the distribution of one more token of a mode, over all chains."""
        position, trees = (
            list(self.bags).index(mode),
            list(map(self.tree, range(len(self.samples)))),
        )
        return np.vstack(
            [
                sum(
                    tree.expected_words(position, softmax(tree.log_prior + tree.evidence(batch), 1))
                    for tree in trees
                )
                / len(trees)
                for batch in _batches(bags)
            ]
        )

    def numbered(self, paths: Ints) -> tuple[Self, Ints]:
        """Make the nodes on these paths the topics, numbered by level, then parent, then size."""
        seats = self.samples[0].seats
        sizes = np.bincount(paths.ravel(), minlength=seats.max() + 1)
        ids, taken = np.full(len(sizes), -1, np.int32), 0
        for level in range(paths.shape[1]):
            nodes, first = np.unique(paths[:, level], return_index=True)
            order = np.lexsort((-sizes[nodes], ids[paths[first, max(level - 1, 0)]]))
            ids[nodes[order]] = taken + np.arange(len(nodes))
            taken += len(nodes)
        ids[ids < 0] = np.arange(taken, len(ids))
        first_sample = self.samples[0]._replace(seats=ids[seats])
        return replace(self, samples=[first_sample, *self.samples[1:]], n_topics=taken), ids[paths]


def informed(bags: Mapping[str, csr_array]) -> NDArray[np.bool_]:
    return np.any([np.diff(counts.indptr) > 0 for counts in bags.values()], axis=0)


def _batches(bags: Mapping[str, csr_array]) -> Iterator[list[csr_array]]:
    for first in range(0, next(iter(bags.values())).shape[0], _BATCH):
        yield [counts[first : first + _BATCH] for counts in bags.values()]
