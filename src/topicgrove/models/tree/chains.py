"""Chains of the sampler: cut the items into shards, plant a first tree, and advance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from topicgrove.models.tree.counts import add_trees, empty_tree, sum_columns
from topicgrove.models.tree.gaussian import node_means, sum_points
from topicgrove.models.tree.state import (
    Assignments,
    Floats,
    Ids,
    Ints,
    Moments,
    Priors,
    Sample,
    Shard,
    Tree,
)
from topicgrove.models.tree.sweep import MAX_SHARDS, Key, sweep_shard
from topicgrove.numerics.projection import Points
from topicgrove.training.executor import Executor

SHARD_TOKENS = 200_000  # A shard has at least this many, so that copying the tree is a small part.


class Chain(NamedTuple):
    tree: Tree
    means: Floats  # [node, component]
    states: tuple[Assignments, ...]  # [shard]
    log_likelihood: float = 0.0


class Problem(NamedTuple):
    """All that the chains share."""

    shards: tuple[Shard, ...]
    rows: tuple[Ids, ...]  # [shard][item]: where the items stand in the collection.
    priors: Priors
    max_nodes: int  # At each level.
    seed: int


def cut_shards(
    counts: Sequence[csr_array], points: Points, n_shards: int | None = None
) -> tuple[tuple[Shard, ...], tuple[Ids, ...]]:
    """Deal the items into shards like cards, which evens out a collection that comes sorted."""
    nothing = csr_array((len(points), 0), dtype=np.int32)
    lengths = np.column_stack([m.sum(axis=1, dtype=np.int64) for m in [nothing, *counts]])
    if n_shards is None:
        work = lengths.sum() + points.size // 2
        most = max(1, min(MAX_SHARDS, work // SHARD_TOKENS, len(lengths) // 200))
        n_shards = 1 << (int(most).bit_length() - 1)
    joined = hstack([nothing, *counts], format="csr")
    joined.sort_indices()
    rows = tuple(np.arange(shard, len(lengths), n_shards) for shard in range(n_shards))
    shards = []
    for chosen in rows:
        part, bounds = joined[chosen], lengths[chosen].cumsum().reshape(len(chosen), -1)
        words = np.repeat(part.indices.astype(np.uint32), part.data)
        shards.append(Shard(words, bounds, points[chosen]))
    return tuple(shards), rows


def plant(problem: Problem, chain: int, paths: Ids | None) -> Chain:
    """A chain with these paths (items × levels, in ids that rise with the level) and random
    levels. Without paths the tree is empty, and a sweep seats the items one after another."""
    n_modes, depth = len(problem.priors.mass), len(problem.priors.alpha)
    parts, states = [empty_tree(n_modes, len(problem.priors.base))], []
    for index, (shard, rows) in enumerate(zip(problem.shards, problem.rows, strict=True)):
        random = np.random.default_rng([problem.seed, chain, index])
        levels = random.integers(depth, size=len(shard.words), dtype=np.uint8)
        spans = np.repeat(np.arange(len(rows) * n_modes), np.diff(shard.bounds).ravel())
        tallies = np.bincount(spans * depth + levels, minlength=len(rows) * n_modes * depth)
        flags = np.zeros((len(rows), n_modes, n_modes, depth), np.int32)
        flags[:, range(n_modes), range(n_modes)] = tallies.reshape(len(rows), n_modes, depth)
        seats = np.full((len(rows), depth), -1) if paths is None else paths[rows]
        states.append(Assignments(seats, levels, flags))
        if paths is not None:
            parts.append(count_shard(shard, states[-1], len(problem.priors.base)))
    if paths is None:
        return Chain(parts[0], np.zeros((1, problem.priors.spreads.shape[1])), tuple(states))
    tree, pairs = add_trees(parts), zip(problem.shards, states, strict=True)
    moments = [sum_points(shard.points, state.paths[:, -1]) for shard, state in pairs]
    return Chain(tree, _draw_means(problem, tree, moments, chain, -1), tuple(states))


def count_shard(shard: Shard, state: Assignments, n_words: int) -> Tree:
    """The tree of one shard's items, counted afresh."""
    n_items, depth = state.paths.shape
    ids, first, nodes = np.unique(state.paths, return_index=True, return_inverse=True)
    nodes, levels = nodes.reshape(n_items, depth), (first % depth).astype(np.int32)
    items = np.repeat(np.arange(n_items), shard.bounds[:, -1] - shard.bounds[:, 0])
    cells = (shard.words.astype(np.int32), nodes[items, state.levels].astype(np.int32))
    words = csr_array((np.ones(len(items), np.int32), cells), shape=(n_words, len(ids)))
    tallies = state.flags.sum(axis=2).transpose(1, 0, 2)
    return Tree(
        ids,
        state.paths.ravel()[first - (levels > 0)],
        levels,
        np.bincount(nodes.ravel()).astype(np.int32),
        sum_columns(tallies.reshape(len(tallies), nodes.size), nodes.ravel(), len(ids)),
        words.indptr.astype(np.int64),
        words.indices.astype(np.int32),
        words.data,
    )


