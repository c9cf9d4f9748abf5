"""Describe the nodes of a tree by the items in and below them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.topics import Topic, TopicTree
from topicgrove.errors import warn
from topicgrove.models.tree.state import Floats, Ints
from topicgrove.numerics.blocks import row_blocks

_NAME_WORDS = 3
_TOP_WORDS = 10


def name_topics(items: Collection, paths: Ints, certainty: Floats) -> list[str]:
    """Each topic's most distinctive words. No two siblings get the same set.

    A topic whose items have no words is named after the item that is surest of its place.
    """
    parents, members = _parents(paths), _members(paths)
    readable = [items.token_modes[name] for name in items.word_modes]
    rankings = [_distinctive_words(mode, paths, parents) for mode in readable]
    names, taken = ["all items"], defaultdict[int, set[frozenset[str]]](set)
    for topic in range(1, len(parents)):
        ranked = next((ranking[topic] for ranking in rankings if ranking[topic]), [])
        words = [word for word, _ in ranked[: 2 * _NAME_WORDS]]
        for length in range(min(_NAME_WORDS, len(words)) or 1, len(words) + 1):
            if frozenset(words[:length]) not in taken[parents[topic]]:
                taken[parents[topic]].add(frozenset(words[:length]))
                names.append(", ".join(words[:length]))
                break
        else:
            rows = members.indices[members.indptr[topic] : members.indptr[topic + 1]]
            example = f"like {items.ids[rows[certainty[rows].argmax()]]}"
            names.append(", ".join([*words[:_NAME_WORDS], example]))
    return names


def describe(items: Collection, paths: Ints, names: Sequence[str]) -> TopicTree:
    parents, members = _parents(paths), _members(paths)
    levels = np.zeros(len(parents), int)
    levels[paths] = np.arange(paths.shape[1])
    tops = {name: _top_words(mode, members) for name, mode in items.token_modes.items()}
    return TopicTree(
        Topic(
            id=topic,
            parent=int(parents[topic]) if topic else None,
            level=int(levels[topic]),
            size=int(size),
            name=names[topic],
            top={name: top[topic] for name, top in tops.items()},
            share=int(size) / len(paths),
        )
        for topic, size in enumerate(np.diff(members.indptr))
    )


def distinctive_words(
    items: Collection, paths: Ints
) -> dict[int, dict[str, list[tuple[str, float]]]]:
    parents = _parents(paths)
    modes = {name: mode for name, mode in items.token_modes.items() if mode.readable}
    ranked = {name: _distinctive_words(mode, paths, parents) for name, mode in modes.items()}
    return {topic: {name: ranked[name][topic] for name in modes} for topic in range(len(parents))}


def warn_if_degenerate(source: str, paths: Ints) -> None:
    children = np.bincount(_parents(paths)[1:])
    leaf_sizes = np.unique(paths[:, -1], return_counts=True)[1]
    inner = children[children > 0]
    if len(leaf_sizes) == 1:
        flaw, cure = "all items share one path", "They are too few or too much alike."
    elif children[0] == 1:
        flaw, cure = "its root has one child", "Try a higher --detail or a lower --depth."
    elif children[0] > 50:
        flaw, cure = f"its root has {children[0]} children", "Try a lower --detail."
    elif (leaf_sizes == 1).sum() > len(paths) / 2:
        flaw, cure = "most items have a leaf to themselves", "Try a lower --detail."
    elif (inner == 1).mean() > 0.5:
        flaw, cure = "most inner topics have one child", "Try a lower --depth."
    else:
        return
    warn(f"The tree of {source} is degenerate: {flaw}. {cure}")


def _parents(paths: Ints) -> Ints:
    parents = np.zeros(paths.max() + 1, np.int32)
    parents[paths[:, 1:]] = paths[:, :-1]
    return parents


def _members(paths: Ints, n_topics: int | None = None) -> csr_array:
    """Topics × items. All in int32, or a product would copy the counts into the wider type."""
    items = np.repeat(np.arange(len(paths), dtype=np.int32), paths.shape[1])
    cells = (paths.astype(np.int32).ravel(), items)
    return csr_array((np.ones_like(items), cells), (n_topics or paths.max() + 1, len(paths)))


def _having(counts: csr_array, paths: Ints, n_topics: int) -> csr_array:
    """Topics × words: how many of the topic's items have the word."""
    having = csr_array((n_topics, counts.shape[1]), dtype=np.int32)
    for rows in row_blocks(np.diff(counts.indptr)):
        having += _members(paths[rows], n_topics) @ counts[rows].sign()
    having.sort_indices()
    return having


def _top_words(mode: TokenMode, members: csr_array) -> list[list[tuple[str, float]]]:
    counts = members @ mode.counts
    tops = []
    for first, last in zip(counts.indptr, counts.indptr[1:], strict=False):
        words, values = counts.indices[first:last], counts.data[first:last]
        best, total = np.lexsort((words, -values))[:_TOP_WORDS], values.sum()
        tops.append([(mode.vocabulary[words[i]], float(values[i] / total)) for i in best])
    return tops


def _distinctive_words(
    mode: TokenMode, paths: Ints, parents: Ints
) -> list[list[tuple[str, float]]]:
    """Rank words by p log(1 + p / q): p is the share of a topic's items that have the word, and q
    that of its siblings' items, with a little of the whole collection's. Each comes with its p."""
    having = _having(mode.counts, paths, len(parents))
    sizes = np.bincount(paths[mode.present].ravel(), minlength=len(parents))
    topics = np.repeat(np.arange(len(parents)), np.diff(having.indptr))
    above, words = parents[topics], having.indices
    overall = having[[0]].toarray()[0, words] / sizes[0]
    siblings = (having[above, words] - having.data + overall) / (sizes[above] - sizes[topics] + 1)
    share = (having.data - 0.5) / sizes[topics]  # A word that one item has counts for little.
    scores = share * np.log1p(share / (0.7 * siblings + 0.3 * overall))
    scores[topics == 0] = share[topics == 0]  # The root has nothing to differ from.
    rankings = []
    for size, (first, last) in zip(sizes, pairwise(having.indptr), strict=True):
        best = first + np.argsort(-scores[first:last], kind="stable")[:_TOP_WORDS]
        best = best[scores[best] > scores[best[:1]] / 10]
        rankings.append([(mode.vocabulary[words[i]], float(having.data[i] / size)) for i in best])
    return rankings
