"""Each item's pivot shares π under fixed topics, by Gibbs sampling from their exact posterior.

What shows that a mode leads is that the others use no topic beyond its own. The paper's
conditionals leave out that factor, which `coupled` calls feedback. Without it the estimates point
the wrong way, so it always counts here. Moves of single tokens hardly ever get from one leader to
another, so each sweep ends with a Metropolis-Hastings step that draws all flags anew.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.flat_sampler.table import side_by_side
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.random import bits_at, stream_for, two_uniforms
from topicgrove.training.executor import stop_if_cancelled

_SWEEPS, _BURN_IN = 2000, 50  # With fewer, the noise of sampling outweighs what an item shows.
_MOST_POWER = 600.0  # Of e, that a float64 holds with room to add up.


class _State(NamedTuple):
    """Of one item. The last column of `own` and `lent` is the sum of the others."""

    flags: Ints  # [token]: the mode that it follows.
    own: Doubles  # [mode, topic]: the tokens that follow their own mode.
    lent: Doubles  # [mode, topic]: the tokens that borrow from this mode.
    weights: Doubles  # [mode, topic]: (own + α) times the feedback.
    chances: Doubles  # [mode]


class _Item(NamedTuple):
    words: Ints
    modes: Ints
    topics: Ints
    origin: np.uint64


class _Model(NamedTuple):
    phi: Doubles
    alpha: Doubles  # [mode, topic]
    masses: Doubles  # [mode]: the sum of α.
    omega: float


def pivot_shares(
    bags: Sequence[csr_array], phi: Floats, alpha: Doubles, omega: float, sweeps: int = _SWEEPS
) -> Doubles:
    """Return items × modes: the posterior mean of π. `phi` is the words of all modes × topics.

    An item's random numbers follow from its own tokens, so its answer does not depend on the other
    items, and yet the errors of several items cancel.
    """
    counts, entries = side_by_side(bags)
    (n_modes, n_topics), words = alpha.shape, np.repeat(counts.indices, counts.data)
    starts = np.cumsum(np.append(0, counts.data))[entries]
    model = _Model(phi[:, :n_topics].astype(np.float64), alpha, alpha.sum(axis=1), float(omega))
    names = model.phi.max(axis=1)  # A word's number would depend on the words beside it.
    shares = np.zeros((counts.shape[0], n_modes))
    for row, sums in enumerate(shares):
        stop_if_cancelled()
        ends = starts[row * n_modes : (row + 1) * n_modes + 1]
        modes = np.repeat(np.arange(n_modes, dtype=np.int32), np.diff(ends))
        own = words[ends[0] : ends[-1]].astype(np.int32)
        origin = stream_for(crc32(np.diff(ends).tobytes() + np.sort(names[own]).tobytes()), 0, 0)[0]
        item = _Item(own, modes, np.zeros_like(modes), origin)
        state, proposal = _empty(modes, alpha), _empty(modes, alpha)
        _sample(item, model, state, proposal, sweeps, sums)
    has_mode = np.diff(starts).reshape(shares.shape) > 0
    shares *= has_mode | ~has_mode.any(axis=1, keepdims=True)
    return shares / shares.sum(axis=1, keepdims=True)


def _empty(modes: Ints, alpha: Doubles) -> _State:
    own = np.zeros((len(alpha), alpha.shape[1] + 1))
    return _State(modes.copy(), own, own.copy(), alpha.copy(), np.zeros(len(alpha)))


@jit
def _sample(
    item: _Item, model: _Model, state: _State, proposal: _State, sweeps: int, sums: Doubles
) -> None:
    """Add each mode's flags and ω to `sums`, sweep by sweep. Tokens start in their own mode."""
    n_tokens, n_topics = len(item.words), model.alpha.shape[1]
    for sweep in range(sweeps):
        first = sweep * (2 * n_tokens + 1)
        _sweep(item, model, state, first)
        _propose(item, model, proposal, first + n_tokens)
        chance = two_uniforms(bits_at(item.origin, first + 2 * n_tokens))[0]
        if chance < math.exp(min(_log_chance(model, proposal) - _log_chance(model, state), 0.0)):
            state, proposal = proposal, state
        for mode in range(len(sums) if sweep >= _BURN_IN else 0):
            sums[mode] += state.own[mode, n_topics] + state.lent[mode, n_topics] + model.omega


