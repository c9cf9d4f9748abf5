"""Work on a large array a run of rows at a time, so that temporaries stay small."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_BLOCK = 2**20


def row_blocks(sizes: NDArray[np.integer]) -> list[slice]:
    """Runs of rows whose sizes add up to about a million. There is always at least one."""
    starts = sizes.cumsum(dtype=np.int64) - sizes
    cuts = 1 + np.flatnonzero(np.diff(starts // _BLOCK))
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)])]


def dense_blocks(array: np.ndarray) -> list[np.ndarray]:
    """The same of a dense array, as views."""
    step = max(1, _BLOCK // (array[:1].size or 1))
    return [array[first : first + step] for first in range(0, len(array) or 1, step)]
