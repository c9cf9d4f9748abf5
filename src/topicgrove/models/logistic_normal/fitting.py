"""Variational EM from the topics of a short LDA, until held-out tokens stop gaining."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.flat_sampler import settings as lda
from topicgrove.models.flat_sampler.fitting import sample_tables
from topicgrove.models.flat_sampler.table import padded
from topicgrove.models.logistic_normal import updates
from topicgrove.models.logistic_normal.inference import (
    Expectations,
    as_documents,
    read_documents,
    score_documents,
)
from topicgrove.models.logistic_normal.prevalence import regress
from topicgrove.models.logistic_normal.settings import Settings
from topicgrove.models.logistic_normal.state import Parameters
from topicgrove.models.logistic_normal.words import count_topics
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import Record, train
from topicgrove.training.run import Run

WINDOW = 3  # EM steps, for the stopping rule.
_DAMPING = 0.5  # The old topics' share in the new. A mean over sweeps is smoother than EM's.
_HELD_SHARE, _FEWEST_HELD, _MOST_HELD = 0.02, 500, 20_000
_STEPS = 10  # Of a document in one E-step. It goes on from there in the next.
BATCH_WORK = 5e7


@dataclass(frozen=True)
class Problem:
    counts: csr_array
    rows: Ints  # [document]: its row of the parameters.
    times: Doubles  # [epoch], from 0 to 1.
    eta: float
    settings: Settings
    executor: Executor
    design: Doubles  # [document, term]. Without covariates it has no columns.


class State(NamedTuple):
    model: Parameters
    gamma: Doubles  # [document, topic]
    sizes: Doubles  # [topic]: its tokens and the prior's.
    coefficients: Doubles  # [term, topic]


def fit_parameters(
    counts: csr_array, rows: Ints, times: Doubles, design: Doubles, settings: Settings, run: Run
) -> tuple[State, float, list[Record]]:
    """Return the last state, η and the history. A last step takes the held-out tokens in."""
    seen, held = _hold_out(counts, run.seed)
    first = lda.Settings.check(settings.of_start(int(counts.sum(dtype=np.int64))))
    priors = first.priors("X", {"words": seen})
    [table], _ = sample_tables([seen], priors, first, Run(run.seed, run.n_jobs))
    eta = float(table.eta[0])
    with threads(run.n_jobs) as executor, compile_note():
        problem = Problem(seen, rows, times, eta, settings, executor, design)
        sizes = table.counts.sum(axis=0, dtype=np.float64) + eta * counts.shape[1]
        state = _begin(problem, updates.pooled_topics(table.counts, eta), sizes)

        def step(state: State, _: int) -> tuple[State, Record]:
            state, reading = em_step(problem, state)
            scored = held if held.nnz else seen
            scores = score_documents(scored, rows, reading.shares(), state.model.topics)
            return state, {"log_likelihood": scores.sum(), "steps": float(reading.steps.mean())}

        state, history = train(
            step,
            state,
            max_iter=settings.max_iter,
            tol=settings.tol,
            window=WINDOW,
            callback=run.callback,
            title="Learning",
        )
        if held.nnz and history:
            state, _ = em_step(replace(problem, counts=counts), state)
    return state, eta, history


def em_step(problem: Problem, state: State) -> tuple[State, Expectations]:
    counts, rows, times, settings = problem.counts, problem.rows, problem.times, problem.settings
    used = np.diff(counts.indptr) > 0
    reading = read_documents(
        counts[used],
        rows[used],
        state.model,
        settings.tangent,
        problem.executor,
        state.gamma[used],
        _STEPS,
        problem.design[used] @ state.coefficients,
    )
    coefficients = regress(problem.design[used], reading.means - state.model.means[rows[used]])
    shifts = problem.design @ coefficients
    rest = reading._replace(means=reading.means - shifts[used])
    means, covariances = updates.gaussians(rest, rows[used], times, settings.penalty)
    gamma, variances = state.model.means[rows] + shifts, np.zeros_like(state.gamma)
    gamma[used], variances[used] = reading.means, reading.variances
    reading = reading._replace(means=gamma, variances=variances)

    expected = _expected_counts(problem, state, reading.shares())[..., : gamma.shape[1]]
    pooled, topics = expected.sum(axis=0), state.model.topics.copy()
    fresh = topics[..., : gamma.shape[1]]
    fresh[0] = updates.pooled_topics(pooled, problem.eta)
    if len(times):
        steps = settings.drift * np.diff(times)[:, None, None] / _burstiness(counts)[:, None]
        fresh[1:] = updates.walking_topics(expected, fresh[1:], problem.eta, steps)
    topics += _DAMPING * (state.model.topics - topics)
    sizes = pooled.sum(axis=0, dtype=np.float64) + problem.eta * len(pooled)
    return State(Parameters(topics, means, covariances), gamma, sizes, coefficients), reading


def _begin(problem: Problem, topics: Floats, sizes: Doubles) -> State:
    """Start with the Gaussian of the documents' proportions under a broad one."""
    n_rows, n_topics = len(problem.times) + 1, len(sizes)
    used = np.diff(problem.counts.indptr) > 0
    rows, stack = np.zeros(used.sum(), np.int32), padded(topics)[None]
    broad = Parameters(stack, np.log(sizes / sizes.mean())[None], 6 * np.eye(n_topics)[None])
    reading = read_documents(problem.counts[used], rows, broad, False, problem.executor, None, 30)
    gamma = np.zeros((len(used), n_topics))
    gamma[used], mean, covariance = updates.first_gaussian(reading.proportions())
    model = Parameters._make(
        np.repeat(array, n_rows, axis=0) for array in (stack, mean[None], covariance[None])
    )
    return State(model, gamma, sizes, np.zeros((problem.design.shape[1], n_topics)))


def _expected_counts(problem: Problem, state: State, shares: Floats) -> Floats:
    """Return rows × words × topics. Tasks share no words, so no sum depends on the threads."""
    by_word, topics = csr_array(problem.counts.T), state.model.topics
    out, own = np.zeros_like(topics), padded(1 / state.sizes)
    cuts = np.flatnonzero(np.diff(by_word.indptr[1:] * float(len(own)) // BATCH_WORK)) + 1

    def count(span: tuple[int, int]) -> None:
        part, fresh = as_documents(by_word[slice(*span)]), np.empty_like(own)
        count_topics(part, span[0], problem.rows, shares, topics, own, fresh, out)

    list(problem.executor.map(count, pairwise([0, *cuts.tolist(), by_word.shape[0]])))
    return out


def _burstiness(counts: csr_array) -> Doubles:
    """Return how often a token's document has its word. One document that repeats a word is no
    trend, so the word's counts say that much less of an epoch."""
    squares = np.bincount(counts.indices, np.square(counts.data, dtype=float), counts.shape[1])
    return (squares + 1) / (counts.sum(axis=0, dtype=float) + 1)


def _hold_out(counts: csr_array, seed: int) -> tuple[csr_array, csr_array]:
    """Split the tokens into seen and held-out ones. A small corpus holds none out."""
    total = counts.sum(dtype=np.int64)
    share = min(_HELD_SHARE, _MOST_HELD / total) * (_HELD_SHARE * total >= _FEWEST_HELD)
    held = counts.copy()
    held.data = np.random.default_rng(seed).binomial(counts.data, share).astype(np.int32)
    held.eliminate_zeros()
    return counts - held, held