@jit
def _sweep(item: _Item, model: _Model, state: _State, place: int) -> None:
    """Draw each token's flag and topic. At `place` 0 the tokens are not counted yet."""
    (n_modes, n_topics), own, lent = model.alpha.shape, state.own, state.lent
    for token in range(len(item.words)):
        mode, row = item.modes[token], model.phi[item.words[token]]
        if place:
            flag, topic = state.flags[token], item.topics[token]
            if flag == mode and own[mode, topic] == 1 and lent[mode, topic]:
                continue  # Others borrow its topic, and nobody else could lend it.
            _count(state, model.alpha, mode, flag, topic, -1)
        whole = 0.0
        for source in range(n_modes):
            n, share = own[source, n_topics], 0.0
            if source == mode:
                share = math.exp(-_log_feedback(n, lent[mode, n_topics])) / (n + model.masses[mode])
                share *= _dot(state.weights[mode], row)
            elif place and n:
                share = _dot(own[source], row) / n
            whole += (n + lent[source, n_topics] + model.omega) * share
            state.chances[source] = whole
        first, second = two_uniforms(bits_at(item.origin, place + token))
        flag = 0
        while flag + 1 < n_modes and state.chances[flag] <= first * whole:
            flag += 1
        flag = flag if whole else mode
        weights = state.weights[mode] if flag == mode else own[flag]
        left, topic = second * _dot(weights, row), 0
        for at in range(n_topics):
            if left >= 0 and weights[at] * row[at] > 0:
                left, topic = left - weights[at] * row[at], at
        state.flags[token], item.topics[token] = flag, topic
        _count(state, model.alpha, mode, flag, topic, 1)


@jit
def _propose(item: _Item, model: _Model, state: _State, place: int) -> None:
    """Draw all flags from their prior, which is a Pólya urn. The topics stay."""
    n_modes, n_topics = model.alpha.shape
    for mode in range(n_modes):
        state.own[mode, n_topics] = state.lent[mode, n_topics] = 0
        for topic in range(n_topics):
            state.own[mode, topic] = state.lent[mode, topic] = 0
            state.weights[mode, topic] = model.alpha[mode, topic]
    for token in range(len(item.words)):
        chance = two_uniforms(bits_at(item.origin, place + token))[0]
        left, flag = chance * (token + n_modes * model.omega), -1
        while left >= 0 and flag + 1 < n_modes:
            flag += 1
            left -= state.own[flag, n_topics] + state.lent[flag, n_topics] + model.omega
        state.flags[token] = flag
        _count(state, model.alpha, item.modes[token], flag, item.topics[token], 1)


@jit
def _log_chance(model: _Model, state: _State) -> float:
    """Return the log probability of the tokens' topics, given their flags."""
    (n_modes, n_topics), total = model.alpha.shape, 0.0
    for mode in range(n_modes):
        length = state.own[mode, n_topics]
        total -= math.lgamma(length + model.masses[mode])
        for topic in range(n_topics):
            n, lent, alpha = (
                state.own[mode, topic],
                state.lent[mode, topic],
                model.alpha[mode, topic],
            )
            if n:
                total += math.lgamma(n + alpha) - math.lgamma(alpha) + lent * math.log(n / length)
            elif lent:
                return -np.inf
    return total


@inline
def _count(state: _State, alpha: Doubles, mode: int, flag: int, topic: int, change: int) -> None:
    table = state.own if flag == mode else state.lent
    table[flag, topic] += change
    table[flag, alpha.shape[1]] += change
    n = state.own[flag, topic]
    factor = math.exp(_log_feedback(n, state.lent[flag, topic]))
    state.weights[flag, topic] = (n + alpha[flag, topic]) * factor


@inline
def _log_feedback(own: float, lent: float) -> float:
    return min(lent * math.log1p(1 / own), _MOST_POWER) if own and lent else 0.0


@inline
def _dot(weights: Doubles, row: Doubles) -> float:
    total = 0.0
    for topic in range(len(row)):
        total += weights[topic] * row[topic]
    return total
