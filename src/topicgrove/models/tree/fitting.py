"""From modes and settings to a posterior: the start, the sweeps, and the tree to show."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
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
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.gaussian import GaussianPrior
from topicgrove.models.tree.leaves import DirichletPrior
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import level_sizes, start_paths
from topicgrove.models.tree.state import Ids, Priors, Sample
from topicgrove.numerics.blocks import row_sums
from topicgrove.numerics.jit import compile_note
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor
from topicgrove.training.loop import Record
from topicgrove.training.run import Run, Sampler

_MAX_LEVEL_NODES = 4096
_TABLE_CELLS = 2**27  # Words × nodes: half a gigabyte for each thread.
_BURN_IN_SWEEPS = 3
START_ITEMS = 30_000


def sample_trees(
    items: Collection, bags: Mapping[str, csr_array], settings: Settings, run: Run
) -> tuple[TreePosterior, str | None, list[Record]]:
    """Run every chain. Returns them, the pivot, and the history of the first chain, which also
    decides when all stop."""
    check_bags(items.source, bags)
    settings.check_modes(bags, list(items.vector_modes))
    with run.executor() as executor, compile_note():
        with progress.task("Finding a first tree"):
            problem, vector_priors, starts = build_problem(items, bags, settings, run, executor)
        chosen = dirichlet_priors(bags, problem.priors)

        def posterior(chains: list[Chain]) -> TreePosterior:
            samples = [to_sample(problem, fetched(problem, chain, executor)) for chain in chains]
            return TreePosterior(items, chosen, vector_priors, samples, samples[0].paths)

        sampler = Sampler(
            start=partial(_first_chains, problem, starts, settings, executor),
            step=partial(step, problem, executor),
            to_state=lambda chain: chain_state(fetched(problem, chain, executor)),
            from_state=lambda _, state: chain_from(problem, state),
            posterior=posterior,
        )
        chains, history = run.sample(sampler, settings.n_chains, settings.max_iter, settings.tol)
        pivot = problem.priors.pivot
        return posterior(chains), list(bags)[pivot] if pivot >= 0 else None, history


def build_problem(
    items: Collection,
    bags: Mapping[str, csr_array],
    settings: Settings,
    run: Run,
    executor: Executor,
) -> tuple[Problem, dict[str, GaussianPrior], Callable[[int], Ids]]:
    """Return the problem, the vector modes' priors, and a function that gives a chain its first
    paths. A large collection starts from a sample."""
    max_nodes = max_level_nodes(bags, settings.depth)
    rows = np.sort(np.random.default_rng(run.seed).permutation(len(items))[:START_ITEMS])
    sample = items if len(rows) == len(items) else items.take(rows)
    clusters, vector_priors, leaves = [], {}, None
    if items.vector_modes or settings.needs_clusters(list(bags)):
        clusters = _cluster(sample, settings, max_nodes, run.seed, executor)
        vector_priors, leaves = (
            settings.vector_priors(sample, clusters[0], run.seed),
            clusters[0][:, -1],
        )
    priors = settings.priors(bags, vector_priors, leaves, None if sample is items else rows)
    n_shards = 1 if settings.start == "sequential" or priors.serial else None
    shards = cut_shards(list(bags.values()), weighted_points(items, vector_priors), n_shards)

    def paths(chain: int) -> Ids:
        if sample is items:
            return clusters[chain]
        n_tokens = sum(int(row_sums(counts)[rows].sum()) for counts in bags.values())
        levels = np.random.default_rng([run.seed, chain]).integers(
            settings.depth, size=n_tokens, dtype=np.uint8
        )
        first = Sample(clusters[chain].astype(np.int32), levels)
        posterior = TreePosterior(
            sample, dirichlet_priors(bags, priors), vector_priors, [first], first.paths
        )
        found = posterior.likeliest(items)[0][:, 0].astype(np.int64)
        found[rows] = clusters[chain]
        return found

    return Problem(*shards, priors, max_nodes, run.seed), vector_priors, paths


def _first_chains(
    problem: Problem, starts: Callable[[int], Ids], settings: Settings, executor: Executor
) -> list[Chain]:
    sequential = settings.start == "sequential"
    with progress.task("Assigning first paths"):
        chains = list(
            executor.map(
                lambda chain: init_chain(problem, chain, None if sequential else starts(chain)),
                range(settings.n_chains),
            )
        )
        if sequential:  # This places the items.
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


def dirichlet_priors(bags: Mapping[str, csr_array], priors: Priors) -> dict[str, DirichletPrior]:
    ends = np.cumsum([counts.shape[1] for counts in bags.values()], dtype=int)
    each = map(
        DirichletPrior, np.split(priors.base, ends), priors.mass.tolist(), priors.weights.tolist()
    )
    return dict(zip(bags, each, strict=True))


def weighted_points(items: Collection, vector_priors: Mapping[str, GaussianPrior]) -> Points:
    """Scale each mode's points by its weight: a Gaussian to the power w has precision w."""
    parts = [
        c.points(items.vector_modes[name].vectors) * c.weight**0.5
        for name, c in vector_priors.items()
    ]
    return np.hstack([np.empty((len(items), 0), np.float32), *parts])


def _cluster(
    items: Collection, settings: Settings, max_nodes: int, seed: int, executor: Executor
) -> list[Ids]:
    views = embed(list(items.modes.values()), seed, executor)
    sizes = level_sizes(len(items), settings.depth, settings.detail, max_nodes)
    count = settings.n_chains if settings.start == "ward" else 1  # Otherwise only priors need one.
    return list(executor.map(partial(start_paths, views, sizes, seed), range(count)))
