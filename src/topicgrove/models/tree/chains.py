"""Chains of the sampler: cut the items into shards, build a first tree, and advance."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from topicgrove.models.tree.counts import add_trees, empty_tree, sum_columns, word_rows
from topicgrove.models.tree.gaussian import node_means, sum_points
from topicgrove.models.tree.state import (
    Assignments,
    Ids,
    Moments,
    Priors,
    Sample,
    Shard,
    Tree,
    path_nodes,
)
from topicgrove.models.tree.sweep import MAX_SHARDS, Key, sweep_shard
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.blocks import row_sums
from topicgrove.numerics.projection import Points
from topicgrove.storage.section import Section
from topicgrove.training.executor import Call, Executor, stop_if_cancelled
from topicgrove.training.spill import spilled

SHARD_TOKENS = 200_000  # A shard has at least this many, so that copying the tree is a small part.


class Chain(NamedTuple):
    tree: Tree
    means: Doubles  # [node, component]
    states: Sequence[Assignments]  # [shard]. After a sweep on a cluster, they have to be fetched.
    log_likelihood: float = 0.0


class Fixed(NamedTuple):
    """Items that count in a chain's tree, but are in no shard and never move."""

    tree: Tree
    moments: Moments


class Problem(NamedTuple):
    """All that the chains share."""

    shards: Sequence[Shard]
    rows: tuple[Ids, ...]  # [shard][item]: where the items stand in the collection.
    priors: Priors
    max_nodes: int  # At each level.
    seed: int
    fixed: Sequence[Fixed] = ()  # [chain]
    n_shared: int | None = None  # Of the points' components. Only the first chain sees the others.

    def priors_of(self, chain: int) -> Priors:
        """A component whose spreads are 0 has the mean 0 in every node, and so says nothing."""
        if not chain or self.n_shared is None:
            return self.priors
        spreads = self.priors.spreads
        return self.priors._replace(spreads=spreads * (np.arange(spreads.shape[1]) < self.n_shared))