def advance(
    problem: Problem, chains: Sequence[Chain], sweep: int, executor: Executor, move: bool = True
) -> list[Chain]:
    """Sweep every shard of every chain, and add each chain's changes in the shards' order."""
    jobs = [
        (
            shard,
            state,
            chain.tree,
            chain.means,
            problem.priors,
            room,
            Key(problem.seed, number, index, sweep),
        )
        for number, chain in enumerate(chains)
        for room in [_room(problem, chain.tree) if move else None]
        for index, (shard, state) in enumerate(zip(problem.shards, chain.states, strict=True))
    ]
    outcomes = iter(executor.map(sweep_shard, *zip(*jobs, strict=True)))
    advanced = []
    for number, chain in enumerate(chains):
        states, changes, moments, scores = zip(
            *(next(outcomes) for _ in problem.shards), strict=True
        )
        tree = add_trees([chain.tree, *changes])
        means = _draw_means(problem, tree, moments, number, sweep)
        advanced.append(Chain(tree, means, states, sum(scores)))
    return advanced


def to_sample(problem: Problem, chain: Chain) -> Sample:
    """A chain's paths and levels in the collection's order, with its nodes numbered from 0."""
    order = np.concatenate(problem.rows)
    paths = np.concatenate([state.paths for state in chain.states])[np.argsort(order)]
    lengths = np.concatenate([s.bounds[:, -1] - s.bounds[:, 0] for s in problem.shards])
    levels = np.concatenate([state.levels for state in chain.states])
    by_item = np.argsort(np.repeat(order.astype(np.int32), lengths), kind="stable")
    return Sample(np.searchsorted(chain.tree.ids, paths).astype(np.int32), levels[by_item])


def _draw_means(
    problem: Problem, tree: Tree, moments: Sequence[Moments], chain: int, sweep: int
) -> Floats:
    spreads = problem.priors.spreads
    if not spreads.size:
        return np.zeros((len(tree.ids), 0))
    random = np.random.default_rng([problem.seed, chain, MAX_SHARDS, sweep + 1])
    return node_means(tree.ids, tree.parents, tree.levels, moments, spreads, random)


def _room(problem: Problem, tree: Tree) -> Ints:
    """How many nodes a shard may open at each level in one sweep."""
    in_use = np.bincount(tree.levels, minlength=len(problem.priors.alpha))
    # An item that is alone in a node is likely to leave it for a new one.
    wanted = 24 + in_use // 4 + np.bincount(tree.levels[tree.sizes == 1], minlength=len(in_use))
    if problem.priors.serial or not tree.sizes[0]:
        wanted[:] = len(problem.rows[0])  # Every item may open one.
    allowed = np.maximum(problem.max_nodes - in_use, 0) // len(problem.shards)
    room = np.minimum(wanted, allowed).astype(np.int32)
    room[0] = 0
    return room
