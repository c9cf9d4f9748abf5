"""What the lexicons say of one side's words: their translations, in all topics and in each."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.alignments import Side, Translations
from topicgrove.models.alignment.documents import ETA
from topicgrove.models.alignment.lexicon import Lexicon, ends
from topicgrove.models.alignment.state import Rows
from topicgrove.numerics.arrays import Doubles, Floats, Ints, Longs

Entry = tuple[str, str, float]  # A word, a translation, and its probability given the word.
EMPTY_WORD = (
    "NULL"  # As GIZA++ and Moses write it. No word is spelled so, as words are case-folded.
)
_USED = 2.0  # Links of a word in a topic that is listed for it.
_COMMON = 20  # Links of a word that can count as topical.
_CANDIDATES = 6


class Dictionary:
    """One side's translations, as shares of a word's links without the back-off to classes."""

    def __init__(self, lexicon: Lexicon, side: Side, smoothing: float) -> None:
        self.lexicon, self.span, self._smoothing = lexicon, lexicon.words.span(side), smoothing
        self._order = 1 if side == "source" else -1
        given, drawn = ends(lexicon.pairs)[:: self._order]
        shares = lexicon.counts / lexicon.totals[given]
        self._shares = csr_array((shares, (given, drawn)), (len(lexicon.words),) * 2)
        self._rows = self._numbered(lexicon.topic_pairs)

    @cached_property
    def numbers(self) -> dict[str, int]:
        words = self.lexicon.words.all[self.span]
        return {word: at for at, word in enumerate(words, self.span.start)}

    def chances(self, word: int) -> tuple[Ints, Doubles, Doubles]:
        """Return a word's translations, with their probabilities overall and by topic."""
        own, frequent = (slice(*m.indptr[word : word + 2]) for m in (self._shares, self._rows))
        others = np.union1d(self._shares.indices[own], self._rows.indices[frequent])
        overall, counts = np.zeros(len(others)), np.zeros((len(others), self.lexicon.n_topics))
        overall[np.searchsorted(others, self._shares.indices[own])] = self._shares.data[own]
        places = np.searchsorted(others, self._rows.indices[frequent])
        counts[places] = self.lexicon.topic_counts[self._rows.data[frequent] - 1]
        smoothed = counts + self._smoothing * overall[:, None]
        return others, overall, smoothed / (counts.sum(axis=0) + self._smoothing)

    def translations(self, word: int, top: int) -> Translations:
        (others, overall, by_topic), lexicon = self.chances(word), self.lexicon

        def best(chances: Doubles) -> list[tuple[str, float]]:
            order = np.argsort(-chances, kind="stable")[:top].tolist()
            return [(lexicon.words.all[others[at]], float(chances[at])) for at in order]

        uses = lexicon.topic_totals[word]
        topics = [z for z in np.argsort(-uses, kind="stable").tolist() if uses[z] >= _USED]
        return Translations(
            lexicon.words.all[word],
            round(float(lexicon.tokens[word].sum())),
            float(self._dependence[word]),
            best(overall),
            {topic: best(by_topic[:, topic]) for topic in topics},
        )

    def commonest(self, top: int) -> list[int]:
        return self._best(self.lexicon.totals, top)

    def most_topical(self, top: int) -> list[int]:
        """Return the words whose translations depend most on the topic. Evidence counts beside
        size, or rare words with two spellings would lead."""
        totals = self.lexicon.totals
        return self._best(self._dependence * np.sqrt(totals) * (totals >= _COMMON), top)

    def entries(
        self, mix: Doubles | None, least: float, words: Iterable[int] | None = None
    ) -> Iterator[Entry]:
        """Yield translations, the likeliest first, of all words or of some.

        `mix` is words × topics, or one row for all: the topics' weights in a word's translations.
        """
        names = self.lexicon.words.all
        for word in range(self.span.start, self.span.stop) if words is None else words:
            others, overall, by_topic = self.chances(word)
            chances = overall if mix is None else by_topic @ (mix if mix.ndim == 1 else mix[word])
            for at in np.argsort(-chances, kind="stable")[: (chances >= least).sum()].tolist():
                yield names[word], names[others[at]], float(chances[at])

    def mix(self, proportions: Doubles) -> Doubles:
        """Return words × topics: the chance that a word has a topic, in a document with these
        proportions. A topic that never uses the word says little of its translations."""
        tokens = self.lexicon.tokens.astype(np.float64)
        weights = proportions * (tokens + ETA) / (tokens[self.span] + ETA).sum(axis=0)
        return weights / weights.sum(axis=1, keepdims=True)

    def unlinked(self, least: float) -> Iterator[Entry]:
        """Yield the other side's words as translations of the empty word."""
        lexicon = self.lexicon
        other = lexicon.words.span("target" if self._order == 1 else "source")
        counts, names = lexicon.unlinked[other].astype(np.float64), lexicon.words.all[other]
        chances = counts / max(counts.sum(), 1e-30)
        for at in np.argsort(-chances, kind="stable")[: (chances >= least).sum()].tolist():
            yield EMPTY_WORD, names[at], float(chances[at])

    def gloss(self, tokens: Ints, starts: Longs, topics: Floats) -> Longs:
        """Return each token's likeliest translation under its sentence's topics. It is −1 for a
        word that is unknown or has none, and −2 for one that mostly went without a link."""
        found, lexicon = np.full(len(tokens), -1), self.lexicon
        sentences = np.repeat(np.arange(len(topics)), np.diff(starts))
        order = np.argsort(tokens, kind="stable")
        words, firsts = np.unique(tokens[order], return_index=True)
        for word, uses in zip(words.tolist(), np.split(order, firsts[1:]), strict=False):
            if word >= self.span.stop:
                break
            others, _, by_topic = self.chances(word)
            if 2 * lexicon.unlinked[word] > lexicon.tokens[word].sum():
                found[uses] = -2
            elif len(others):
                some = np.argsort(-by_topic.max(axis=1), kind="stable")[:_CANDIDATES]
                found[uses] = others[
                    some[(topics[sentences[uses]] @ by_topic[some].T).argmax(axis=1)]
                ]
        return found

    @cached_property
    def _dependence(self) -> Doubles:
        """How much likelier a link that is left out is in its topic than in all, in bits. Only
        links to words with a letter count, or the ways to write a date would lead."""
        size = len(self.lexicon.words)
        given, drawn = ends(self.lexicon.topic_pairs)[:: self._order]
        by_topic = self.lexicon.topic_counts * self._has_letter[drawn, None]
        links, total = np.bincount(given, by_topic.sum(axis=1), size), np.zeros(size)
        usual = (np.maximum(by_topic.sum(axis=1) - 1, 0) + 0.1) / (links[given] + 0.1)
        for counts in by_topic.T:
            others = np.maximum(np.bincount(given, counts, size)[given] - 1, 0)
            own = (np.maximum(counts - 1, 0) + 5 * usual) / (others + 5)
            total += np.bincount(given, counts * np.log2(own / usual), size)
        return np.maximum(total, 0) / np.maximum(links, 1)

    @cached_property
    def _has_letter(self) -> NDArray[np.bool_]:
        return np.array([any(map(str.isalpha, word)) for word in self.lexicon.words.all])

    def _best(self, scores: Doubles, top: int) -> list[int]:
        """Return the best-scoring words among those that have a letter."""
        own = (scores * self._has_letter)[self.span]
        order = np.argsort(-own, kind="stable")[: min(top, np.count_nonzero(own))]
        return (order + self.span.start).tolist()

    def _numbered(self, pairs: Rows) -> csr_array:
        numbers = np.arange(1, len(pairs.entries) + 1)
        return csr_array((numbers, ends(pairs)[:: self._order]), (len(self.lexicon.words),) * 2)
