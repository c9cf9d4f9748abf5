"""Advance the chains: sweep the shards, add up their counts, learn the priors, and keep a mean.

α starts at 0.1, and η at 2/K within 0.01 to 0.1. A fit of under 100 sweeps starts them broader,
narrows them from sweep to sweep, and learns them once at the end. In the mean, sweep t weighs
(t/100)⁸ until 100, and t/100 after.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat_sampler.counts import added, filled_out, lists_of, tally, word_lists
from topicgrove.models.flat_sampler.priors import Histogram, learn_asymmetric, learn_symmetric
from topicgrove.models.flat_sampler.settings import Priors
from topicgrove.models.flat_sampler.shards import (
    Swept,
    follow_seeds,
    own_counts,
    start,
    sweep_shard,
)
from topicgrove.models.flat_sampler.state import Assignments, Frozen, Offsets, Shard, WordLists
from topicgrove.models.flat_sampler.table import TopicTable, padded
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.random import stream_for
from topicgrove.storage.section import Section
from topicgrove.training.executor import Call, Executor

WINDOW = 100  # Sweeps, for the stopping rule. The topics go on improving slowly for long.
FIRST_LEARNING, LEARNING_GAP = 100, 20  # Sweeps. Learned priors are sharp, and slow the mixing.
# A fit too short for that begins with the priors to be learned this much broader. It finds good
# topics in two thirds of the sweeps, but a long fit would end a little worse for it.
BROAD = 8.0
_SCORE_UNIT = 2**24  # Scores are summed as whole numbers, so that the cuts do not matter.


@dataclass(frozen=True)
class Problem:
    shards: Sequence[Shard]
    modes: Offsets  # Each mode's first word, and the end.
    priors: Priors
    seed: int
    executor: Executor
    narrowing: float = 0  # The sweeps until broad priors are down to their size.


@dataclass(frozen=True)
class Chain:
    number: int
    states: Sequence[Assignments]  # One for each shard. On a cluster they have to be fetched.
    lists: WordLists
    sizes: Doubles  # [mode, topic]
    alpha: Doubles  # [mode, topic]
    eta: Doubles  # [mode]
    sums: Floats  # [word, topic]: the weighted sum of all sweeps' counts. It grows in place.
    weight: float  # Of those sweeps together.
    log_likelihood: float = 0.0

    def order(self) -> NDArray[np.intp]:
        """Return the topics, from the largest."""
        return np.argsort(-self.sums.sum(axis=0, dtype=np.float64), kind="stable")

    def table(self) -> TopicTable:
        order = self.order()
        counts = self.sums.take(order, axis=1) / np.float32(self.weight)
        counts[counts < 1e-3 * self.eta.min()] = 0  # Traces of early sweeps only fill the file.
        return TopicTable(counts, self.alpha[:, order], self.eta)


def narrowing(sweeps: int, first_learning: int = FIRST_LEARNING) -> float:
    """Return `Problem.narrowing`: 0 in a fit that is long enough to learn its priors on the way."""
    return sweeps * (sweeps < first_learning)


def begin(problem: Problem, number: int, clusters: Ints | None = None) -> Chain:
    """Start from random topics or, in one mode, with each item's tokens in its cluster's topic."""
    priors, (n_modes, n_topics) = problem.priors, problem.priors.alpha.shape
    origin = stream_for(problem.seed, number, 0)[0]
    states = [start(s, n_modes, n_topics, priors.coupling.pivot, origin) for s in problem.shards]
    if clusters is not None:
        for shard, state in zip(problem.shards, states, strict=True):
            own, clusters = np.split(clusters, [len(shard.starts) - 1])
            state.topics[:] = np.repeat(own, np.diff(shard.starts))
    if priors.seeds is not None and priors.seeds.nnz:
        for shard, state in zip(problem.shards, states, strict=True):
            follow_seeds(shard, state, priors.seeds)
    return counted(problem, number, states)


def counted(problem: Problem, number: int, states: Sequence[Assignments]) -> Chain:
    priors, shards, n_topics = problem.priors, problem.shards, problem.priors.alpha.shape[1]
    parts = problem.executor.map(
        lambda at: word_lists(shards[at], states[at].topics, n_topics), range(len(shards))
    )
    sums = np.zeros((problem.modes[-1], n_topics), np.float32)
    lists, sizes, weight = _merge(problem, parts, sums, 0)
    return Chain(number, states, lists, sizes, priors.alpha, priors.eta, sums, weight)


def advance(problem: Problem, chains: Sequence[Chain], sweep: int) -> list[Chain]:
    shared = problem.executor.width > 1
    kernel = partial(sweep_shard, coupling=problem.priors.coupling, shared=shared)
    kernels = [partial(kernel, model=freeze(problem, chain, sweep)) for chain in chains]
    return swept(problem, chains, sweep, kernels)


def swept(
    problem: Problem, chains: Sequence[Chain], sweep: int, kernels: Sequence[Callable[..., Swept]]
) -> list[Chain]:
    """Sweep each chain with its `kernel(shard, state, origin)`, which seeds it by `origin`."""
    combine, calls = partial(_combine, problem.priors.alpha.shape[1]), []
    for chain, kernel in zip(chains, kernels, strict=True):
        origin = stream_for(problem.seed, chain.number, sweep)[0]
        calls.append(Call(chain.states, partial(_work, partial(kernel, origin=origin)), combine))
    advanced = []
    for chain, (states, results) in zip(
        chains, problem.executor.sweep(problem.shards, calls), strict=True
    ):
        parts, scores = zip(*results, strict=True)
        lists, sizes, weight = _merge(problem, parts, chain.sums, sweep)
        advanced.append(
            replace(
                chain,
                states=states,
                lists=lists,
                sizes=sizes,
                weight=chain.weight + weight,
                log_likelihood=sum(scores) / _SCORE_UNIT,
            )
        )
    return advanced


def _work(
    kernel: Callable[..., Swept], index: int, shard: Shard, state: Assignments
) -> tuple[Assignments, tuple[WordLists, int]]:
    state, lists, scores = kernel(shard, state)
    return state, (lists, int(np.rint(scores * _SCORE_UNIT).astype(np.int64).sum()))


def _combine(width: int, results: list[tuple[WordLists, int]]) -> tuple[WordLists, int]:
    parts, scores = zip(*results, strict=True)
    return reduce(partial(added, width=width), parts), sum(scores)


def freeze(problem: Problem, chain: Chain, sweep: int = FIRST_LEARNING) -> Frozen:
    left = max(1 - sweep / problem.narrowing, 0) if problem.narrowing else 0
    alpha = chain.alpha * BROAD ** (left * problem.priors.learns_alpha)
    eta = chain.eta * BROAD ** (left * np.array(problem.priors.learns_eta))
    masses = (eta * np.diff(problem.modes))[:, None]
    lists, sizes = chain.lists, chain.sizes
    if (seeds := problem.priors.seeds) is not None:
        lists = added(lists, lists_of(seeds), alpha.shape[1])
        sizes = sizes + np.bincount(seeds.indices, seeds.data, alpha.shape[1])
    return Frozen(
        filled_out(lists, alpha.shape[1]),
        padded(alpha),
        eta.astype(np.float32),
        padded(1 / (sizes + masses)),
        padded(1 / (np.maximum(sizes - 1, 0) + masses)),
    )


def _merge(
    problem: Problem, parts: Iterable[WordLists], sums: Floats, sweep: int
) -> tuple[WordLists, Doubles, float]:
    lists = reduce(partial(added, width=sums.shape[1]), parts)
    sizes, weight = np.zeros(problem.priors.alpha.shape), _weight(sweep)
    tally(lists, problem.modes, weight, sums, sizes)
    return lists, sizes, weight


def _weight(sweep: int) -> float:
    """Return the weight of a sweep in the mean of the counts, which has to be good whenever the fit
    stops. Early topics are soon out of date; later ones differ mostly by noise, which the mean
    removes."""
    age = max(sweep, 0.1) / FIRST_LEARNING
    return age ** (8 if age < 1 else 1)


def learn_priors(problem: Problem, chain: Chain) -> Chain:
    priors, (n_modes, n_topics) = problem.priors, chain.alpha.shape
    alpha, eta = chain.alpha.copy(), chain.eta.copy()

    if priors.learns_alpha:
        parts = problem.executor.look(
            problem.shards, chain.states, partial(_histograms, n_modes, n_topics)
        )
        for mode, own in enumerate(zip(*parts, strict=True)):
            usual = priors.alpha[mode].mean()
            alpha[mode] = learn_asymmetric(reduce(Histogram.plus, own), alpha[mode], usual)
    for mode in np.flatnonzero(priors.learns_eta).tolist():
        first, end = problem.modes[mode : mode + 2].tolist()
        counts = chain.lists.counts[chain.lists.starts[first] : chain.lists.starts[end]]
        sizes, usual = chain.sizes[mode], priors.eta[mode]
        eta[mode] = learn_symmetric(counts, sizes, end - first, eta[mode], usual)
    return replace(chain, alpha=alpha.clip(*PRIOR_RANGE), eta=eta.clip(*PRIOR_RANGE))


def _histograms(n_modes: int, n_topics: int, shard: Shard, state: Assignments) -> list[Histogram]:
    counts = own_counts(shard, state, n_modes, n_topics)
    return [Histogram.of(counts[mode::n_modes]) for mode in range(n_modes)]


def chain_state(problem: Problem, chain: Chain) -> dict[str, Any]:
    """Return a chain for a checkpoint. Tokens are in one row, so the shards may differ later."""
    topics, flags = zip(*problem.executor.fetch(problem.shards, chain.states), strict=True)
    learned = {key: getattr(chain, key) for key in ("alpha", "eta", "sums", "weight")}
    return {"topics": np.concatenate(topics), "flags": np.concatenate(flags), **learned}


def chain_from(problem: Problem, number: int, part: Section, n_flags: int) -> Chain:
    """Read a chain from a checkpoint. A flag has `n_flags` values. With 0, tokens have none."""
    ends, shape = np.cumsum([len(s.words) for s in problem.shards]), problem.priors.alpha.shape
    topics = part.array("topics", np.uint16, (ends[-1],), 0, shape[1] - 1)
    flags = part.array("flags", np.uint8, (ends[-1] if n_flags else 0,), 0, n_flags - 1)
    states = list(map(Assignments, np.split(topics, ends[:-1]), np.split(flags, ends[:-1])))
    return replace(
        counted(problem, number, states),
        alpha=part.array("alpha", np.float64, shape, *PRIOR_RANGE),
        eta=part.array("eta", np.float64, shape[:1], *PRIOR_RANGE),
        sums=part.array("sums", np.float32, (problem.modes[-1], shape[1]), 0),
        weight=part.number("weight", 1e-300),
    )
