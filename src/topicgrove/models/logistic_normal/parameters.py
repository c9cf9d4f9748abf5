"""A fitted model's numbers. A static model has one row in each array."""

from typing import NamedTuple

import numpy as np

from topicgrove.models.logistic_normal.state import Doubles, Floats

LEAST_PROBABILITY = 1e-15  # Of a word or a topic, so that their product fits a float32.


class Parameters(NamedTuple):
    """The first row is of all times together, and serves items without one. Epochs follow."""

    topics: Floats  # [row, word, padded topic]
    means: Doubles  # [row, topic]
    covariances: Doubles  # [row, topic, topic]


def partial_correlations(covariance: Doubles) -> Doubles:
    """Of each pair of topics given all the others, with zeros on the diagonal."""
    precision = np.linalg.inv(covariance)
    scale = np.sqrt(np.diag(precision))
    result = -(precision + precision.T) / 2 / np.outer(scale, scale)
    np.fill_diagonal(result, 0)
    return result
