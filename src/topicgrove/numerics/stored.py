"""Say where in the user's files an array lies, so that another process can read it from there."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np


class Piece(NamedTuple):
    path: str
    offset: int
    n_bytes: int


class Stored(NamedTuple):
    """An array whose bytes are those of its pieces, one after another."""

    pieces: list[Piece]
    dtype: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, array: Any) -> Self | None:
        """Return None unless this is a run of a mapped file, or of a noted copy of such files."""
        if not (isinstance(whole := _base(array), np.memmap) and array.flags.c_contiguous):
            return None
        if whole.filename and whole.mode == "r":
            sources = [Piece(str(whole.filename), whole.offset, whole.nbytes)]
        else:
            sources = vars(whole).get("sources", [])
        first, pieces = array.ctypes.data - whole.ctypes.data, []
        for path, offset, n_bytes in sources:
            start, end = max(first, 0), min(first + array.nbytes, n_bytes)
            pieces += [Piece(path, offset + start, end - start)] * (start < end)
            first -= n_bytes
        return cls(pieces, array.dtype.str, array.shape) if pieces else None

    def read(self) -> np.ndarray:
        parts = [np.memmap(path, np.uint8, "r", offset, n) for path, offset, n in self.pieces]
        whole = np.concatenate(parts) if len(parts) > 1 else parts[0]
        return whole.view(self.dtype, np.ndarray).reshape(self.shape)


def note_copy(copy: np.ndarray, originals: Sequence[np.ndarray]) -> None:
    """Note that a mapped array has the values of these arrays, one after another."""
    found = [each for each in map(Stored.of, originals) if each and each.dtype == copy.dtype.str]
    if len(found) == len(originals) and isinstance(whole := _base(copy), np.memmap):
        vars(whole)["sources"] = [piece for each in found for piece in each.pieces]


def _base(array: Any) -> Any:
    while isinstance(getattr(array, "base", None), np.ndarray):
        array = array.base
    return array
