"""Topics that an item has by strengths of either sign, as in a harmonium and in LSI."""

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


def positive_shares(strengths: NDArray[np.floating]) -> Doubles:
    """Each row's shares of its squared positive entries. Equal ones where it has none."""
    squares = np.maximum(strengths, 0, dtype=np.float64) ** 2
    squares += 1e-12 * squares.max(axis=1, keepdims=True, initial=0) + 1e-300
    return squares / squares.sum(axis=1, keepdims=True)
