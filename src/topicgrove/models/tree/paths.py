"""Kernels of the path step: take an item out of the tree, score every path, and draw one."""

import math
from typing import Any

import numpy as np

from topicgrove.models.tree.state import Assignments, Ids, Priors, Scratch, Shard, Table
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.jit import callee
from topicgrove.numerics.lanes import (
    LANES,
    exponent_gap,
    load,
    log_ratio,
    mantissa,
    prefetch,
    splat,
    store,
)
from topicgrove.numerics.random import Stream, categorical

_NEGLIGIBLE = -20.0  # Paths this far below the best in log probability are not drawn.


@callee
def count_tokens(
    shard: Shard, state: Assignments, table: Table, item: int, mode: int, change: np.int64
) -> None:
    """Add one mode of an item to the nodes of its path, or with `change` = -1 take it away."""
    first, last = shard.bounds[item, mode], shard.bounds[item, mode + 1]
    words, levels, path = shard.words[first:last], state.levels[first:last], state.paths[item]
    for i in range(len(words)):
        table.counts[words[i], np.uint64(path[levels[i]])] += change
    for pivot in range(state.flags.shape[2]):
        for level in range(len(path)):
            table.totals[mode, path[level]] += change * state.flags[item, mode, pivot, level]


@callee
def count_path(table: Table, path: Ids, log_gamma: Doubles, change: np.int64) -> None:
    for level in range(len(path)):
        column, own = path[level], log_gamma[level]
        table.sizes[column] += change
        size = table.sizes[column]
        table.log_sizes[column] = math.log(size) if size else -np.inf
        table.log_crowds[column] = math.log(size + math.exp(own)) if size else own


@callee
def score_words(
    shard: Shard, state: Assignments, table: Table, priors: Priors, scratch: Scratch, item: int
) -> float:
    """Set each node's score: the weighted log probability of the item's tokens at its level.

    The item must be out of the table. Returns the weighted log probability of the levels
    themselves, under their own shares, which no path changes.
    """
    depth, width = len(table.starts), table.counts.shape[1]
    rows, pseudo, filled = scratch.rows, scratch.values, scratch.tallies
    scratch.node_scores[:] = 0
    of_levels = 0.0
    for mode in range(len(priors.weights)):
        first, last = shard.bounds[item, mode], shard.bounds[item, mode + 1]
        words, levels = shard.words[first:last], state.levels[first:last]
        filled[:] = 0
        for i in range(len(words)):
            slot = np.uint32(filled[levels[i]])
            rows[levels[i], slot] = words[i]
            filled[levels[i]] = slot + 1
        weight, mass = priors.weights[mode], priors.mass[mode]
        for level in range(depth):
            n = filled[level]
            if n == 0:
                continue
            of_levels += weight * n * math.log(n / len(words))
            _list_factors(rows[level, :n], pseudo[level], priors.base, np.float32(mass), width)
            for column in range(table.starts[level], table.ends[level] + 1, LANES):
                denominator = load(table.totals, mode * width + column) + mass
                block = _score_block(
                    table.counts, column, rows[level, :n], pseudo[level], denominator
                )
                store(
                    scratch.node_scores, column, load(scratch.node_scores, column) + weight * block
                )
    return of_levels


@callee
def _list_factors(rows: Any, pseudo: Any, base: Any, mass: np.float32, width: int) -> None:
    """Turn sorted words into row offsets, with β plus the earlier repeats of each word."""
    previous, repeats = np.int64(-1), np.int64(0)
    for i in range(len(rows)):
        word = rows[i]
        repeats = (repeats + 1) & -np.int64(word == previous)
        previous = np.int64(word)
        pseudo[i] = mass * base[word] + np.float32(repeats)
        rows[i] = word * width


