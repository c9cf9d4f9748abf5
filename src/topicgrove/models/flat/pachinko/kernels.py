"""Sweep and read items under Li and McCallum's (2006) four levels.

A token's super-topic s and sub-topic k have the weight w_s (n_sk + α_sk) φ_kw, where
w_s = (n_s + a_s) / (n_s + Σ_k α_sk). Summed over s, that is a flat model's draw; s then follows.
"""

import math
from typing import Any

import numpy as np

from topicgrove.models.flat.pachinko.state import Layers, Room
from topicgrove.models.flat_sampler.draws import draw, total
from topicgrove.models.flat_sampler.state import Assignments, Doubles, Floats, Frozen, Ints, Shard
from topicgrove.models.flat_sampler.table import padded
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.random import bits_at, two_uniforms
from topicgrove.numerics.scans import running_sums

_TOKENS, _MASS, _WEIGHT, _CHANCE = range(4)  # Rows of `Room.tallies`.
_MIXED, _SCALED, _ROWS = range(3)  # Rows of `Room.vectors`.
_PASSES = 50


def make_room(layers: Layers) -> Room:
    alpha, tallies = padded(layers.supers), np.zeros((4, len(layers.root)))
    tallies[_MASS] = layers.supers.sum(axis=1)
    return Room(np.zeros_like(alpha), alpha, tallies, np.zeros((3, alpha.shape[1]), np.float32))


@jit
def sweep_layers(
    shard: Shard,
    state: Assignments,
    model: Frozen,
    root: Doubles,
    origin: np.uint64,
    room: Room,
    scores: Doubles,
) -> None:
    """As `single.sweep_single`."""
    counts, tallies, inverse = room.counts, room.tallies, model.inverse[0]
    mixed, scaled, rows = room.vectors[_MIXED], room.vectors[_SCALED], room.vectors[_ROWS]
    for item in range(len(scores)):
        first, end = np.int64(shard.starts[item]), np.int64(shard.starts[item + 1])
        _clear(room, root)
        for token in range(first, end):
            _move(room, root, state.flags[token], state.topics[token], 1)
        product, score = 1.0, 0.0
        for token in range(first, end):
            word, old = np.uint64(shard.words[token]), np.uint64(state.topics[token])
            _move(room, root, state.flags[token], old, -1)
            _mix(room)
            sums = splat(0)
            for at in range(0, len(scaled), LANES):
                store(scaled, at, load(mixed, at) * load(inverse, at))
                sums = sums + load(scaled, at)
            less = mixed[old] * model.inverse_less[0, old]
            smoothing = model.eta[0] * (total(running_sums(sums)) + (less - scaled[old]))
            scaled[old] = less
            share, second = two_uniforms(bits_at(origin, shard.first_token + token))
            new, whole = draw(model.lists, word, old, scaled, rows, smoothing, share)
            chances, parent = 0.0, 0
            for each in range(len(root)):
                chances += tallies[_WEIGHT, each] * (counts[each, new] + room.alpha[each, new])
                tallies[_CHANCE, each] = chances
            for each in range(len(root) - 1):
                parent += tallies[_CHANCE, each] <= second * chances
            state.topics[token], state.flags[token] = new, parent
            _move(room, root, parent, new, 1)
            product *= whole
            if not 1e-250 < product < 1e250:
                product, score = 1.0, score + math.log(product)
        mass = max(end - first - 1.0, 0.0)
        for each in root:
            mass += each
        scores[item] = score + math.log(product) - (end - first) * math.log(mass)


@jit
def read_layers(
    starts: Ints,
    words: Ints,
    times: Ints,
    phi: Floats,
    root: Doubles,
    room: Room,
    out: Floats,
    scores: Doubles,
) -> None:
    """EM on an item's expected counts. `out` gets its weights of the sub-topics, and `scores` the
    log probability of its tokens under them."""
    mixed, ratios, tallies = room.vectors[_MIXED], room.vectors[_SCALED], room.tallies
    for item in range(len(scores)):
        _clear(room, root)
        for done in range(_PASSES + 1):
            _mix(room)
            ratios[:] = 0
            scores[item], sums = 0, splat(0)
            for at in range(0, len(mixed), LANES):
                store(out[item], at, load(mixed, at))
                sums = sums + load(mixed, at)
            mass = np.float64(total(running_sums(sums)))
            for entry in range(starts[item], starts[item + 1]):
                row, sums = phi[words[entry]], splat(0)
                for at in range(0, len(row), LANES):
                    sums = sums + load(mixed, at) * load(row, at)
                chance = max(np.float64(total(running_sums(sums))), 1e-28)
                for at in range(0, len(row), LANES):
                    store(ratios, at, load(ratios, at) + times[entry] / chance * load(row, at))
                if done == _PASSES:
                    scores[item] += times[entry] * math.log(chance / mass)
            for parent in range(len(root)):
                counts, alpha, sums = room.counts[parent], room.alpha[parent], splat(0)
                for at in range(0, len(mixed), LANES):
                    prior = tallies[_WEIGHT, parent] * (load(counts, at) + load(alpha, at))
                    store(counts, at, prior * load(ratios, at))
                    sums = sums + load(counts, at)
                _weigh(room, root, parent, total(running_sums(sums)))


@inline
def _clear(room: Room, root: Doubles) -> None:
    for parent in range(len(root)):
        room.counts[parent] = 0
        _weigh(room, root, parent, 0.0)


@inline
def _move(room: Room, root: Doubles, parent: Any, topic: Any, change: int) -> None:
    room.counts[parent, topic] += change
    _weigh(room, root, parent, room.tallies[_TOKENS, parent] + change)


@inline
def _weigh(room: Room, root: Doubles, parent: Any, tokens: Any) -> None:
    room.tallies[_TOKENS, parent] = tokens
    room.tallies[_WEIGHT, parent] = (tokens + root[parent]) / (tokens + room.tallies[_MASS, parent])


@inline
def _mix(room: Room) -> None:
    """Σ_s w_s (n_sk + α_sk) for each k."""
    n_supers, width = room.counts.shape
    for at in range(0, width, LANES):
        sums = splat(0)
        for parent in range(n_supers):
            cell = parent * width + at
            sums = sums + room.tallies[_WEIGHT, parent] * (
                load(room.counts, cell) + load(room.alpha, cell)
            )
        store(room.vectors, _MIXED * width + at, sums)
