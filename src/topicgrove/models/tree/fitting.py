"""From modes and settings to a fitted forest: the start, the sweeps, and the tree to show."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.models.checks import check_bags
from topicgrove.models.tree.chains import Chain, Problem, advance, cut_shards, plant, to_sample
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.forest import Forest
from topicgrove.models.tree.gaussian import Cloud
from topicgrove.models.tree.leaves import Bag
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import level_sizes, start_paths
from topicgrove.models.tree.state import Ids
from topicgrove.numerics.jit import compile_note
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import Record, Watch, through, train

_MAX_LEVEL_NODES = 4096
_TABLE_CELLS = 2**27  # Words × nodes: half a gigabyte for each thread.
_SETTLING_SWEEPS = 3


def grow_forest(
    items: Collection,
    bags: Mapping[str, csr_array],
    settings: Settings,
    seed: int,
    n_jobs: int,
    watch: Watch[Forest] | None,
) -> tuple[Forest, str | None, list[Record]]:
    """Run every chain. Returns them, the pivot, and the history of the first chain, which also
    decides when all stop."""
    check_bags(items.source, bags)
    settings.check_modes(bags, list(items.vector_modes))
    n_words = sum(counts.shape[1] for counts in bags.values())
    max_nodes = min(_MAX_LEVEL_NODES, _TABLE_CELLS // ((n_words or 1) * (settings.depth - 1)))
    sequential = settings.start == "sequential"

    with threads(n_jobs) as executor, compile_note():
        with progress.task("Finding a first tree"):
            starts: list[Ids | None] = [None] * settings.n_chains
            clouds, leaves = {}, None
            if items.vector_modes or settings.needs_clusters(list(bags)):
                clusters = _cluster(items, settings, max_nodes, seed, executor)
                clouds, leaves = settings.clouds(items, clusters[0], seed), clusters[0][:, -1]
                starts = starts if sequential else list(clusters)
            priors = settings.priors(bags, clouds, leaves)
            n_shards = 1 if sequential or priors.serial else None
            shards = cut_shards(list(bags.values()), _points(items, clouds), n_shards)
            problem = Problem(*shards, priors, max_nodes, seed)
            chains = list(executor.map(partial(plant, problem), range(len(starts)), starts))
            # A sequential start seats the items. Given paths stay put until levels suit them.
            for sweep in range(1 if sequential else _SETTLING_SWEEPS):
                chains = advance(problem, chains, sweep, executor, move=sequential)

        def step(chains: list[Chain], sweep: int) -> tuple[list[Chain], Record]:
            chains = advance(problem, chains, _SETTLING_SWEEPS + sweep, executor)
            first = chains[0]
            return chains, {"log_likelihood": first.log_likelihood, "nodes": len(first.tree.ids)}

        ends = np.cumsum([counts.shape[1] for counts in bags.values()], dtype=int)
        fitted = map(
            Bag, np.split(priors.base, ends), priors.mass.tolist(), priors.weights.tolist()
        )
        chosen = dict(zip(bags, fitted, strict=True))

        def forest(chains: list[Chain]) -> Forest:
            samples = list(executor.map(partial(to_sample, problem), chains))
            return Forest(items, chosen, clouds, samples, int(samples[0].seats.max()) + 1)

        watching = through(forest, watch)
        chains, history = train(
            step, chains, max_iter=settings.max_iter, tol=settings.tol, watch=watching
        )
        return forest(chains), list(bags)[priors.pivot] if priors.pivot >= 0 else None, history


def _points(items: Collection, clouds: Mapping[str, Cloud]) -> Points:
    """A Gaussian to the power w is one of precision w, so the weight goes into the scale."""
    parts = [
        c.points(items.vector_modes[name].vectors) * c.weight**0.5 for name, c in clouds.items()
    ]
    return np.hstack([np.empty((len(items), 0), np.float32), *parts])


def _cluster(
    items: Collection, settings: Settings, max_nodes: int, seed: int, executor: Executor
) -> list[Ids]:
    views = embed(list(items.modes.values()), seed, executor)
    sizes = level_sizes(len(items), settings.depth, settings.detail, max_nodes)
    count = settings.n_chains if settings.start == "ward" else 1  # Otherwise only priors need one.
    return list(executor.map(partial(start_paths, views, sizes, seed), range(count)))
