"""Run the chains: sweep the shards, add up their counts, learn the priors, and keep a mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.models.flat.counting import added, filled_out, tally, word_lists
from topicgrove.models.flat.priors import Histogram, learn_asymmetric, learn_symmetric
from topicgrove.models.flat.settings import PRIOR_RANGE, Priors, Settings
from topicgrove.models.flat.shards import Swept, cut_shards, own_counts, start, sweep_shard
from topicgrove.models.flat.state import (
    Assignments,
    Doubles,
    Floats,
    Frozen,
    Offsets,
    Shard,
    WordLists,
)
from topicgrove.models.flat.table import TopicTable, padded
from topicgrove.numerics.jit import compile_note
from topicgrove.numerics.random import stream_for
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import Record, Watch, through, train

WINDOW = 100  # Sweeps, for the stopping rule. The topics go on improving slowly for long.
FIRST_LEARNING, LEARNING_GAP = 100, 20  # Sweeps. Learned priors are sharp, and slow the mixing.
# A fit too short for that begins with the priors to be learned this much broader. It finds good
# topics in two thirds of the sweeps, but a long fit would end a little worse for it.
BROAD = 20.0


@dataclass(frozen=True)
class Problem:
    shards: list[Shard]
    modes: Offsets  # Each mode's first word, and the end.
    priors: Priors
    seed: int
    executor: Executor
    narrowing: float = 0  # The sweeps until broad priors are down to their size.


@dataclass(frozen=True)
class Chain:
    number: int
    states: Sequence[Assignments]  # One for each shard.
    lists: WordLists
    sizes: Doubles  # [mode, topic]
    alpha: Doubles  # [mode, topic]
    eta: Doubles  # [mode]
    sums: Floats  # [word, topic]: the weighted sum of all sweeps' counts. It grows in place.
    weight: float  # Of those sweeps together.
    log_likelihood: float = 0.0

    def order(self) -> NDArray[np.intp]:
        """The topics, from the largest."""
        return np.argsort(-self.sums.sum(axis=0, dtype=np.float64), kind="stable")

    def table(self) -> TopicTable:
        order = self.order()
        counts = self.sums.take(order, axis=1) / np.float32(self.weight)
        counts[counts < 1e-3 * self.eta.min()] = 0  # Traces of early sweeps only fill the file.
        return TopicTable(counts, self.alpha[:, order], self.eta)


def sample_tables(
    bags: Sequence[csr_array],
    priors: Priors,
    settings: Settings,
    seed: int,
    n_jobs: int,
    watch: Watch[list[TopicTable]] | None,
) -> tuple[list[TopicTable], list[Record]]:
    """Each chain's topics, and the history of the first chain, which decides when all stop."""
    modes = np.cumsum([0, *(bag.shape[1] for bag in bags)]).astype(np.uint32)
    with threads(n_jobs) as executor, compile_note():
        # A watch may end the fit at any look, so the priors are learned before each.
        first, gap = (watch.every, watch.every) if watch else (FIRST_LEARNING, LEARNING_GAP)
        is_short = settings.max_iter < first
        narrowing = 0.75 * settings.max_iter * is_short
        problem = Problem(cut_shards(bags, n_jobs), modes, priors, seed, executor, narrowing)

        def step(chains: list[Chain], sweep: int) -> tuple[list[Chain], Record]:
            chains = [advance(problem, chain, sweep) for chain in chains]
            if sweep >= first and (sweep - first) % gap == 0:
                chains = [learn_priors(problem, chain) for chain in chains]
            return chains, {"log_likelihood": chains[0].log_likelihood}

        def tables(chains: list[Chain]) -> list[TopicTable]:
            return [chain.table() for chain in chains]

        chains, history = train(
            step,
            [begin(problem, number) for number in range(settings.n_chains)],
            max_iter=settings.max_iter,
            tol=settings.tol,
            window=WINDOW,
            watch=through(tables, watch),
        )
        if is_short and history:
            chains = [learn_priors(problem, chain) for chain in chains]
    return tables(chains), history


