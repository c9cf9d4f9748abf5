"""Arrays that lie in nameless temporary files, so that only their pages at work are in memory."""

import math
import tempfile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LARGE_ITEMS = 300_000  # A collection of more is kept on disk, and asked in parts.

_MOST_BYTES = 2**24  # Of an array that stays in memory.


def is_large(n_items: int) -> bool:
    return n_items > LARGE_ITEMS


def scratch(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return an array of zeros. The system frees its file however the process ends."""
    if math.prod(shape) * np.dtype(dtype).itemsize <= _MOST_BYTES:
        return np.zeros(shape, dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))


class Spool:
    """An array whose rows come a block at a time."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._file, self._dtype, self._row_shape = tempfile.TemporaryFile(), dtype, row_shape  # noqa: SIM115
        self.length = 0

    def add(self, rows: Any) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).reshape(-1).data)
        self.length += len(rows)

    def array(self) -> NDArray[Any]:
        """Return all rows. No more can be added."""
        shape = (self.length, *self._row_shape)
        with self._file as file:
            file.flush()
            if not self.length:
                return np.zeros(shape, self._dtype)
            return np.asarray(np.memmap(file, self._dtype, "r+", shape=shape))

    def __del__(self) -> None:
        self._file.close()
