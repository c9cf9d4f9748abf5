"""The paper's level step: collapsed, token by token, by its Eqs. (2) and (3)."""

import numpy as np

from topicgrove.models.tree.levels import weigh_sources
from topicgrove.models.tree.paths import count_tokens
from topicgrove.models.tree.state import Assignments, Levels, Priors, Scratch, Shard, Table
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.jit import callee
from topicgrove.numerics.random import Stream, categorical, uniform


@callee
def draw_levels_serially(
    shard: Shard,
    state: Assignments,
    table: Table,
    priors: Priors,
    scratch: Scratch,
    stream: Stream,
    item: int,
) -> None:
    """Redraw an item's levels and flags. Its tokens start out of the table and end in it."""
    flags, path = state.flags[item], state.paths[item]
    n_modes, depth = len(flags), len(path)
    pivots, sources = scratch.by_mode, scratch.by_source
    for mode in range(n_modes):
        count_tokens(shard, state, table, item, mode, np.int64(1))
        first, last = shard.bounds[item, mode], shard.bounds[item, mode + 1]
        _deal_flags(flags[mode], state.levels[first:last], scratch, stream)
        for token in range(first, last):
            word, level = shard.words[token], int(state.levels[token])
            table.counts[word, path[level]] -= 1
            table.totals[mode, path[level]] -= 1
            flags[mode, scratch.picks[token - first], level] -= 1

            _expect_proportions(flags, mode, priors, pivots, sources[mode])
            weigh_sources(flags, mode, priors.pivot, pivots, sources, scratch.by_level[0])
            for level in range(depth):
                mass = priors.mass[mode]
                phi = table.counts[word, path[level]] + mass * priors.base[word]
                phi /= table.totals[mode, path[level]] + mass
                for pivot in range(n_modes):
                    sources[pivot, level] *= phi
            pivot, level = divmod(categorical(stream, sources.reshape(-1)), depth)

            table.counts[word, path[level]] += 1
            table.totals[mode, path[level]] += 1
            flags[mode, pivot, level] += 1
            state.levels[token] = level


@callee
def _expect_proportions(
    flags: Ints, mode: int, priors: Priors, pivots: Doubles, theta: Doubles
) -> None:
    """Compute the posterior means of π (up to a factor) and of one mode's θ."""
    total = 0.0
    for level in range(len(theta)):
        theta[level] = priors.alpha[level] + flags[mode, mode, level]
        total += theta[level]
    pivots[:] = priors.omega
    for level in range(len(theta)):
        theta[level] /= total
        for borrower in range(len(flags)):
            for pivot in range(len(flags)):
                pivots[pivot] += priors.weights[borrower] * flags[borrower, pivot, level]


@callee
def _deal_flags(flags: Ints, levels: Levels, scratch: Scratch, stream: Stream) -> None:
    """Give each token a flag, in `scratch.picks`. Only their counts per level are stored, since
    the tokens of one level are exchangeable in them."""
    deck, left = scratch.by_source, scratch.tallies
    left[:] = 0
    for pivot in range(len(flags)):
        for level in range(len(left)):
            deck[pivot, level] = flags[pivot, level]
            left[level] += flags[pivot, level]
    for i in range(len(levels)):
        level, pivot = levels[i], 0
        card = uniform(stream) * left[level]
        while card > deck[pivot, level]:
            card -= deck[pivot, level]
            pivot += 1
        scratch.picks[i] = pivot
        deck[pivot, level] -= 1
        left[level] -= 1
