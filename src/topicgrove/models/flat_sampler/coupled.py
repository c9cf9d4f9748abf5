"""The sweep of Corr-LDA and SymCorrLDA, in which a token may borrow its topic from another mode.

For a token of mode m, with n the counts of the item's tokens that follow their own mode, and f its
counts of flags, the paper's Eqs. (2) and (3) are

    own:            (f_m + ω) (n_mk + α_mk) / (n_m + Σα_m) φ_kw
    from mode j:    (f_j + ω) n_jk / n_j φ_kw

They leave out that an own token changes the probability of the b_k tokens that borrow topic k from
its mode. `feedback` puts that factor in: (1 + 1 / n_mk)^b_k / (1 + 1 / n_m)^b.

A few hundred borrowers take its numerator past any float32. So the weights of the mode's own topics
are kept divided by exp(shift), with a shift that follows the largest of them.

With `feedback`, a pivot's token can never move if its topic is borrowed and no twin has it too.
"""

import math
from typing import Any

import numpy as np

from topicgrove.models.flat_sampler.draws import ONE, exact_sum, pick, total, weigh_list
from topicgrove.models.flat_sampler.state import (
    SYMMETRIC,
    Assignments,
    Coupling,
    Frozen,
    Scratch,
    Shard,
    WordLists,
)
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import load, store
from topicgrove.numerics.random import bits_at, two_uniforms

# The rows of `Scratch.tallies`, each by mode.
_OWN, _LENT, _MASS, _WHOLE, _CHANCE = range(5)
_WEIGHT, _PEAK = 5, 6  # The sum of `scaled`, and its highest value since it was added up afresh.
_SHIFT, _SCALE, _PRIOR = 7, 8, 9  # For feedback: the shift, exp(-shift), and the sum of `_prior`.
TALLIES = 10
_LEEWAY = 15.0  # How far the log of a topic's feedback may rise above the shift.


@jit
def sweep_coupled(
    shard: Shard,
    state: Assignments,
    model: Frozen,
    coupling: Coupling,
    origin: np.uint64,
    scratch: Scratch,
    scores: Doubles,
) -> None:
    """Redraw topics and flags in place. `scores` is as in `sweep_single`."""
    n_modes, tallies = len(model.eta), scratch.tallies
    for mode in range(n_modes):
        tallies[_MASS, mode] = exact_sum(model.alpha[mode])
    for item in range(len(scores)):
        starts = shard.starts[item * n_modes : (item + 1) * n_modes + 1]
        for mode in range(n_modes):
            for token in range(starts[mode], starts[mode + 1]):
                _count(scratch, mode, state.flags[token], state.topics[token], 1)
        pivot = coupling.pivot
        scores[item] = 0.0
        for mode in range(n_modes):
            # The one mode that it may follow: its own, where the item lacks the pivot.
            only = mode if pivot != SYMMETRIC and starts[pivot] == starts[pivot + 1] else pivot
            span = (np.int64(starts[mode]), np.int64(starts[mode + 1]))
            if span[0] == span[1]:
                continue
            # Each call is inlined with its constant, so the usual one pays nothing for feedback.
            fixed = (shard, span, mode, only, state, model, coupling.omega, origin, scratch)
            if coupling.feedback and tallies[_LENT, mode] > 0:
                scores[item] += _sweep_mode(*fixed, True)
            else:
                scores[item] += _sweep_mode(*fixed, False)
        for mode in range(n_modes):
            for token in range(starts[mode], starts[mode + 1]):
                flag, topic = state.flags[token], state.topics[token]
                scratch.own[flag, topic] = scratch.lent[flag, topic] = 0
            tallies[_OWN, mode] = tallies[_LENT, mode] = 0


@inline
def _sweep_mode(
    shard: Shard,
    span: tuple[Any, Any],
    mode: int,
    only: int,
    state: Assignments,
    model: Frozen,
    omega: float,
    origin: np.uint64,
    scratch: Scratch,
    heeds: bool,
) -> float:
    tallies, inverse = scratch.tallies, model.inverse[mode]
    sources = range(len(model.eta)) if only == SYMMETRIC else range(only, only + 1)
    for source in sources:
        if source == mode or tallies[_OWN, source]:
            _refill(scratch, model.alpha[mode], inverse, mode, source, heeds)

    product, score = 1.0, 0.0
    for token in range(*span):
        word, old = np.uint64(shard.words[token]), np.uint64(state.topics[token])
        flag = np.int64(state.flags[token])
        if heeds and flag == mode and scratch.own[mode, old] == 1 and scratch.lent[mode, old] > 0:
            # Others borrow its topic, and nobody else could lend it.
            others = max(_listed(model.lists, word, old) - 1, 0) + np.float64(model.eta[mode])
            score += math.log(others * model.inverse_less[mode, old])
            continue
        _move(scratch, model, mode, flag, old, -1, heeds)
        chances = priors = 0.0
        for source in sources:
            count = tallies[_OWN, source]
            if source == mode or count:
                if source == mode or scratch.own[source, old]:
                    _rescale(scratch, model, mode, source, old, heeds, model.inverse_less[mode])
                sums = weigh_list(
                    model.lists, word, old, scratch.scaled[source], scratch.rows[source]
                )
                store(scratch.sums[source], 0, sums)
                whole = total(sums) + model.eta[mode] * np.float32(tallies[_WEIGHT, source])
                flags = count + tallies[_LENT, source] + omega
                share = flags / (count + tallies[_MASS, mode] * (source == mode))
                if heeds and source == mode:
                    power = tallies[_LENT, mode] * math.log1p(1 / count) if count else 0.0
                    share *= math.exp(min(max(tallies[_SHIFT, mode] - power, -500.0), 500.0))
                    flags = share * max(tallies[_PRIOR, mode], 1e-37)
                chances, priors = chances + share * whole, priors + flags
                tallies[_WHOLE, source] = whole
            tallies[_CHANCE, source] = chances

        first, second = two_uniforms(bits_at(origin, shard.first_token + token))
        flag = np.int64(sources.start)
        while flag + 1 < sources.stop and tallies[_CHANCE, flag] <= first * chances:
            flag += 1
        sums, whole = load(scratch.sums[flag], 0), np.float32(tallies[_WHOLE, flag])
        scaled, rows = scratch.scaled[flag], scratch.rows[flag]
        new = pick(model.lists, word, sums, scaled, rows, second * whole, whole)
        state.topics[token], state.flags[token] = new, flag
        _move(scratch, model, mode, flag, new, 1, heeds)
        for source in sources:
            if source == mode or scratch.own[source, old]:
                _rescale(scratch, model, mode, source, old, heeds, inverse)
        if flag == mode:
            _rescale(scratch, model, mode, mode, new, heeds, inverse)
        product *= min(max(chances / priors, 1e-100), 1.0)
        if product < 1e-200:
            product, score = 1.0, score + math.log(product)
    return score + math.log(product)


