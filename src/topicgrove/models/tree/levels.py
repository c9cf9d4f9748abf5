"""Kernels of the blocked level step: a whole mode's tokens at once, given θ and π."""

from typing import Any

import numpy as np

from topicgrove.models.tree.state import (
    Assignments,
    Ids,
    Levels,
    Priors,
    Scratch,
    Shard,
    Table,
    Words,
)
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.jit import callee
from topicgrove.numerics.random import Stream, binomial, bits_at, dirichlet, reserve, two_uniforms


@callee
def draw_levels(
    shard: Shard,
    state: Assignments,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    stream: Stream,
    item: int,
) -> None:
    """Redraw an item's levels and flags. Its tokens start out of the table and end in it."""
    flags, pivots = state.flags[item], scratch.by_mode
    n_modes, depth = len(flags), len(priors.alpha)
    pivots[:] = priors.omega
    if n_modes > 1 and priors.pivot < 0:
        for mode in range(n_modes):
            for pivot in range(n_modes):
                for level in range(depth):
                    pivots[pivot] += priors.weights[mode] * flags[mode, pivot, level]
        dirichlet(stream, pivots)
    for mode in range(n_modes):
        first, last = shard.bounds[item, mode], shard.bounds[item, mode + 1]
        if first == last:
            continue
        theta = scratch.by_source[mode]
        for level in range(depth):
            theta[level] = priors.alpha[level] + flags[mode, mode, level]
        dirichlet(stream, theta)
        weigh_sources(flags, mode, priors.pivot, pivots, scratch.by_source, scratch.by_level[0])
        words, levels, path = shard.words[first:last], state.levels[first:last], state.paths[item]
        propose_levels(words, levels, path, table, priors, mode, scratch, stream)
        accept_levels(levels, path, table, priors.mass[mode], mode, scratch)
        draw_flags(flags[mode], scratch.tallies, scratch.by_source, stream)


@callee
def weigh_sources(
    flags: Ints, mode: int, fixed_pivot: int, pivots: Doubles, sources: Doubles, prior: Doubles
) -> None:
    """Set sources[j, level] to π_j × mode j's shares, and `prior` to their normalised sum.

    `sources[mode]` comes in holding θ. Another mode's shares are those of its self-pivoted
    tokens, and a mode without any lends nothing. Under a fixed pivot that is the only lender,
    and a mode uses its own θ only if it is the pivot or the item lacks the pivot.
    """
    n_modes, depth = sources.shape
    own = pivots[mode]
    for lender in range(n_modes):
        if lender == mode:
            continue
        lent = 0
        if fixed_pivot < 0 or fixed_pivot == lender:
            for level in range(depth):
                lent += flags[lender, lender, level]
        for level in range(depth):
            share = flags[lender, lender, level] / lent if lent else 0.0
            sources[lender, level] = pivots[lender] * share
        if lent and fixed_pivot == lender:
            own = 0.0
    total = 0.0
    for level in range(depth):
        sources[mode, level] *= own
        prior[level] = 0
        for lender in range(n_modes):
            prior[level] += sources[lender, level]
        total += prior[level]
    for level in range(depth):
        prior[level] /= total


