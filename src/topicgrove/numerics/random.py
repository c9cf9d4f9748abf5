"""Counter-based random streams for kernels.

A stream is a one-element uint64 array that holds a counter. Its numbers are SplitMix64 hashes of
the counter, so a loop can reserve a run of them and compute each on its own, in vector lanes.
"""

import math

import numpy as np
from numpy.typing import NDArray

from topicgrove.numerics.jit import jit

Stream = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)


def stream_for(*key: int) -> Stream:
    """Return the stream that belongs to a key, such as (seed, chain, shard, sweep)."""
    sequence = np.random.SeedSequence(key[0], spawn_key=key[1:])
    return np.asarray(sequence.generate_state(1, np.uint64), np.uint64)


@jit
def reserve(stream: Stream, count: int) -> np.uint64:
    """Set aside `count` numbers, to be read with `bits_at`."""
    origin = stream[0]
    stream[0] = origin + np.uint64(count) * _STEP
    return origin


@jit
def bits_at(origin: np.uint64, index: int | np.integer) -> np.uint64:
    bits = origin + np.uint64(index) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@jit
def two_uniforms(bits: np.uint64) -> tuple[np.float32, np.float32]:
    """Return two independent float32 numbers in (0, 1) from one hash."""
    high = np.float32(np.int32(bits >> np.uint64(41)))
    low = np.float32(np.int32(bits & np.uint64(0x7FFFFF)))
    half, unit = np.float32(0.5), np.float32(2.0**-23)
    return (high + half) * unit, (low + half) * unit


@jit
def whole_numbers(origin: np.uint64, first: int, limit: int, out: NDArray[np.uint16]) -> None:
    """Fill `out` with numbers below `limit`, from the hashes number `first` and on."""
    for i in range(len(out)):
        out[i] = (bits_at(origin, first + i) >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32)


@jit
def uniform(stream: Stream) -> float:
    """Return a number in (0, 1)."""
    return (float(np.int64(bits_at(reserve(stream, 1), 0) >> np.uint64(12))) + 0.5) * 2.0**-52


@jit
def normal(stream: Stream) -> float:
    """Draw a standard normal number by Marsaglia's polar method."""
    while True:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        radius = x * x + y * y
        if radius < 1:
            return x * math.sqrt(-2 * math.log(radius) / radius)


@jit
def gamma(stream: Stream, shape: float) -> float:
    """Draw by Marsaglia and Tsang's method. A tiny shape gives 1e-300 where the draw would
    underflow."""
    boost = 1.0
    if shape < 1:
        boost = uniform(stream) ** (1 / shape)
        shape += 1
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(stream)
        v = (1 + c * x) * (1 + c * x) * (1 + c * x)
        if v > 0:
            u, square = uniform(stream), x * x
            quick = u < 1 - 0.0331 * square * square
            if quick or math.log(u) < square / 2 + d * (1 - v + math.log(v)):
                return max(d * v * boost, 1e-300)


@jit
def dirichlet(stream: Stream, values: NDArray[np.float64]) -> None:
    """Replace a Dirichlet's parameters with a draw from it."""
    total = 0.0
    for i in range(len(values)):
        values[i] = gamma(stream, values[i])
        total += values[i]
    for i in range(len(values)):
        values[i] /= total


@jit
def binomial(stream: Stream, trials: int, chance: float) -> int:
    """Count the trials one by one: vectorised, that is quickest for the tokens of one item."""
    if chance >= 1:
        return trials
    origin, limit = reserve(stream, trials), np.uint64(chance * 2.0**63)
    successes = 0
    for i in range(trials):
        successes += int((bits_at(origin, i) >> np.uint64(1)) < limit)
    return successes


@jit
def categorical(stream: Stream, weights: NDArray[np.float64]) -> int:
    """Return an index drawn in proportion to the weights. One of weight zero is never drawn."""
    total = 0.0
    for weight in weights:
        total += weight
    left, chosen = uniform(stream) * total, 0
    for i in range(len(weights)):
        if weights[i] > 0:
            chosen = i
            left -= weights[i]
            if left < 0:
                break
    return chosen
