"""A tree's chains in a checkpoint. It holds their assignments, from which the counts follow."""

from typing import Any

import numpy as np

from topicgrove.models.tree.chains import Chain, Problem, count_tree
from topicgrove.models.tree.state import Assignments, Shard
from topicgrove.storage.section import Section


def chain_state(chain: Chain) -> dict[str, Any]:
    return {"means": chain.means, "shards": [state._asdict() for state in chain.states]}


def chain_from(problem: Problem, part: Section) -> Chain:
    parts = part.sections("shards")
    part.require(len(parts) == len(problem.shards), "shards", "must be those of the data")
    states = [_state_from(problem, *pair) for pair in zip(problem.shards, parts, strict=True)]
    places = np.unique(np.vstack([_places(state.paths) for state in states]), axis=0)
    is_tree = len(np.unique(places[:, 0])) == len(places) and (places[:, 0] > places[:, 1]).all()
    part.require(is_tree and (places[:, 2] == 0).sum() == 1, "shards", "must form a tree")
    tree = count_tree(problem, states)
    means = part.array("means", np.float64, (len(tree.ids), problem.priors.spreads.shape[1]))
    return Chain(tree, means, tuple(states))


def _places(paths: np.ndarray) -> np.ndarray:
    """Each node's id, its parent's, and its level."""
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
