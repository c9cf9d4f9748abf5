"""From modes and settings to a posterior: the start, the sweeps, and the tree to show."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.guide import Guide
from topicgrove.models.checks import check_bags
from topicgrove.models.tree.chains import (
    Chain,
    Problem,
    advance,
    chain_from,
    chain_state,
    cut_shards,
    fetched,
    init_chain,
    to_sample,
)
from topicgrove.models.tree.guide import Assignment
from topicgrove.models.tree.initial import dirichlet_priors, find_start
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.state import Ids
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor
from topicgrove.training.loop import Record
from topicgrove.training.run import Run, Sampler

_MAX_LEVEL_NODES = 4096
_TABLE_CELLS = 2**27  # Words × nodes: half a gigabyte for each thread.
_BURN_IN_SWEEPS = 3


class Sampled(NamedTuple):
    posterior: TreePosterior
    pivot: str | None
    history: list[Record]  # Of the first chain, which also decides when all stop.
    assignment: Assignment | None  # Under a guide.


def sample_trees(
    items: Collection, bags: Mapping[str, csr_array], settings: Settings, guide: Guide, run: Run
) -> Sampled:
    """Run every chain."""
    check_bags(items.source, bags)
    settings.check_modes(bags, list(items.vector_modes))
    max_nodes = max_level_nodes(bags, settings.depth)
    with run.executor() as executor, compile_note():
        with progress.task("Finding a first tree"):
            start = find_start(items, bags, settings, guide, max_nodes, run.seed, executor)
            n_shards = 1 if start.paths is None or start.priors.serial else None
            shards = cut_shards(list(bags.values()), start.points, n_shards)
        n_shared = sum(prior.spreads.shape[1] for prior in start.vector_priors.values())
        problem = Problem(*shards, start.priors, max_nodes, run.seed, n_shared=n_shared)
        start = replace(start, points=start.points[:0].copy())  # The shards hold them now.
        word_priors = dirichlet_priors(bags, start.priors)

        def posterior(chains: list[Chain]) -> TreePosterior:
            samples = [to_sample(problem, fetched(problem, chain, executor)) for chain in chains]
            return TreePosterior(items, word_priors, start.vector_priors, samples, samples[0].paths)

        sampler = Sampler(
            start=partial(first_chains, problem, start.paths, settings.n_chains, executor),
            step=partial(step, problem, executor),
            to_state=lambda chain: chain_state(fetched(problem, chain, executor)),
            from_state=partial(chain_from, problem),
            posterior=posterior,
        )
        chains, history = run.sample(sampler, settings.n_chains, settings.max_iter, settings.tol)
        pivot = list(bags)[start.priors.pivot] if start.priors.pivot >= 0 else None
        return Sampled(posterior(chains), pivot, history, start.assignment)


def first_chains(
    problem: Problem, starts: Callable[[int], Ids] | None, n_chains: int, executor: Executor
) -> list[Chain]:
    def first(chain: int) -> Chain:
        return init_chain(problem, chain, None if starts is None else starts(chain))

    with progress.task("Assigning first paths"):
        chains = list(executor.map(first, range(n_chains)))
        if starts is None:  # This places the items.
            return advance(problem, chains, 0, executor)
        return burn_in(problem, chains, executor)


def burn_in(problem: Problem, chains: list[Chain], executor: Executor) -> list[Chain]:
    """Burn in the tokens' levels while the paths are held fixed."""
    for sweep in range(_BURN_IN_SWEEPS):
        chains = advance(problem, chains, sweep, executor, move=False)
    return chains


def step(
    problem: Problem, executor: Executor, chains: list[Chain], sweep: int
) -> tuple[list[Chain], Record]:
    chains = advance(problem, chains, _BURN_IN_SWEEPS + sweep, executor)
    return chains, {"log_likelihood": chains[0].log_likelihood, "nodes": len(chains[0].tree.ids)}


def max_level_nodes(bags: Mapping[str, csr_array], depth: int) -> int:
    """Return the largest number of nodes that one level may have."""
    n_words = sum(counts.shape[1] for counts in bags.values())
    return min(_MAX_LEVEL_NODES, _TABLE_CELLS // ((n_words or 1) * (depth - 1)))
