"""Run LDA, group its topics into super-topics, and go on with PAM's sweeps."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.decomposition import NMF

from topicgrove import progress
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat.pachinko.kernels import make_scratch, sweep_layers
from topicgrove.models.flat.pachinko.model import Layers
from topicgrove.models.flat_sampler import chains as flat
from topicgrove.models.flat_sampler.chains import chain_from, chain_state
from topicgrove.models.flat_sampler.counts import word_lists
from topicgrove.models.flat_sampler.priors import Histogram, learn_asymmetric
from topicgrove.models.flat_sampler.settings import Priors, Settings
from topicgrove.models.flat_sampler.shards import Swept, cut_shards, own_counts
from topicgrove.models.flat_sampler.state import Assignments, Frozen, Shard
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.numerics.jit import compile_note
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run, Sampler

_LEARNING_GAP = 10
_GROUPED_ITEMS = 20_000
_USUAL = 0.05  # The mode of the prior on each α.


class Chain(NamedTuple):
    flat: flat.Chain
    layers: Layers


Fitted = list[tuple[TopicTable, Layers]]


def sample_layers(
    counts: csr_array,
    priors: Priors,
    settings: Settings,
    sizes: tuple[int, int],
    run: Run,
    mixture: Callable[[Fitted], Any],
) -> tuple[Fitted, list[Record]]:
    """Run PAM's chains. `sizes` are the number of super-topics, and the sweeps of LDA. `mixture`
    makes what a callback looks at."""
    (n_supers, start), modes = sizes, np.array([0, counts.shape[1]], np.uint32)
    with run.executor() as executor, compile_note():
        shards = cut_shards([counts], executor.width)
        problem = flat.Problem(shards, modes, priors, run.seed, executor)
        first = replace(problem, narrowing=flat.narrowing(start))

        def step(chains: list[Chain], sweep: int) -> tuple[list[Chain], Record]:
            chains = _advance(problem, chains, start + sweep)
            if sweep % _LEARNING_GAP == 0:
                chains = [_learn(problem, chain) for chain in chains]
            return chains, {"log_likelihood": chains[0].flat.log_likelihood}

        sampler = Sampler(
            start=lambda: [_begin(first, at, n_supers, start) for at in range(settings.n_chains)],
            step=step,
            to_state=lambda chain: chain_state(problem, chain.flat) | chain.layers._asdict(),
            from_state=lambda number, state: _resumed(problem, number, state, n_supers),
            posterior=lambda chains: mixture(_fitted(chains)),
        )
        chains, history = run.sample(
            sampler, settings.n_chains, settings.max_iter, settings.tol, flat.WINDOW
        )
    return _fitted(chains), history


def sweep_shard(
    shard: Shard, state: Assignments, model: Frozen, layers: Layers, origin: np.uint64
) -> Swept:
    """Sweep one shard, as a pure function."""
    state, scratch = Assignments(state.topics.copy(), state.flags.copy()), make_scratch(layers)
    scores = np.empty(len(shard.starts) - 1)
    sweep_layers(shard, state, model, layers.root, origin, scratch, scores)
    return Swept(state, word_lists(shard, state.topics, scratch.alpha.shape[1]), scores)


def _begin(problem: flat.Problem, number: int, n_supers: int, sweeps: int) -> Chain:
    """Start a chain from LDA. Symmetric super-topics would take long to part, so they start as the
    factors of an NMF of the items' topics."""
    chain = flat.begin(problem, number)
    with progress.task("Finding first topics", sweeps) as advance:
        for sweep in range(1, sweeps + 1):
            [chain] = flat.advance(problem, [chain], sweep)
            advance(1)
    chain = replace(chain, states=problem.executor.fetch(problem.shards, chain.states))
    n_topics, pairs = chain.alpha.shape[1], zip(problem.shards, chain.states, strict=True)
    used = vstack([own_counts(*pair, 1, n_topics) for pair in pairs], format="csr")
    used = used[:: -(-used.shape[0] // _GROUPED_ITEMS)].astype(float).sqrt()
    with warnings.catch_warnings(action="ignore"):  # It need not converge.
        factors = NMF(n_supers, init="random", max_iter=100, random_state=problem.seed).fit(used)
    weights = factors.components_ + 1e-9
    weights /= weights.sum(axis=1, keepdims=True)
    parents = weights.argmax(axis=0).astype(np.uint8)
    states = [Assignments(state.topics, parents[state.topics]) for state in chain.states]
    layers = Layers(np.full(n_supers, 0.3), 0.01 + n_topics * _USUAL * weights)
    return Chain(replace(chain, states=states), layers)


def _resumed(problem: flat.Problem, number: int, part: Section, n_supers: int) -> Chain:
    root = part.array("root", np.float64, (n_supers,), *PRIOR_RANGE)
    supers = part.array(
        "supers", np.float64, (n_supers, problem.priors.alpha.shape[1]), *PRIOR_RANGE
    )
    return Chain(chain_from(problem, number, part, n_supers), Layers(root, supers))


def _advance(problem: flat.Problem, chains: list[Chain], sweep: int) -> list[Chain]:
    kernels = [
        partial(sweep_shard, model=flat.freeze(problem, c.flat), layers=c.layers) for c in chains
    ]
    moved = flat.swept(problem, [chain.flat for chain in chains], sweep, kernels)
    return [chain._replace(flat=each) for chain, each in zip(chains, moved, strict=True)]


def _histograms(n_supers: int, n_topics: int, shard: Shard, state: Assignments) -> list[Histogram]:
    n_items, ones = len(shard.starts) - 1, np.ones(len(state.topics), np.int32)
    items = np.repeat(np.arange(n_items), np.diff(shard.starts))
    cells = (state.flags.astype(np.int64) * n_items + items, state.topics)
    counts = csr_array((ones, cells), (n_supers * n_items, n_topics))
    parts = [counts[at * n_items : (at + 1) * n_items] for at in range(n_supers)]
    totals = csr_array(counts.sum(axis=1).reshape(n_supers, n_items).T)
    return list(map(Histogram.of, [totals, *parts]))


def _learn(problem: flat.Problem, chain: Chain) -> Chain:
    count = partial(_histograms, *chain.layers.supers.shape)
    found = zip(*problem.executor.look(problem.shards, chain.flat.states, count), strict=True)
    root, *supers = (
        learn_asymmetric(reduce(Histogram.plus, parts), alpha, _USUAL).clip(*PRIOR_RANGE)
        for parts, alpha in zip(found, [chain.layers.root, *chain.layers.supers], strict=True)
    )
    only_eta = replace(problem, priors=problem.priors._replace(learns_alpha=False))
    return Chain(flat.learn_priors(only_eta, chain.flat), Layers(root, np.array(supers)))


def _fitted(chains: list[Chain]) -> Fitted:
    """Return each chain's topics and super-topics, both with the largest first."""
    result = []
    for chain, (root, supers) in chains:
        order = np.argsort(-root, kind="stable")
        result.append((chain.table(), Layers(root[order], supers[order].take(chain.order(), 1))))
    return result
