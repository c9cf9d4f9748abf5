"""What a bilingual model returns: links between words, and translations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.answers import Row
from topicgrove.data.topics import TopicList

Side = Literal["source", "target"]
Links = Literal["both", "forward", "reverse", "intersection", "union", "grow-diag-final-and"]


@dataclass(frozen=True)
class Alignment:
    """One pair's links as (source, target) positions from 0, with the probability of each."""

    links: list[tuple[int, int]]
    probabilities: list[float]

    def __str__(self) -> str:
        return " ".join(f"{source}-{target}" for source, target in self.links)


@dataclass(frozen=True, eq=False, repr=False)
class Alignments:
    """An `Alignment` for each pair. Index it, iterate over it, or take its `lines()`.

    Its arrays may change. Pair n has the links from `starts[n]` to `starts[n + 1]`.
    """

    starts: NDArray[np.int64]
    links: NDArray[np.int16]  # [link, side], in rising order within a pair.
    probabilities: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Alignment:
        row = range(len(self))[row]
        span = slice(*self.starts[row : row + 2])
        chances = self.probabilities[span].astype(np.float64).round(4)
        return Alignment([(i, j) for i, j in self.links[span].tolist()], chances.tolist())

    def __iter__(self) -> Iterator[Alignment]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Alignments of {len(self):,} pairs, with {len(self.links):,} links>"

    def lines(self) -> Iterator[str]:
        """Yield a Pharaoh line for each pair, such as "0-0 1-2"."""
        sizes = self.links.max(axis=0, initial=0) + 1
        spelled = np.array([[f"{i}-{j}" for j in range(sizes[1])] for i in range(sizes[0])], object)
        words = spelled[self.links[:, 0], self.links[:, 1]].tolist()
        return (" ".join(words[first:last]) for first, last in pairwise(self.starts.tolist()))


@dataclass(frozen=True)
class Translations:
    """A word's likeliest translations with their probabilities, in all topics and in each.

    `dependence` is the information that the topic gives about the translation, in bits an
    occurrence, less what chance would give.
    """

    word: str
    count: int  # Of the word in the fitted text.
    dependence: float
    overall: list[tuple[str, float]]
    by_topic: Mapping[int, list[tuple[str, float]]]  # For the topics that use the word.

    def rows(self) -> Iterator[Row]:
        for topic, pairs in [(None, self.overall), *self.by_topic.items()]:
            for other, chance in pairs:
                yield {
                    "word": self.word,
                    "topic": topic,
                    "translation": other,
                    "probability": chance,
                }


@dataclass(frozen=True)
class AlignedPair:
    """One fitted pair, with the links that the fit gave it and every likely link's probability."""

    line: int  # From 1.
    document: str | None
    topic: int  # Its likeliest.
    source: list[str]
    target: list[str]
    links: list[tuple[int, int]]
    cells: list[tuple[int, int, float]]  # Those of 0.02 or more.


@dataclass(frozen=True, eq=False)
class BilingualReportData:
    """All that the page shows of a bilingual model. Hand it on; its fields may change.

    A topic's `top` has "source" and "target".
    """

    model: str
    name: str  # Of the bitext.
    n_pairs: int
    topics: TopicList
    words: Mapping[Side, Sequence[Translations]]  # The commonest of each side.
    topical: Mapping[Side, Sequence[Translations]]  # Those that depend most on the topic.
    pairs: Sequence[AlignedPair]  # A sample.
