"""The sweep of Corr-LDA and SymCorrLDA, in which a token may borrow its topic from another mode.

For a token of mode m, with n the counts of the item's tokens that follow their own mode, and f its
counts of flags, the paper's Eqs. (2) and (3) are

    own:            (f_m + ω) (n_mk + α_mk) / (n_m + Σα_m) φ_kw
    from mode j:    (f_j + ω) n_jk / n_j φ_kw

They leave out that an own token changes the probability of the b_k tokens that borrow topic k from
its mode. `feedback` puts that factor in: (1 + 1 / n_mk)^b_k / (1 + 1 / n_m)^b.
"""

import math
from typing import Any

import numpy as np

from topicgrove.models.flat.draws import pick, total, weigh_list
from topicgrove.models.flat.state import (
    SYMMETRIC,
    Assignments,
    Coupling,
    Doubles,
    Floats,
    Frozen,
    Scratch,
    Shard,
)
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import load, store
from topicgrove.numerics.random import bits_at, two_uniforms

# The rows of `Scratch.tallies`, each by mode.
_OWN, _LENT, _MASS, _WEIGHT, _WHOLE, _CHANCE = range(TALLIES := 6)
_MOST_FEEDBACK = 40.0  # The log of the largest factor, which has to fit a float32.


@jit
def sweep_coupled(
    shard: Shard,
    state: Assignments,
    model: Frozen,
    coupling: Coupling,
    origin: np.uint64,
    room: Scratch,
    scores: Doubles,
) -> None:
    """Redraw topics and flags in place. `scores` is as in `sweep_single`."""
    n_modes, tallies = len(model.eta), room.tallies
    for mode in range(n_modes):
        tallies[_MASS, mode] = _sum(model.alpha[mode])
    for item in range(len(scores)):
        starts = shard.starts[item * n_modes : (item + 1) * n_modes + 1]
        for mode in range(n_modes):
            for token in range(starts[mode], starts[mode + 1]):
                _count(room, mode, state.flags[token], state.topics[token], 1)
        pivot = coupling.pivot
        scores[item] = 0.0
        for mode in range(n_modes):
            # The one mode that it may follow: its own, where the item lacks the pivot.
            only = mode if pivot != SYMMETRIC and starts[pivot] == starts[pivot + 1] else pivot
            span = (np.int64(starts[mode]), np.int64(starts[mode + 1]))
            if span[0] < span[1]:
                scores[item] += _sweep_mode(
                    shard, span, mode, only, state, model, coupling, origin, room
                )
        for mode in range(n_modes):
            for token in range(starts[mode], starts[mode + 1]):
                _count(room, mode, state.flags[token], state.topics[token], -1)


@inline
def _sweep_mode(
    shard: Shard,
    span: tuple[Any, Any],
    mode: int,
    only: int,
    state: Assignments,
    model: Frozen,
    coupling: Coupling,
    origin: np.uint64,
    room: Scratch,
) -> float:
    tallies, inverse = room.tallies, model.inverse[mode]
    sources = range(len(model.eta)) if only == SYMMETRIC else range(only, only + 1)
    heeds = coupling.feedback and tallies[_LENT, mode] > 0
    for source in sources:
        for topic in range(len(inverse)):
            prior = _prior(room, model, mode, source, topic, heeds)
            room.scaled[source, topic] = prior * inverse[topic]
        tallies[_WEIGHT, source] = _sum(room.scaled[source])

    score = 0.0
    for token in range(*span):
        word, old = np.uint64(shard.words[token]), np.uint64(state.topics[token])
        flag = np.int64(state.flags[token])
        _count(room, mode, flag, old, -1)
        is_needed = heeds and flag == mode and room.own[mode, old] == 0 and room.lent[mode, old] > 0
        chances = plain = priors = 0.0
        for source in sources:
            _rescale(room, model, mode, source, old, heeds, model.inverse_less[mode])
            sums = weigh_list(model.lists, word, old, room.scaled[source], room.rows[source])
            store(room.sums[source], 0, sums)
            whole = total(sums) + model.eta[mode] * np.float32(tallies[_WEIGHT, source])
            chance, count = 0.0, tallies[_OWN, source]
            if source == mode or count:
                flags = count + tallies[_LENT, source] + coupling.omega
                chance = flags * whole / (count + tallies[_MASS, mode] * (source == mode))
                plain, priors = plain + chance, priors + flags
            if heeds and source == mode and count:
                chance *= max((count / (count + 1)) ** tallies[_LENT, mode], 1e-200)
            chances += chance
            tallies[_WHOLE, source], tallies[_CHANCE, source] = whole, chances

        new = old
        if not is_needed:  # Others borrow its topic, and nobody else could lend it.
            first, second = two_uniforms(bits_at(origin, shard.first_token + token))
            flag = np.int64(sources.start)
            while flag + 1 < sources.stop and tallies[_CHANCE, flag] <= first * chances:
                flag += 1
            sums, whole = load(room.sums[flag], 0), np.float32(tallies[_WHOLE, flag])
            scaled, rows = room.scaled[flag], room.rows[flag]
            new = pick(model.lists, word, sums, scaled, rows, second * whole, whole)
        state.topics[token], state.flags[token] = new, flag
        _count(room, mode, flag, new, 1)
        for source in sources:
            _rescale(room, model, mode, source, old, heeds, inverse)
        if flag == mode:
            _rescale(room, model, mode, mode, new, heeds, inverse)
        score += math.log(min(max(plain / priors, 1e-300), 1.0))
    return score


@inline
def _count(room: Scratch, mode: Any, flag: Any, topic: Any, change: int) -> None:
    if flag == mode:
        room.own[flag, topic] += change
        room.tallies[_OWN, flag] += change
    else:
        room.lent[flag, topic] += change
        room.tallies[_LENT, flag] += change


@inline
def _prior(room: Scratch, model: Frozen, mode: Any, source: Any, topic: Any, heeds: Any) -> Any:
    count = room.own[source, topic]
    if source != mode:
        return count
    prior = count + model.alpha[mode, topic]
    if heeds and count and room.lent[mode, topic]:
        power = min(room.lent[mode, topic] * math.log1p(1 / count), _MOST_FEEDBACK)
        return prior * np.float32(math.exp(power))
    return prior


@inline
def _rescale(
    room: Scratch, model: Frozen, mode: Any, source: Any, topic: Any, heeds: Any, inverse: Floats
) -> None:
    before = room.scaled[source, topic]
    value = _prior(room, model, mode, source, topic, heeds) * inverse[topic]
    room.scaled[source, topic] = value
    weight = room.tallies[_WEIGHT, source] - before + value
    # Where a term that dwarfed the others has gone, their sum is lost in rounding.
    room.tallies[_WEIGHT, source] = weight if weight > 1e-9 * before else _sum(room.scaled[source])


@jit
def _sum(values: Floats) -> float:
    result = 0.0
    for value in values:
        result += value
    return result
