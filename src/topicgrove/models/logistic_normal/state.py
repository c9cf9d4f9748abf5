"""The arrays of the E-step. In float32 arrays, topics are padded to whole vectors with zeros."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


class Documents(NamedTuple):
    """Rows of a sparse matrix of counts."""

    starts: Ints
    words: Ints
    times: Floats


class Gaussian(NamedTuple):
    mean: Doubles  # [topic]
    precision: Doubles  # [topic, topic]


class Posteriors(NamedTuple):
    """q(γ) of each document."""

    means: Doubles  # [document, topic]. The search starts from what is there.
    variances: Doubles  # [document, topic]
    steps: Ints  # [document]
    spread: Doubles  # [topic, topic]: the sum of their covariances.


class Room(NamedTuple):
    factor: Doubles  # [topic, topic]: R, with RᵀR = Σ⁻¹ + NH.
    inverse: Doubles  # [topic, topic]
    vectors: Doubles  # [a few, topic]
    lanes: Floats  # [2, padded topic]
