"""Gather all that the page and the plots show of a fitted model."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.report import ReportData, WordsByTopic
from topicgrove.errors import InputError
from topicgrove.features.concepts.labels import concept_lists
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.models.naming.trees import words_by_topic
from topicgrove.queries import curation, placement
from topicgrove.queries.answers import annotate
from topicgrove.queries.index import Index
from topicgrove.queries.quotes import quotes
from topicgrove.queries.words import distinctive_words
from topicgrove.storage.inputs import protect_items
from topicgrove.storage.paths import StrPath, resolved

MAX_ITEMS = 8000
_SIMILAR, _SUGGESTIONS, _LEAST_SUGGESTED, _LABELS, _WORDS = 8, 12, 0.05, 12, 20
_QUOTED_WORDS = 45


def report_data(index: Index, root: StrPath | None = None) -> ReportData:
    """Return the topics with a sample of the items. `root` is where their pictures have moved."""
    everything, taxonomy = _rooted(index.items, root), index.taxonomy
    typicality, mixtures = index.typicality(), None
    shown = np.flatnonzero(index.outline.shown[taxonomy.leaves])
    if index.flat:
        proportions = index.proportions * index.informed[:, None]
        rows, mixtures = curation.sample_mixtures(proportions, typicality[:, -1], MAX_ITEMS)
    else:
        rows = shown[
            curation.sample_items(taxonomy.leaves[shown], typicality[shown, -1], MAX_ITEMS)
        ]
    items, mode = everything.take(rows), index.model.caption_mode
    suggestions: list[list[tuple[str, float]]] = [[] for _ in rows]
    concepts, vocabulary = concept_lists(items), load_concepts()
    if mode is not None or concepts is not None:
        asked = None if len(items) == len(everything) else items
        found = annotate(index, asked, top=_SUGGESTIONS, min_score=_LEAST_SUGGESTED)
        suggestions = [item.suggestions if item.informed else [] for item in found]
    return ReportData(
        model=index.model.entry.name,
        topics=index.topics,
        **portraits(index),
        items=with_quotes(index, items, rows),
        paths=taxonomy.paths[rows],
        typicality=typicality[rows],
        agreement=curation.agreement(index.predictor, items, mode),
        suggestions=suggestions,
        similar=curation.similar_items(index.predictor.space, items, _SIMILAR),
        mixtures=mixtures,
        also_in=None if index.flat else placement.also_in(index, rows),
        concepts=concepts,
        spare=index.are_spare()[rows],
        synonyms=dict(zip(vocabulary.names, vocabulary.synonyms, strict=True)),
        events=[events[row] for row in rows] if any(events := index.facets.events.names) else None,
    )


def with_quotes(index: Index, items: Collection, rows: NDArray[np.integer]) -> Collection:
    """Return these fitted items with, as snippets, the passages that show their topics best."""
    if not items.texts:
        return items
    found = quotes(index, rows.tolist(), index.taxonomy.leaves[rows].tolist(), _QUOTED_WORDS)
    return replace(items, snippets=tuple(found))


def portraits(index: Index) -> dict[str, Any]:
    """Return the fields of a report that describe each topic by its items' words and labels."""
    items, taxonomy = index.items, index.taxonomy
    is_shown = index.outline.shown[taxonomy.leaves]
    sizes = {
        name: taxonomy.sizes(items.modes[name].present & is_shown) for name in items.word_modes
    }
    labels = list(compress(items.labels or (), is_shown))
    return {
        "words": _words(index),
        "label_shares": _label_shares(labels, taxonomy.paths[is_shown]),
        "worded": {
            id: {name: int(each[id]) for name, each in sizes.items()} for id in range(len(taxonomy))
        },
    }


def _rooted(items: Collection, root: StrPath | None) -> Collection:
    if root is None:
        return items
    if not os.path.isdir(resolved(root)):  # noqa: PTH112 (pathlib's raises for a long name)
        raise InputError(f"--root {root} is no folder. Give the one that holds the pictures.")
    protect_items(moved := items.moved(resolved(root)))
    return moved


def _words(index: Index) -> WordsByTopic:
    if index.flat is None:
        return words_by_topic(index.items, index.outline.visible)
    words = {name: distinctive_words(index, name, _WORDS) for name in index.items.word_modes}
    return {i: {name: words[name][i] for name in words} for i in range(index.n_topics)}


def _label_shares(
    labels: Sequence[str | None], paths: NDArray[np.int32]
) -> dict[int, list[tuple[str, float]]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for label, path in zip(labels, paths.tolist(), strict=False):
        if label is not None:
            for topic in dict.fromkeys(path):
                counts[topic][label] += 1
    return {
        topic: [(label, n / found.total()) for label, n in found.most_common(_LABELS)]
        for topic, found in counts.items()
    }
