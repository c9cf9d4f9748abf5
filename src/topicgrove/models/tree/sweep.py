"""One sweep over one shard, as a pure function that a thread or a cluster's worker can run."""

from typing import NamedTuple

import numpy as np

from topicgrove.models.tree.counts import close_table, open_table
from topicgrove.models.tree.gaussian import sum_points
from topicgrove.models.tree.levels import draw_levels
from topicgrove.models.tree.paths import (
    count_path,
    count_tokens,
    draw_path,
    score_words,
    weigh_paths,
)
from topicgrove.models.tree.serial import draw_levels_serially
from topicgrove.models.tree.state import Assignments, Moments, Priors, Scratch, Shard, Table, Tree
from topicgrove.models.tree.vectors import draw_new_means, score_point
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.jit import callee, jit
from topicgrove.numerics.random import Stream, stream_for
from topicgrove.training.executor import stop_if_cancelled

MAX_SHARDS = 64
_COLUMN_BITS = 20
CELLS_PER_CALL = 1e9  # Tokens × columns: about a tenth of a second.


class Key(NamedTuple):
    """What a sweep's random numbers and its new nodes' ids follow from."""

    seed: int
    chain: int
    shard: int
    sweep: int


class Outcome(NamedTuple):
    state: Assignments
    change: Tree
    moments: Moments
    log_likelihood: float


def sweep_shard(
    shard: Shard,
    state: Assignments,
    tree: Tree,
    means: Doubles,
    priors: Priors,
    spare: Ints | None,
    key: Key,
) -> Outcome:
    """Redraw each item's path, then its levels. The shard sees its own moves and no others'.

    It may open `spare[level]` nodes at each level; with None, paths stay as they are.
    """
    move = spare is not None
    spare = np.zeros(len(priors.alpha), np.int32) if spare is None else spare
    table, columns = open_table(tree, means, spare, priors.log_gamma)
    width = len(table.sizes)
    ids = np.arange(width) + ((key.sweep * MAX_SHARDS + key.shard + 1) << _COLUMN_BITS)
    ids[columns] = tree.ids
    paths = np.where(state.paths < 0, -1, columns[np.searchsorted(tree.ids, state.paths)])
    state = Assignments(paths.astype(np.int64), state.levels.copy(), state.flags.copy())

    scratch, stream = make_scratch(shard, table), stream_for(*key)
    n_items, n_tokens = len(paths), len(shard.words)
    block = max(
        1, int(CELLS_PER_CALL / ((width + 500) * (n_tokens / n_items + len(table.means) + 50)))
    )
    kernel = _visit_serially if priors.serial else visit
    log_likelihood = 0.0
    for first in range(0, n_items, block):
        stop_if_cancelled()
        items = (first, min(first + block, n_items))
        log_likelihood += kernel(shard, state, table, priors, scratch, stream, items, move)
    change = close_table(table, tree, columns, ids, n_tokens)
    state = state._replace(paths=ids[state.paths])
    return Outcome(state, change, sum_points(shard.points, state.paths[:, -1]), log_likelihood)


def make_scratch(shard: Shard, table: Table) -> Scratch:
    longest = int(np.diff(shard.bounds).max(initial=0))
    depth, (n_modes, width) = len(table.starts), table.totals.shape
    return Scratch(
        rows=np.empty((depth, longest), np.uint32),
        values=np.empty((depth + 4, longest), np.float32),
        picks=np.empty(longest, np.uint8),
        columns=np.empty(depth, np.uint32),
        tallies=np.empty(depth, np.int32),
        node_scores=np.empty(width, np.float32),
        fits=np.zeros(width, np.float32),
        precisions=np.empty(len(table.means), np.float32),
        path_scores=np.empty(width),
        choices=np.empty(width),
        by_level=np.empty((2, depth)),
        by_mode=np.empty(n_modes),
        by_source=np.empty((n_modes, depth)),
    )


@jit
def visit(
    shard: Shard,
    state: Assignments,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    stream: Stream,
    items: tuple[int, int],
    move: bool,
) -> float:
    total = 0.0
    for item in range(items[0], items[1]):
        total += resample_path(shard, state, table, priors, scratch, stream, item, move)
        draw_levels(shard, state, table, priors, scratch, stream, item)
    return total


@jit
def _visit_serially(
    shard: Shard,
    state: Assignments,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    stream: Stream,
    items: tuple[int, int],
    move: bool,
) -> float:
    """Visit items with the paper's sampler. It is apart so that only its users compile it."""
    total = 0.0
    for item in range(items[0], items[1]):
        total += resample_path(shard, state, table, priors, scratch, stream, item, move)
        draw_levels_serially(shard, state, table, priors, scratch, stream, item)
    return total


@callee
def resample_path(
    shard: Shard,
    state: Assignments,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    stream: Stream,
    item: int,
    move: bool,
) -> float:
    """Take an item's tokens out of the table and, if `move`, redraw its path.

    Returns the log probability of its tokens given all other items, summed over paths.
    """
    path = state.paths[item]
    if path[0] >= 0:
        for mode in range(len(priors.weights)):
            count_tokens(shard, state, table, item, mode, np.int64(-1))
        if not move:
            return 0.0
        count_path(table, path, priors.log_gamma, np.int64(-1))
    log_likelihood = score_words(shard, state, table, priors, scratch, item)
    if len(table.means):
        score_point(shard.points[item], table, priors, scratch)
    log_likelihood += weigh_paths(table, priors.log_gamma, scratch)
    draw_path(table, scratch, stream, path)
    draw_new_means(shard.points[item], path, table, priors, stream)
    count_path(table, path, priors.log_gamma, np.int64(1))
    return log_likelihood