def cut_shards(
    counts: Sequence[csr_array], points: Points, n_shards: int | None = None
) -> tuple[Sequence[Shard], tuple[Ids, ...]]:
    """Deal the items into shards like cards, which evens out a collection that comes sorted."""
    nothing = csr_array((len(points), 0), dtype=np.int32)
    lengths = np.column_stack([row_sums(matrix) for matrix in [nothing, *counts]])
    if n_shards is None:
        work = lengths.sum() + points.size // 2
        most = max(1, min(MAX_SHARDS, work // SHARD_TOKENS, len(lengths) // 200))
        n_shards = 1 << (int(most).bit_length() - 1)

    def shard(chosen: Ids) -> Shard:
        part = hstack([matrix[chosen] for matrix in [nothing, *counts]], format="csr")
        part.sort_indices()
        words = np.repeat(part.indices.astype(np.uint32), part.data)
        return Shard(words, lengths[chosen].cumsum().reshape(len(chosen), -1), points[chosen])

    rows = tuple(np.arange(first, len(lengths), n_shards) for first in range(n_shards))
    return spilled(map(shard, rows), lengths.sum() + points.size), rows


def init_chain(problem: Problem, chain: int, paths: Ids | None) -> Chain:
    """Return a chain with these paths (items × levels, in ids that rise with the level) and random
    levels. Without paths the tree is empty, and a sweep places the items one after another."""
    n_modes, depth = len(problem.priors.mass), len(problem.priors.alpha)
    states = []
    for index, (shard, rows) in enumerate(zip(problem.shards, problem.rows, strict=True)):
        random = np.random.default_rng([problem.seed, chain, index])
        levels = random.integers(depth, size=len(shard.words), dtype=np.uint8)
        spans = np.repeat(np.arange(len(rows) * n_modes), np.diff(shard.bounds).ravel())
        tallies = np.bincount(spans * depth + levels, minlength=len(rows) * n_modes * depth)
        flags = np.zeros((len(rows), n_modes, n_modes, depth), np.int32)
        flags[:, range(n_modes), range(n_modes)] = tallies.reshape(len(rows), n_modes, depth)
        own = np.full((len(rows), depth), -1) if paths is None else paths[rows]
        states.append(Assignments(own, levels, flags))
    if paths is None:
        tree = empty_tree(n_modes, len(problem.priors.base))
        return Chain(tree, np.zeros((1, problem.priors.spreads.shape[1])), tuple(states))
    tree = count_tree(problem, states)
    if problem.fixed:
        tree = add_trees([problem.fixed[chain].tree, tree])
    return Chain(
        tree, _draw_means(problem, tree, _moments(problem, states), chain, -1), tuple(states)
    )


def _moments(problem: Problem, states: Sequence[Assignments]) -> list[Moments]:
    pairs = zip(problem.shards, states, strict=True)
    return [sum_points(shard.points, state.paths[:, -1]) for shard, state in pairs]


def count_tree(problem: Problem, states: Sequence[Assignments]) -> Tree:
    n_words = len(problem.priors.base)
    tree = empty_tree(len(problem.priors.mass), n_words)
    for shard, state in zip(problem.shards, states, strict=True):
        stop_if_cancelled()
        tree = add_trees([tree, count_shard(shard, state, n_words)])
    return tree


def count_shard(shard: Shard, state: Assignments, n_words: int) -> Tree:
    """Return the tree of one shard's items, counted afresh."""
    ids, parents, levels, sizes = path_nodes(state.paths)
    nodes = np.searchsorted(ids, state.paths)
    items = np.repeat(np.arange(len(nodes)), shard.bounds[:, -1] - shard.bounds[:, 0])
    cells = (shard.words.astype(np.int32), nodes[items, state.levels].astype(np.int32))
    words = csr_array((np.ones(len(items), np.int32), cells), shape=(n_words, len(ids)))
    tallies = state.flags.sum(axis=2).transpose(1, 0, 2)
    totals = sum_columns(tallies.reshape(len(tallies), nodes.size), nodes.ravel(), len(ids))
    return Tree(ids, parents, levels, sizes, totals, *word_rows(words))


def advance(
    problem: Problem, chains: Sequence[Chain], sweep: int, executor: Executor, move: bool = True
) -> list[Chain]:
    """Sweep every shard of every chain, and add each chain's changes in the shards' order."""
    calls = []
    for number, chain in enumerate(chains):
        spare = _spare_nodes(problem, chain.tree) if move else None
        model = (chain.tree, chain.means, problem.priors_of(number), spare)
        work = partial(_sweep, model, Key(problem.seed, number, 0, sweep))
        calls.append(Call(chain.states, work, _combine))
    advanced = []
    for number, (states, results) in enumerate(executor.sweep(problem.shards, calls)):
        tree = add_trees([chains[number].tree, *(result.change for result in results)])
        moments = [part for result in results for part in result.moments]
        score = sum(part for result in results for part in result.log_likelihoods)
        advanced.append(
            Chain(tree, _draw_means(problem, tree, moments, number, sweep), states, score)
        )
    return advanced


class _Result(NamedTuple):
    """Of adjacent shards. Real numbers stay apart, since their sum would depend on the grouping."""

    change: Tree
    moments: list[Moments]
    log_likelihoods: list[float]


def _sweep(
    model: tuple[Tree, Doubles, Priors, Ints | None],
    key: Key,
    index: int,
    shard: Shard,
    state: Assignments,
) -> tuple[Assignments, _Result]:
    state, change, moments, score = sweep_shard(shard, state, *model, key._replace(shard=index))
    return state, _Result(change, [moments], [score])


def _combine(results: list[_Result]) -> _Result:
    changes, moments, scores = zip(*results, strict=True)
    return _Result(
        add_trees(changes, prune=False), [*itertools.chain(*moments)], [*itertools.chain(*scores)]
    )


def to_sample(problem: Problem, chain: Chain) -> Sample:
    """Return a chain's paths and levels in the collection's order, with its nodes numbered from 0.
    Its states must have been fetched."""
    n_items = sum(map(len, problem.rows))
    paths = np.empty((n_items, len(problem.priors.alpha)), np.int32)
    lengths = np.empty(n_items, int)
    for rows, shard, state in zip(problem.rows, problem.shards, chain.states, strict=True):
        paths[rows] = np.searchsorted(chain.tree.ids, state.paths)
        lengths[rows] = shard.bounds[:, -1] - shard.bounds[:, 0]
    starts, levels = lengths.cumsum() - lengths, np.empty(lengths.sum(), np.uint8)
    for rows, state in zip(problem.rows, chain.states, strict=True):
        shifts = np.repeat(starts[rows] - (lengths[rows].cumsum() - lengths[rows]), lengths[rows])
        levels[shifts + np.arange(len(shifts))] = state.levels
    return Sample(paths, levels)


def fetched(problem: Problem, chain: Chain, executor: Executor) -> Chain:
    return chain._replace(states=executor.fetch(problem.shards, chain.states))


def _draw_means(
    problem: Problem, tree: Tree, moments: Sequence[Moments], chain: int, sweep: int
) -> Doubles:
    spreads = problem.priors_of(chain).spreads
    if not spreads.size:
        return np.zeros((len(tree.ids), 0))
    if problem.fixed:
        moments = [problem.fixed[chain].moments, *moments]
    random = np.random.default_rng([problem.seed, chain, MAX_SHARDS, sweep + 1])
    return node_means(tree.ids, tree.parents, tree.levels, moments, spreads, random)


def _spare_nodes(problem: Problem, tree: Tree) -> Ints:
    """Return how many nodes a shard may open at each level in one sweep."""
    in_use = np.bincount(tree.levels, minlength=len(problem.priors.alpha))
    # An item that is alone in a node is likely to leave it for a new one.
    wanted = 24 + in_use // 4 + np.bincount(tree.levels[tree.sizes == 1], minlength=len(in_use))
    if problem.priors.serial or not tree.sizes[0]:
        wanted[:] = len(problem.rows[0])  # Every item may open one.
    allowed = np.maximum(problem.max_nodes - in_use, 0) // len(problem.shards)
    spare = np.minimum(wanted, allowed).astype(np.int32)
    spare[0] = 0
    return spare


def chain_state(chain: Chain) -> dict[str, Any]:
    """Return a chain's assignments for a checkpoint. The counts follow from them."""
    return {"means": chain.means, "shards": [state._asdict() for state in chain.states]}


def chain_from(problem: Problem, number: int, part: Section) -> Chain:
    parts = part.sections("shards")
    part.require(len(parts) == len(problem.shards), "shards", "must be those of the data")
    states = [_state_from(problem, *pair) for pair in zip(problem.shards, parts, strict=True)]
    places = np.unique(np.vstack([_places(state.paths) for state in states]), axis=0)
    is_tree = len(np.unique(places[:, 0])) == len(places) and (places[:, 0] > places[:, 1]).all()
    part.require(is_tree and (places[:, 2] == 0).sum() == 1, "shards", "must form a tree")
    tree = count_tree(problem, states)
    means = part.array("means", np.float64, (len(tree.ids), None))
    if means.shape[1] != problem.priors.spreads.shape[1]:  # An older release had no graph mode.
        means = _draw_means(problem, tree, _moments(problem, states), number, -1)
    return Chain(tree, means, tuple(states))


def _places(paths: np.ndarray) -> np.ndarray:
    """Return each node's id, its parent's, and its level."""
    paths = np.unique(paths, axis=0)
    parents = np.pad(paths[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    columns = np.broadcast_arrays(paths, parents, np.arange(paths.shape[1]))
    return np.stack(columns, -1).reshape(-1, 3)


def _state_from(problem: Problem, shard: Shard, part: Section) -> Assignments:
    n_items, n_modes, depth = len(shard.bounds), len(problem.priors.mass), len(problem.priors.alpha)
    state = Assignments(
        part.array("paths", np.int64, (n_items, depth), 0),
        part.array("levels", np.uint8, shard.words.shape, 0, depth - 1),
        part.array("flags", np.int32, (n_items, n_modes, n_modes, depth), 0),
    )
    spans = np.repeat(np.arange(n_items * n_modes), np.diff(shard.bounds).ravel())
    tallies = np.bincount(spans * depth + state.levels, minlength=n_items * n_modes * depth)
    agree = np.array_equal(tallies, state.flags.sum(axis=2).ravel())
    part.require(agree and not state.paths[:, 0].any(), "flags", "must count the tokens' levels")
    return state
