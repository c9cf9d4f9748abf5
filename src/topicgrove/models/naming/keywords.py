"""Choose the words of the items themselves that may name each node of a tree."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.models.naming.coherence import Cooccurrence

Ranking = list[tuple[str, float]]  # Words, each with the share of the items that have it.

_TOP_WORDS, _CANDIDATES = 10, 40
_PROSE = 15  # Different words an item.
_ENOUGH = 0.3  # Of a node's items. Fewer must not name the rest.
_FEWEST = 3  # Items, in the language that the user has chosen for names.
_WELL_TAGGED = 0.5
_LEAST_SHARE, _LEAST_SHARE_IF_WELL_TAGGED = 0.4, 0.1  # For a word that competes with concepts.
_LIFT = 1.5


def choose_keywords(items: Collection, taxonomy: Taxonomy, has_concepts: bool) -> list[list[str]]:
    """Return each node's distinctive words, from the first mode that enough of its items have.

    Where concepts could name the node instead, each word must also be common enough in the node,
    and commoner there than in the whole collection.
    """
    modes = [items.token_modes[name] for name in items.word_modes]
    sizes = np.maximum(taxonomy.sizes(), 1)
    chosen: list[list[str]] = [[] for _ in sizes]
    if not modes:
        return chosen
    coverages = np.array([taxonomy.sizes(mode.present) for mode in modes]) / sizes
    # Where each item is in one of many languages, the node's commonest language will do.
    together = taxonomy.sizes(np.any([mode.present for mode in modes], axis=0)) / sizes
    needed = np.where(together >= _ENOUGH, np.minimum(coverages.max(axis=0), _ENOUGH), np.inf)
    for name, mode, coverage in zip(items.word_modes, modes, coverages, strict=True):
        overall = {}
        if has_concepts:
            having = np.bincount(mode.counts.indices, minlength=len(mode.vocabulary))
            overall = dict(zip(mode.vocabulary, having / len(items), strict=True))
        for node, ranking in enumerate(distinctive_words(without_headings(mode, items), taxonomy)):
            is_asked = (
                name == items.options.vocabulary.name_in and coverage[node] * sizes[node] >= _FEWEST
            )
            if not chosen[node] and (is_asked or coverage[node] >= needed[node]):
                chosen[node] = [
                    word
                    for word, share in ranking
                    if not has_concepts or _beats_concepts(share, coverage[node], overall[word])
                ]
    return chosen


def without_headings(mode: TokenMode, items: Collection) -> TokenMode:
    """Return the mode as if no item had a heading, such as "places", which names no subject."""
    if mode.kind != "tags" or not (headings := items.headings):
        return mode
    counts = csr_array(mode.counts * [word not in headings for word in mode.vocabulary])
    counts.eliminate_zeros()
    return replace(mode, counts=counts)


def _beats_concepts(share: float, coverage: float, overall: float) -> bool:
    """Return whether a word is common and distinctive enough to go before concepts. `share` is of
    the node's tagged items, and `overall` of the collection's items."""
    of_all = share * coverage
    is_common = of_all >= (
        _LEAST_SHARE_IF_WELL_TAGGED if coverage >= _WELL_TAGGED else _LEAST_SHARE
    )
    return is_common and of_all > min(_LIFT * overall, (1 + overall) / 2)


def distinctive_words(mode: TokenMode, taxonomy: Taxonomy, top: int = _TOP_WORDS) -> list[Ranking]:
    """Rank words by p log(1 + p / q): p is the share of a topic's items that have the word, and q
    that of its siblings' items, with a little of the whole collection's. Each comes with its p.

    In running text, the best of them are then reordered by how well they go together.
    """
    having, sizes = taxonomy.count_having(mode.counts), taxonomy.sizes(mode.present)
    having = csr_array(having * (taxonomy.lineages[:, :1] == 0))  # Without the hidden topics.
    having.eliminate_zeros()
    topics = np.repeat(np.arange(len(sizes)), np.diff(having.indptr))
    above, words = taxonomy.parents.clip(0)[topics], having.indices
    overall = having[[0]].toarray()[0, words] / sizes[0]
    siblings = (having[above, words] - having.data + overall) / (sizes[above] - sizes[topics] + 1)
    share = (having.data - 0.5) / sizes[topics]  # A word that one item has counts for little.
    if is_prose := _is_prose(mode):
        scores = share * np.sqrt(np.log1p(share / (0.3 * siblings + 0.7 * overall)))
    else:
        scores = share * np.log1p(share / (0.7 * siblings + 0.3 * overall))
    scores[topics == 0] = share[topics == 0]  # The root has nothing to differ from.
    del topics, above, overall, siblings, share
    prose, rankings = Cooccurrence(mode.counts) if is_prose else None, []
    for size, (first, last) in zip(sizes, pairwise(having.indptr), strict=True):
        best = first + np.argsort(-scores[first:last], kind="stable")[: max(top, _CANDIDATES)]
        if not prose:
            best = best[(scores[best] > scores[best[:1]] / 10) | (top > _TOP_WORDS)]
        elif first:
            head = best[:_CANDIDATES]
            head[:] = head[np.argsort(-prose.reweighted(words[head], scores[head]), kind="stable")]
        best = best[:top]
        rankings.append([(mode.vocabulary[words[i]], float(having.data[i] / size)) for i in best])
    return rankings


def _is_prose(mode: TokenMode) -> bool:
    """A caption is too short for its words to meet by chance, and is ranked as tags are."""
    return mode.kind != "tags" and mode.counts.nnz >= _PROSE * mode.present.sum() > 0
