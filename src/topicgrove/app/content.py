"""Topics and items as the JSON that the page reads, in the shape that the offline page has."""

from pathlib import PurePath
from typing import Any

import numpy as np

from topicgrove.app.listing import Rows
from topicgrove.data.report import ReportData
from topicgrove.data.taxonomy import LEAST_MEMBERSHIP
from topicgrove.explorer.content import items_content, portraits_content, topics_content
from topicgrove.explorer.frame import cut
from topicgrove.explorer.report import portraits, with_quotes
from topicgrove.features.concepts.zero_shot import find_siglip2
from topicgrove.features.previews import load_preview
from topicgrove.queries import answers, placement
from topicgrove.queries.index import Index

_MOST_LETTERS = 50_000  # Of an item's text, in its own view.
_EXAMPLES, _LEAST_PER_LEAF, _SIMILAR, _SUGGESTIONS = 2400, 3, 12, 12


def overview(index: Index) -> dict[str, Any]:
    """Return all shown topics, with enough typical items for their maps."""
    items, outline, topics = index.items, index.outline, index.topics
    modes = items.word_modes
    words = {
        each.id: {name: each.top[name] for name in modes if name in each.top} for each in topics
    }
    report = _report(index, _examples(index), words=words)
    return {
        **topics_content(report),
        "title": PurePath(items.source).name,
        "hidden": [
            (id, outline.names[id]) for id in sorted(outline.hidden) if outline.existing[id]
        ],
        "has": {
            "pictures": bool(items.pictures),
            "times": bool(items.times),
            "agreement": index.model.caption_mode is not None
            and any(not m.readable for m in items.modes.values()),
            "examples": bool(items.picture_modes),
            "suggestions": bool(items.pictures)
            and (index.model.caption_mode is not None or find_siglip2(items) is not None),
        },
    }


def topic_portraits(index: Index) -> dict[str, Any]:
    return portraits_content(_report(index, np.arange(1), **portraits(index)))


def page_of_items(index: Index, rows: Rows) -> dict[str, Any]:
    return items_content(_report(index, rows, has_topics=False))


def one_item(index: Index, row: int) -> dict[str, Any]:
    """Return an item with all that is known of it, followed by the items that are most like it."""
    item, similar, suggestions = index.items.take([row]), [], []
    if item.informed[0]:
        hits = answers.search(index, None, item.ids[0], None, _SIMILAR, True, True)
        similar = [index.rows[hit.id] for hit in hits]
        if index.model.caption_mode is not None or find_siglip2(index.items):
            found = answers.annotate(index, item, top=_SUGGESTIONS, min_score=0.05)
            suggestions = found[0].suggestions
    rows, rest = np.array([row, *similar]), [[]] * len(similar)  # type: ignore[var-annotated]
    details = {
        "suggestions": [suggestions, *rest],
        "similar": [list(range(1, len(rows))), *rest],
        "also_in": None if index.flat else placement.also_in(index, rows),
        "events": [index.facets.events.names[row], *[None] * len(similar)],
    }
    content = items_content(_report(index, rows, has_topics=False, **details))
    if text := index.items.text(row):
        content["items"]["snippet"][0] = cut(text, _MOST_LETTERS)
    return content


def _report(index: Index, rows: Rows, has_topics: bool = True, **more: Any) -> ReportData:
    """An item's fit is that with its leaf as it was fitted, which no edit has to work out again."""
    from scipy.sparse import csr_array

    paths, shares = index.taxonomy.lineages[index.taxonomy.leaves[rows]], None
    if index.flat:
        own = index.proportions[rows]
        shares = csr_array(
            own * (own >= np.minimum(own.max(axis=1, keepdims=True), LEAST_MEMBERSHIP))
        )
    fields: dict[str, Any] = {
        "model": index.model.entry.name,
        "topics": index.topics if has_topics else (),
        "words": {},
        "label_shares": {},
        "items": with_quotes(index, index.items.take(rows), rows),
        "paths": paths,
        "typicality": np.broadcast_to(index.fitted_typicality()[rows, -1:], paths.shape),
        "agreement": np.full(len(rows), np.nan, np.float32),
        "suggestions": [[]] * len(rows),
        "similar": [[]] * len(rows),
        "mixtures": shares,
    }
    return ReportData(**fields | more)


def _examples(index: Index) -> Rows:
    """Return each leaf's most typical items that are no spare copies; of a large leaf, more."""
    leaves, is_spare = index.taxonomy.leaves, index.are_spare()
    scores = index.proportions.max(axis=1) if index.flat else index.fitted_typicality()[:, -1]
    order = np.lexsort((-scores, is_spare, leaves))
    ranks = np.arange(len(order)) - np.searchsorted(leaves[order], leaves[order])
    quotas = np.maximum(np.bincount(leaves) * _EXAMPLES / len(leaves), _LEAST_PER_LEAF).clip(max=60)
    is_kept = (ranks < quotas[leaves[order]]) & ((ranks == 0) | ~is_spare[order])
    return order[is_kept & index.outline.shown[leaves[order]]]


def picture_sizes(index: Index, rows: Rows) -> list[tuple[int, int]]:
    """Return the pixels and the bytes of each picture, or zeros where they are unknown."""
    previews = (load_preview(index.items, row) for row in rows.tolist())
    return [(each.n_pixels, each.n_bytes) if each else (0, 0) for each in previews]
