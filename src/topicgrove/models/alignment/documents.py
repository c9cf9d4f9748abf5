"""The documents' side of EM: their topics, and what each sentence pair's words say of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma, softmax

from topicgrove.models.alignment.settings import Settings
from topicgrove.models.clusters import cluster_documents
from topicgrove.numerics.arrays import Doubles, Floats, Ints, Longs

ETA = 0.1  # A word's count in a topic under the prior.
_READING_STEPS = 10


def number_documents(ids: tuple[str, ...] | None, n_pairs: int) -> tuple[tuple[str, ...], Ints]:
    """Return the documents' ids in order of first use, and each pair's document. Without ids, a
    pair is one, named after its line."""
    if ids is None:
        return tuple(map(str, range(1, n_pairs + 1))), np.arange(n_pairs, dtype=np.int32)
    numbers = {id: at for at, id in enumerate(dict.fromkeys(ids))}
    return tuple(numbers), np.array([numbers[id] for id in ids], np.int32)


@dataclass(frozen=True, eq=False)
class Documents:
    bags: list[csr_array]  # For each side that is read: sentence pairs × words.
    of_pair: Ints
    members: csr_array  # Documents × pairs, with the weight that a pair has in θ.
    settings: Settings

    @classmethod
    def of(
        cls, sides: list[tuple[Ints, Longs]], n_words: int, of_pair: Ints, n_documents: int,
        settings: Settings,
    ) -> Self:  # fmt: skip
        bags = [
            csr_array((np.ones(len(tokens), np.float32), tokens, starts), (len(of_pair), n_words))
            for tokens, starts in sides
        ]
        weights = np.diff(sides[0][1]) if settings.variant == 3 else np.ones(len(of_pair))
        cells, shape = (of_pair, np.arange(len(of_pair))), (n_documents, len(of_pair))
        return cls(bags, of_pair, csr_array((weights.astype(float), cells), shape), settings)

    def tokens(self, topics: Floats) -> Floats:
        """Return words × topics: the expected counts."""
        return np.sum([bag.T @ topics for bag in self.bags], axis=0)

    def proportions(self, topics: Floats) -> Doubles:
        counts = self.members @ topics + self.settings.alpha
        return counts / counts.sum(axis=1, keepdims=True)

    def priors(self, topics: Floats, evidence: Doubles | float) -> Floats:
        """Return pairs × topics: exp E[log θ], and in BiTAM-2 the words' own evidence too."""
        logs = digamma(self.members @ topics + self.settings.alpha)[self.of_pair]
        return softmax(logs + evidence * (self.settings.variant == 2), axis=1).astype(np.float32)

    def evidence(self, tokens: Floats, n_source: int, own: Floats | None = None) -> Doubles:
        """Return pairs × topics: the sides' mean log probability under each topic's unigrams. `own`
        is the share that each pair has in `tokens`, which is left out."""
        total = np.zeros((len(self.of_pair), tokens.shape[1]))
        for bag, words in zip(self.bags, np.split(tokens, [n_source]), strict=False):
            lengths, known = np.diff(bag.indptr), tokens.sum(axis=1) > 0
            sizes = words.sum(axis=0, dtype=np.float64) + ETA * words.any(axis=1).sum()
            if own is None:
                total += bag @ (np.log((tokens + ETA) / sizes) * known[:, None])
                continue
            for topic, (column, mine) in enumerate(zip(tokens.T, own.T, strict=True)):
                logs = np.log(np.maximum(column[bag.indices] - np.repeat(mine, lengths), 0) + ETA)
                total[:, topic] += np.add.reduceat(logs, bag.indptr[:-1])
            total -= lengths[:, None] * np.log(np.maximum(sizes - own * lengths[:, None], ETA))
        return total / len(self.bags)

    def read(self, tokens: Floats, n_source: int) -> tuple[Floats, Floats]:
        """Infer new pairs' topics from their words alone, and the priors that follow from those."""
        evidence = self.evidence(tokens, n_source)
        topics = softmax(evidence, axis=1)
        for _ in range(_READING_STEPS):
            logs = digamma(self.members @ topics + self.settings.alpha)[self.of_pair]
            topics = softmax(logs + evidence, axis=1)
        topics = topics.astype(np.float32)
        return topics, self.priors(topics, evidence)

    def start(self, seed: int) -> Floats:
        """Return pairs × topics: the documents' clusters. EM finds no topics
        from a random start, since links tell them apart too weakly."""
        n_topics = self.settings.n_components
        counts = (self.members > 0).astype(np.float32) @ sum(self.bags[1:], self.bags[0])
        clusters = cluster_documents(counts, n_topics, seed)
        return np.eye(n_topics, dtype=np.float32)[clusters[self.of_pair]]
