"""Rank any number of each topic's words, in one of several ways."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.modes import TokenMode
from topicgrove.data.topics import Topic, TopicWords
from topicgrove.models import checks
from topicgrove.models.naming import keywords, lists
from topicgrove.numerics.arrays import Doubles
from topicgrove.queries.index import Index
from topicgrove.storage.tables import Results

RANKINGS = ("distinctive", "probability", "frex", "ctfidf")
_SHRINKAGE = 10  # Tokens. A rarer word's exclusivity is mostly taken for chance.


def topic_words(index: Index, top: int, by: str, mode: str | None) -> Results[TopicWords]:
    top, by = (
        checks.whole("top", top, 1, 10**6),
        checks.one_of("by", by, RANKINGS),
    )
    name = index.model.word_mode(mode or index.items.options.vocabulary.name_in)
    tokens, topics = index.items.token_modes[name], list(index.plain_topics)
    if by == "distinctive":
        ranked = distinctive_words(index, name, top)
        return Results(TopicWords(each.id, each.name, ranked[each.id]) for each in topics)
    counts, found = _counts(index, name), {}
    for peers in _peers(topics):
        for id, scores in zip(peers, _scores(counts[peers], by), strict=True):
            found[id] = _best(tokens, counts[[id]].indices, scores, top)
    return Results(TopicWords(each.id, each.name, found[each.id]) for each in topics)


def distinctive_words(index: Index, mode: str, top: int) -> list[keywords.Ranking]:
    """Return the words that people are shown, by the topics' ids."""
    tokens = index.items.token_modes[mode]
    if index.flat:
        chances = index.topic_words(mode)
        ranked = lists.distinctive_words(tokens, chances, index.proportions, top)
        likeliest = lists.likeliest_words(tokens, chances, top)
        return [own or others for own, others in zip(ranked, likeliest, strict=True)]
    return keywords.distinctive_words(tokens, index.outline.visible, top)


def _counts(index: Index, mode: str) -> csr_array:
    """Return topics × words: the tokens of a tree's topics, or those expected of a list's."""
    counts = index.items.token_modes[mode].counts
    if not index.flat:
        return csr_array(index.outline.visible.members @ counts, dtype=np.float64)
    sizes = counts.sum(axis=1, dtype=np.float64) @ index.proportions
    return csr_array(index.topic_words(mode).T * sizes[:, None])


def _peers(topics: Sequence[Topic]) -> list[list[int]]:
    """A topic is compared with the others of its list, or of its level."""
    return [[t.id for t in topics if t.level == level] for level in {t.level for t in topics}]


def _scores(counts: csr_array, by: str) -> Iterator[Doubles]:
    """Yield the scores of each topic's stored words."""
    from scipy.stats import rankdata

    sizes, totals = np.maximum(counts.sum(axis=1), 1e-30), counts.sum(axis=0)
    sums = (1 / sizes) @ counts
    for row, size in enumerate(sizes):
        own = counts[[row]]
        chances, overall = own.data / size, totals[own.indices]
        if by == "probability":
            yield chances
        elif by == "ctfidf":
            yield chances * np.log1p(sizes.mean() / overall)
        else:
            trust = overall / (overall + _SHRINKAGE)
            exclusivity = trust * chances / sums[own.indices] + (1 - trust) / len(sizes)
            is_used, scores = own.data >= min(0.5, own.data.max(initial=0)), np.zeros(len(chances))
            ranks = [
                rankdata(each[is_used], "max") / is_used.sum() for each in (chances, exclusivity)
            ]
            scores[is_used] = 2 / (1 / ranks[0] + 1 / ranks[1])
            yield scores


def _best(mode: TokenMode, words: np.ndarray, scores: Doubles, top: int) -> keywords.Ranking:
    order = np.lexsort((words, -scores))[:top]
    return [(mode.vocabulary[words[at]], float(scores[at])) for at in order if scores[at] > 0]
