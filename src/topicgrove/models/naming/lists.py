"""Describe the topics of a list by their words and by the items that mix them."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.data.topics import Topic, TopicList
from topicgrove.features.concepts.zero_shot import find_siglip2
from topicgrove.models.naming.keywords import Ranking, without_headings
from topicgrove.models.naming.names import NAME_WORDS, name_topics
from topicgrove.numerics.arrays import Floats

_TOP_WORDS = 10
_LEAST_SCORE = 0.05  # Of the best word's, for a word in a name.
_ABOVE_FLOOR = 1.5  # A word that a topic never drew has its least probability, the prior's.
_LEAST_TOKENS = 0.5  # Of a word in the items, weighted by their proportions of the topic.


def describe(
    items: Collection,
    proportions: Floats,
    informed: NDArray[np.bool_],
    words: Callable[[str], Floats],
) -> TopicList:
    """Name and describe the topics. `proportions` is items × topics, and `words` gives a mode's
    words × topics."""
    readable = items.word_modes
    modes = {name: without_headings(items.token_modes[name], items) for name in readable}
    rankings = {
        name: distinctive_words(mode, words(name), proportions, 2 * NAME_WORDS, _LEAST_SCORE)
        for name, mode in modes.items()
    }
    sizes = np.bincount(proportions.argmax(axis=1), minlength=proportions.shape[1])
    shares = proportions.mean(axis=0, dtype=np.float64)
    names: dict[int, str] = {}
    taken: set[frozenset[str] | str] = set()
    has_concepts = find_siglip2(items) is not None
    by_items = cache(lambda: _names_by_items(items, proportions, informed))
    for topic in np.argsort(-shares, kind="stable").tolist():  # Large topics get the short names.
        best = next((rankings[name][topic] for name in readable if rankings[name][topic]), [])
        ranked = [word for word, _ in best]
        if (has_concepts or not ranked) and sizes[topic] and by_items()[topic] not in taken:
            names[topic] = by_items()[topic]
            taken |= {names[topic], frozenset(names[topic].split(", "))}
            continue
        example = items.ids[int((proportions[:, topic] * informed).argmax())]
        names[topic] = _new_name(topic, ranked, example, taken)
    return describe_named(items, proportions, words, names)


def describe_named(
    items: Collection, proportions: Floats, words: Callable[[str], Floats], names: Mapping[int, str]
) -> TopicList:
    """Describe the topics that have these names."""
    modes = items.token_modes.items()
    tops = {name: likeliest_words(mode, words(name), _TOP_WORDS) for name, mode in modes}
    sizes = np.bincount(proportions.argmax(axis=1), minlength=proportions.shape[1]).tolist()
    shares = proportions.mean(axis=0, dtype=np.float64).tolist()
    own = {
        name: distinctive_words(items.token_modes[name], words(name), proportions, _TOP_WORDS)
        for name in items.word_modes
    }
    topics = (
        Topic(
            i,
            None,
            0,
            sizes[i],
            names[i],
            {mode: top[i] for mode, top in tops.items()},
            shares[i],
            words={mode: ranked[i] for mode, ranked in own.items()},
        )
        for i in sorted(names)
    )
    return TopicList(topics, next(iter(items.word_modes), None))


def _names_by_items(
    items: Collection, proportions: Floats, informed: NDArray[np.bool_]
) -> dict[int, str]:
    """Name the topics as those of a tree with one level, by the items whose largest they are."""
    topics, nodes = np.unique(proportions.argmax(axis=1), return_inverse=True)
    paths = np.column_stack([np.zeros_like(nodes), nodes + 1]).astype(np.int32)
    names = name_topics(items, Taxonomy.from_paths(paths), proportions.max(axis=1) * informed)
    return dict(zip(topics.tolist(), names[1:], strict=True))


def likeliest_words(mode: TokenMode, chances: Floats, top: int) -> list[list[tuple[str, float]]]:
    return [
        [(mode.vocabulary[word], float(column[word])) for word in _largest(column, top)]
        for column in chances.T
    ]


def distinctive_words(
    mode: TokenMode, chances: Floats, proportions: Floats, top: int, least: float = 0
) -> list[Ranking]:
    """Rank words by p log(1 + p / q)², where p is the word's probability in the topic and q its
    frequency in the collection. A topic that drew no tokens of this mode has none. Each comes with
    its p, and has more than the `least` share of the best score."""
    counts = mode.counts.astype(np.float32)
    totals = counts.sum(axis=0, dtype=np.float64) + 1
    frequencies, rankings = totals / totals.sum(), []
    for column, tokens in zip(chances.T, (counts.T @ proportions).T, strict=True):
        drawn = (column > _ABOVE_FLOOR * column.min(initial=1)) & (tokens >= _LEAST_TOKENS)
        scores = drawn * column * np.log1p(column / frequencies) ** 2
        best = _largest(scores, top)
        best = best[scores[best] > least * scores[best[:1]]]
        rankings.append([(mode.vocabulary[word], float(column[word])) for word in best])
    return rankings


def _new_name(topic: int, words: list[str], example: str, taken: set[frozenset[str] | str]) -> str:
    """Return the shortest name that no other topic has, in any order of its words."""
    lengths = range(min(NAME_WORDS, len(words)) or 1, len(words) + 1)
    like = [*words[:NAME_WORDS], f"like {example}"]
    for parts in [*(words[:length] for length in lengths), like]:
        if not {frozenset(parts), name := ", ".join(parts)} & taken:
            taken |= {frozenset(parts), name}
            return name
    return f"{', '.join(like)} (#{topic})"


def _largest(values: NDArray[np.floating], top: int) -> NDArray[np.intp]:
    """Return the positions of the largest values, with the earlier first among equals."""
    least = np.partition(values, -top)[-top] if len(values) > top else -np.inf
    found = np.flatnonzero(values >= least)
    return found[np.argsort(-values[found], kind="stable")[:top]]
