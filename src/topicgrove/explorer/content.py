"""A report as the JSON that the page's scripts read, cut down until it fits a budget of bytes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.modes import TokenMode
from topicgrove.data.own_tags import all_tags
from topicgrove.data.relations import LayeredTopic, RelatedTopic
from topicgrove.data.report import ReportData
from topicgrove.data.topics import Topic, TopicTree
from topicgrove.errors import InputError
from topicgrove.explorer import relations
from topicgrove.explorer.frame import cut, script_json
from topicgrove.explorer.layout import graph_layout
from topicgrove.numerics.blocks import ranked_rows


class _Limits(NamedTuple):
    words: int  # Of one item in one mode, the commonest first.
    listed: int  # Entries in each other list.
    snippet: int  # Characters.
    name: int  # Characters of an id, a path, a label or a word.


_LADDER = (
    _Limits(200, 100, 400, 4096),
    _Limits(60, 20, 240, 1024),
    _Limits(20, 10, 120, 256),
    _Limits(8, 5, 60, 64),
    _Limits(3, 2, 24, 24),
    _Limits(0, 0, 12, 12),
)
_DRIFTING_WORDS = 16


def page_json(report: ReportData, extra: Mapping[str, Any], budget: int) -> bytes:
    for limits in _LADDER:
        encoded = script_json({**_Content(report, limits).build(), **extra})
        if len(encoded) <= budget:
            return encoded
    cure = "a lower --detail or --depth" if report.mixtures is None else "fewer --topics"
    raise InputError(
        f"The {len(report.topics):,} topics of {report.items.source} are too many for one page. "
        f"Fit with {cure}."
    )


def topics_content(report: ReportData) -> dict[str, Any]:
    """Return the whole of a report for the app, whose size needs no budget."""
    return _Content(report, _LADDER[0]).build()


def items_content(report: ReportData) -> dict[str, Any]:
    content = _Content(report, _LADDER[0])
    return {**content.items(), "words": list(content.words)}


def portraits_content(report: ReportData) -> dict[str, Any]:
    content = _Content(report, _LADDER[0])
    return {
        "topics": {each.id: content.portrait(each.id) for each in report.topics},
        "words": list(content.words),
    }


class _Content:
    """Words are stored once, and referred to by their position in `words`."""

    def __init__(self, report: ReportData, limits: _Limits) -> None:
        self.report, self.limits = report, limits
        self.words: dict[str, int] = {}

    def build(self) -> dict[str, Any]:
        report, items, limits = self.report, self.report.items, self.limits
        names = (*items.ids, *(items.pictures or ()), *(items.labels or ()))
        content = {
            "model": report.model,
            "shortened": any(name and len(name) > limits.name for name in names),
            "topics": self._topics(),
            **self._graph(),
            **self._layers(),
            "classes": relations.page_classes(report.topics),
            **self.items(),
        }
        shown = {word for each in report.concepts or () for word, _ in each} & self.words.keys()
        synonyms = [
            (self.words[w], report.synonyms[w]) for w in sorted(shown) if report.synonyms.get(w)
        ]
        words = [cut(word, limits.name) for word in self.words]
        return {**content, "words": words, "synonyms": synonyms}

    def items(self) -> dict[str, Any]:
        report, items, limits = self.report, self.report.items, self.limits
        readable = {name: mode for name, mode in items.token_modes.items() if mode.readable}
        readable |= all_tags(items)
        return {
            "modes": [
                {"name": name, "kind": mode.kind, "rows": self._rows(mode)}
                for name, mode in readable.items()
            ],
            "items": {
                "id": [  # Links go by id, so one that is cut takes its row to stay unique.
                    name if len(name) <= limits.name else f"{cut(name, limits.name)}{row}"
                    for row, name in enumerate(items.ids)
                ],
                "picture": _cut_all(items.pictures, limits.name),
                "label": _cut_all(items.labels, limits.name),
                "time": _cut_all(items.times, limits.name),
                "place": _cut_all(
                    [own and own.label for own in items.locations or ()] or None, limits.name
                ),
                "event": _cut_all(report.events, limits.name),
                "snippet": _cut_all(items.snippets, limits.snippet),
                "path": report.paths.tolist(),
                "typicality": [_numbers(row) for row in report.typicality.tolist()],
                "agreement": _numbers(report.agreement.tolist()),
                "suggestions": [self._scored(each) for each in report.suggestions],
                "concepts": [self._scored(each) for each in report.concepts or ()],
                "similar": [list(map(int, rows[: limits.listed])) for rows in report.similar],
                "shot": items.shots
                and [
                    shot and (cut(shot.video, limits.name), shot.start, shot.end)
                    for shot in items.shots
                ],
                "spare": None if report.spare is None else report.spare.astype(int).tolist(),
                "mixture": _mixtures(report.mixtures),
                "also": _mixtures(report.also_in),
            },
        }

    def portrait(self, topic: int) -> dict[str, Any]:
        """Each mode of words comes with the number of the topic's items that have any."""
        report = self.report
        return {
            "words": [
                [mode, self._scored(words), report.worded.get(topic, {}).get(mode)]
                for mode, words in report.words.get(topic, {}).items()
                if words and self.limits.listed
            ],
            "labels": self._scored(report.label_shares.get(topic, [])),
        }

    def _topics(self) -> list[dict[str, Any]]:
        report, passed = self.report, set[int]()
        if isinstance(tree := report.topics, TopicTree):
            shown = {branch.id for topic in tree for branch in tree.branches(topic.id)}
            passed = {topic.id for topic in tree if topic.level} - shown
        return [
            {
                "id": topic.id,
                "parent": topic.parent,
                "passed": topic.id in passed,
                "size": topic.size,
                "share": max(float(f"{topic.share:.4g}"), 1e-9),  # A map needs some area.
                "name": cut(topic.name, self.limits.name),
                **self.portrait(topic.id),
                **self._history(topic),
            }
            for topic in report.topics
        ]

    def _history(self, topic: Topic) -> dict[str, Any]:
        if not (isinstance(topic, RelatedTopic) and topic.trend):
            return {}
        most, drift = min(self.limits.listed, _DRIFTING_WORDS), []
        for mode in topic.trend[0].top:
            rows = relations.words_over_time(topic.trend, mode, most)
            drift.append([mode, [(self._word(word), _significant(row)) for word, row in rows]])
        trend = [_significant((each.share, each.low, each.high)) for each in topic.trend]
        return {"trend": trend, "drift": drift}

    def _graph(self) -> dict[str, Any]:
        """The first list of edges is that of all times together."""
        topics = [topic for topic in self.report.topics if isinstance(topic, RelatedTopic)]
        if not topics:
            return {}
        places, size = graph_layout(topics)
        states, most = [topics, *zip(*(t.trend for t in topics), strict=True)], self.limits.listed
        edges = [
            [(a, b, round(r, 4)) for a, b, r in relations.edges(topics, s, most)] for s in states
        ]
        lost = any(len(state.links) > most for each in states for state in each)
        graph = {"places": places.tolist(), "size": size.tolist(), "edges": edges, "cut": lost}
        epochs = [
            {"name": each.epoch, "position": int(each.position), "items": each.items}
            for each in topics[0].trend
        ]
        return {"graph": graph, "epochs": epochs or None}

    def _layers(self) -> dict[str, Any]:
        topics = [topic for topic in self.report.topics if isinstance(topic, LayeredTopic)]
        supers = [
            {
                "name": cut(each.name, self.limits.name),
                "share": round(each.share, 4),
                "parts": [(id, round(part, 4)) for id, part in each.parts],
            }
            for each in relations.super_topics(topics)
        ]
        order = [topic.id for topic in relations.by_super(topics)]
        return {"layers": {"supers": supers, "order": order}} if topics else {}

    def _rows(self, mode: TokenMode) -> list[list[int]]:
        counts, rows = mode.counts, []
        for first, last in zip(counts.indptr, counts.indptr[1:], strict=False):
            order = np.argsort(-counts.data[first:last], kind="stable")[: self.limits.words]
            words = counts.indices[first:last][order].tolist()
            rows.append([self._word(mode.vocabulary[word]) for word in words])
        return rows

    def _scored(self, pairs: Sequence[tuple[str, float]]) -> list[tuple[int, float]]:
        kept = pairs[: self.limits.listed]
        return [(self._word(word), round(float(score), 4)) for word, score in kept]

    def _word(self, word: str) -> int:
        return self.words.setdefault(word, len(self.words))


def _mixtures(shares: csr_array | None) -> list[list[tuple[int, float]]] | None:
    """Each item's topics with their shares, the largest first."""
    if shares is None:
        return None
    return [[(topic, round(share, 4)) for topic, share in row] for row in ranked_rows(shares)]


def _numbers(values: Iterable[float]) -> list[float | None]:
    return [round(value, 4) if math.isfinite(value) else None for value in values]


def _significant(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.3g}") or 0 for value in values]


def _cut_all(texts: Sequence[str | None] | None, length: int) -> list[str | None] | None:
    return None if texts is None else [text and cut(text, length) for text in texts]
