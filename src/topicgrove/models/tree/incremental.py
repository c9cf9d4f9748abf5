"""Update a fitted tree. The items that stay keep their paths, as a fixed part of every count."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.models.checks import check_bags
from topicgrove.models.tree.carrying import carried
from topicgrove.models.tree.chains import Fixed, Problem, cut_shards, fetched, to_sample
from topicgrove.models.tree.counts import word_rows
from topicgrove.models.tree.fitting import first_chains, max_level_nodes, step
from topicgrove.models.tree.gaussian import level_spreads, level_steps, sum_points
from topicgrove.models.tree.initial import dirichlet_priors, weighted_points
from topicgrove.models.tree.leaves import Leaves
from topicgrove.models.tree.novelty import Subjects, find_subjects, is_in_graph
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.state import Ids, Priors, Sample, Tree, path_nodes
from topicgrove.numerics.arrays import Ints
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor
from topicgrove.training.loop import Record, train
from topicgrove.training.run import Run

Mask = NDArray[np.bool_]


class Updated(NamedTuple):
    posterior: TreePosterior
    old_nodes: Ids  # [node]: its number in the old posterior, or -1.
    history: list[Record]


def update_posterior(
    old: TreePosterior,
    items: Collection,
    bags: Mapping[str, csr_array],
    places: Ids,
    may_leave: Mask,
    settings: Settings,
    run: Run,
) -> Updated:
    """Return the posterior of these items. `places` has the old row whose path each keeps, or -1.

    An item that `may_leave` gives up its path if it is part of a new subject.
    """
    check_bags(items.source, bags)
    kept, added = np.flatnonzero(places >= 0), np.flatnonzero(places < 0)
    priors = settings.priors(bags, old.vector_priors, old.paths[places[kept], -1], kept)
    posterior, nodes = carried(old, items.take(kept), places[kept])
    posterior = replace(posterior, word_priors=dirichlet_priors(bags, priors))
    if not len(added):
        return Updated(replace(posterior, items=items), nodes, [])

    max_nodes = max_level_nodes(bags, settings.depth)
    with run.executor() as executor, compile_note():
        with progress.task("Looking for new subjects"):
            recent = np.flatnonzero(may_leave[kept])
            context = (priors, settings, max_nodes, run.seed, executor)
            subjects = find_subjects(posterior, recent, items.take(added), *context)
        stays = np.setdiff1d(np.arange(len(kept)), subjects.leaving)
        free = np.concatenate([kept[subjects.leaving], added])
        posterior, staying = carried(posterior, posterior.items.take(stays), stays)
        order = np.concatenate([kept[stays], free])
        grown, history = _sample(
            posterior, items.take(order), subjects, priors, settings, max_nodes, run, executor
        )
    result, final = carried(grown, items, np.argsort(order))
    known = np.append(nodes[staying], np.full(final.max() + 1, -1))
    return Updated(result, known[final], history)


def _sample(
    fitted: TreePosterior,
    items: Collection,
    subjects: Subjects,
    priors: Priors,
    settings: Settings,
    max_nodes: int,
    run: Run,
    executor: Executor,
) -> tuple[TreePosterior, list[Record]]:
    """Sample paths for the items that follow the fitted ones in `items`."""
    n_old, later = len(fitted.paths), items.take(np.arange(len(fitted.paths), len(items)))
    observed, trees = fitted.observe(later), fitted.trees()
    shared, graph = weighted_points(items, fitted.vector_priors), subjects.graph
    old_points, points = np.split(np.hstack([shared, graph]), [n_old])
    spreads = level_spreads(level_steps(graph[:n_old], fitted.samples[0].paths))
    priors = priors._replace(spreads=np.hstack([priors.spreads, spreads]))
    shards = cut_shards(list(observed.counts.values()), points, 1 if priors.serial else None)
    fixed = [
        Fixed(_counts(tree, sample.paths), sum_points(old_points, sample.paths[:, -1]))
        for tree, sample in zip(trees, fitted.samples, strict=True)
    ]
    problem = Problem(*shards, priors, max_nodes, run.seed, fixed, shared.shape[1])
    starts = partial(subjects.first_paths, fitted, observed)
    chains = first_chains(problem, starts, len(trees), executor)
    sweep = partial(step, problem, executor)
    chains, history = train(sweep, chains, max_iter=settings.max_iter, tol=settings.tol)
    added = [to_sample(problem, fetched(problem, chain, executor)) for chain in chains]
    return _appended(
        fitted, items, later, added, is_in_graph(graph[n_old:]) & later.informed
    ), history


def _counts(tree: Leaves, paths: Ints) -> Tree:
    """Return a chain's old items as the sampler counts them."""
    ids, parents, levels, sizes = path_nodes(paths)
    tables = [words.counts.astype(np.int32) for words in tree.words.values()]
    words = vstack([csr_array((0, len(ids)), dtype=np.int32), *tables], format="csr")
    totals = np.array([table.sum(axis=0) for table in tables], np.int32).reshape(-1, len(ids))
    return Tree(ids, parents, levels, sizes, totals, *word_rows(words))


def _appended(
    fitted: TreePosterior,
    items: Collection,
    later: Collection,
    added: Sequence[Sample],
    in_graph: Mask,
) -> TreePosterior:
    """Append the samples, and give each later item its likeliest path.

    One that is `in_graph` keeps the first chain's, in which its neighbours have had a say.
    """
    samples = [
        Sample(np.vstack([old.paths, new.paths]), np.concatenate([old.levels, new.levels]))
        for old, new in zip(fitted.samples, added, strict=True)
    ]
    trial = replace(fitted, items=items, samples=samples, paths=samples[0].paths)
    paths = np.where(in_graph[:, None], added[0].paths, trial.likeliest(later)[0][:, 0])
    return replace(trial, paths=np.vstack([fitted.paths, paths]))
