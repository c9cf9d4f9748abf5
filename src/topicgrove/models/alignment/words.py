"""The words of both sides under one numbering, and the classes to which their lexicons back off."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from topicgrove.data.bitext import Bitext, Sentences
from topicgrove.models.alignment.state import VIEWS
from topicgrove.numerics.arrays import Ints

_FIRST_DENSE = "\u2e80"  # From here on come Han, kana and Hangul, where one character says much.


def folded(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


def _stems(words: Sequence[str], view: int) -> Sequence[str]:
    if view == 0:
        return words
    if view == 1:
        return [word[:1] if word >= _FIRST_DENSE else word[:4] for word in words]
    return [word[-1:] if word >= _FIRST_DENSE else word[:6] for word in words]


class View(NamedTuple):
    classes: Ints  # [word]. The source's classes come first.
    twins: Ints  # [source class]: the target class that is spelled alike, or −1.


@dataclass(frozen=True, eq=False)
class Words:
    """Both sides' words, case-folded. The source's words have the first numbers."""

    source: tuple[str, ...] = ()
    target: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.source) + len(self.target)

    @cached_property
    def all(self) -> tuple[str, ...]:
        return self.source + self.target

    def span(self, side: str) -> slice:
        n = len(self.source)
        return slice(0, n) if side == "source" else slice(n, len(self))

    def numbered(self, bitext: Bitext) -> tuple[Self, Ints, Ints]:
        """Return these words with each side's new ones after them, and the two sides' tokens."""
        source, source_tokens = extended(self.source, bitext.source)
        target, target_tokens = extended(self.target, bitext.target)
        return type(self)(source, target), source_tokens, target_tokens + np.int32(len(source))

    @cached_property
    def views(self) -> list[View]:
        views = []
        for view in range(VIEWS):
            ours: dict[str, int] = {}
            theirs: dict[str, int] = {}
            classes = [ours.setdefault(stem, len(ours)) for stem in _stems(self.source, view)]
            classes += [
                theirs.setdefault(stem, len(ours) + len(theirs))
                for stem in _stems(self.target, view)
            ]
            twins = [theirs.get(stem, -1) for stem in ours]
            views.append(View(np.array(classes, np.int32), np.array(twins, np.int32)))
        return views


def extended(known: Sequence[str], sentences: Sentences) -> tuple[tuple[str, ...], Ints]:
    """Return the known words and the sentences' others, and the tokens as positions in those."""
    numbers = dict(zip(known, range(len(known)), strict=True))
    used = np.flatnonzero(np.bincount(sentences.tokens, minlength=len(sentences.vocabulary)))
    places = np.zeros(len(sentences.vocabulary), np.int32)
    spelled = (folded(sentences.vocabulary[at]) for at in used.tolist())
    places[used] = [numbers.setdefault(word, len(numbers)) for word in spelled]
    return tuple(numbers), places[sentences.tokens]
