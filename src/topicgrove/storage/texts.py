"""The items' whole texts in a .grove file. They are read only when one of them is asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.storage.section import Section


def texts_state(texts: Sequence[str | None]) -> dict[str, Any]:
    encoded = [(text or "").encode(errors="backslashreplace") for text in texts]
    return {
        "utf8": np.frombuffer(b"".join(encoded), np.uint8),
        "offsets": np.cumsum([0, *map(len, encoded)], dtype=np.int64),
    }


class StoredTexts(Sequence[str | None]):
    def __init__(self, part: Section, n_items: int) -> None:
        self._part, self._offsets = part, part.array("offsets", np.int64, (n_items + 1,), 0)
        part.require((np.diff(self._offsets) >= 0).all(), "offsets", "must rise")

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: Any) -> Any:
        row = range(len(self))[row]
        own = self._bytes[self._offsets[row] : self._offsets[row + 1]]
        return own.tobytes().decode(errors="replace") or None

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)

    @cached_property
    def _bytes(self) -> NDArray[np.uint8]:
        return self._part.array("utf8", np.uint8, (int(self._offsets[-1]),))
