"""A string for each item in a .grove file: as a JSON list, or packed into two arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from topicgrove.data.packed import PackedTexts
from topicgrove.numerics import scratch
from topicgrove.storage.section import Section


def texts_state(texts: Sequence[str | None] | None, packs: bool = False) -> Any:
    """Those of a large collection are always packed, and so are read only when they are needed."""
    if texts is None or not (packs or scratch.is_large(len(texts))):
        return texts and list(texts)
    packed = PackedTexts.of(texts)
    return {"utf8": packed.utf8, "offsets": packed.offsets}


def texts_from(section: Section, key: str, n_items: int | None) -> Any:
    """Without `n_items` these are the ids, of which none may be missing."""
    if not isinstance(section.to_state().get(key), dict):
        return section.texts(key) if n_items is None else section.optional_texts(key, n_items)
    part = section.section(key)
    offsets = part.array("offsets", np.int64, (None if n_items is None else n_items + 1,), 0)
    is_sound = len(offsets) and (np.diff(offsets) >= (n_items is None)).all()
    part.require(is_sound, "offsets", "must rise")
    return PackedTexts(offsets, lambda: part.array("utf8", np.uint8, (int(offsets[-1]),)))
