"""All that the sampler starts from: the priors that the data choose, and each chain's paths."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.guide import Guide
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.evidence import Evidence
from topicgrove.models.tree.gaussian import GaussianPrior, level_centres, level_spreads
from topicgrove.models.tree.guide import UNMATCHED, Assignment, assign, guided_paths, heading_mode
from topicgrove.models.tree.leaves import DirichletPrior, Observed
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import build_levels, find_leaves, graph_mode, leaf_budget
from topicgrove.models.tree.state import Ids, Priors, Sample
from topicgrove.numerics.blocks import row_sums
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor

START_ITEMS = 30_000


@dataclass(frozen=True)
class Start:
    priors: Priors
    vector_priors: Mapping[str, GaussianPrior]
    points: Points  # [item, component]: the vector modes, then those that only the sampler sees.
    paths: Callable[[int], Ids] | None = None  # By chain. None where a sweep places the items.
    assignment: Assignment | None = None  # Under a guide.


def find_start(
    items: Collection,
    bags: Mapping[str, csr_array],
    settings: Settings,
    guide: Guide,
    max_nodes: int,
    seed: int,
    executor: Executor,
) -> Start:
    """Cluster the items or, of a large collection, a sample, which the others then follow."""
    if not (items.vector_modes or settings.needs_clusters(list(bags))):
        return Start(settings.priors(bags, {}, None), {}, weighted_points(items, {}))
    rows = np.sort(np.random.default_rng(seed).permutation(len(items))[:START_ITEMS])
    is_whole = len(rows) == len(items)
    sample = items if is_whole else items.take(rows)
    views, reliabilities = embed(sample.modes, seed, executor)
    budget = leaf_budget(len(sample), settings.depth, settings.detail, max_nodes)
    n_starts = settings.n_chains if settings.start == "ward" else 1  # The priors need one.
    clusters = list(executor.map(partial(find_leaves, views, budget, seed), range(n_starts)))

    rough = build_levels(clusters[0], settings.depth)
    vector_priors = settings.vector_priors(sample, rough, seed)
    priors = settings.priors(
        bags, vector_priors, rough[:, -1], None if is_whole else rows, reliabilities
    )
    points, word_priors = weighted_points(items, vector_priors), dirichlet_priors(bags, priors)
    if settings.start != "ward":
        return Start(priors, vector_priors, points)

    observed = Observed(
        {name: counts if is_whole else counts[rows] for name, counts in bags.items()},
        {name: p.points(sample.vector_modes[name].vectors) for name, p in vector_priors.items()},
    )
    evidence = Evidence(observed, word_priors, vector_priors)
    # The later chains only predict, and for that they gain from every leaf.
    starts = [build_levels(clusters[0], settings.depth, evidence)]
    starts += executor.map(partial(build_levels, depth=settings.depth), clusters[1:])
    extras, assignment = [], None
    if guide:

        def subtree(part: Ids, depth: int) -> Ids:
            own = [view[part] - view[part].mean(axis=0) for view in views]
            most = leaf_budget(len(part), depth, settings.detail, max_nodes)
            leaves = find_leaves(own, min(most, max(1, budget * len(part) // len(rows))), seed, 0)
            return build_levels(leaves, depth, evidence.take(part))

        found = assign(guide, sample, clusters[0], settings.depth - 1)
        starts[0] = guided_paths(guide, found.headings, settings.depth, subtree)
        assignment = Assignment(np.full(len(items), UNMATCHED), np.zeros(len(items), bool))
        assignment.headings[rows], assignment.is_sure[rows] = found
        extras.append(heading_mode(assignment, seed))
    if is_whole:
        extras.append(graph_mode(clusters[0].points, clusters[0].rows, len(items)))

    def paths(chain: int) -> Ids:
        if is_whole:
            return starts[chain]
        n_tokens = sum(int(row_sums(counts).sum()) for counts in observed.counts.values())
        random = np.random.default_rng([seed, chain])
        levels = random.integers(settings.depth, size=n_tokens, dtype=np.uint8)
        first = Sample(starts[chain].astype(np.int32), levels)
        posterior = TreePosterior(sample, word_priors, vector_priors, [first], first.paths)
        followed = posterior.likeliest(items)[0][:, 0].astype(np.int64)
        followed[rows] = starts[chain]
        return followed

    spreads = [level_spreads(level_centres(extra[rows], starts[0])) for extra in extras]
    priors = priors._replace(spreads=np.hstack([priors.spreads, *spreads]))
    return Start(
        priors, vector_priors, np.hstack([points, *extras]) if extras else points, paths, assignment
    )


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
