"""Describe the nodes of a tree by the items in and below them."""

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.replay import Outline
from topicgrove.data.report import WordsByTopic
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.data.topics import Topic, TopicTree
from topicgrove.errors import warn
from topicgrove.models.naming.concepts import NodeConcepts
from topicgrove.models.naming.keywords import distinctive_words

_TOP_WORDS = 10


def describe(items: Collection, outline: Outline) -> TopicTree:
    """Return the shown topics. Their sizes and words leave out the items of hidden ones."""
    taxonomy = outline.visible
    parents, members, levels = taxonomy.parents, taxonomy.members, taxonomy.levels
    tops = {name: _top_words(mode, members) for name, mode in items.token_modes.items()}
    words = {
        name: distinctive_words(items.token_modes[name], taxonomy) for name in items.word_modes
    }
    sizes = np.diff(members.indptr).tolist()
    topics = (
        Topic(
            id=topic,
            parent=int(parents[topic]) if topic else None,
            level=int(levels[topic]),
            size=sizes[topic],
            name=taxonomy.names[topic],
            top={name: top[topic] for name, top in tops.items()},
            share=sizes[topic] / max(sizes[0], 1),
            words={name: ranked[topic] for name, ranked in words.items()},
        )
        for topic in np.flatnonzero(outline.shown).tolist()
    )
    return TopicTree(topics, outline.named)


def words_by_topic(items: Collection, taxonomy: Taxonomy) -> WordsByTopic:
    """Return each topic's distinctive words in each mode, and the concepts of its pictures."""
    topics = range(len(taxonomy))
    modes = {name: mode for name, mode in items.token_modes.items() if mode.readable}
    ranked = {name: distinctive_words(mode, taxonomy) for name, mode in modes.items()}
    if concepts := NodeConcepts.of(items, taxonomy):
        ranked.setdefault("concepts", [concepts.ranking(topic) for topic in topics])
    return {topic: {name: ranked[name][topic] for name in ranked} for topic in topics}


def warn_if_degenerate(source: str, taxonomy: Taxonomy) -> None:
    children = np.bincount(taxonomy.parents[1:])
    leaf_sizes = np.unique(taxonomy.leaves, return_counts=True)[1]
    if len(leaf_sizes) == 1:
        flaw, cure = "all items share one path", "They are too few or too much alike."
    elif children[0] == 1:
        flaw, cure = "its root has one child", "Try a higher --detail or a lower --depth."
    elif children[0] > 50:
        flaw, cure = f"its root has {children[0]} children", "Try a lower --detail."
    elif (leaf_sizes == 1).sum() > leaf_sizes.sum() / 2:
        flaw, cure = "most items have a leaf to themselves", "Try a lower --detail."
    else:
        return
    warn(f"The tree of {source} is degenerate: {flaw}. {cure}")


def _top_words(mode: TokenMode, members: csr_array) -> list[list[tuple[str, float]]]:
    counts = members @ mode.counts
    tops = []
    for first, last in zip(counts.indptr, counts.indptr[1:], strict=False):
        words, values = counts.indices[first:last], counts.data[first:last]
        best, total = np.lexsort((words, -values))[:_TOP_WORDS], values.sum()
        tops.append([(mode.vocabulary[words[i]], float(values[i] / total)) for i in best])
    return tops
