"""Sweep and read items under Li and McCallum's (2006) four levels.

A token's super-topic s and sub-topic k have the weight w_s (n_sk + α_sk) φ_kw, where
w_s = (n_s + a_s) / (n_s + Σ_k α_sk). Summed over s, that is a flat model's draw; s then follows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from topicgrove.models.flat.pachinko.model import Layers
from topicgrove.models.flat_sampler.draws import draw, total
from topicgrove.models.flat_sampler.state import Assignments, Frozen, Shard
from topicgrove.models.flat_sampler.table import padded
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.random import bits_at, two_uniforms
from topicgrove.numerics.scans import running_sums

_TOKENS, _MASS, _WEIGHT, _CHANCE = range(4)  # Rows of `Scratch.tallies`.
_MIXED, _SCALED, _ROWS = range(3)  # Rows of `Scratch.vectors`.
_PASSES = 50


class Scratch(NamedTuple):
    counts: Floats  # [super-topic, padded topic]: the item's tokens.
    alpha: Floats  # `Layers.supers`, padded.
    tallies: Doubles  # [a few, super-topic]
    vectors: Floats  # [a few, padded topic]


def make_scratch(layers: Layers) -> Scratch:
    alpha, tallies = padded(layers.supers), np.zeros((4, len(layers.root)))
    tallies[_MASS] = layers.supers.sum(axis=1)
    return Scratch(np.zeros_like(alpha), alpha, tallies, np.zeros((3, alpha.shape[1]), np.float32))


@jit
def sweep_layers(
    shard: Shard,
    state: Assignments,
    model: Frozen,
    root: Doubles,
    origin: np.uint64,
    scratch: Scratch,
    scores: Doubles,
) -> None:
    """Redraw each token's super-topic and sub-topic. `scores` is as in `single.sweep_single`."""
    counts, tallies, inverse = scratch.counts, scratch.tallies, model.inverse[0]
    mixed, scaled, rows = scratch.vectors[_MIXED], scratch.vectors[_SCALED], scratch.vectors[_ROWS]
    for item in range(len(scores)):
        first, end = np.int64(shard.starts[item]), np.int64(shard.starts[item + 1])
        _clear(scratch, root)
        for token in range(first, end):
            _move(scratch, root, state.flags[token], state.topics[token], 1)
        product, score = 1.0, 0.0
        for token in range(first, end):
            word, old = np.uint64(shard.words[token]), np.uint64(state.topics[token])
            _move(scratch, root, state.flags[token], old, -1)
            _mix(scratch)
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
                chances += tallies[_WEIGHT, each] * (counts[each, new] + scratch.alpha[each, new])
                tallies[_CHANCE, each] = chances
            for each in range(len(root) - 1):
                parent += tallies[_CHANCE, each] <= second * chances
            state.topics[token], state.flags[token] = new, parent
            _move(scratch, root, parent, new, 1)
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
    scratch: Scratch,
    out: Floats,
    scores: Doubles,
) -> None:
    """Run EM on an item's expected counts. `out` gets its weights of the sub-topics, and `scores`
    the log probability of its tokens under them."""
    mixed, ratios, tallies = scratch.vectors[_MIXED], scratch.vectors[_SCALED], scratch.tallies
    for item in range(len(scores)):
        _clear(scratch, root)
        for done in range(_PASSES + 1):
            _mix(scratch)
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
                counts, alpha, sums = scratch.counts[parent], scratch.alpha[parent], splat(0)
                for at in range(0, len(mixed), LANES):
                    prior = tallies[_WEIGHT, parent] * (load(counts, at) + load(alpha, at))
                    store(counts, at, prior * load(ratios, at))
                    sums = sums + load(counts, at)
                _weigh(scratch, root, parent, total(running_sums(sums)))


@inline
def _clear(scratch: Scratch, root: Doubles) -> None:
    for parent in range(len(root)):
        scratch.counts[parent] = 0
        _weigh(scratch, root, parent, 0.0)


@inline
def _move(scratch: Scratch, root: Doubles, parent: Any, topic: Any, change: int) -> None:
    scratch.counts[parent, topic] += change
    _weigh(scratch, root, parent, scratch.tallies[_TOKENS, parent] + change)


@inline
def _weigh(scratch: Scratch, root: Doubles, parent: Any, tokens: Any) -> None:
    scratch.tallies[_TOKENS, parent] = tokens
    scratch.tallies[_WEIGHT, parent] = (tokens + root[parent]) / (
        tokens + scratch.tallies[_MASS, parent]
    )


@inline
def _mix(scratch: Scratch) -> None:
    """Compute Σ_s w_s (n_sk + α_sk) for each k."""
    n_supers, width = scratch.counts.shape
    for at in range(0, width, LANES):
        sums = splat(0)
        for parent in range(n_supers):
            cell = parent * width + at
            sums = sums + scratch.tallies[_WEIGHT, parent] * (
                load(scratch.counts, cell) + load(scratch.alpha, cell)
            )
        store(scratch.vectors, _MIXED * width + at, sums)
