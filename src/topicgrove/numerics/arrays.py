"""The types of arrays, by their dtype."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]


def are_finite(values: NDArray[np.floating]) -> bool:
    """Look at rows in blocks. NumPy is slow with float16, so its exponent's bits are read."""
    blocks = (values[start : start + 4096] for start in range(0, len(values), 4096))
    if values.dtype == np.float16:
        return all((block.view(np.uint16) & 0x7FFF).max() < 0x7C00 for block in blocks)
    return all(np.isfinite(block).all() for block in blocks)