@callee
def _score_block(counts: Any, column: int, rows: Any, pseudo: Any, denominator: Any) -> Any:
    """Return log Π (count + pseudo) / (denominator + i) over the tokens, for one block of columns.

    These are the rising factorials of the Dirichlet-multinomial. Four factors between 1e-9 and
    2³¹ fit a float32, so the exponent is set aside after every four, and one log ends it.
    """
    above, below, twos = splat(1), splat(1), splat(0)
    whole = len(rows) & ~3
    for start in range(0, whole, 4):
        i, one = np.uint64(start), np.uint64(1)
        j, k, m = i + one, i + one + one, i + one + one + one
        first = load(counts, column + rows[i]) + pseudo[i]
        second = load(counts, column + rows[j]) + pseudo[j]
        third = load(counts, column + rows[k]) + pseudo[k]
        fourth = load(counts, column + rows[m]) + pseudo[m]
        for row in (rows[i], rows[j], rows[k], rows[m]):  # The next block waits for memory.
            prefetch(counts, column + LANES + row)
        above = above * ((first * second) * (third * fourth))
        low = denominator + start
        ends = low * (low + 3)
        below = below * (ends * (ends + 2))  # x (x + 1) (x + 2) (x + 3)
        twos = twos + exponent_gap(above, below)
        above, below = mantissa(above), mantissa(below)
    for rest in range(whole, len(rows)):
        above = above * (load(counts, column + rows[rest]) + pseudo[rest])
        below = below * (denominator + rest)
    twos = twos + exponent_gap(above, below)
    return log_ratio(mantissa(above), mantissa(below)) + twos * math.log(2)


@callee
def weigh_paths(table: Table, log_gamma: Doubles, scratch: Scratch) -> float:
    """Set `choices` to the paths' relative probabilities, and return the log of their total.

    A leaf's column stands for the path to it, and an inner node's for a new branch below it.
    The prior is the nested Chinese restaurant process, Eq. (1).
    """
    depth = len(table.starts)
    nodes, reach, choices = scratch.node_scores, scratch.path_scores, scratch.choices
    branch = scratch.by_level[0]  # What a new branch below each level adds.
    below = 0.0
    branch[depth - 1] = 0
    for level in range(depth - 1, 0, -1):
        has_room = table.ends[level] < table.limits[level]
        below = below + nodes[table.ends[level]] if has_room else -np.inf
        branch[level - 1] = below + log_gamma[level - 1]
    choices[:] = -np.inf
    reach[0] = nodes[0] - table.log_crowds[0]
    best = choices[0] = reach[0] + branch[0] + scratch.fits[0]
    for level in range(1, depth):
        for column in range(np.uint64(table.starts[level]), np.uint64(table.ends[level])):
            score = reach[np.uint32(table.parents[column])] + table.log_sizes[column]
            score += nodes[column]
            if level < depth - 1:
                score -= table.log_crowds[column]
                reach[column] = score
                score += branch[level]
            score += scratch.fits[column]
            choices[column] = score
            best = max(best, score)
    total = 0.0
    for column in range(table.ends[depth - 1]):
        gap = choices[column] - best
        choices[column] = math.exp(gap) if gap > _NEGLIGIBLE else 0.0
        total += choices[column]
    return best + math.log(total)


@callee
def draw_path(table: Table, scratch: Scratch, stream: Stream, path: Ids) -> None:
    """Replace the path with one drawn from `choices`, opening the nodes that it needs."""
    depth = len(path)
    column = categorical(stream, scratch.choices[: table.ends[depth - 1]])
    fork = depth - 1
    while table.starts[fork] > column:
        fork -= 1
    if fork < depth - 1 and path[fork] == column and table.sizes[path[fork + 1]] == 0:
        return  # The item was alone on a branch from this very node, which keeps its ids.
    for level in range(fork, -1, -1):
        path[level] = column
        column = table.parents[column]
    for level in range(fork + 1, depth):
        path[level] = table.ends[level]
        table.parents[path[level]] = path[level - 1]
        table.ends[level] += 1
