"""Put a name together for each node of a tree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.queries import lemma
from topicgrove.models.naming.concepts import NodeConcepts
from topicgrove.models.naming.context import Context
from topicgrove.models.naming.keywords import choose_keywords
from topicgrove.models.naming.nodes import Paths, node_levels, node_members, node_parents

NAME_WORDS = 3


def name_topics(
    items: Collection, paths: Paths, certainty: NDArray[np.floating], fixed: Sequence[str] = ()
) -> list[str]:
    """Return a name for each node, which differs from its ancestors' and its siblings'.

    The items' own words come first, then the concepts that their pictures show, then their labels,
    folders and dates. The last resort is the item whose `certainty` is highest. The first nodes
    keep their `fixed` names.
    """
    parents, members, context = node_parents(paths), node_members(paths), Context(items)
    concepts = NodeConcepts.of(items, paths)
    keywords = choose_keywords(items, paths, has_concepts=concepts is not None)
    parts = {node: name.split(", ") for node, name in enumerate(fixed or ["all items"])}
    taken = defaultdict[int, set[frozenset[str]]](set)  # By parent.
    for node, words in parts.items():
        taken[parents[node]].add(frozenset(words))

    def proposals(node: int, above: list[str]) -> Iterator[list[str]]:
        rows = members.indices[members.indptr[node] : members.indptr[node + 1]]
        ranked = _without_synonyms(keywords[node])[: 2 * NAME_WORDS]
        shown, spare = concepts.choose(node, ranked, above) if concepts else ([], [])
        ranked += shown
        for length in range(NAME_WORDS - 1, -1, -1) if ranked else ():
            yield from ([ranked[0], *others] for others in combinations(ranked[1:], length))
        words = ranked[:NAME_WORDS]
        labels = [label for label in context.labels(rows) if label not in words]
        dates = context.dates(rows)
        words = words or labels[:NAME_WORDS] or dates
        if words:
            yield words
        yield from ([*words, word] for word in chain(spare, labels, dates) if word not in words)
        if len(rows):
            yield [*words, f"like {items.ids[rows[certainty[rows].argmax()]]}"]
        yield [*words, f"#{node}"]

    for node in np.argsort(node_levels(paths), kind="stable").tolist():
        if node not in parts:
            ancestor, above = node, []
            while ancestor := parents[ancestor]:
                above.append(parts[ancestor])
            used = taken[parents[node]].union(map(frozenset, above))
            offered = proposals(node, list(chain(*above)))
            parts[node] = next(words for words in offered if frozenset(words) not in used)
            taken[parents[node]].add(frozenset(parts[node]))
    return [", ".join(parts[node]) for node in range(len(parents))]


def _without_synonyms(words: list[str]) -> list[str]:
    """Keep the first of the words that are forms of one word, or names of one concept."""
    concepts, first = load_concepts(), dict[int | str, str]()
    for word in words:
        concept = concepts.find(word)
        first.setdefault(lemma(word) if concept is None else concept, word)
    return list(first.values())
