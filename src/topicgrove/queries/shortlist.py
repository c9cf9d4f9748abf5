"""Choose the items of a large tree that a search looks at. The tree itself is the index."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.own_tags import all_tags
from topicgrove.errors import TopicgroveWarning
from topicgrove.features.queries import query_words
from topicgrove.numerics.blocks import row_blocks
from topicgrove.queries.index import Index
from topicgrove.queries.search import Scores, Searcher

Rows = NDArray[np.intp]

CANDIDATES, _PROBES = 30_000, 8  # The second is for each leaf.


def shortlist(
    index: Index,
    query: str,
    allowed: NDArray[np.bool_],
    top: int,
    score: Callable[[Searcher], Scores],
) -> Rows:
    """Return a few times `top` rows, among which are the best hits of these:
    the items that have most of the query's words, and those of the leaves whose samples score best.
    """

    def scored(rows: Rows) -> Scores:
        with warnings.catch_warnings(
            action="ignore", category=TopicgroveWarning
        ):  # They come later.
            return np.nan_to_num(score(Searcher(index.predictor, index.items.take(rows))))

    leaves, matches = index.taxonomy.leaves, _matches(index, query)
    worded = _best(np.flatnonzero(allowed & (matches > 0)), matches, CANDIDATES // 2)
    known = np.flatnonzero(matches)[:_PROBES]  # With these, the query's words are always known.
    probes = np.union1d(index.taxonomy.even_sample(0, _PROBES), known)
    promise = np.zeros(len(index.taxonomy), np.float32)
    np.maximum.at(promise, leaves[probes], scored(probes))
    rows = np.unique(
        [*known, *worded, *_best(np.flatnonzero(allowed), promise[leaves], max(CANDIDATES, top))]
    )
    if not len(rows):
        return probes[:1]
    best = rows[np.argsort(-(scored(rows) + allowed[rows]), kind="stable")[: 3 * top + 50]]
    return np.union1d(best, known).astype(np.intp)


def _matches(index: Index, query: str) -> NDArray[np.int16]:
    """Count the query's words in each item."""
    items, found = index.items, np.zeros(len(index.items), np.int16)
    modes = {name: items.token_modes[name] for name in items.word_modes} | all_tags(items)
    for name, mode in modes.items() if query else ():
        words = set(query_words(query, name, mode, items.options)[0])
        is_sought = np.array([word in words for word in mode.vocabulary], np.int32)
        for rows in row_blocks(np.diff(mode.counts.indptr)) if words else ():
            found[rows] += mode.counts[rows].sign() @ is_sought
    return found


def _best(rows: Rows, scores: NDArray, size: int) -> Rows:
    return rows if len(rows) <= size else rows[np.argpartition(-scores[rows], size)[:size]]
