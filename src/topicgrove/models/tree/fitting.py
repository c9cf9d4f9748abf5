"""From modes and settings to a fitted forest: the start, the sweeps, and the tree to show."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.models.tree.chains import Chain, Problem, advance, cut_shards, plant, to_sample
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import level_sizes, start_paths
from topicgrove.models.tree.state import Ids, Priors, Sample
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor, threads
from topicgrove.training.loop import Record, train

MAX_WORDS = 1_000_000
MAX_TOKENS = 2**31 - 1
MAX_MODES = 32
_MAX_LEVEL_NODES = 4096
_TABLE_CELLS = 2**27  # Words × nodes: half a gigabyte for each thread.
_SETTLING_SWEEPS = 3


def sample_trees(
    items: Collection, bags: Mapping[str, csr_array], settings: Settings, seed: int, n_jobs: int
) -> tuple[Priors, list[Sample], list[Record]]:
    """Run every chain. The history is that of the first, which also decides when all stop."""
    _check_size(items.source, bags)
    settings.check_modes(list(bags))
    n_words = sum(counts.shape[1] for counts in bags.values())
    max_nodes = min(_MAX_LEVEL_NODES, _TABLE_CELLS // (n_words * (settings.depth - 1)))
    sequential = settings.start == "sequential"

    with threads(n_jobs) as executor, compile_note():
        with progress.task("Finding a first tree"):
            starts: list[Ids | None] = [None] * settings.n_chains
            if settings.needs_clusters(list(bags)):
                starts = list(_cluster(items, settings, max_nodes, seed, executor))
            priors = settings.priors(bags, None if starts[0] is None else starts[0][:, -1])
            shards = cut_shards(list(bags.values()), 1 if sequential or priors.serial else None)
            problem = Problem(*shards, priors, max_nodes, seed)
            starts = [None] * len(starts) if sequential else starts
            chains = list(executor.map(partial(plant, problem), range(len(starts)), starts))
            # A sequential start seats the items. Given paths stay put until levels suit them.
            for sweep in range(1 if sequential else _SETTLING_SWEEPS):
                chains = advance(problem, chains, sweep, executor, move=sequential)

        def step(chains: list[Chain], sweep: int) -> tuple[list[Chain], Record]:
            chains = advance(problem, chains, _SETTLING_SWEEPS + sweep, executor)
            first = chains[0]
            return chains, {"log_likelihood": first.log_likelihood, "nodes": len(first.tree.ids)}

        chains, history = train(step, chains, max_iter=settings.max_iter, tol=settings.tol)
        return priors, list(executor.map(partial(to_sample, problem), chains)), history


def _cluster(
    items: Collection, settings: Settings, max_nodes: int, seed: int, executor: Executor
) -> list[Ids]:
    views = embed(list(items.modes.values()), seed, executor)
    sizes = level_sizes(len(items), settings.depth, settings.detail, max_nodes)
    return list(executor.map(partial(start_paths, views, sizes, seed), range(settings.n_chains)))


def _check_size(source: str, bags: Mapping[str, csr_array]) -> None:
    for amount, limit, unit, cure in [
        (len(bags), MAX_MODES, "modes", "Leave some out."),
        (sum(c.shape[1] for c in bags.values()), MAX_WORDS, "words", "Drop some with --min-df."),
        (sum(c.sum(dtype=np.int64) for c in bags.values()), MAX_TOKENS, "tokens", "Fit a sample."),
    ]:
        if amount > limit:
            raise InputError(f"{source} has {amount:,} {unit}, and a tree takes {limit:,}. {cure}")
