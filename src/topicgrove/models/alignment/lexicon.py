"""A fitted bilingual model: expected counts, from which its probabilities follow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.models.alignment.state import Rows
from topicgrove.models.alignment.words import Words
from topicgrove.numerics.arrays import Doubles, Floats, Ints

MAX_PAIRS = 2**24 - 1  # A float32 in the table holds a pair's row.


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The expected counts of links between words, which both directions share."""

    words: Words
    tokens: Floats  # [word, topic]
    pairs: Rows  # For each source word, the target words that it is linked to.
    counts: Floats  # [pair]
    topic_pairs: Rows  # The frequent pairs. With one topic there are none.
    topic_counts: Floats  # [frequent pair, topic]
    unlinked: Floats  # [word]
    jumps: Floats  # [direction, JUMPS]: probabilities.

    @property
    def n_topics(self) -> int:
        return self.tokens.shape[1]

    @cached_property
    def totals(self) -> Doubles:
        """Each word's links."""
        return self._by_word(self.pairs, self.counts)

    @cached_property
    def topic_totals(self) -> Floats:
        """Words × topics: each word's links in each topic."""
        each = [self._by_word(self.topic_pairs, counts) for counts in self.topic_counts.T]
        return np.column_stack(each).astype(np.float32)

    def _by_word(self, pairs: Rows, counts: Floats) -> Doubles:
        return np.add(*(np.bincount(end, counts, len(self.words)) for end in ends(pairs)))

    def widened(self, words: Words) -> Self:
        """Return the lexicon renumbered for `words`, which extend its own on both sides."""
        n, gap = len(self.words.source), len(words.source) - len(self.words.source)
        places = np.arange(len(self.words)) + gap * (np.arange(len(self.words)) >= n)

        def spread(values: Floats) -> Floats:
            wide = np.zeros((len(words), *values.shape[1:]), np.float32)
            wide[places] = values
            return wide

        def moved(pairs: Rows) -> Rows:
            return Rows(np.pad(pairs.starts, (0, gap), "edge"), pairs.entries + np.int32(gap))

        return replace(
            self,
            words=words,
            tokens=spread(self.tokens),
            pairs=moved(self.pairs),
            topic_pairs=moved(self.topic_pairs),
            unlinked=spread(self.unlinked),
        )


def ends(pairs: Rows) -> tuple[Ints, Ints]:
    """Return each pair's source and target word."""
    sources = np.arange(len(pairs.starts) - 1, dtype=np.int32)
    return np.repeat(sources, np.diff(pairs.starts)), pairs.entries


def chosen(pairs: Rows, kept: NDArray[np.intp]) -> Rows:
    return Rows(np.searchsorted(kept, pairs.starts).astype(np.int64), pairs.entries[kept])
