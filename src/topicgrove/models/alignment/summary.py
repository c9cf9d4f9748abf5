"""A bilingual model's topics, and the sample of pairs that its page shows."""

import numpy as np

from topicgrove.data.alignments import AlignedPair
from topicgrove.data.bitext import Bitext
from topicgrove.data.topics import Topic, TopicList
from topicgrove.models.alignment.lexicon import Lexicon
from topicgrove.models.alignment.settings import THRESHOLD
from topicgrove.models.alignment.state import Beliefs
from topicgrove.numerics.arrays import Floats, Longs

SAMPLE_PAIRS = 300
_TOP_WORDS, _NAME_WORDS = 15, 3
_SHOWN_TOKENS = (5, 40)
_LEAST_SHOWN = 0.02


def describe(lexicon: Lexicon, proportions: Floats, names: list[str | None]) -> TopicList:
    """Describe each topic by its most distinctive words. Its likeliest are every topic's."""
    tops = {side: _distinctive(lexicon, side) for side in ("source", "target")}
    sizes = np.bincount(proportions.argmax(axis=1), minlength=lexicon.n_topics).tolist()
    shares = proportions.mean(axis=0, dtype=np.float64).tolist()
    topics = []
    for id, name in enumerate(names):
        top = {side: lists[id] for side, lists in tops.items()}
        usual = ", ".join(word for word, _ in top["target"][:_NAME_WORDS]) or f"topic {id}"
        name = name or ("all pairs" if len(names) == 1 else usual)
        topics.append(Topic(id, None, 0, sizes[id], name, top, shares[id]))
    return TopicList(topics, "target")


def _distinctive(lexicon: Lexicon, side: str) -> list[list[tuple[str, float]]]:
    span = lexicon.words.span(side)
    words, counts = lexicon.words.all[span], lexicon.tokens[span].astype(np.float64)
    chances = counts / np.maximum(counts.sum(axis=0), 1e-9)
    usual = counts.sum(axis=1) / max(counts.sum(), 1e-9)
    scores = chances * np.log(np.maximum(chances / (usual[:, None] + 1e-30), 1)) ** 2
    scores = (chances if lexicon.n_topics == 1 else scores * (counts >= 0.5)).T
    scores = scores * [any(map(str.isalpha, word)) for word in words]
    return [
        [
            (words[at], float(own[at]))
            for at in np.argsort(-row, kind="stable")[:_TOP_WORDS]
            if row[at]
        ]
        for row, own in zip(scores, chances.T, strict=True)
    ]


def sample_pairs(bitext: Bitext, cell_starts: Longs, beliefs: Beliefs) -> list[AlignedPair]:
    """Choose pairs to show from each topic in turn, of a readable length if possible."""
    lines, topics = np.flatnonzero(bitext.usable), beliefs.topics.argmax(axis=1)
    lengths = np.maximum(bitext.source.lengths, bitext.target.lengths)[lines]
    misfit = np.abs(lengths - lengths.clip(*_SHOWN_TOKENS))
    order = np.lexsort((np.random.default_rng(0).random(len(lines)), misfit, topics))
    ranks = np.arange(len(order)) - np.searchsorted(topics[order], topics[order])
    pairs = []
    for pair in np.sort(order[np.argsort(ranks, kind="stable")[:SAMPLE_PAIRS]]).tolist():
        line = int(lines[pair])
        source, target = bitext.source[line], bitext.target[line]
        grid = beliefs.links[cell_starts[pair] : cell_starts[pair + 1]].reshape(len(source), -1)
        cells = [
            (i, j, round(float(grid[i, j]), 3))
            for i, j in np.argwhere(grid >= _LEAST_SHOWN).tolist()
        ]
        links = [(i, j) for i, j in np.argwhere(grid > THRESHOLD).tolist()]
        document = bitext.documents[line] if bitext.documents else None
        pairs.append(
            AlignedPair(line + 1, document, int(topics[pair]), source, target, links, cells)
        )
    return pairs
