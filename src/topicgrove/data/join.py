"""Add later items to a collection: which of them are new, what they are called, and the whole."""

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

_TELLING_ROWS = 10  # Fewer rows might equal the earlier ones of their numbers by chance.


def unseen(old: Collection, later: Collection, lost: Sequence[int] = ()) -> Collection:
    """Return the later items whose ids are new. A row's number says nothing yet, so those all stay.

    Where a picture's path is the id, its file decides: another folder may reach the same file by
    another path, or hold another picture under the same name. The ids of the `lost` old rows
    say nothing either, since their files cannot be compared.
    """
    rows, real = {id: row for row, id in enumerate(old.ids)}, real_paths()
    for row in lost:
        rows.pop(old.ids[row], None)
    files = {real(old.root / path) for path in old.pictures or () if path}
    ids, kept = list(later.ids), []
    for at, (id, numbered) in enumerate(zip(later.ids, _numbered(later), strict=True)):
        if later.options.columns.id is None and (file := _file(later, at)):
            if real(file) in files:
                continue
            if id in rows and _differ(file, _file(old, rows[id])):
                ids[at] = (later.root.absolute() / id).as_posix()
        if numbered or ids[at] not in rows:
            kept.append(at)
    return replace(later, ids=tuple(ids)).take(np.array(kept, np.intp))


def stamps_of(items: Collection) -> NDArray[np.int64]:
    """Return the items' stamps, with 0 where a file's is unknown."""
    return np.zeros((len(items), 2), np.int64) if items.stamps is None else items.stamps


def real_paths() -> Callable[[Path], tuple[str, str]]:
    """A function that gives one result for all paths to a file, also through linked folders."""
    folder = cache(os.path.realpath)
    return lambda file: (folder(file.parent), file.name)


def repointed(old: Collection, rows: Sequence[int], found: Collection) -> Collection:
    """Return the old items, with these rows pointing to the files of the `found` items."""
    if not rows:
        return old
    found = _under(old.root, found)
    pictures, shots = list(old.pictures or ()), list(old.shots or ())
    for at, (row, path) in enumerate(zip(rows, found.pictures or (), strict=True)):
        pictures[row] = path
        if shots:
            shots[row] = found.shots[at] if found.shots else None
    return replace(old, pictures=tuple(pictures), shots=tuple(shots) or None)


def numbered_on(old: Collection, later: Collection) -> Collection:
    """Settle the row numbers that both have. If most hold the same item, this is the same table
    grown longer, and they are left out. Otherwise the later rows' numbers go on from the old."""
    rows, numbered = {id: row for row, id in enumerate(old.ids)}, _numbered(later)
    is_taken = np.array([id in rows for id in later.ids], bool)
    if not is_taken.any():
        return later
    if is_taken.sum() >= min(len(old), _TELLING_ROWS):
        again = later.take(is_taken)
        if _mostly_repeats(old.take([rows[id] for id in again.ids]), again):
            return later.take(~is_taken)
    first = 1 + max(int(id) for id in old.ids if _is_number(id))
    pairs = zip(later.ids, numbered, strict=True)
    return replace(later, ids=tuple(str(first + int(id)) if is_row else id for id, is_row in pairs))


def widened(items: Collection, like: Collection) -> Collection:
    """Return the items in the vocabularies of `like`, which begin with their own."""
    modes = dict(items.modes)
    for name, mode in items.token_modes.items():
        words, counts = like.token_modes[name].vocabulary, mode.counts
        wide = csr_array((counts.data, counts.indices, counts.indptr), (len(mode), len(words)))
        modes[name] = TokenMode(wide, words, mode.kind, mode.codebook)
    return replace(items, modes=modes)


def joined(old: Collection, new: Collection) -> Collection:
    """Concatenate two collections of the same modes, with the old one's source and options."""
    root = old.root if old.pictures or not new.pictures else new.root
    new = _under(root, new)

    def both(
        first: Sequence[T | None] | None, second: Sequence[T | None] | None
    ) -> tuple[T | None, ...] | None:
        if first is None and second is None:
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
        locations=both(old.locations, new.locations),
        people=old.people | new.people,
        stamps=np.vstack([stamps_of(old), stamps_of(new)]),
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


def _under(root: Path, items: Collection) -> Collection:
    """Paths become relative to `root`, or absolute where the files lie outside it."""
    root, own = root.absolute(), items.root.absolute()
    if own == root:
        return items

    def rebased(path: str) -> str:
        file = own / path
        return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()

    pictures = tuple(path and rebased(path) for path in items.pictures or ())
    shots = tuple(shot and replace(shot, video=rebased(shot.video)) for shot in items.shots or ())
    return replace(items, pictures=pictures or None, shots=shots or None)


def _numbered(items: Collection) -> list[bool]:
    """Return which items have nothing but their row's number for an id."""
    pairs = zip(items.ids, items.pictures or [None] * len(items), strict=True)
    return [items.options.columns.id is None and not path and _is_number(id) for id, path in pairs]


def _is_number(id: str) -> bool:
    return id.isdecimal() and len(id) < 19


def _file(items: Collection, row: int) -> Path | None:
    path = items.pictures[row] if items.pictures else None
    return items.root.absolute() / path if path else None


def _differ(file: Path, other: Path | None) -> bool:
    """Return whether two files differ in size. One that is gone may have moved, so does not."""
    try:
        return other is not None and file.stat().st_size != other.stat().st_size
    except (OSError, ValueError):
        return False


def _mostly_repeats(old: Collection, again: Collection) -> bool:
    """Return whether most rows equal the old ones in the old words; the vocabulary may grow."""
    same = old.informed
    for name, words in old.token_modes.items():
        changes = again.token_modes[name].counts * (words.counts > 0) != words.counts
        same &= changes.sum(axis=1) == 0
    for name, mode in old.vector_modes.items():
        same &= np.isclose(mode.vectors, again.vector_modes[name].vectors, atol=1e-4).all(axis=1)
    return bool(2 * same.sum() > old.informed.sum())