@inline
def _count(scratch: Scratch, mode: Any, flag: Any, topic: Any, change: int) -> None:
    if flag == mode:
        scratch.own[flag, topic] += change
        scratch.tallies[_OWN, flag] += change
    else:
        scratch.lent[flag, topic] += change
        scratch.tallies[_LENT, flag] += change


@inline
def _move(
    scratch: Scratch, model: Frozen, mode: Any, flag: Any, topic: Any, change: int, heeds: Any
) -> None:
    if heeds and flag == mode:
        scratch.tallies[_PRIOR, mode] -= _prior(
            scratch, model.alpha[mode], mode, mode, topic, heeds
        )
    _count(scratch, mode, flag, topic, change)
    if heeds and flag == mode:
        scratch.tallies[_PRIOR, mode] += _prior(
            scratch, model.alpha[mode], mode, mode, topic, heeds
        )


@inline
def _feedback(scratch: Scratch, mode: Any, topic: Any) -> float:
    """Return the log of (1 + 1 / n_mk)^b_k."""
    count, lent = np.float64(scratch.own[mode, topic]), scratch.lent[mode, topic]
    return lent * math.log1p(1 / count) if count and lent > 0 else 0.0


@inline
def _prior(scratch: Scratch, alpha: Floats, mode: Any, source: Any, topic: Any, heeds: Any) -> Any:
    count = scratch.own[source, topic]
    if source != mode:
        return count
    if not heeds:
        return count + alpha[topic]
    factor, power = scratch.tallies[_SCALE, mode], _feedback(scratch, mode, topic)
    if power > 0:
        factor = math.exp(min(power - scratch.tallies[_SHIFT, mode], _LEEWAY + 1))
    return (count + alpha[topic]) * np.float32(factor)


@inline
def _rescale(
    scratch: Scratch, model: Frozen, mode: Any, source: Any, topic: Any, heeds: Any, inverse: Floats
) -> None:
    tallies, alpha = scratch.tallies, model.alpha[mode]
    value = _prior(scratch, alpha, mode, source, topic, heeds) * inverse[topic]
    weight = tallies[_WEIGHT, source] - scratch.scaled[source, topic] + value
    # Where terms that dwarfed the others have gone, the sum of those is lost in rounding.
    is_stale = weight < 1e-6 * tallies[_PEAK, source]
    if heeds and source == mode:
        is_stale |= _feedback(scratch, mode, topic) > tallies[_SHIFT, mode] + _LEEWAY
    if is_stale:
        _refill(scratch, alpha, model.inverse[mode], mode, source, heeds)
        value = _prior(scratch, alpha, mode, source, topic, heeds) * inverse[topic]
        weight = tallies[_WEIGHT, source] - scratch.scaled[source, topic] + value
    scratch.scaled[source, topic], tallies[_WEIGHT, source] = value, weight
    tallies[_PEAK, source] = max(tallies[_PEAK, source], weight)


@jit
def _refill(
    scratch: Scratch, alpha: Floats, inverse: Floats, mode: int, source: int, heeds: bool
) -> None:
    """Work out a source's row of `scaled`, and its sums, from the counts alone."""
    tallies, scaled = scratch.tallies, scratch.scaled[source]
    if heeds and source == mode:
        shift = priors = 0.0
        for topic in range(len(alpha)):
            shift = max(shift, _feedback(scratch, mode, topic))
        tallies[_SHIFT, mode], tallies[_SCALE, mode] = shift, math.exp(-shift)
        for topic in range(len(alpha)):
            prior = _prior(scratch, alpha, mode, mode, topic, heeds)
            scaled[topic], priors = prior * inverse[topic], priors + prior
        tallies[_PRIOR, mode] = priors
    else:
        own, smoothing = scratch.own[source], np.float32(source == mode)
        for topic in range(len(alpha)):
            scaled[topic] = (own[topic] + smoothing * alpha[topic]) * inverse[topic]
    tallies[_WEIGHT, source] = tallies[_PEAK, source] = exact_sum(scaled)


@inline
def _listed(lists: WordLists, word: Any, topic: Any) -> int:
    for entry in range(lists.starts[word], lists.starts[word + ONE]):
        if lists.topics[entry] == topic:
            return lists.counts[entry]
    return 0
