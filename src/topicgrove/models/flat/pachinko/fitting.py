"""Run LDA, group its topics into super-topics, and go on with PAM's sweeps."""

import warnings
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.decomposition import NMF

from topicgrove import progress
from topicgrove.models.flat import fitting as flat
from topicgrove.models.flat.counting import word_lists
from topicgrove.models.flat.pachinko.kernels import make_room, sweep_layers
from topicgrove.models.flat.pachinko.state import Layers
from topicgrove.models.flat.priors import Histogram, learn_asymmetric
from topicgrove.models.flat.settings import PRIOR_RANGE, Priors, Settings
from topicgrove.models.flat.shards import Swept, cut_shards, own_counts
from topicgrove.models.flat.state import Assignments, Frozen, Shard
from topicgrove.models.flat.table import TopicTable
from topicgrove.numerics.jit import compile_note
from topicgrove.numerics.random import stream_for
from topicgrove.training.executor import threads
from topicgrove.training.loop import Record, Watch, through, train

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
    seed: int,
    n_jobs: int,
    watch: Watch[Fitted] | None,
) -> tuple[Fitted, list[Record]]:
    """`sizes` are the number of super-topics, and the sweeps of LDA."""
    (n_supers, start), modes = sizes, np.array([0, counts.shape[1]], np.uint32)
    with threads(n_jobs) as executor, compile_note():
        narrowing = 0.75 * start * (start < flat.FIRST_LEARNING)
        problem = flat.Problem(cut_shards([counts], n_jobs), modes, priors, seed, executor)
        with progress.task("Finding first topics"):
            first = replace(problem, narrowing=narrowing)
            chains = [_begin(first, number, n_supers, start) for number in range(settings.n_chains)]

        def step(chains: list[Chain], sweep: int) -> tuple[list[Chain], Record]:
            chains = [_advance(problem, chain, start + sweep) for chain in chains]
            if sweep % _LEARNING_GAP == 0:
                chains = [_learn(problem, chain) for chain in chains]
            return chains, {"log_likelihood": chains[0].flat.log_likelihood}

        chains, history = train(
            step,
            chains,
            max_iter=settings.max_iter,
            tol=settings.tol,
            window=flat.WINDOW,
            watch=through(_fitted, watch),
        )
    return _fitted(chains), history


def sweep_shard(
    shard: Shard, state: Assignments, model: Frozen, layers: Layers, origin: np.uint64
) -> Swept:
    """A pure function of its arguments."""
    state, room = Assignments(state.topics.copy(), state.flags.copy()), make_room(layers)
    scores = np.empty(len(shard.starts) - 1)
    sweep_layers(shard, state, model, layers.root, origin, room, scores)
    return Swept(state, word_lists(shard, state.topics, room.alpha.shape[1]), scores)


def _begin(problem: flat.Problem, number: int, n_supers: int, sweeps: int) -> Chain:
    """Symmetric super-topics would take long to part, so they start as the factors of an NMF of the
    items' topics."""
    chain = flat.begin(problem, number)
    for sweep in range(1, sweeps + 1):
        chain = flat.advance(problem, chain, sweep)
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


def _advance(problem: flat.Problem, chain: Chain, sweep: int) -> Chain:
    origin = stream_for(problem.seed, chain.flat.number, sweep)[0]
    model = flat.freeze(problem, chain.flat)
    work = partial(sweep_shard, model=model, layers=chain.layers, origin=origin)
    return chain._replace(flat=flat.swept(problem, chain.flat, sweep, work))


def _learn(problem: flat.Problem, chain: Chain) -> Chain:
    n_supers, n_topics = chain.layers.supers.shape

    def histograms(shard: Shard, state: Assignments) -> list[Histogram]:
        n_items, ones = len(shard.starts) - 1, np.ones(len(state.topics), np.int32)
        items = np.repeat(np.arange(n_items), np.diff(shard.starts))
        cells = (state.flags.astype(np.int64) * n_items + items, state.topics)
        counts = csr_array((ones, cells), (n_supers * n_items, n_topics))
        parts = [counts[at * n_items : (at + 1) * n_items] for at in range(n_supers)]
        totals = csr_array(counts.sum(axis=1).reshape(n_supers, n_items).T)
        return list(map(Histogram.of, [totals, *parts]))

    found = zip(*problem.executor.map(histograms, problem.shards, chain.flat.states), strict=True)
    root, *supers = (
        learn_asymmetric(reduce(Histogram.plus, parts), alpha, _USUAL).clip(*PRIOR_RANGE)
        for parts, alpha in zip(found, [chain.layers.root, *chain.layers.supers], strict=True)
    )
    only_eta = replace(problem, priors=problem.priors._replace(learns_alpha=False))
    return Chain(flat.learn_priors(only_eta, chain.flat), Layers(root, np.array(supers)))


def _fitted(chains: list[Chain]) -> Fitted:
    """Both layers have their largest first."""
    result = []
    for chain, (root, supers) in chains:
        order = np.argsort(-root, kind="stable")
        result.append((chain.table(), Layers(root[order], supers[order].take(chain.order(), 1))))
    return result
