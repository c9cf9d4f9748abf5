"""Keep large shards in temporary files, so that only those at work are in memory."""

import tempfile
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from topicgrove.errors import warn

Shard = TypeVar("Shard", bound=tuple[Any, ...])

MOST_HELD = 2**25  # Tokens and coordinates of a collection whose shards stay in memory.


def spilled(shards: Iterable[Shard], size: int) -> Sequence[Shard]:
    """Keep shards (named tuples, made one at a time) in a file if `size` exceeds `MOST_HELD`."""
    return tuple(shards) if size <= MOST_HELD else SpilledShards(shards)


class _Place(NamedTuple):
    dtype: np.dtype[Any]
    offset: int
    shape: tuple[int, ...]


class SpilledShards(Sequence[Any]):
    """Shards in a file without a name, which the system frees however the process ends."""

    def __init__(self, shards: Iterable[Any]) -> None:
        self._file: Any = None
        self._is_full = False
        self._shards = [shard._make(map(self._put, shard)) for shard in shards]

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: Any) -> Any:
        """Map a shard into memory. Kernels are compiled for writable arrays, hence "c"."""
        return self._shards[index]._make(
            np.asarray(np.memmap(self._file, field.dtype, "c", field.offset, field.shape))
            if isinstance(field, _Place)
            else field
            for field in self._shards[index]
        )

    def __del__(self) -> None:
        if self._file is not None:
            self._file.close()

    def _put(self, field: Any) -> Any:
        if self._is_full or not (isinstance(field, np.ndarray) and field.size):
            return field
        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            offset = self._file.seek(-(-self._file.tell() // 64) * 64)
            field.tofile(self._file)
        except OSError as error:
            self._is_full = True
            warn(f"Cannot write to the folder for temporary files ({error}), so memory is used.")
            return field
        return _Place(field.dtype, offset, field.shape)
