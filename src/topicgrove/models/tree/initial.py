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
from topicgrove.models.tree.gaussian import GaussianPrior, level_spreads, level_steps
from topicgrove.models.tree.guide import Assignment, assign, guided_paths, heading_mode
from topicgrove.models.tree.leaves import DirichletPrior, Observed
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import build_levels, find_leaves, graph_mode, leaf_budget
from topicgrove.models.tree.state import Ids, Priors
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor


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
    """Cluster the items, and choose the priors by those clusters."""
    if not (items.vector_modes or settings.needs_clusters(list(bags))):
        return Start(settings.priors(bags, {}, None), {}, weighted_points(items, {}))
    views, reliabilities, projections = embed(items.modes, seed, executor)
    budget = leaf_budget(len(items), settings.depth, settings.detail, max_nodes)
    n_starts = settings.n_chains if settings.start == "ward" else 1  # The priors need one.
    if n_starts == 1:
        clusters = [find_leaves(views, budget, seed, 0, executor)]
    else:
        clusters = list(executor.map(partial(find_leaves, views, budget, seed), range(n_starts)))

    rough = build_levels(clusters[0], settings.depth)
    vector_priors = settings.vector_priors(items, rough, seed, projections)
    priors = settings.priors(bags, vector_priors, rough[:, -1], None, reliabilities)
    seen = {name: p.points(items.vector_modes[name].vectors) for name, p in vector_priors.items()}
    points, word_priors = (
        weighted_points(items, vector_priors, seen),
        dirichlet_priors(bags, priors),
    )
    if settings.start != "ward":
        return Start(priors, vector_priors, points)

    evidence = Evidence(Observed(bags, seen), word_priors, vector_priors)
    # The later chains only predict, and for that they gain from every leaf.
    starts = [build_levels(clusters[0], settings.depth, evidence)]
    starts += executor.map(partial(build_levels, depth=settings.depth), clusters[1:])
    extras, assignment = [], None
    if guide:

        def subtree(part: Ids, depth: int) -> Ids:
            own = [view[part] - view[part].mean(axis=0) for view in views]
            most = leaf_budget(len(part), depth, settings.detail, max_nodes)
            leaves = find_leaves(own, min(most, max(1, budget * len(part) // len(items))), seed, 0)
            return build_levels(leaves, depth, evidence.take(part))

        assignment = assign(guide, items, clusters[0], settings.depth - 1)
        starts[0] = guided_paths(guide, assignment.headings, settings.depth, subtree)
        extras.append(heading_mode(assignment, seed))
    extras.append(graph_mode(clusters[0].points, clusters[0].rows, len(items)))
    spreads = [level_spreads(level_steps(extra, starts[0])) for extra in extras]
    priors = priors._replace(spreads=np.hstack([priors.spreads, *spreads]))
    return Start(
        priors, vector_priors, np.hstack([points, *extras]), starts.__getitem__, assignment
    )


def dirichlet_priors(bags: Mapping[str, csr_array], priors: Priors) -> dict[str, DirichletPrior]:
    ends = np.cumsum([counts.shape[1] for counts in bags.values()], dtype=int)
    each = map(
        DirichletPrior, np.split(priors.base, ends), priors.mass.tolist(), priors.weights.tolist()
    )
    return dict(zip(bags, each, strict=True))


def weighted_points(
    items: Collection,
    vector_priors: Mapping[str, GaussianPrior],
    known: Mapping[str, Points] | None = None,
) -> Points:
    """Scale each mode's points by its weight: a Gaussian to the power w has precision w."""
    parts = [
        (known[name] if known else c.points(items.vector_modes[name].vectors)) * c.weight**0.5
        for name, c in vector_priors.items()
    ]
    return np.hstack([np.empty((len(items), 0), np.float32), *parts])
