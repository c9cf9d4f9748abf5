"""Read new items under fixed topics, without random numbers.

This is the sampler's conditional with expected counts in place of drawn ones (CVB0; Asuncion,
Welling, Smyth and Teh 2009), repeated until the counts settle.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.flat_sampler.draws import total
from topicgrove.models.flat_sampler.state import SYMMETRIC, Coupling
from topicgrove.models.flat_sampler.table import padded, side_by_side
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.scans import at_least_zero, running_sums

_MOST_PASSES = 50
_SETTLED = 1e-3  # The share of an item's tokens that may still move in a pass.


class _Scratch(NamedTuple):
    shares: Floats  # [entry, topic]: the chance that its token follows its own mode and the topic.
    flags: Doubles  # [entry, mode]: the chance that its token follows the mode.
    own: Floats  # [mode, topic]
    before: Floats  # The same, a pass earlier.
    fresh: Floats  # [topic]
    tallies: Doubles  # [a few, mode]


_OWN, _FLAGS, _MASS, _CHANCE = range(_TALLIES := 4)


def read_items(
    bags: Sequence[csr_array], phi: Floats, alpha: Doubles, coupling: Coupling
) -> tuple[Floats, Doubles]:
    """Return items × modes × topics: the topic of one more token of a mode. And each item's sum of
    the log probability of a token given the others. `phi` is padded."""
    counts, starts = side_by_side(bags)
    n_items, (n_modes, n_topics), width = counts.shape[0], alpha.shape, phi.shape[1]
    longest = int(np.diff(counts.indptr).max(initial=0))
    scratch = _Scratch(
        np.empty((longest, width), np.float32),
        np.empty((longest, n_modes)),
        np.empty((n_modes, width), np.float32),
        np.empty((n_modes, width), np.float32),
        np.empty(width, np.float32),
        np.empty((_TALLIES, n_modes)),
    )
    scratch.tallies[_MASS] = alpha.sum(axis=1)
    own, flags = np.empty((n_items, n_modes, width), np.float32), np.empty((n_items, n_modes))
    words, times = counts.indices.astype(np.int32), counts.data.astype(np.int32)
    scores = np.empty(n_items)
    _settle(words, times, starts, phi, padded(alpha), coupling, scratch, own, flags, scores)
    present = np.diff(starts).reshape(n_items, n_modes) > 0
    return _predictions(np.maximum(own[..., :n_topics], 0), flags, present, alpha, coupling), scores


def _predictions(
    own: Floats, flags: Doubles, present: np.ndarray, alpha: Doubles, coupling: Coupling
) -> Floats:
    totals = own.sum(axis=2, keepdims=True, dtype=np.float64)
    theta = (own + alpha) / (totals + alpha.sum(axis=1, keepdims=True))
    lent, pivot = own / np.maximum(totals, 1e-30), coupling.pivot
    if pivot == SYMMETRIC:
        pi = flags[..., None] + coupling.omega
        lending = pi * np.minimum(totals, 1)
        result = pi * theta + (lending * lent).sum(axis=1, keepdims=True) - lending * lent
    else:
        result = np.where(present[:, [pivot], None], lent[:, [pivot]], theta)
        result[:, pivot] = theta[:, pivot]
        # Without the pivot, the other modes' tokens are all that there is to go by.
        lacking = ~present & ~present[:, [pivot]]
        result = np.where(lacking[..., None], own.sum(axis=1, keepdims=True) + alpha, result)
    result = np.maximum(result, 0)
    return (result / result.sum(axis=2, keepdims=True)).astype(np.float32)


@jit
def _settle(
    words: Ints,
    times: Ints,
    all_starts: np.ndarray,
    phi: Floats,
    alpha: Floats,
    coupling: Coupling,
    scratch: _Scratch,
    own: Floats,
    flags: Doubles,
    scores: Doubles,
) -> None:
    n_modes, width = alpha.shape
    for item in range(len(scores)):
        starts = all_starts[item * n_modes : (item + 1) * n_modes + 1]
        pivot, tokens = coupling.pivot, 0.0
        has_pivot = pivot == SYMMETRIC or starts[pivot] < starts[pivot + 1]
        scratch.own[:] = 0
        scratch.tallies[_OWN] = 0
        scratch.tallies[_FLAGS] = 0
        for entry in range(starts[0], starts[-1]):
            scratch.shares[entry - starts[0]] = 0
            scratch.flags[entry - starts[0]] = 0
            tokens += times[entry]
        for done in range(_MOST_PASSES):
            scores[item] = moved = 0.0
            for mode in range(n_modes):
                for topic in range(width):
                    scratch.before[mode, topic] = scratch.own[mode, topic]
                only = pivot if has_pivot else mode
                for entry in range(starts[mode], starts[mode + 1]):
                    at, row = entry - starts[0], phi[words[entry]]
                    chance = _update(
                        scratch, at, times[entry], row, alpha, mode, only, coupling, done
                    )
                    scores[item] += times[entry] * math.log(chance)
                for topic in range(width):
                    moved += abs(scratch.own[mode, topic] - scratch.before[mode, topic])
            if done and moved <= _SETTLED * tokens:
                break
        for mode in range(n_modes):
            flags[item, mode] = scratch.tallies[_FLAGS, mode]
            for topic in range(width):
                own[item, mode, topic] = scratch.own[mode, topic]


@inline
def _update(
    scratch: _Scratch,
    at: int,
    times: Any,
    phi: Floats,
    alpha: Floats,
    mode: int,
    only: int,
    coupling: Coupling,
    done: int,
) -> float:
    """Renew one word's shares, and return its probability given the item's other tokens.

    The first pass goes by the prior alone, so that the order of the words does not tip the scales.
    """
    tallies: Any = scratch.tallies
    shares, own, fresh = scratch.shares[at], scratch.own[mode], scratch.fresh
    heed, whole, priors, scale = 1.0 if done else 0.0, 0.0, 0.0, 0.0
    for source in range(len(alpha)):
        tallies[_CHANCE, source] = 0
        if only not in (SYMMETRIC, source) or (source != mode and not done):
            continue
        prior = heed * max(tallies[_FLAGS, source] - scratch.flags[at, source], 0) + coupling.omega
        sums, count = splat(0), tallies[_OWN, source]
        if source == mode:
            for lane in range(0, len(phi), LANES):
                others = at_least_zero(load(own, lane) - load(shares, lane))
                weights = (heed * others + load(alpha[mode], lane)) * load(phi, lane)
                store(fresh, lane, weights)
                sums = sums + weights
            count = heed * max(count - scratch.flags[at, mode], 0) + tallies[_MASS, mode]
        else:
            for lane in range(0, len(phi), LANES):
                sums = sums + at_least_zero(load(scratch.own[source], lane)) * load(phi, lane)
            prior *= min(max(count, 0), 1)  # The chance that the mode has anything to lend.
            count = max(count, 1e-30)
        dot: float = max(float(total(running_sums(sums))), 1e-37)
        tallies[_CHANCE, source] = prior * dot / count
        whole, priors = whole + prior * dot / count, priors + prior
        if source == mode:
            scale = prior / count
    if not whole:
        return 1.0
    for source in range(len(alpha)):
        change = tallies[_CHANCE, source] / whole - scratch.flags[at, source]
        scratch.flags[at, source] += change
        tallies[_FLAGS, source] += times * change
        tallies[_OWN, source] += times * change * (source == mode)
    if tallies[_CHANCE, mode]:
        for lane in range(0, len(phi), LANES):
            renewed = load(fresh, lane) * (scale / whole)
            store(own, lane, load(own, lane) + times * (renewed - load(shares, lane)))
            store(shares, lane, renewed)
    return whole / priors
