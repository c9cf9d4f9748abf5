"""Index a corpus, and run the E-step over it on threads."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from topicgrove.data.bitext import Bitext
from topicgrove.errors import InputError
from topicgrove.models.alignment import pairs as kernels
from topicgrove.models.alignment.lexicon import Lexicon
from topicgrove.models.alignment.settings import EMPTY_SHARE
from topicgrove.models.alignment.state import (
    COLUMNS,
    JUMPS,
    VIEWS,
    Beliefs,
    Corpus,
    Method,
    Rows,
    Scratch,
    Sums,
    Tables,
    Trellis,
)
from topicgrove.models.alignment.sweep import visit
from topicgrove.models.alignment.words import Words
from topicgrove.numerics.arrays import Floats, Ints, Longs
from topicgrove.numerics.lanes import LANES
from topicgrove.training.executor import Executor, stop_if_cancelled

MAX_CELLS = 2**31 - 1
_TWIN_COUNT = 1.0  # For words or classes that are spelled alike on both sides.
_EMPTY_SMOOTHING = 0.1
_EMPTY_TOKENS = 5.0  # The pseudo-counts of a word that are spread over all topics.
_CALL_CELLS = 2**19
_MOST_JOBS = 16  # Each has its own sums of all pairs.
_TALLIED_PAIRS = 5000  # Jumps have so few parameters that a sample serves.


class Passes:
    """A bitext of usable pairs, in the numbers of `words`, which go on from the `known` ones."""

    def __init__(self, bitext: Bitext, known: Words, executor: Executor) -> None:
        self.words, source, target = known.numbered(bitext)
        starts = np.concatenate([[0], np.cumsum(bitext.source.lengths * bitext.target.lengths)])
        if starts[-1] > MAX_CELLS:
            raise InputError(
                f"{bitext.name} has {starts[-1]:,} possible links, and the limit is {MAX_CELLS:,}. "
                "Fit a part with -o MODEL, and align the other parts with --using MODEL."
            )
        cells = np.empty(starts[-1], np.int32)
        self.corpus = Corpus(
            source, bitext.source.starts, target, bitext.target.starts, starts, cells
        )
        self.pairs = _numbered(self.corpus, self.words)
        self._members = [
            _members(view.classes[: len(self.words.source)], len(view.twins))
            for view in self.words.views
        ]
        self._table = np.zeros(len(self.pairs.entries) * COLUMNS, np.float32)
        self._longest = int(np.maximum(bitext.source.lengths, bitext.target.lengths).max(initial=1))
        self._runs = list(runs(starts))
        self._executor = executor
        self._n_jobs = min(executor.width, len(self._runs) or 1, _MOST_JOBS)

    def beliefs(self, n_topics: int) -> Beliefs:
        corpus, shape = self.corpus, (len(self.corpus.cell_starts) - 1, n_topics)
        return Beliefs(
            np.zeros(len(corpus.cells), np.float32),
            np.ones(shape, np.float32),
            np.ones(shape, np.float32),
            np.zeros((shape[0], 2)),
            np.zeros(len(corpus.target), np.int32),
            np.zeros(len(corpus.source), np.int32),
        )

    def run(self, lexicon: Lexicon, method: Method, beliefs: Beliefs) -> Sums:
        """Run one E-step, which rewrites `beliefs`. The sums are empty unless the method learns."""
        work = partial(self._visit, self._tables(lexicon), method, beliefs)
        total, *others = self._executor.map(work, range(self._n_jobs))
        for other in others:
            for mine, theirs in zip(total, other, strict=True):
                mine += theirs
        return total

    def _visit(self, tables: Tables, method: Method, beliefs: Beliefs, job: int) -> Sums:
        n_topics, every = beliefs.priors.shape[1], 1 + len(beliefs.priors) // _TALLIED_PAIRS
        sums = Sums(
            np.zeros(len(self.pairs.entries) * method.learns, np.int64),
            np.zeros(len(self.words), np.int64),
            np.zeros((2, JUMPS), np.int64),
            np.zeros((len(tables.topic_pairs) * method.learns, n_topics), np.int64),
        )
        longest = self._longest
        buffers = _scratch(longest, n_topics), _trellis(longest), _trellis(longest)
        for first, last in self._runs[job :: self._n_jobs]:
            stop_if_cancelled()
            visit(self.corpus, tables, method, beliefs, sums, *buffers, first, last, every)
        return sums

    def _tables(self, lexicon: Lexicon) -> Tables:
        words, row = self.words, np.zeros(len(self.words), np.float32)
        links, tokens = lexicon.totals, lexicon.tokens.sum(axis=1, dtype=np.float64)
        totals, shares = np.zeros((2, len(words), VIEWS), np.float32)

        def fill(view: int, known: Rows, values: Floats, bonus: float, column: int) -> None:
            classes, twins = words.views[view]
            arrays = known, values, self.pairs, classes, self._members[view], twins
            kernels.look_up(*arrays, bonus, row, self._table, column)

        for view, (classes, _) in enumerate(words.views):
            fill(view, lexicon.pairs, lexicon.counts, _TWIN_COUNT, view)
            totals[:, view] = np.bincount(classes, links)[classes] + _TWIN_COUNT
            class_tokens = np.bincount(classes, tokens)[classes].clip(1)
            shares[:, view] = np.maximum(tokens, 0.5) / class_tokens
        if lexicon.n_topics > 1:
            rows = np.arange(1, len(lexicon.topic_counts) + 1, dtype=np.float32)
            fill(0, lexicon.topic_pairs, rows, 0.0, VIEWS)
        empty = np.zeros(len(words), np.float32)
        for span in map(words.span, ("source", "target")):
            shares[span, 0] = np.maximum(tokens[span], 0.5) / max(tokens[span].sum(), 1)
            unlinked = lexicon.unlinked[span].astype(np.float64)
            mass = _EMPTY_SMOOTHING * unlinked.sum() + 1
            empty[span] = (
                EMPTY_SHARE * (unlinked + mass * shares[span, 0]) / (unlinked.sum() + mass)
            )
        by_topic = lexicon.topic_counts, lexicon.topic_totals, _by_topic(empty, lexicon)
        return Tables(self._table, totals, shares, empty, lexicon.jumps, *by_topic)


def _by_topic(empty: Floats, lexicon: Lexicon) -> Floats:
    """Return words × topics: the empty word's emissions, which lean to each topic's words."""
    tilted = np.zeros_like(lexicon.tokens)
    for span in map(lexicon.words.span, ("source", "target")):
        tokens = lexicon.tokens[span].astype(np.float64)
        sizes, totals = (tokens.sum(axis=0) + 1) / (tokens.sum() + 1), tokens.sum(axis=1)[:, None]
        leaning = empty[span, None] * (tokens / sizes + _EMPTY_TOKENS) / (totals + _EMPTY_TOKENS)
        known = totals[:, 0] > 0
        tilted[span] = leaning * empty[span][known].sum() / leaning[known].sum(axis=0)
        tilted[span][~known] = empty[span][~known, None]
    return tilted


def _numbered(corpus: Corpus, words: Words) -> Rows:
    """Return the target words that each source word meets. Fills the corpus's cells."""
    uses, lengths = _members(corpus.source, len(words.source)), np.diff(corpus.source_starts)
    sentence_of = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    work = np.bincount(corpus.source, np.diff(corpus.target_starts)[sentence_of], len(words.source))
    capacity = int(np.minimum(work, len(words.target)).sum())
    pairs = Rows(np.zeros(len(work) + 1, np.int64), np.empty(capacity, np.int32))
    latest = np.full(len(words), -1, np.int32)
    for first, last in runs(np.concatenate([[0], work.cumsum()]).astype(np.int64) // 16):
        kernels.number_pairs(corpus, uses, sentence_of, first, last, pairs, latest)
    return pairs._replace(entries=pairs.entries[: pairs.starts[-1]].copy())


def _members(keys: Ints, n_keys: int) -> Rows:
    starts = np.concatenate([[0], np.bincount(keys, minlength=n_keys).cumsum()])
    members = Rows(starts, np.empty(len(keys), np.int32))
    kernels.list_members(keys, members, starts.copy())
    return members


def runs(starts: Longs) -> Iterator[tuple[int, int]]:
    """Return runs of rows whose work begins at `starts`, each short enough for Ctrl-C."""
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], _CALL_CELLS))
    return pairwise(np.unique([0, *cuts, len(starts) - 1]).tolist())


def _floats(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)


def _trellis(longest: int) -> Trellis:
    width = longest + LANES
    grids = (_floats(longest * width) for _ in range(5))
    rest = longest, longest, 4 * (width + 2 * LANES), JUMPS, JUMPS * LANES
    return Trellis(*grids, *map(_floats, rest))


def _scratch(longest: int, n_topics: int) -> Scratch:
    return Scratch(
        _floats(5, longest * (longest + LANES)),
        _floats(2, longest + LANES),
        _floats(2, 2 * VIEWS + 1, longest + LANES),
        _floats(2, longest, n_topics + 1),
        _floats(n_topics),
        _floats(n_topics),
        np.zeros(n_topics, np.int32),
    )
