"""Variational EM: first Model 1, then the HMM if there is one, and last the topics.

The jumps' counts come from about 5,000 pairs. Only pairs of words with a tenth of a link have
counts by topic. A topic's evidence is the mean of both directions' logs.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from topicgrove.data.bitext import Bitext
from topicgrove.models.alignment.documents import Documents
from topicgrove.models.alignment.inference import AlignedCorpus, documents_of
from topicgrove.models.alignment.lexicon import MAX_PAIRS, Lexicon, chosen
from topicgrove.models.alignment.passes import Passes
from topicgrove.models.alignment.settings import MODEL_1_PASSES, Settings
from topicgrove.models.alignment.state import JUMPS, REACH, UNIT
from topicgrove.models.alignment.words import Words
from topicgrove.numerics.arrays import Floats, Longs
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor
from topicgrove.training.loop import Record, train

_LEAST_COUNT, _FREQUENT = 0.001, 0.1
_TOPIC_CELLS = 2**26
_JUMP_POWER = 0.85  # Agreement makes jumps look surer than they are.


def fit_bitext(
    bitext: Bitext, settings: Settings, seed: int, executor: Executor
) -> tuple[Lexicon, list[Record], AlignedCorpus]:
    """Learn a lexicon. Return it, the history, and the bitext as aligned under it."""
    with compile_note():
        passes = Passes(bitext.take(bitext.usable), Words(), executor)
        documents = documents_of(bitext, passes, settings) if settings.n_components > 1 else None
        lexicon, history = _fit_lexicon(passes, documents, settings, seed)
        return lexicon, history, AlignedCorpus.of(bitext, passes, lexicon, settings)


def _fit_lexicon(
    passes: Passes, documents: Documents | None, settings: Settings, seed: int
) -> tuple[Lexicon, list[Record]]:
    """Run the stages of EM. `documents` is None for one topic."""
    beliefs, method = passes.beliefs(1), settings.method(learns=True)
    topical = 0 if documents is None else max(1, settings.max_iter // 3)
    shared = max(1, settings.max_iter - topical)
    flat = min(MODEL_1_PASSES, shared // 2) * settings.is_chain

    def record() -> Record:
        return {"log_likelihood": float(beliefs.log_likelihoods.sum() / 2)}

    def step(is_chain: bool, lexicon: Lexicon, sweep: int) -> tuple[Lexicon, Record]:
        sums = passes.run(lexicon, method._replace(is_chain=is_chain), beliefs)
        kept = _largest(sums.pairs, _LEAST_COUNT, MAX_PAIRS)
        jumps = sums.jumps / UNIT + _first_jumps() if is_chain else lexicon.jumps
        lexicon = replace(
            lexicon,
            pairs=chosen(passes.pairs, kept),
            counts=_counts(sums.pairs[kept]),
            unlinked=_counts(sums.empty),
            jumps=_normalised(jumps ** (_JUMP_POWER if is_chain else 1)),
        )
        return lexicon, record()

    def topic_step(lexicon: Lexicon, sweep: int) -> tuple[Lexicon, Record]:
        """Update the topics. The shared lexicon stays, as more agreement only narrows it."""
        assert documents is not None
        if sweep > 1:
            evidence = documents.evidence(lexicon.tokens, len(passes.words.source), beliefs.topics)
            beliefs.priors[:] = documents.priors(beliefs.topics, evidence)
        sums = passes.run(lexicon, method, beliefs)
        tokens = documents.tokens(beliefs.topics)
        return replace(lexicon, tokens=tokens, topic_counts=_counts(sums.topic_pairs)), record()

    run = partial(train, tol=settings.tol, window=1, title="Linking")
    lexicon, history = run(partial(step, False), _empty(passes), max_iter=flat)
    lexicon, more = run(partial(step, settings.is_chain), lexicon, max_iter=shared - flat)
    history += more
    if documents is None:
        return lexicon, history
    start = documents.start(seed)
    beliefs = beliefs._replace(priors=start.copy(), topics=start)
    kept = _largest(lexicon.counts * UNIT, _FREQUENT, _TOPIC_CELLS // settings.n_components)
    lexicon = replace(
        lexicon,
        tokens=documents.tokens(start),
        topic_pairs=chosen(lexicon.pairs, kept),
        topic_counts=np.zeros((len(kept), settings.n_components), np.float32),
    )
    lexicon, more = run(topic_step, lexicon, max_iter=topical, title="Learning the topics")
    return lexicon, history + more


def _empty(passes: Passes) -> Lexicon:
    tokens = np.bincount(np.concatenate([passes.corpus.source, passes.corpus.target]))
    nothing = chosen(passes.pairs, np.empty(0, np.intp))
    return Lexicon(
        words=passes.words,
        tokens=tokens.astype(np.float32)[:, None],
        pairs=nothing,
        counts=np.empty(0, np.float32),
        topic_pairs=nothing,
        topic_counts=np.empty((0, 1), np.float32),
        unlinked=np.zeros(len(tokens), np.float32),
        jumps=_normalised(_first_jumps()),
    )


def _first_jumps() -> Floats:
    """Return jump weights that favour the next position. Later they are the prior's counts."""
    weights = np.exp(-np.abs(np.arange(JUMPS) - REACH - 1) / 3)
    weights[-1] = 1
    return np.tile(weights, (2, 1)).astype(np.float32)


def _normalised(jumps: np.ndarray) -> Floats:
    return (jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32)


def _counts(sums: Longs) -> Floats:
    return (sums / UNIT).astype(np.float32)


def _largest(sums: np.ndarray, least: float, most: int) -> np.ndarray:
    kept = np.flatnonzero(sums > least * UNIT)
    return (
        kept if len(kept) <= most else np.sort(kept[np.argsort(-sums[kept], kind="stable")[:most]])
    )
