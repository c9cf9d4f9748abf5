"""Kernels that give one sentence pair's lexical probabilities, in both directions.

The empty word has a lexicon of its own, from the words that went without a link. In a topic it is
multiplied by (n_z(t) / π_z + 5) / (n(t) + 5) and normalised, where these n count tokens and π_z is
the topic's share of them.
"""

import numpy as np

from topicgrove.models.alignment.positions import ONE, padded_width, total
from topicgrove.models.alignment.state import COLUMNS, VIEWS, Method, Scratch, Tables, Trellis
from topicgrove.numerics.arrays import Floats, Ints
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.scans import at_least_zero

ZERO, _LEAST = np.float32(0), np.float32(1e-9)
u = np.uint64


@jit
def emit_shared(
    tables: Tables, method: Method, source: Ints, target: Ints, cells: Ints, links: Floats,
    scratch: Scratch, forward: Trellis, reverse: Trellis,
) -> None:  # fmt: skip
    """Fill the emissions with B(t | s) = (n(s, t) + κ B'(t | s)) / (n(s) + κ), where B' is the mean
    over both views of (n(S, T) p(t | T) + λ p(t)) / (n(S) + λ) for the words' classes S and T.

    Leaves the sums of the pair's own links in `scratch.own`.
    """
    n, m, own, factors = len(source), len(target), scratch.own, scratch.factors
    across, down = padded_width(n), padded_width(m)
    both, firsts, seconds = scratch.counts[0], scratch.counts[1], scratch.counts[2]
    mine, drawn, columns = scratch.counts[3], scratch.counts[4], own[1]
    for at in range(0, down, LANES):
        store(columns, at, splat(0))
        for i in range(n):
            store(mine, i * down + at, splat(0))
    for i in range(u(n)):  # A loop of its own, so that the cache misses overlap.
        for j in range(u(m)):
            link, to = i * u(m) + j, i * u(down) + j + u(1)
            pair = u(np.uint32(cells[link])) * u(COLUMNS)
            both[to], mine[to] = tables.pairs[pair], links[link] * np.float32(method.leave_out)
            firsts[to], seconds[to] = tables.pairs[pair + u(1)], tables.pairs[pair + u(2)]
    for i in range(n):
        sums = splat(0)
        for at in range(0, down, LANES):
            sums = sums + load(mine, i * down + at)
            store(columns, at, load(columns, at) + load(mine, i * down + at))
        own[0, i + 1] = total(sums)
    _factors(tables, method, source, own[0], factors[0], reverse.empty)
    _factors(tables, method, target, own[1], factors[1], forward.empty)
    ours, theirs = factors[0], factors[1]
    for at in range(0, down, LANES):
        word, first, second = load(theirs[0], at), load(theirs[1], at), load(theirs[2], at)
        rest, share = load(theirs[3], at), load(theirs[4], at)
        first_share, second_share = load(theirs[5], at), load(theirs[6], at)
        for i in range(n):
            cell, p = i * down + at, u(i + 1)
            pair = at_least_zero(load(both, cell) - load(mine, cell))
            one = at_least_zero(load(firsts, cell) - load(mine, cell))
            two = at_least_zero(load(seconds, cell) - load(mine, cell))
            classes = one * ours[1, p] * first_share + two * ours[2, p] * second_share
            store(drawn, cell, pair * ours[0, p] + share * ours[3, p] + classes)
            classes = one * first * ours[5, p] + two * second * ours[6, p]
            store(reverse.shared, cell, pair * word + rest * ours[4, p] + classes)
    for at in range(0, m * across, LANES):
        store(forward.shared, at, splat(0))
    for j in range(u(m)):
        for i in range(u(n)):
            forward.shared[j * u(across) + i + u(1)] = drawn[i * u(down) + j + u(1)]


@inline
def _factors(
    tables: Tables, method: Method, words: Ints, own: Floats, factors: Floats, empty: Floats
) -> None:
    """Compute, for each word, the weights of its three counts and of p(t) when it is given, and
    then its three shares for when it is drawn. The start and the padding have zeros."""
    for row in range(len(factors)):
        store(factors[row], padded_width(len(words)) - LANES, splat(0))
    backoff, of_class = np.float32(method.backoff), np.float32(method.class_backoff)
    for at in range(u(len(words))):
        word, p, rest = np.uint32(words[at]), at + u(1), ZERO
        factors[0, p] = ONE / (max(tables.totals[word, 0] - own[p], ZERO) + backoff)
        each = factors[0, p] * backoff / np.float32(VIEWS - 1)
        for view in range(1, VIEWS):
            factors[view, p] = each / (max(tables.totals[word, view] - own[p], ZERO) + of_class)
            rest += factors[view, p] * of_class
        factors[VIEWS, p] = max(rest, _LEAST)
        for view in range(VIEWS):
            factors[VIEWS + 1 + view, p] = tables.shares[word, view]
        empty[at] = tables.empty[word]


@jit
def emit_topics(
    tables: Tables, method: Method, source: Ints, target: Ints, cells: Ints, links: Floats,
    before: Floats, active: Ints, scratch: Scratch, forward: Trellis, reverse: Trellis,
) -> None:  # fmt: skip
    """Fill the emissions with the mixture by `scratch.weights` of the active topics' lexicons, each
    of which is (n_z(s, t) + κ B(t | s)) / (n_z(s) + κ). `before` is the pair's share in those
    counts."""
    n, m, last, factors = len(source), len(target), len(before), scratch.topic_factors
    for side in range(2):
        words, empty = (target, forward.empty) if side else (source, reverse.empty)
        for at in range(len(words)):
            factors[side, at, last] = empty[at] = 0
            for topic in active:
                others = (
                    tables.topic_totals[words[at], topic]
                    - scratch.own[side, at + 1] * before[topic]
                )
                factor = scratch.weights[topic] / (max(others, 0) + method.topic_backoff)
                empty[at] += scratch.weights[topic] * tables.topic_empty[words[at], topic]
                factors[side, at, topic] = factor
                factors[side, at, last] += factor * method.topic_backoff
    across, down = u(padded_width(n)), u(padded_width(m))
    for at in range(0, m * padded_width(n), LANES):
        store(forward.emissions, at, splat(0))
    for at in range(0, n * padded_width(m), LANES):
        store(reverse.emissions, at, splat(0))
    for i in range(u(n)):
        for j in range(u(m)):
            cell, there, back = i * u(m) + j, j * across + i + u(1), i * down + j + u(1)
            drawn = forward.shared[there] * factors[0, i, last]
            given = reverse.shared[back] * factors[1, j, last]
            row = int(tables.pairs[u(np.uint32(cells[cell])) * u(COLUMNS) + u(VIEWS)])
            if row > 0:
                mine = links[cell] * np.float32(method.leave_out)
                for topic in active:
                    count = max(tables.topic_pairs[row - 1, topic] - mine * before[topic], ZERO)
                    drawn += count * factors[0, i, topic]
                    given += count * factors[1, j, topic]
            forward.emissions[there], reverse.emissions[back] = drawn, given