def begin(problem: Problem, number: int) -> Chain:
    priors, (n_modes, n_topics) = problem.priors, problem.priors.alpha.shape
    origin = stream_for(problem.seed, number, 0)[0]
    states = [start(s, n_modes, n_topics, priors.coupling.pivot, origin) for s in problem.shards]
    topics = [state.topics for state in states]
    parts = problem.executor.map(partial(word_lists, width=n_topics), problem.shards, topics)
    sums = np.zeros((problem.modes[-1], n_topics), np.float32)
    lists, sizes, weight = _merge(problem, list(parts), sums, 0)
    return Chain(number, states, lists, sizes, priors.alpha, priors.eta, sums, weight)


def advance(problem: Problem, chain: Chain, sweep: int) -> Chain:
    origin = stream_for(problem.seed, chain.number, sweep)[0]
    work = partial(
        sweep_shard,
        model=freeze(problem, chain, sweep),
        coupling=problem.priors.coupling,
        origin=origin,
    )
    return swept(problem, chain, sweep, work)


def swept(
    problem: Problem, chain: Chain, sweep: int, work: Callable[[Shard, Assignments], Swept]
) -> Chain:
    states, parts, scores = zip(
        *problem.executor.map(work, problem.shards, chain.states), strict=True
    )
    lists, sizes, weight = _merge(problem, parts, chain.sums, sweep)
    return replace(
        chain,
        states=states,
        lists=lists,
        sizes=sizes,
        weight=chain.weight + weight,
        log_likelihood=float(np.concatenate(scores).sum()),
    )


def freeze(problem: Problem, chain: Chain, sweep: int = FIRST_LEARNING) -> Frozen:
    left = max(1 - sweep / problem.narrowing, 0) if problem.narrowing else 0
    alpha = chain.alpha * BROAD ** (left * problem.priors.learns_alpha)
    eta = chain.eta * BROAD ** (left * np.array(problem.priors.learns_eta))
    masses = (eta * np.diff(problem.modes))[:, None]
    return Frozen(
        filled_out(chain.lists, alpha.shape[1]),
        padded(alpha),
        eta.astype(np.float32),
        padded(1 / (chain.sizes + masses)),
        padded(1 / (np.maximum(chain.sizes - 1, 0) + masses)),
    )


def _merge(
    problem: Problem, parts: Sequence[WordLists], sums: Floats, sweep: int
) -> tuple[WordLists, Doubles, float]:
    lists = reduce(partial(added, width=sums.shape[1]), parts)
    sizes, weight = np.zeros(problem.priors.alpha.shape), _weight(sweep)
    tally(lists, problem.modes, weight, sums, sizes)
    return lists, sizes, weight


def _weight(sweep: int) -> float:
    """Of a sweep in the mean of the counts, which has to be good whenever the fit stops. Early
    topics are soon out of date; later ones differ mostly by noise, which the mean removes."""
    age = max(sweep, 0.1) / FIRST_LEARNING
    return age ** (8 if age < 1 else 1)


def learn_priors(problem: Problem, chain: Chain) -> Chain:
    priors, (n_modes, n_topics) = problem.priors, chain.alpha.shape
    alpha, eta = chain.alpha.copy(), chain.eta.copy()

    def histograms(shard: Shard, state: Assignments) -> list[Histogram]:
        counts = own_counts(shard, state, n_modes, n_topics)
        return [Histogram.of(counts[mode::n_modes]) for mode in range(n_modes)]

    if priors.learns_alpha:
        parts = problem.executor.map(histograms, problem.shards, chain.states)
        for mode, own in enumerate(zip(*parts, strict=True)):
            usual = priors.alpha[mode].mean()
            alpha[mode] = learn_asymmetric(reduce(Histogram.plus, own), alpha[mode], usual)
    for mode in np.flatnonzero(priors.learns_eta).tolist():
        first, end = problem.modes[mode : mode + 2].tolist()
        counts = chain.lists.counts[chain.lists.starts[first] : chain.lists.starts[end]]
        sizes, usual = chain.sizes[mode], priors.eta[mode]
        eta[mode] = learn_symmetric(counts, sizes, end - first, eta[mode], usual)
    return replace(chain, alpha=alpha.clip(*PRIOR_RANGE), eta=eta.clip(*PRIOR_RANGE))
