"""The kernels that go word by word, under documents' proportions that are already known."""

import math

import numpy as np

from topicgrove.models.logistic_normal.state import Documents
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.jit import jit
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.scans import at_least_zero, lane, running_sums

_KEPT = 0.05  # The least share of a word's probability that leaving a token out may leave.


@jit
def count_topics(
    by_word: Documents,
    first_word: int,
    epochs: Ints,
    shares: Floats,
    topics: Floats,
    own: Floats,
    fresh: Floats,
    out: Floats,
) -> None:
    """Add the expected counts of some words to `out[epoch, word, topic]`.

    `by_word` has a row for each of those words, which lists documents. A token is left out of its
    own topics, or EM would fit each topic to the rare words that it happens to hold: `own[topic]`
    is what one token adds to a probability.
    """
    width = len(fresh)
    for at in range(len(by_word.starts) - 1):
        for entry in range(by_word.starts[at], by_word.starts[at + 1]):
            document = by_word.words[entry]
            theta, row = shares[document], topics[epochs[document], first_word + at]
            sums = splat(0)
            for first in range(0, width, LANES):
                sums = sums + load(theta, first) * load(row, first)
            scale, sums = 1 / lane(running_sums(sums), LANES - 1), splat(0)
            for first in range(0, width, LANES):
                left = at_least_zero(1 - _KEPT - scale * load(theta, first) * load(own, first))
                weights = load(theta, first) * load(row, first) * (left + _KEPT)
                store(fresh, first, weights)
                sums = sums + weights
            scale = by_word.times[entry] / lane(running_sums(sums), LANES - 1)
            counts = out[epochs[document], first_word + at]
            for first in range(0, width, LANES):
                store(counts, first, load(counts, first) + scale * load(fresh, first))


@jit
def log_likelihoods(
    documents: Documents, epochs: Ints, shares: Floats, topics: Floats, out: Doubles
) -> None:
    for at in range(len(out)):
        out[at], theta = 0, shares[at]
        for entry in range(documents.starts[at], documents.starts[at + 1]):
            row, sums = topics[epochs[at], documents.words[entry]], splat(0)
            for first in range(0, len(row), LANES):
                sums = sums + load(theta, first) * load(row, first)
            chance = np.float64(lane(running_sums(sums), LANES - 1))
            out[at] += documents.times[entry] * math.log(chance)
