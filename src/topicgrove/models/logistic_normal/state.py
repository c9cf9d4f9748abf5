"""The parameters, and the E-step's arrays. Float32 arrays pad topics to whole lanes with zeros."""

from typing import NamedTuple

from topicgrove.numerics.arrays import Doubles, Floats, Ints

LEAST_PROBABILITY = 1e-15  # Of a word or a topic, so that their product fits a float32.


class Documents(NamedTuple):
    """Rows of a sparse matrix of counts."""

    starts: Ints
    words: Ints
    times: Floats


class Gaussian(NamedTuple):
    mean: Doubles  # [topic]
    precision: Doubles  # [topic, topic]


class Priors(NamedTuple):
    means: Doubles  # [document, topic]
    precision: Doubles  # [topic, topic]


class Posteriors(NamedTuple):
    """q(γ) of each document."""

    means: Doubles  # [document, topic]. The search starts from what is there.
    variances: Doubles  # [document, topic]
    steps: Ints  # [document]
    spread: Doubles  # [topic, topic]: the sum of their covariances.


class Scratch(NamedTuple):
    factor: Doubles  # [topic, topic]: R, with RᵀR = Σ⁻¹ + NH.
    inverse: Doubles  # [topic, topic]
    vectors: Doubles  # [a few, topic]
    lanes: Floats  # [2, padded topic]


class Parameters(NamedTuple):
    """The first row is of all times together, and serves items without one. Epochs follow,
    except in a static model."""

    topics: Floats  # [row, word, padded topic]
    means: Doubles  # [row, topic]
    covariances: Doubles  # [row, topic, topic]
