"""Read a bitext under a fitted model: its links, its documents' topics, and its probability.

The probability sums the topics out for each sentence pair or, in BiTAM-3, for each link. An unknown
word counts as half a token of the fitted text.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.alignments import Alignments, Links
from topicgrove.data.bitext import MAX_SENTENCE, Bitext
from topicgrove.models.alignment.documents import Documents, number_documents
from topicgrove.models.alignment.lexicon import Lexicon
from topicgrove.models.alignment.passes import Passes, runs
from topicgrove.models.alignment.settings import THRESHOLD, Settings
from topicgrove.models.alignment.state import Beliefs, Corpus
from topicgrove.models.alignment.symmetrize import OFFERED, TAKEN, grow
from topicgrove.numerics.arrays import Doubles, Ints, Longs
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor

_READING_PASSES = 4


def documents_of(bitext: Bitext, passes: Passes, settings: Settings, n_sides: int = 2) -> Documents:
    """Group pairs into documents. `passes` holds the bitext's usable pairs."""
    ids, of_pair = number_documents(bitext.documents, len(bitext))
    corpus = passes.corpus
    sides = [(corpus.source, corpus.source_starts), (corpus.target, corpus.target_starts)]
    return Documents.of(
        sides[:n_sides], len(passes.words), of_pair[bitext.usable], len(ids), settings
    )


@dataclass(frozen=True, eq=False)
class AlignedCorpus:
    bitext: Bitext
    corpus: Corpus  # Of its usable pairs.
    beliefs: Beliefs
    documents: Documents | None

    @classmethod
    def of(
        cls, bitext: Bitext, passes: Passes, lexicon: Lexicon, settings: Settings,
        scores: bool = False,
    ) -> "AlignedCorpus":  # fmt: skip
        """Align a bitext. With `scores`, topics come from the source side alone."""
        lexicon, documents = lexicon.widened(passes.words), None
        beliefs = passes.beliefs(lexicon.n_topics)
        if lexicon.n_topics > 1:
            documents = documents_of(bitext, passes, settings, 1 if scores else 2)
            beliefs.priors[:] = documents.read(lexicon.tokens, len(passes.words.source))[1]
            if settings.variant != 2 and not scores and not settings.reads_alike:
                _follow_links(passes, lexicon, documents, beliefs)
        passes.run(lexicon, settings.method(scores=scores), beliefs)
        return cls(bitext, passes.corpus, beliefs, documents)

    def proportions(self) -> Doubles:
        if self.documents is None:
            return np.ones((len(set(self.bitext.documents or range(len(self.bitext)))), 1))
        return self.documents.proportions(self.beliefs.topics)

    def alignments(self, rule: Links) -> Alignments:
        cells, corpus = self._cells(rule), self.corpus
        counts = np.diff(np.searchsorted(cells, corpus.cell_starts))
        offsets = cells - np.repeat(corpus.cell_starts[:-1], counts)
        links = np.divmod(offsets, np.repeat(np.diff(corpus.target_starts), counts))
        sizes = np.zeros(len(self.bitext) + 1, np.int64)
        sizes[1:][self.bitext.usable] = counts
        positions = np.column_stack(links).astype(np.int16)
        return Alignments(sizes.cumsum(), positions, self.beliefs.links[cells])

    def _cells(self, rule: Links) -> NDArray[np.intp]:
        if rule == "both":
            return np.flatnonzero(self.beliefs.links > THRESHOLD)
        forward, reverse = self._directions
        if rule == "grow-diag-final-and":
            marks = np.zeros(len(self.beliefs.links), np.int32)
            linked = np.zeros(2 * MAX_SENTENCE, np.int32)
            marks[forward] += OFFERED
            marks[reverse] += OFFERED
            for first, last in runs(self.corpus.cell_starts):
                grow(self.corpus, self.beliefs, marks, linked, first, last)
            return np.flatnonzero(marks == TAKEN)
        if rule in ("forward", "reverse"):
            return np.sort(forward) if rule == "forward" else reverse
        return (np.union1d if rule == "union" else np.intersect1d)(forward, reverse)

    @cached_property
    def _directions(self) -> tuple[Longs, Longs]:
        """The cells that each direction chose."""
        corpus, widths = self.corpus, np.diff(self.corpus.target_starts)

        def choices(best: Ints, starts: Longs) -> tuple[Longs, Longs, Ints]:
            tokens = np.flatnonzero(best >= 0)
            pairs = np.searchsorted(starts, tokens, "right") - 1
            return pairs, tokens - starts[pairs], best[tokens]

        pairs, j, i = choices(self.beliefs.best_source, corpus.target_starts)
        forward = corpus.cell_starts[pairs] + i * widths[pairs] + j
        pairs, source, target = choices(self.beliefs.best_target, corpus.source_starts)
        return forward, corpus.cell_starts[pairs] + source * widths[pairs] + target


def _follow_links(passes: Passes, lexicon: Lexicon, documents: Documents, beliefs: Beliefs) -> None:
    """Set the pairs' priors by θ as the links alone give it, as in BiTAM-1 and BiTAM-3, whose
    topics say nothing of which source words occur. The first pass weighs all topics alike."""
    method = documents.settings.method()
    beliefs.priors[:] = 1 / lexicon.n_topics
    for done in range(_READING_PASSES):
        passes.run(lexicon, method._replace(by_word=method.by_word or not done), beliefs)
        beliefs.priors[:] = documents.priors(beliefs.topics, 0.0)


def read_pairs(
    bitext: Bitext, lexicon: Lexicon, settings: Settings, scores: bool, executor: Executor
) -> AlignedCorpus:
    with compile_note():
        passes = Passes(bitext.take(bitext.usable), lexicon.words, executor)
        return AlignedCorpus.of(bitext, passes, lexicon, settings, scores)
