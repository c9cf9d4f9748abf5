"""The sweep of LDA: one mode, whose tokens all follow their item's own proportions."""

import math

import numpy as np

from topicgrove.models.flat_sampler.draws import draw, exact_sum
from topicgrove.models.flat_sampler.state import Frozen, Scratch, Shard, Topics
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.jit import jit
from topicgrove.numerics.random import bits_at, two_uniforms


@jit
def sweep_single(
    shard: Shard,
    topics: Topics,
    model: Frozen,
    origin: np.uint64,
    scratch: Scratch,
    scores: Doubles,
) -> None:
    """Redraw `topics` in place, by p(k) ∝ (n_dk + α_k) (n_kw + η) / (n_k + Wη) without the token.

    `scores` gets each item's sum of the log probability of a token given all the others.
    """
    lists, eta, one = model.lists, model.eta[0], np.float32(1)
    alpha, inverse, inverse_less = model.alpha[0], model.inverse[0], model.inverse_less[0]
    counts, scaled, rows = scratch.own[0], scratch.scaled[0], scratch.rows[0]
    mass = 0.0
    for topic in range(len(alpha)):
        mass += alpha[topic]

    for item in range(len(scores)):
        first, end = np.uint64(shard.starts[item]), np.uint64(shard.starts[item + 1])
        for used in topics[first:end]:
            counts[used] += one
        for topic in range(len(alpha)):
            scaled[topic] = (counts[topic] + alpha[topic]) * inverse[topic]
        weight = exact_sum(scaled)  # In double precision, so that it does not drift.
        product, score = 1.0, 0.0

        for token in range(first, end):
            word, old = np.uint64(shard.words[token]), np.uint64(topics[token])
            counts[old] -= one
            prior = counts[old] + alpha[old]
            weight = max(weight - scaled[old], 0.0)
            scaled[old] = value = prior * inverse_less[old]

            share = two_uniforms(bits_at(origin, shard.first_token + np.int64(token)))[0]
            new, whole = draw(
                lists, word, old, scaled, rows, eta * np.float32(weight + value), share
            )
            topics[token] = new

            scaled[old] = restored = prior * inverse[old]
            counts[new] += one
            value = (counts[new] + alpha[new]) * inverse[new]
            weight += restored + (np.float64(value) - scaled[new])
            scaled[new] = value
            product *= whole
            if not 1e-250 < product < 1e250:
                product, score = 1.0, score + math.log(product)

        length = float(end - first)
        scores[item] = score + math.log(product) - length * math.log(max(length - 1, 0) + mass)
        counts[:] = 0
