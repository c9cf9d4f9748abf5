"""Which words of a mode a fit would keep, and why it would drop the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.features.phrases import spelled
from topicgrove.features.wording import choose_wording
from topicgrove.readers.words.tags import LISTS, name_of

EXAMPLES = 8
# The option that governs each reason to drop a word, by the reason's first word.
_OPTIONS = {
    "stop": "--stop-words",
    "numbers": "--stop-words",
    "rare": "--min-df",
    "common": "--max-df",
}


@dataclass(frozen=True)
class Words:
    """How many different words there are, and the commonest of them."""

    count: int
    examples: list[str]

    def __str__(self) -> str:
        more = ", …" if self.count > len(self.examples) else ""
        return ", ".join(self.examples) + more


@dataclass(frozen=True)
class Dropped(Words):
    option: str | None  # That would keep them.
    words: list[str]  # All of them, the commonest first.


@dataclass(frozen=True)
class ModeSummary:
    kind: str
    separator: str | None  # Of tags: "space", "comma", "list" and so on.
    language: str | None  # Of text.
    segmenter: str | None
    items: int  # That have the mode.
    tokens: int
    kept: Words
    phrases: Words
    dropped: dict[str, Dropped]  # By reason.


def summarise(name: str, mode: TokenMode, options: ReadOptions) -> ModeSummary:
    wording = choose_wording(name, mode, options)
    mode, choice = wording.mode, wording.choice
    totals = mode.counts.sum(axis=0, dtype=np.int64)
    count_of = dict(zip(mode.vocabulary, totals.tolist(), strict=True))

    def words(group: Sequence[str]) -> Words:
        return Words(len(group), sorted(group, key=lambda word: -count_of.get(word, 0))[:EXAMPLES])

    def dropped(reason: str) -> Dropped:
        ranked = sorted(choice.dropped[reason], key=lambda word: -count_of[word])
        return Dropped(len(ranked), ranked[:EXAMPLES], _OPTIONS.get(reason.split()[0]), ranked)

    separator = dict(options.separators).get(name)
    return ModeSummary(
        kind=mode.kind,
        separator="list" if separator == LISTS else separator and name_of(separator),
        language=wording.language,
        segmenter=wording.segmenter,
        items=int(mode.present.sum()),
        tokens=int(totals.sum()),
        kept=words(choice.kept),
        phrases=words(list(map(spelled, wording.phrases))),
        dropped={reason: dropped(reason) for reason in choice.dropped},
    )
