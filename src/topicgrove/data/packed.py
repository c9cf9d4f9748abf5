"""Many strings as two arrays, which may lie on disk."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.numerics.scratch import Spool

_BLOCK = 2**14  # Strings that are unpacked at once.
_ERRORS = "surrogatepass"  # A file's name need not be valid text.


class PackedTexts(Sequence[Any]):
    """A sequence of strings, where an empty one reads as None. `read` gives their bytes, and is
    called only when a string is asked for."""

    def __init__(self, offsets: NDArray[np.int64], read: Callable[[], NDArray[np.uint8]]) -> None:
        self.offsets, self._read = offsets, read

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> "PackedTexts":
        if isinstance(texts, PackedTexts):
            return texts
        spool = TextSpool()
        for start in range(0, len(texts), _BLOCK):
            spool.add(texts[start : start + _BLOCK])
        return spool.texts()

    @cached_property
    def utf8(self) -> NDArray[np.uint8]:
        return self._read()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: Any) -> Any:
        if isinstance(chosen := range(len(self))[row], range):
            return tuple(map(self.__getitem__, chosen))
        return _decoded(self.utf8[self.offsets[chosen] : self.offsets[chosen + 1]].tobytes())

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _BLOCK):
            ends = self.offsets[start : start + _BLOCK + 1]
            block = self.utf8[ends[0] : ends[-1]].tobytes()
            yield from (_decoded(block[a:b]) for a, b in pairwise((ends - ends[0]).tolist()))

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, PackedTexts | tuple) and len(other) == len(self)
        return is_alike and all(a == b for a, b in zip(self, other, strict=True))  # type: ignore[call-overload]

    def __hash__(self) -> int:
        return hash((len(self), self[:1]))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


def _decoded(text: bytes) -> str | None:
    try:
        return text.decode(errors=_ERRORS) or None
    except UnicodeDecodeError:  # The file is damaged.
        return text.decode(errors="replace")


class TextSpool:
    """Packs strings as they come."""

    def __init__(self) -> None:
        self._utf8, self._offsets = Spool(np.uint8), Spool(np.int64)
        self._offsets.add([0])

    def __len__(self) -> int:
        return self._offsets.length - 1

    def add(self, texts: Iterable[str | None]) -> None:
        encoded = [(text or "").encode(errors=_ERRORS) for text in texts]
        self._offsets.add(self._utf8.length + np.cumsum(list(map(len, encoded)), dtype=np.int64))
        self._utf8.add(np.frombuffer(b"".join(encoded), np.uint8))

    def texts(self) -> PackedTexts:
        utf8 = self._utf8.array()
        return PackedTexts(self._offsets.array(), lambda: utf8)


class RowsById(Mapping[str, int]):
    """Finds the rows of many ids by their hashes, in a tenth of the memory that a dict takes."""

    def __init__(self, ids: Sequence[str]) -> None:
        hashes = np.fromiter(map(hash, ids), np.int64, len(ids))
        self._ids, self._rows = ids, hashes.argsort()
        self._hashes = hashes[self._rows]

    def __getitem__(self, id: str) -> int:
        span = self._hashes.searchsorted(hash(id)), self._hashes.searchsorted(hash(id), "right")
        for row in self._rows[slice(*span)].tolist():
            if self._ids[row] == id:
                return row
        raise KeyError(id)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def has_repeats(self) -> bool:
        return any(
            self[self._ids[row]] != row for row in self._rows[1:][np.diff(self._hashes) == 0]
        )
