"""Add items to a fitted tree. The old items stay seated, as a fixed part of every count."""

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
from topicgrove.models.tree.branching import (
    branch_sizes,
    cluster_sizes,
    find_novel,
    hang,
    likeliest_paths,
)
from topicgrove.models.tree.chains import (
    Chain,
    Fixed,
    Problem,
    cut_shards,
    fetched,
    plant,
    to_sample,
)
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.fitting import fitted_bags, most_nodes, settled, step, weighted_points
from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.leaves import Leaves, Observed, count_leaves
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.start import start_paths
from topicgrove.models.tree.state import Floats, Ids, Ints, Sample, Tree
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
) -> tuple[TreePosterior, Floats, list[Record]]:
    """`items` are the fitted ones followed by the new, and `bags` are their counts.

    Also return the probability of each new item's path, after a 0 for each old item.
    """
    check_bags(items.source, bags)
    clouds, n_old = fitted.clouds, len(fitted.paths)
    priors = settings.priors(bags, clouds, None)
    forest = replace(fitted, items=items, bags=fitted_bags(bags, priors))
    points = {name: c.points(items.vector_modes[name].vectors) for name, c in clouds.items()}
    old, new = (Observed(bags, points).take(rows) for rows in (slice(n_old), slice(n_old, None)))
    weighted, added_points = np.split(weighted_points(items, clouds), [n_old])
    shards = cut_shards(list(new.counts.values()), added_points, 1 if priors.serial else None)
    problem = Problem(*shards, priors, most_nodes(bags, settings.depth), run.seed)

    with run.executor() as executor, compile_note():
        with progress.task("Seating the new items"):
            trees = [
                count_leaves(forest.bags, clouds, old, sample, np.arange(n_old))
                for sample in forest.samples
            ]
            starts = _first_paths(problem, forest, trees, new, settings.detail, executor)
            fixed = [
                Fixed(_counts(tree, sample.seats), sum_points(weighted, sample.seats[:, -1]))
                for tree, sample in zip(trees, forest.samples, strict=True)
            ]
            problem = problem._replace(fixed=fixed)
            chains = _settled(problem, starts, executor)

        chains, history = train(
            partial(step, problem, executor), chains, max_iter=settings.max_iter, tol=settings.tol
        )
        added = [to_sample(problem, fetched(problem, chain, executor)) for chain in chains]
    return *_grown(forest, added), history


def _first_paths(
    problem: Problem,
    forest: TreePosterior,
    trees: Sequence[Leaves],
    new: Observed,
    detail: float,
    executor: Executor,
) -> list[Ids]:
    """For each chain: an old leaf for an item of a known subject, and a new one for the others."""
    starts, seed = [likeliest_paths(tree, new) for tree in trees], problem.seed
    n_old, depth = forest.samples[0].seats.shape
    landmarks = np.sort(np.random.default_rng(seed).permutation(n_old)[:_LANDMARKS])
    shown = forest.items.take(np.concatenate([landmarks, n_old + np.arange(new.n_items)]))
    views = embed(list(shown.modes.values()), seed, executor)
    seated = normalize(np.hstack([view[: len(landmarks)] for view in views]))
    views = [view[len(landmarks) :] for view in views]

    sizes = cluster_sizes(new.n_items, depth, detail, problem.max_nodes)
    [rival] = _settled(problem, [start_paths(views, sizes, seed, 0)], executor)
    novel = find_novel(forest, trees[0], new, to_sample(problem, fetched(problem, rival, executor)))
    views = [view[novel] for view in views]
    for chain, (seats, _) in enumerate(forest.samples):
        if sizes := branch_sizes(seats, int(novel.sum()), detail, problem.max_nodes):
            clusters, points = start_paths(views, sizes, seed, chain), normalize(np.hstack(views))
            starts[chain][novel] = hang(clusters, points, seats[landmarks], seated, seats.max() + 1)
    return starts


def _settled(problem: Problem, starts: Sequence[Ids], executor: Executor) -> list[Chain]:
    chains = [plant(problem, chain, paths) for chain, paths in enumerate(starts)]
    return settled(problem, chains, executor)


def _counts(tree: Leaves, seats: Ints) -> Tree:
    """A chain's old items as the sampler counts them."""
    ids, first, sizes = np.unique(seats, return_index=True, return_counts=True)
    levels = (first % seats.shape[1]).astype(np.int32)
    tables = [words.counts.astype(np.int32) for words in tree.words.values()]
    words = vstack([csr_array((0, len(ids)), dtype=np.int32), *tables], format="csr")
    return Tree(
        ids.astype(np.int64),
        seats.ravel()[first - (levels > 0)].astype(np.int64),
        levels,
        sizes.astype(np.int32),
        np.array([table.sum(axis=0) for table in tables], np.int32).reshape(-1, len(ids)),
        words.indptr.astype(np.int64),
        words.indices.astype(np.int32),
        words.data,
    )


def _grown(forest: TreePosterior, added: Sequence[Sample]) -> tuple[TreePosterior, Floats]:
    """As in a fit, a new leaf becomes a topic only if it is some item's likeliest."""
    n_old, seats = len(forest.paths), added[0].seats
    samples = [
        Sample(np.vstack([old.seats, new.seats]), np.concatenate([old.levels, new.levels]))
        for old, new in zip(forest.samples, added, strict=True)
    ]
    opened = seats[seats[:, -1] > forest.samples[0].seats.max()]
    trial = _showing(replace(forest, samples=samples), opened)
    ranked, chances = trial.likeliest(forest.items.take(np.arange(n_old, len(forest.items))))
    grown = _showing(replace(trial, paths=forest.paths), ranked[:, 0])
    return grown, np.concatenate([np.zeros(n_old), chances[:, 0]])


def _showing(forest: TreePosterior, paths: NDArray[np.integer]) -> TreePosterior:
    """Add these paths. Their nodes become topics, with the next ids."""
    first = forest.samples[0]
    is_hidden = np.arange(first.seats.max() + 1) >= forest.n_topics
    is_hidden[paths] = False
    ids = np.argsort(np.argsort(is_hidden, kind="stable")).astype(np.int32)
    samples = [first._replace(seats=ids[first.seats]), *forest.samples[1:]]
    return replace(forest, samples=samples, paths=np.vstack([forest.paths, ids[paths]]))
