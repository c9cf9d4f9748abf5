"""From counts and settings to each chain's topics."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.clusters import cluster_documents
from topicgrove.models.flat_sampler import chains as flat
from topicgrove.models.flat_sampler.settings import Priors, Settings
from topicgrove.models.flat_sampler.shards import cut_shards
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.numerics.jit import compile_note
from topicgrove.training.loop import Record
from topicgrove.training.run import Run, Sampler

_MOST_ENTRIES = 2 * 10**7  # Of a matrix that is clustered, which takes a few copies of it.


def sample_tables(
    bags: Sequence[csr_array],
    priors: Priors,
    settings: Settings,
    run: Run,
    mixture: Callable[[list[TopicTable]], Any] = list,
) -> tuple[list[TopicTable], list[Record]]:
    """Return each chain's topics, and the history of the first chain, which decides when all stop.
    `mixture` makes what a callback looks at."""
    modes = np.cumsum([0, *(bag.shape[1] for bag in bags)]).astype(np.uint32)
    with run.executor() as executor, compile_note():
        # A callback may end the fit at any look, so the priors are learned before each.
        first, gap = (
            (run.callback.every,) * 2 if run.callback else (flat.FIRST_LEARNING, flat.LEARNING_GAP)
        )
        shards, broad = cut_shards(bags, executor.width), flat.narrowing(settings.max_iter, first)
        problem = flat.Problem(shards, modes, priors, run.seed, executor, broad)

        def step(chains: list[flat.Chain], sweep: int) -> tuple[list[flat.Chain], Record]:
            chains = flat.advance(problem, chains, sweep)
            if sweep >= first and (sweep - first) % gap == 0:
                chains = [flat.learn_priors(problem, chain) for chain in chains]
            return chains, {"log_likelihood": chains[0].log_likelihood}

        def begin(number: int) -> flat.Chain:
            if broad or not _starts_from_clusters(bags, priors, settings):
                return flat.begin(problem, number)
            seed = (run.seed + number) % 2**32
            return flat.begin(
                problem, number, cluster_documents(bags[0], settings.n_components, seed)
            )

        n_flags = len(bags) * (len(bags) > 1)
        sampler = Sampler(
            start=lambda: [begin(number) for number in range(settings.n_chains)],
            step=step,
            to_state=partial(flat.chain_state, problem),
            from_state=lambda number, state: flat.chain_from(problem, number, state, n_flags),
            posterior=lambda chains: mixture([chain.table() for chain in chains]),
        )
        chains, history = run.sample(
            sampler, settings.n_chains, settings.max_iter, settings.tol, flat.WINDOW
        )
        if broad and history:
            chains = [flat.learn_priors(problem, chain) for chain in chains]
    return [chain.table() for chain in chains], history


def _starts_from_clusters(bags: Sequence[csr_array], priors: Priors, settings: Settings) -> bool:
    """From a random start, chains end with topics of very uneven quality. Clusters say little where
    there are few items for each, and seed words choose the start themselves."""
    return (
        len(bags) == 1
        and settings.preset is None
        and (priors.seeds is None or not priors.seeds.nnz)
        and bags[0].shape[0] >= 10 * settings.n_components
        and bags[0].nnz <= _MOST_ENTRIES
    )