@callee
def propose_levels(
    words: Words,
    levels: Levels,
    path: Ids,
    table: Table,
    priors: Priors,
    mode: int,
    scratch: Scratch,
    stream: Stream,
) -> None:
    """Draw every token a level independently, in vectorised loops, into `scratch.picks`.

    The proposal is prior × φ, where φ has the item's expected counts in place of its actual
    ones. Each token's row offset, β and Metropolis-Hastings threshold are left in `scratch`.
    """
    n, depth, prior = len(words), len(path), scratch.by_level[0]
    counts, width = table.counts.reshape(-1), np.uint32(table.counts.shape[1])
    rows, found, picks = scratch.rows[0], scratch.rows[1], scratch.picks
    betas, thresholds = scratch.values[depth], scratch.values[depth + 1]
    left, repeats = scratch.values[depth + 2], scratch.values[depth + 3]
    mass = np.float32(priors.mass[mode])
    for i in range(n):
        betas[i] = priors.base[words[i]]
    for i in range(n):
        rows[i], betas[i], left[i] = words[i] * width, mass * betas[i], 0
    before, middle, after, inner = words, words[1:], words[2:], repeats[1:]
    for i in range(n - 2):
        inner[i] = np.float32(before[i] == middle[i]) + np.float32(middle[i] == after[i])
    repeats[0] = n > 1 and words[0] == words[1]
    repeats[n - 1] = n > 1 and words[n - 1] == words[n - 2]
    for level in range(depth):
        column, phi, share = counts[path[level] :], scratch.values[level], np.float32(prior[level])
        scale = np.float32(1 / (table.totals[mode, path[level]] + mass + prior[level] * n))
        for i in range(n):
            found[i] = column[rows[i]]
        for i in range(n):
            phi[i] = (np.float32(np.int32(found[i])) + betas[i] + share * repeats[i]) * scale
            left[i] += share * phi[i]
    origin = reserve(stream, n)
    for i in range(n):
        first, second = two_uniforms(bits_at(origin, i))
        left[i] *= first
        thresholds[i] = second
    picks[:n] = 0
    last = depth - 1
    while prior[last] == 0:  # Rounding must not reach a level of no probability.
        last -= 1
    for level in range(last):
        phi, share = scratch.values[level], np.float32(prior[level])
        for i in range(n):
            left[i] -= share * phi[i]
            picks[i] += np.uint8(left[i] > 0)
    for level in range(depth):
        phi, code, one = scratch.values[level], np.uint8(level), np.float32(1)
        exit_cost = np.float32(prior[level] > 0)  # A token must leave a level of no probability.
        for i in range(n):
            value = phi[i]
            into = value if picks[i] == code else one
            thresholds[i] *= into * (exit_cost / value if levels[i] == code else one)


@callee
def accept_levels(
    levels: Levels, path: Ids, table: Table, mass: float, mode: int, scratch: Scratch
) -> None:
    """Put the tokens into the table, then accept each proposal by Metropolis-Hastings.

    The target is the collapsed conditional, which makes the step exact; nearly all are accepted.
    The new counts per level are left in `scratch.tallies`.
    """
    n, depth = len(levels), len(path)
    counts, columns, denominators = table.counts.reshape(-1), scratch.columns, scratch.by_level[1]
    rows, picks = scratch.rows[0], scratch.picks
    betas, thresholds = scratch.values[depth], scratch.values[depth + 1]
    for level in range(depth):
        columns[level] = path[level]
        denominators[level] = table.totals[mode, path[level]] + mass + _tally(levels, level)
    for i in range(n):
        counts[rows[i] + columns[levels[i]]] += 1
    for i in range(n):
        old, new = levels[i], picks[i]
        source, target = rows[i] + columns[old], rows[i] + columns[new]
        remaining, joined = counts[source] - np.int32(1), counts[target]
        stay = thresholds[i] * (np.float32(remaining) + betas[i])
        move = np.float32(joined) + betas[i]
        # A token that keeps its level passes the test's arithmetic too, and changes nothing.
        if stay * denominators[new] <= move * (denominators[old] - 1):
            counts[source] = remaining
            counts[target] += 1
            denominators[old] -= 1
            denominators[new] += 1
            levels[i] = new
    for level in range(depth):
        scratch.tallies[level] = _tally(levels, level)
        table.totals[mode, path[level]] += scratch.tallies[level]


@callee
def _tally(levels: Levels, level: int) -> np.int32:
    count, code = np.int32(0), np.uint8(level)
    for i in range(len(levels)):
        count = np.int32(count + np.int32(levels[i] == code))
    return count


@callee
def draw_flags(flags: Ints, tallies: Ints, sources: Doubles, stream: Stream) -> None:
    """Share each level's tokens among the pivots: a flag depends on the level alone."""
    n_modes, depth = sources.shape
    for level in range(depth):
        left: Any = np.int64(tallies[level])
        for pivot in range(n_modes):
            rest = 0.0
            for later in range(pivot, n_modes):
                rest += sources[later, level]
            chance = sources[pivot, level] / rest if rest > 0 else 1.0
            flags[pivot, level] = binomial(stream, left, chance)
            left -= flags[pivot, level]
