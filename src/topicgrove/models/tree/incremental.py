"""Add items to a fitted tree. The old items keep their paths, as a fixed part of every count."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.preprocessing import normalize

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.models.checks import check_bags
from topicgrove.models.tree.chains import (
    Chain,
    Fixed,
    Problem,
    cut_shards,
    fetched,
    init_chain,
    to_sample,
)
from topicgrove.models.tree.counts import word_rows
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.fitting import (
    burn_in,
    max_level_nodes,
    step,
)
from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.initial import dirichlet_priors, weighted_points
from topicgrove.models.tree.leaves import Leaves, Observed, count_leaves
from topicgrove.models.tree.novelty import (
    attach_clusters,
    branch_sizes,
    find_novel,
    likeliest_paths,
    subject_budget,
)
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import build_levels, find_leaves
from topicgrove.models.tree.state import Ids, Sample, Tree, path_nodes
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.jit import compile_note
from topicgrove.training.executor import Executor
from topicgrove.training.loop import Record, train
from topicgrove.training.run import Run

_LANDMARKS = 3000  # Old items that show where the old nodes lie among the new items.


def add_items(
    fitted: TreePosterior,
    items: Collection,
    bags: Mapping[str, csr_array],
    settings: Settings,
    run: Run,
) -> tuple[TreePosterior, Doubles, list[Record]]:
    """Sample paths for new items. `items` has them after the fitted ones, with counts in `bags`.

    Also return the probability of each new item's path, after a 0 for each old item.
    """
    check_bags(items.source, bags)
    vector_priors, n_old = fitted.vector_priors, len(fitted.paths)
    priors = settings.priors(bags, vector_priors, None)
    posterior = replace(fitted, items=items, word_priors=dirichlet_priors(bags, priors))
    points = {name: c.points(items.vector_modes[name].vectors) for name, c in vector_priors.items()}
    old, new = (Observed(bags, points).take(rows) for rows in (slice(n_old), slice(n_old, None)))
    weighted, added_points = np.split(weighted_points(items, vector_priors), [n_old])
    shards = cut_shards(list(new.counts.values()), added_points, 1 if priors.serial else None)
    problem = Problem(*shards, priors, max_level_nodes(bags, settings.depth), run.seed)

    with run.executor() as executor, compile_note():
        with progress.task("Assigning paths to the new items"):
            trees = [
                count_leaves(posterior.word_priors, vector_priors, old, sample, np.arange(n_old))
                for sample in posterior.samples
            ]
            starts = _first_paths(problem, posterior, trees, new, settings.detail, executor)
            fixed = [
                Fixed(_counts(tree, sample.paths), sum_points(weighted, sample.paths[:, -1]))
                for tree, sample in zip(trees, posterior.samples, strict=True)
            ]
            problem = problem._replace(fixed=fixed)
            chains = _burned_in(problem, starts, executor)

        chains, history = train(
            partial(step, problem, executor), chains, max_iter=settings.max_iter, tol=settings.tol
        )
        added = [to_sample(problem, fetched(problem, chain, executor)) for chain in chains]
    return *_grown(posterior, added), history


def _first_paths(
    problem: Problem,
    posterior: TreePosterior,
    trees: Sequence[Leaves],
    new: Observed,
    detail: float,
    executor: Executor,
) -> list[Ids]:
    """Give each chain an old leaf for an item of a known subject, and a new one for the others."""
    starts, seed = [likeliest_paths(tree, new) for tree in trees], problem.seed
    n_old, depth = posterior.samples[0].paths.shape
    landmarks = np.sort(np.random.default_rng(seed).permutation(n_old)[:_LANDMARKS])
    shown = posterior.items.take(np.concatenate([landmarks, n_old + np.arange(new.n_items)]))
    views = embed(shown.modes, seed, executor).views
    old_points = normalize(np.hstack([view[: len(landmarks)] for view in views]))
    views = [view[len(landmarks) :] for view in views]

    leaves = find_leaves(
        views, subject_budget(new.n_items, depth, detail, problem.max_nodes), seed, 0
    )
    [rival] = _burned_in(problem, [build_levels(leaves, depth)], executor)
    novel = find_novel(
        posterior, trees[0], new, to_sample(problem, fetched(problem, rival, executor))
    )
    views = [view[novel] for view in views]
    for chain, (paths, _) in enumerate(posterior.samples):
        if sizes := branch_sizes(paths, int(novel.sum()), detail, problem.max_nodes):
            found = find_leaves(views, sizes[-1], seed, chain)
            clusters = found.dendrogram().paths(sizes)[found.leaves]
            points = normalize(np.hstack(views))
            starts[chain][novel] = attach_clusters(
                clusters, points, paths[landmarks], old_points, paths.max() + 1
            )
    return starts


def _burned_in(problem: Problem, starts: Sequence[Ids], executor: Executor) -> list[Chain]:
    chains = [init_chain(problem, chain, paths) for chain, paths in enumerate(starts)]
    return burn_in(problem, chains, executor)


def _counts(tree: Leaves, paths: Ints) -> Tree:
    """Return a chain's old items as the sampler counts them."""
    ids, parents, levels, sizes = path_nodes(paths)
    tables = [words.counts.astype(np.int32) for words in tree.words.values()]
    words = vstack([csr_array((0, len(ids)), dtype=np.int32), *tables], format="csr")
    totals = np.array([table.sum(axis=0) for table in tables], np.int32).reshape(-1, len(ids))
    return Tree(ids, parents, levels, sizes, totals, *word_rows(words))


def _grown(posterior: TreePosterior, added: Sequence[Sample]) -> tuple[TreePosterior, Doubles]:
    """Append the samples. A new leaf becomes a topic only if it is some item's likeliest."""
    n_old, paths = len(posterior.paths), added[0].paths
    samples = [
        Sample(np.vstack([old.paths, new.paths]), np.concatenate([old.levels, new.levels]))
        for old, new in zip(posterior.samples, added, strict=True)
    ]
    opened = paths[paths[:, -1] > posterior.samples[0].paths.max()]
    trial = _showing(replace(posterior, samples=samples), opened)
    ranked, chances = trial.likeliest(posterior.items.take(np.arange(n_old, len(posterior.items))))
    grown = _showing(replace(trial, paths=posterior.paths), ranked[:, 0])
    return grown, np.concatenate([np.zeros(n_old), chances[:, 0]])


def _showing(posterior: TreePosterior, paths: NDArray[np.integer]) -> TreePosterior:
    """Add these paths. Their nodes become topics, with the next ids."""
    first = posterior.samples[0]
    is_hidden = np.arange(first.paths.max() + 1) >= posterior.n_topics
    is_hidden[paths] = False
    ids = np.argsort(np.argsort(is_hidden, kind="stable")).astype(np.int32)
    samples = [first._replace(paths=ids[first.paths]), *posterior.samples[1:]]
    return replace(posterior, samples=samples, paths=np.vstack([posterior.paths, ids[paths]]))
