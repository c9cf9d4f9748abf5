"""Join two collections, whose pictures may lie in different folders."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode, VectorMode, map_words

T = TypeVar("T")


def stamps_of(items: Collection) -> NDArray[np.int64]:
    """Return the items' stamps, with 0 where a file's is unknown."""
    return np.zeros((len(items), 2), np.int64) if items.stamps is None else items.stamps


def real_paths() -> Callable[[Path], tuple[str, str]]:
    """A function that gives one result for all paths to a file, also through linked folders."""
    folder = cache(os.path.realpath)
    return lambda file: (folder(file.parent), file.name)


def joined(old: Collection, new: Collection) -> Collection:
    """Concatenate two collections of the same modes, with the old one's source and options."""
    root = old.root if old.pictures or not new.pictures else new.root
    new = under(root, new)

    def both(
        first: Sequence[T | None] | None, second: Sequence[T | None] | None
    ) -> tuple[T | None, ...] | None:
        if not (first or second):
            return None
        return (*(first or [None] * len(old)), *(second or [None] * len(new)))

    return replace(
        old,
        ids=(*old.ids, *new.ids),
        modes={name: _stacked(mode, new.modes[name]) for name, mode in old.modes.items()},
        pictures=both(old.pictures, new.pictures),
        shots=both(old.shots, new.shots),
        labels=both(old.labels, new.labels),
        times=both(old.times, new.times),
        snippets=both(old.snippets, new.snippets),
        texts=both(old.texts, new.texts),
        locations=both(old.locations, new.locations),
        people=old.people | new.people,
        stamps=np.vstack([stamps_of(old), stamps_of(new)])
        if old.pictures or new.pictures
        else None,
        columns={
            name: both(old.columns.get(name), new.columns.get(name)) or ()
            for name in {**old.columns, **new.columns}
        },
        spellings={**new.spellings, **old.spellings},
        root=root,
        inputs=tuple(dict.fromkeys([*old.inputs, *new.inputs])),
        dropped_tags={
            name: _stacked_dropped_tags(name, old, new)
            for name in {**old.dropped_tags, **new.dropped_tags}
        },
    )


def _stacked_dropped_tags(name: str, *parts: Collection) -> TokenMode:
    blanks = (TokenMode(csr_array((len(part), 0), dtype=np.int32), (), "tags") for part in parts)
    modes = [part.dropped_tags.get(name, blank) for part, blank in zip(parts, blanks, strict=True)]
    words = tuple(dict.fromkeys(word for mode in modes for word in mode.vocabulary))
    return TokenMode(vstack([map_words(mode, words) for mode in modes], "csr"), words, "tags")


def _stacked(old: Mode, new: Mode) -> Mode:
    if isinstance(old, VectorMode):
        return replace(old, vectors=np.vstack([old.rows, new.rows]))
    return replace(old, counts=vstack([old.rows, new.rows], format="csr"))


def under(root: Path, items: Collection) -> Collection:
    """Return the items with paths relative to `root`, or absolute ones for files outside it."""
    root, own = root.absolute(), items.root.absolute()
    if own == root:
        return items

    def rebased(path: str) -> str:
        file = own / path
        return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()

    pictures = tuple(path and rebased(path) for path in items.pictures or ())
    shots = tuple(shot and replace(shot, video=rebased(shot.video)) for shot in items.shots or ())
    return replace(items, pictures=pictures or None, shots=shots or None)
