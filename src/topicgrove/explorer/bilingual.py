"""Write the page of a bilingual model: its topics, translations and aligned pairs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from topicgrove.data.alignments import AlignedPair, BilingualReportData, Side, Translations
from topicgrove.data.text import printable
from topicgrove.errors import InputError
from topicgrove.explorer.frame import cut, script_json, write_frame
from topicgrove.storage.atomic import check_output
from topicgrove.storage.paths import StrPath

STYLES = ("bilingual/lists", "bilingual/pairs")


class _Limits(NamedTuple):
    words: int  # In each list of a side's words.
    topics: int  # Of one word, the largest first.
    listed: int  # Words of a topic, and translations of a word.
    cells: int  # Tokens, links and shaded cells, over all pairs.
    name: int  # Characters of a word or a name.


_LADDER = (
    _Limits(10_000, 100, 30, 300_000, 200),
    _Limits(3_000, 30, 20, 100_000, 100),
    _Limits(1_000, 10, 10, 30_000, 60),
    _Limits(100, 5, 5, 3_000, 24),
)
_CONTENT_BYTES = 7_900_000
_SIDES: tuple[Side, ...] = ("source", "target")


def write_bilingual_page(
    report: BilingualReportData, path: StrPath, budget: int = _CONTENT_BYTES
) -> None:
    """Write an offline page, whose content is cut to `budget` bytes: by default, under 8 MB."""
    check_output(path)
    for limits in _LADDER:
        content = script_json(_Content(report, limits).build())
        if len(content) <= budget:
            write_frame(path, content, "bilingual", STYLES)
            return
    raise InputError(
        f"The {len(report.topics):,} topics of {report.name} are too many for one page. "
        "Fit with fewer --topics."
    )


class _Content:
    """Words are stored once, and referred to by their position in `words`."""

    def __init__(self, report: BilingualReportData, limits: _Limits) -> None:
        self.report, self.limits = report, limits
        self.words: dict[str, int] = {}
        self.shortened = False

    def build(self) -> dict[str, Any]:
        report = self.report
        content = {
            "model": report.model,
            "title": self._text(report.name),
            "size": report.n_pairs,
            "topics": [
                {
                    "id": topic.id,
                    "name": self._text(topic.name),
                    "size": topic.size,
                    "share": float(f"{topic.share:.4g}"),
                    "words": [self._scored(topic.top[side]) for side in _SIDES],
                }
                for topic in report.topics.by_share()
            ],
            "sides": [self._side(side) for side in _SIDES],
            "pairs": [self._pair(pair) for pair in self._fitting_pairs()],
        }
        words = [self._text(word) for word in self.words]
        return {**content, "words": words, "shortened": self.shortened}

    def _side(self, side: Side) -> dict[str, Any]:
        common = self._first(self.report.words.get(side, ()), self.limits.words)
        topical = self._first(self.report.topical.get(side, ()), self.limits.words)
        entries = {each.word: each for each in (*common, *topical)}
        return {
            "name": side,
            "entries": [self._entry(each) for each in entries.values()],
            "topical": [self._word(each.word) for each in topical],
        }

    def _entry(self, entry: Translations) -> tuple[Any, ...]:
        topics = self.report.topics
        ids = [id for id, scored in entry.by_topic.items() if scored and len(topics) > 1]
        kept = self._first(sorted(ids, key=lambda id: -topics[id].share), self.limits.topics)
        return (
            self._word(entry.word),
            int(entry.count),
            round(float(entry.dependence), 3),
            self._scored(entry.overall),
            [(int(id), self._scored(entry.by_topic[id])) for id in kept],
        )

    def _fitting_pairs(self) -> list[AlignedPair]:
        """Whole pairs, the shortest first while there is room, in the order of their lines."""
        kept, room = [], self.limits.cells
        for pair in sorted(self.report.pairs, key=_weight):
            if (room := room - _weight(pair)) >= 0:
                kept.append(pair)
        self.shortened |= room < 0
        return sorted(kept, key=lambda pair: pair.line)

    def _pair(self, pair: AlignedPair) -> dict[str, Any]:
        sentences = (pair.source, pair.target)
        return {
            "line": int(pair.line),
            "document": pair.document and self._text(pair.document),
            "topic": int(pair.topic),
            "tokens": [[self._word(token) for token in each] for each in sentences],
            # As the model knows them. A browser cannot fold case in the same way.
            "words": [[self._word(token.casefold()) for token in each] for each in sentences],
            "links": [(int(i), int(j)) for i, j in pair.links],
            "cells": [(int(i), int(j), round(float(chance), 2)) for i, j, chance in pair.cells],
        }

    def _scored(self, pairs: Sequence[tuple[str, float]]) -> list[tuple[int, float]]:
        kept = self._first(pairs, self.limits.listed)
        return [(self._word(word), float(f"{chance:.3g}")) for word, chance in kept]

    def _first(self, entries: Sequence[Any], most: int) -> Sequence[Any]:
        self.shortened |= len(entries) > most
        return entries[:most]

    def _word(self, word: str) -> int:
        return self.words.setdefault(word, len(self.words))

    def _text(self, text: str) -> str:
        """With escapes for direction overrides, which would turn the rest of a sentence round."""
        return cut(printable(text), self.limits.name)


def _weight(pair: AlignedPair) -> int:
    return len(pair.source) + len(pair.target) + len(pair.links) + len(pair.cells)
