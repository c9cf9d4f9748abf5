"""A fitted tree model: every chain's sample, and the first one's tree as users see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.special import logsumexp, softmax

from topicgrove.data.collection import Collection
from topicgrove.data.taxonomy import leaf_paths
from topicgrove.models.bags import MERGED, mode_span, token_bags
from topicgrove.models.protocols import TreeTopicModel
from topicgrove.models.targets import Positions
from topicgrove.models.tree.gaussian import GaussianPrior
from topicgrove.models.tree.leaves import (
    DirichletPrior,
    Leaves,
    Observed,
    count_leaves,
    token_lengths,
)
from topicgrove.models.tree.mixture import leaf_shares
from topicgrove.models.tree.state import Sample
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.blocks import dense_blocks
from topicgrove.numerics.scratch import scratch
from topicgrove.training.executor import stop_if_cancelled

_BATCH = 4096
BATCH_CELLS = 2**21  # Items × leaves.
_PREDICTION_POWER = 0.7  # Of the evidence. Predictions gain from doubting the likeliest leaf.


@dataclass(frozen=True, eq=False)
class TreePosterior(TreeTopicModel):
    """The first sample's nodes below `n_topics` are the topics. Its others are leaves (and their
    ancestors) that are no fitted item's likeliest, which serve in predictions only."""

    reads_vectors = True
    items: Collection
    word_priors: Mapping[str, DirichletPrior]
    vector_priors: Mapping[str, GaussianPrior]
    samples: Sequence[Sample]
    paths: Ints  # [item, level]: each fitted item's likeliest path.
    _trees: dict[int, Leaves] = field(default_factory=dict, init=False)

    @cached_property
    def n_topics(self) -> int:
        return int(self.paths.max()) + 1

    def info(self) -> dict[str, Any]:
        return {"topics_per_level": [len(np.unique(level)) for level in self.paths.T]}

    def to_state(self) -> dict[str, Any]:
        return {
            "paths": self.paths,
            "modes": [
                {"name": name, **prior._asdict()} for name, prior in self.word_priors.items()
            ],
            "vector_modes": [
                {"name": name, **projection.to_state(), "spreads": spreads, "weight": weight}
                for name, (projection, spreads, weight) in self.vector_priors.items()
            ],
            # "seats" is the file format's key for a chain's paths.
            "chains": [{"seats": paths, "levels": levels} for paths, levels in self.samples],
        }

    def read(self, items: Collection) -> Iterator[tuple[Doubles, Ints]]:
        """Yield batches of items × shown leaves' probabilities, each with those leaves' paths."""
        tree = self._tree(0)
        shown = tree.paths[:, -1] < self.n_topics
        for batch in self._batches(items):
            scores = tree.log_prior + tree.evidence(batch)
            yield softmax(scores.compress(shown, axis=1), axis=1), tree.paths[shown]

    def likeliest(self, items: Collection, top: int = 1) -> tuple[Ints, Doubles]:
        """Return items × ranks × levels of paths, and items × ranks of their probabilities."""
        found, chances = [], []
        for probabilities, paths in self.read(items):
            if top == 1:
                best = probabilities.argmax(axis=1, keepdims=True)
            else:
                best = np.argsort(-probabilities, axis=1, kind="stable")[:, :top]
            found.append(paths[best])
            chances.append(np.take_along_axis(probabilities, best, axis=1))
        return np.concatenate(found), np.concatenate(chances)

    def transform(self, items: Collection, n_jobs: int = 1) -> Doubles:
        """Return items × topics: the probability that the item's path passes through the topic."""
        parts = []
        for probabilities, paths in self.read(items):
            starts = np.arange(0, paths.size + 1, paths.shape[1])
            shape = (len(paths), self.n_topics)
            passes = csr_array((np.ones(paths.size), paths.ravel(), starts), shape)
            parts.append(probabilities @ passes)
        return np.minimum(np.vstack(parts), 1)

    def mixtures(self, items: Collection, least: float) -> csr_array:
        """Return items × topics: the item's shares of the leaves, without those under `least`."""
        paths, parts = self._tree(0).paths, []
        shown = paths[:, -1] < self.n_topics
        for shares in self.leaf_shares(items, 0, shown):
            shares[shares < np.minimum(shares.max(axis=1, keepdims=True), least)] = 0
            part = csr_array(shares / shares.sum(axis=1, keepdims=True))
            cells = (part.data, paths[part.indices, -1], part.indptr)
            parts.append(csr_array(cells, (len(shares), self.n_topics)))
        return vstack(parts, format="csr")

    def leaf_shares(
        self, items: Collection, chain: int, allowed: NDArray[np.bool_] | None = None
    ) -> Iterator[Doubles]:
        """Yield batches of items × a chain's leaves. Visual words only choose the one path, since
        a patch of blue does not put a picture among the skies."""
        tree = self._tree(chain)
        mixed = list(dict.fromkeys(self._span(mode)[0] for mode in self.items.word_modes))
        for batch in self._batches(items):
            yield leaf_shares(tree, batch, mixed, tree.sizes > 0 if allowed is None else allowed)

    def score(self, items: Collection, n_jobs: int = 1) -> Doubles:
        """Return each item's log probability under the chains' mean, with all modes at weight 1."""
        parts = []
        for batch in self._batches(items):
            by_chain = [
                logsumexp(tree.log_prior + tree.evidence(batch, weighted=False), axis=1)
                for tree in self.trees()
            ]
            parts.append(logsumexp(by_chain, axis=0) - np.log(len(by_chain)))
        return np.concatenate(parts)

    def word_levels(self, mode: str, words: NDArray[np.integer], leaf_id: int) -> Doubles:
        """Return words × levels: each level's probability for a word of an item in this leaf."""
        name, span = self._span(mode)
        tree = self._tree(0)
        terms = tree.words[name].by_level(
            words + span.start, (tree.paths[:, -1] == leaf_id).argmax()
        )
        return terms / terms.sum(axis=1, keepdims=True)

    def pivot_shares(self, items: Collection, settings: Mapping[str, Any]) -> Doubles:
        """Return items × token modes. On its likeliest path, an item is one of a flat model whose
        topics are the path's."""
        from topicgrove.models.flat_sampler.pivots import pivot_shares  # Loads Numba.

        tree, bags = self._tree(0), token_bags(items, self._merged)
        alpha = np.tile(np.asarray(settings["alpha"], float), (len(bags), 1))
        ids, shares = self.likeliest(items)[0][:, 0, -1], np.empty((len(items), len(bags)))
        for id in np.unique(ids):
            rows, leaf = np.flatnonzero(ids == id), int((tree.paths[:, -1] == id).argmax())
            parts, topics = [], []
            for name, bag in bags.items():
                words = np.unique(bag[rows].indices)
                parts.append(bag[rows][:, words])
                topics.append(tree.words[name].topics(words, leaf))
            shares[rows] = pivot_shares(parts, np.vstack(topics), alpha, settings["omega"])
        return shares

    # These four make it a `Mixture` of the leaves of all chains.

    def weights(self, items: Collection, mode: str | None = None) -> csr_array:
        parts = []
        for batch in self._batches(items):
            trees = self.trees()
            scores = [tree.log_prior + _PREDICTION_POWER * tree.evidence(batch) for tree in trees]
            shares = np.hstack([softmax(chain, axis=1) for chain in scores]) / len(trees)
            shares[shares < 1e-6] = 0
            parts.append(csr_array(shares.astype(np.float32)))
        return vstack(parts, format="csr")

    def words(self, mode: str, words: NDArray[np.integer]) -> NDArray[np.float32]:
        name, span = self._span(mode)
        parts = [tree.words[name] for tree in self._word_trees]
        result = np.hstack([part.probabilities(words + span.start) for part in parts])
        if self._merged:
            result /= np.concatenate([part.total(span) for part in parts])
        return result

    def mode_share(self, items: Collection, mode: str) -> Doubles:
        if not self._merged:
            return np.ones(len(items))
        name, span = self._span(mode)
        totals = [tree.words[name].total(span) for tree in self.trees()]
        return self.weights(items) @ np.concatenate(totals).astype(np.float64)

    def without(self, rows: Positions) -> Self:
        rest = replace(self)
        for chain, tree in enumerate(self.trees()):
            rest._trees[chain] = tree.less(self.count(chain, rows))
        return rest

    def numbered(self, paths: Ints) -> Self:
        """Make the nodes on these paths the topics, numbered by level, then parent, then size."""
        sampled, own = self.samples[0].paths, leaf_paths(paths)
        weights = np.repeat(np.bincount(paths[:, -1])[own[:, -1]], own.shape[1])
        sizes = np.bincount(own.ravel(), weights, sampled.max() + 1)
        ids, taken = np.full(len(sizes), -1, np.int32), 0
        for level in range(paths.shape[1]):
            nodes, first = np.unique(own[:, level], return_index=True)
            order = np.lexsort((-sizes[nodes], ids[own[first, max(level - 1, 0)]]))
            ids[nodes[order]] = taken + np.arange(len(nodes))
            taken += len(nodes)
        ids[ids < 0] = np.arange(taken, len(ids))
        first_sample = self.samples[0]._replace(paths=_renumbered(sampled, ids))
        return replace(
            self, samples=[first_sample, *self.samples[1:]], paths=_renumbered(paths, ids)
        )

    def of_rows(self, rows: Positions) -> Self:
        """Return the same tree with the counts of these fitted items alone."""
        lengths = token_lengths(
            Observed(token_bags(self.items, self._merged), {}), len(self.items)
        ).sum(axis=1)
        own = lengths[rows]
        tokens = np.repeat(lengths.cumsum()[rows] - own.cumsum(), own) + np.arange(own.sum())
        samples = [Sample(each.paths[rows], each.levels[tokens]) for each in self.samples]
        return replace(self, items=self.items.take(rows), samples=samples, paths=self.paths[rows])

    @property
    def _merged(self) -> bool:
        return len(self.word_priors) < len(self.items.token_modes)

    @cached_property
    def _observed(self) -> Observed:
        return self.observe(self.items)

    def observe(self, items: Collection) -> Observed:
        """Return items as the sampler's modes see them."""
        vectors = items.vector_modes
        points = {
            name: prior.points(vectors[name].vectors) for name, prior in self.vector_priors.items()
        }
        return Observed(token_bags(items, self._merged), points)

    def _batches(self, items: Collection) -> Iterator[Observed]:
        observed = self._observed if items is self.items else self.observe(items)
        size = min(_BATCH, 1 + BATCH_CELLS // len(self._tree(0).paths))
        for first in range(0, len(items), size):
            stop_if_cancelled()
            yield observed.take(slice(first, first + size))

    def count(self, chain: int, rows: Positions) -> Leaves:
        """Return a chain's tree with the counts of these fitted items alone."""
        return count_leaves(
            self.word_priors, self.vector_priors, self._observed, self.samples[chain], rows
        )

    def _tree(self, chain: int) -> Leaves:
        if chain not in self._trees:
            self._trees[chain] = self.count(chain, np.arange(len(self.items)))
        return self._trees[chain]

    @cached_property
    def _word_trees(self) -> list[Leaves]:
        """Every chain's tree, at least with its words. A search need not project the vectors."""
        tokens = Observed(token_bags(self.items, self._merged), {})
        rows = np.arange(len(self.items))
        return [
            self._trees.get(chain) or count_leaves(self.word_priors, {}, tokens, sample, rows)
            for chain, sample in enumerate(self.samples)
        ]

    def trees(self) -> list[Leaves]:
        """Return each chain's tree."""
        return [self._tree(chain) for chain in range(len(self.samples))]

    def _span(self, mode: str) -> tuple[str, slice]:
        """Return the sampler's mode that holds a mode of the items, and its span of words there."""
        if self._merged:
            return MERGED, mode_span(self.items, mode)
        return mode, slice(0, len(self.items.token_modes[mode].vocabulary))


def _renumbered(paths: Ints, ids: Ints) -> Ints:
    result = scratch(paths.shape, np.int32)
    for new, old in zip(dense_blocks(result), dense_blocks(paths), strict=True):
        new[:] = ids[old]
    return result
