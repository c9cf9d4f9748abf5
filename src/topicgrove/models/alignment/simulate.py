"""Bitext with planted links and topics, for tests."""

from typing import NamedTuple

import numpy as np

from topicgrove.data.bitext import Bitext, Sentences


class Planted(NamedTuple):
    bitext: Bitext
    links: list[set[tuple[int, int]]]
    topics: list[int]  # Of each document.


def simulate(n_documents: int, n_topics: int = 2, *, pairs: int = 8, seed: int = 0) -> Planted:
    """Draw a bitext. Each topic has 20 words of its own, and 30 are common. "sN" translates as
    "tN", but "bank" as "sense0", "sense1" and so on by the topic. Neighbours sometimes swap."""
    random = np.random.default_rng(seed)
    sources, targets, links, ids = [], [], [], []
    topics = [document % n_topics for document in range(n_documents)]
    for document, topic in enumerate(topics):
        words = np.concatenate([np.arange(30), 30 + 20 * topic + np.arange(20), [-1] * 4])
        for _ in range(pairs):
            drawn = random.choice(words, random.integers(4, 12)).tolist()
            order = np.argsort(np.arange(len(drawn)) + random.normal(0, 0.4, len(drawn))).tolist()
            sources.append([f"s{word}" if word >= 0 else "bank" for word in drawn])
            targets.append([f"t{drawn[i]}" if drawn[i] >= 0 else f"sense{topic}" for i in order])
            links.append({(i, j) for j, i in enumerate(order)})
            ids.append(f"d{document}")
    return Planted(Bitext(Sentences.of(sources), Sentences.of(targets), tuple(ids)), links, topics)
