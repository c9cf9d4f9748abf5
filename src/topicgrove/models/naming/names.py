"""Put a name together for each node of a tree."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, combinations, islice

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.queries import singular
from topicgrove.models.naming.concepts import NodeConcepts
from topicgrove.models.naming.context import Context
from topicgrove.models.naming.keywords import choose_keywords
from topicgrove.readers.files.folder_names import folder_date

NAME_WORDS = 3


def name_topics(
    items: Collection,
    taxonomy: Taxonomy,
    certainty: NDArray[np.floating],
    fixed: Mapping[int, str] | None = None,
) -> list[str]:
    """Return a name for each node, which differs from its ancestors' and its siblings'.

    The items' own words come first, then the concepts that their pictures show, then their labels,
    folders and dates. The last resort is the item whose `certainty` is highest. The highest node
    that is one trip ends with its title. Some nodes may have `fixed` names.
    """
    parents, context = taxonomy.parents.clip(0), Context(items)
    concepts = NodeConcepts.of(items, taxonomy)
    keywords = choose_keywords(items, taxonomy, has_concepts=concepts is not None)
    parts = {node: name.split(", ") for node, name in {0: "all items", **(fixed or {})}.items()}
    taken = defaultdict[int, set[frozenset[str]]](set)  # By parent.
    for node, words in parts.items():
        taken[parents[node]].add(frozenset(words))

    def proposals(node: int, above: list[list[str]]) -> Iterator[list[str]]:
        rows = taxonomy.rows(node).tolist()
        ranked = _without_synonyms(keywords[node])[: 2 * NAME_WORDS]
        shown, spare = concepts.choose(node, ranked, [*chain(*above)]) if concepts else ([], [])
        ranked += shown
        words = ranked[:NAME_WORDS]
        trip = context.trip(rows)
        if trip and trip != context.trip(taxonomy.rows(parents[node]).tolist()):
            others = (word for word in ranked if word.casefold() not in trip.casefold().split())
            yield [*islice(others, NAME_WORDS - 1), trip]
        yield from _word_sets(ranked, spare, above)
        labels = [label for label in context.labels(rows) if label not in words]
        if not words and (words := labels[:NAME_WORDS] or context.dates(rows)):
            yield words
        is_dated = any(folder_date([word]) for word in words)
        yield from ([*words, word] for word in labels if word not in words)
        yield from ([*words, date] for date in context.dates(rows) if not is_dated)
        if len(rows):
            yield [*words, f"like {items.ids[rows[certainty[rows].argmax()]]}"]
        yield [*words, f"#{node}"]

    for node in np.argsort(taxonomy.levels, kind="stable").tolist():
        if node not in parts:
            ancestor, above = node, []
            while ancestor := parents[ancestor]:
                above.append(parts[ancestor])
            used = taken[parents[node]].union(map(frozenset, above))
            offered = proposals(node, above)
            parts[node] = next(words for words in offered if frozenset(words) not in used)
            taken[parents[node]].add(frozenset(parts[node]))
    return [", ".join(parts[node]) for node in range(len(parents))]


def _word_sets(ranked: list[str], spare: list[str], above: list[list[str]]) -> list[list[str]]:
    """Return the names that these words allow, the best first. Each begins with the best word.

    A name that only repeats part of an ancestor's comes last, since it is less specific.
    """
    if not ranked:
        return []
    first, *others = ranked
    full = min(len(others), NAME_WORDS - 1)
    names = [[first, *rest] for rest in combinations(others, full)]
    names += [[*ranked[: NAME_WORDS - 1], word] for word in spare]
    names += [[first, *rest] for size in range(full)[::-1] for rest in combinations(others, size)]
    return sorted(names, key=lambda words: any(set(words) <= set(name) for name in above))


def _without_synonyms(words: list[str]) -> list[str]:
    """Keep the first of the words that are forms of one word, or names of one concept."""
    concepts, first = load_concepts(), dict[int | str, str]()
    for word in words:
        concept = concepts.find(word)
        first.setdefault(singular(word) if concept is None else concept, word)
    return list(first.values())
