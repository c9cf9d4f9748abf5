"""Kernels of the blocked level step: a whole mode's tokens at once, given θ and π."""

import numpy as np

from topicgrove.models.tree.paths import count_tokens
from topicgrove.models.tree.state import Assignments, Floats, Ints, Priors, Scratch, Shard, Table
from topicgrove.numerics.jit import jit
from topicgrove.numerics.random import Stream, binomial, bits_at, dirichlet, reserve, two_uniforms


@jit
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
        if shard.bounds[item, mode] == shard.bounds[item, mode + 1]:
            continue
        theta = scratch.by_source[mode]
        for level in range(depth):
            theta[level] = priors.alpha[level] + flags[mode, mode, level]
        dirichlet(stream, theta)
        weigh_sources(flags, mode, priors.pivot, pivots, scratch.by_source, scratch.by_level[0])
        propose_levels(shard, table, priors, scratch, stream, item, mode, state.paths[item])
        count_tokens(shard, state, table, item, mode, np.int64(1))
        accept_levels(shard, state, table, priors, scratch, item, mode)
        draw_flags(flags[mode], scratch.tallies, scratch.by_source, stream)


@jit
def weigh_sources(
    flags: Ints, mode: int, fixed_pivot: int, pivots: Floats, sources: Floats, prior: Floats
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


@jit
def propose_levels(
    shard: Shard,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    stream: Stream,
    item: int,
    mode: int,
    path: np.ndarray,
) -> None:
    """Draw every token a level independently, in vectorised loops, into `scratch.picks`.

    The proposal is prior × φ, where φ has the item's expected counts in place of its actual
    ones. It leaves φ in `values[level]`, and a uniform number per token in `values[-1]`.
    """
    words = shard.words[shard.bounds[item, mode] : shard.bounds[item, mode + 1]]
    n, depth, prior = len(words), len(path), scratch.by_level[0]
    counts, width = table.counts.reshape(-1), table.counts.shape[1]
    left, repeats, picks = scratch.values[depth], scratch.values[depth + 1], scratch.picks
    for i in range(n):
        left[i], repeats[i] = 0, 0
    for i in range(n - 1):
        repeats[i] = words[i] == words[i + 1]
    for i in range(n - 1):
        repeats[i + 1] += np.float32(words[i] == words[i + 1])
    for level in range(depth):
        column, phi, share = np.uint64(path[level]), scratch.values[level], np.float32(prior[level])
        mass = np.float32(priors.mass[mode])
        scale = np.float32(1 / (table.totals[mode, column] + mass + prior[level] * n))
        for i in range(n):
            phi[i] = counts[words[i] * np.uint64(width) + column] + mass * priors.base[words[i]]
        for i in range(n):
            phi[i] = (phi[i] + share * repeats[i]) * scale
            left[i] += share * phi[i]
    origin = reserve(stream, n)
    for i in range(n):
        first, second = two_uniforms(bits_at(origin, i))
        left[i] *= first
        repeats[i] = second
        picks[i] = 0
    for level in range(depth - 1):
        phi, share = scratch.values[level], np.float32(prior[level])
        for i in range(n):
            left[i] -= share * phi[i]
            picks[i] += np.uint8(left[i] > 0)


@jit
def accept_levels(
    shard: Shard,
    state: Assignments,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    item: int,
    mode: int,
) -> None:
    """Accept each proposal by Metropolis-Hastings against the collapsed conditional.

    That makes the step exact, and nearly all are accepted. The tokens are in the table, and
    their new counts per level are left in `scratch.tallies`.
    """
    first, last = shard.bounds[item, mode], shard.bounds[item, mode + 1]
    words, levels, path = shard.words[first:last], state.levels[first:last], state.paths[item]
    depth, mass, prior = len(path), priors.mass[mode], scratch.by_level[0]
    counts, totals, phi = table.counts, table.totals[mode], scratch.values
    chance, tallies, others = scratch.values[depth + 1], scratch.tallies, scratch.by_level[1]
    for level in range(depth):
        tallies[level] = 0
        for pivot in range(state.flags.shape[2]):
            tallies[level] += state.flags[item, mode, pivot, level]
        totals[path[level]] -= tallies[level]
        others[level] = totals[path[level]] + mass
    for i in range(len(words)):
        word, old, new = words[i], levels[i], scratch.picks[i]
        source, target, beta = np.uint64(path[old]), np.uint64(path[new]), mass * priors.base[word]
        stay = (counts[word, source] - 1 + beta) * (others[new] + tallies[new])
        move = (counts[word, target] + beta) * (others[old] + (tallies[old] - 1))
        rejected = chance[i] * stay * phi[new, i] > move * phi[old, i] and prior[old] > 0
        if not (rejected or prior[new] == 0):  # Rounding can propose a level of no probability.
            counts[word, source] -= 1
            counts[word, target] += 1
            tallies[old] -= 1
            tallies[new] += 1
            levels[i] = new
    for level in range(depth):
        totals[path[level]] += tallies[level]


@jit
def draw_flags(flags: Ints, tallies: Ints, sources: Floats, stream: Stream) -> None:
    """Share each level's tokens among the pivots: a flag depends on the level alone."""
    n_modes, depth = sources.shape
    for level in range(depth):
        left = tallies[level]
        for pivot in range(n_modes):
            rest = 0.0
            for later in range(pivot, n_modes):
                rest += sources[later, level]
            chance = sources[pivot, level] / rest if rest > 0 else 1.0
            flags[pivot, level] = binomial(stream, left, chance)
            left -= flags[pivot, level]
