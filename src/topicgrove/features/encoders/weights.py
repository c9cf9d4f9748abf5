"""Map the tensors of a safetensors file into memory."""

import hashlib
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # NumPy has no bfloat16.
_LARGEST_HEADER = 100_000_000  # The format's own limit.
_SAMPLE = 16  # The numbers of each tensor that enter the fingerprint.


class Weights:
    """The tensors in a folder's model.safetensors, as float32.

    The safetensors library copies each tensor that it reads. Here a float32 tensor is a view of
    the mapped file, whose pages leave the process with the last view.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / "model.safetensors"
        self._places: dict[str, tuple[str, int, tuple[int, ...]]] = {}
        try:
            with self.path.open("rb") as file:
                length = int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(min(length, _LARGEST_HEADER)))
            size = self.path.stat().st_size
            for name, entry in header.items():
                if name != "__metadata__" and entry["dtype"] in _TYPES:
                    kind, shape = _TYPES[entry["dtype"]], tuple(entry["shape"])
                    start = 8 + length + entry["data_offsets"][0]
                    if start + math.prod(shape) * np.dtype(kind).itemsize > size:
                        raise ValueError("it is cut short")
                    self._places[name] = kind, start, shape
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"Cannot read {self.path} ({getattr(error, 'strerror', None) or error}). "
                "Replace it with a whole copy."
            ) from None

    def shape(self, name: str) -> tuple[int, ...] | None:
        """Return a tensor's shape, or None if the file lacks it."""
        return self._places[name][2] if name in self._places else None

    def reader(self) -> Callable[[str], NDArray[np.float32]]:
        """Return a function that gives tensors by name, all from one new mapping."""
        file = self._map()
        return lambda name: _widen(self._view(file, name))

    def rows(self, name: str, rows: NDArray[np.integer]) -> NDArray[np.float32]:
        """Read some rows of a table without reading the rest."""
        return _widen(self._view(self._map(), name)[rows])

    def fingerprint(self) -> str:
        """Hash the first numbers of every tensor. Saving the same weights again keeps it."""
        digest = hashlib.sha256()
        with self.path.open("rb", buffering=0) as file:
            for name, (kind, start, shape) in sorted(self._places.items()):
                file.seek(start)
                sample = file.read(min(math.prod(shape), _SAMPLE) * np.dtype(kind).itemsize)
                digest.update(name.encode() + _widen(np.frombuffer(sample, kind)).tobytes())
        return digest.hexdigest()

    def _map(self) -> NDArray[np.uint8]:
        return np.memmap(self.path, np.uint8, "r")

    def _view(self, file: NDArray[np.uint8], name: str) -> NDArray[Any]:
        kind, start, shape = self._places[name]
        return np.ndarray(shape, kind, file, start)


def _widen(values: NDArray[Any]) -> NDArray[np.float32]:
    if values.dtype.kind == "u":  # A bfloat16 is the upper half of a float32.
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32, copy=False)
