"""Recognise the fitted items among those of a source that has changed."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.data.join import real_paths, stamps_of
from topicgrove.data.own_tags import tag_lists
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import Points, unit_rows
from topicgrove.readers.locations import picture_exists
from topicgrove.readers.stamps import UNKNOWN

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Keys = Callable[[Collection], Sequence[Hashable]]  # For each item; None matches nothing.

NEW = -1
# Cosines. Another computer describes a picture a little differently.
SAME_NAME, _OTHER_NAME = 0.98, 0.995
_RELATED = 0.7
_COPIES = 8  # Of one picture, that can each be found again.
_TELLING_ROWS = 10  # Fewer rows might equal the earlier ones of their numbers by chance.


class Matching:
    """Pairs later items with old ones, by ever weaker evidence. `origins` has each one's old row.

    If `is_whole`, the later items are the whole source, so an old item that they lack is gone.
    Otherwise it is gone only if its file is.
    """

    def __init__(self, old: Collection, later: Collection, taken: Rows, is_whole: bool) -> None:
        self._old, self._later, self._is_whole = old, later, is_whole
        self._taken, self.origins = taken, np.full(len(later), NEW)

    @property
    def unmatched(self) -> Rows:
        """The old rows that no later item has claimed."""
        return np.setdiff1d(np.arange(len(self._old)), np.append(self._taken, self.origins))

    def by_names(self) -> Mask:
        """Pair by ids, files and stamps. Return which items' pictures are known to be unchanged."""
        old, later, has_ids = self._old, self._later, self._later.options.columns.id is not None
        if not has_ids:
            if self._is_whole and not _look_modes(old):  # Files may have traded their names.
                for with_name in (True, False):
                    self._pair(self.unmatched, partial(_stamps, with_name=with_name))
            self._pair(self.unmatched, _real_files)
        self._pair(self.unmatched, lambda items: self._ids(items, has_ids or self._is_whole))
        if not has_ids:
            lost = self._lost()
            self._pair(lost, lambda items: _stamps(items, with_name=True))
            if not _look_modes(old):
                self._pair(lost, lambda items: _stamps(items, with_name=False))
        before, now = stamps_of(old)[self.origins, 0], stamps_of(later)[:, 0]
        was_described = old.without(old.modes.keys() - old.picture_modes).informed[self.origins]
        paths = np.array(
            [
                [*(items.pictures or [None] * len(items))]
                for items in (old.take(self.origins), later)
            ]
        )
        is_trusted = (
            ((before == UNKNOWN) | (now == UNKNOWN)) & was_described & (paths[0] == paths[1])
        )
        return (self.origins != NEW) & (((before == now) & (now != UNKNOWN)) | is_trusted)

    def by_content(self, old: Collection, later: Collection) -> None:
        """Pair what is left by what it holds. Both collections are now in the same modes."""
        if self._is_whole and later.pictures and self._later.options.columns.id is None:
            paired = np.flatnonzero(self.origins != NEW)  # A name may now be another picture's.
            likeness = cosines(old.take(self.origins[paired]), later.take(paired))
            self.origins[paired[likeness < SAME_NAME]] = NEW
        self._by_looks(old, later)
        if self._is_whole:
            self._pair(self.unmatched, lambda items: self._ids(items, True))
        if numbered(self._later).any():
            (self._by_equal_rows if self._is_whole else self._by_row_numbers)(old, later)

    def by_words(self) -> None:
        """Pair rows without ids by their texts and tags, which needs no common modes."""

        def words(items: Collection) -> list[Hashable]:
            texts = items.snippets or [None] * len(items)
            each = zip(texts, map(frozenset, tag_lists(items)), items.ids, strict=True)
            keys = [(text, tags) if text or tags else id for text, tags, id in each]
            return [
                key if is_row else None for key, is_row in zip(keys, numbered(items), strict=True)
            ]

        self._pair(self.unmatched, words)

    def _ids(self, items: Collection, of_pictures: bool) -> list[str | None]:
        """A row's number says nothing, and a picture's path says little outside its folder."""
        is_named = self._later.options.columns.id is not None
        each = zip(items.ids, numbered(items), items.files, strict=True)
        return [
            id if is_named or (of_pictures if file else not is_row) else None
            for id, is_row, file in each
        ]

    def _lost(self) -> Rows:
        old, rows = self._old, self.unmatched
        if self._is_whole or not (old.pictures and self._later.pictures):
            return rows if self._is_whole else rows[:0]
        paths = (old.pictures[row] for row in rows)
        return rows[[bool(path) and not picture_exists(old.root, path or "") for path in paths]]

    def _pair(self, rows: Rows, keys: Keys, sides: Iterable[Collection] = ()) -> None:
        """Pair the open items with these old rows where their keys are equal, in order."""
        old, later = sides or (self._old, self._later)
        rows, open_rows = np.intersect1d(rows, self.unmatched), np.flatnonzero(self.origins == NEW)
        if not (len(rows) and len(open_rows)):
            return
        waiting = defaultdict(list)
        for row, key in zip(rows[::-1].tolist(), keys(old.take(rows[::-1])), strict=True):
            waiting[key].append(row)
        for at, key in zip(open_rows.tolist(), keys(later.take(open_rows)), strict=True):
            if key is not None and waiting[key]:
                self.origins[at] = waiting[key].pop()

    def _by_looks(self, old: Collection, later: Collection) -> None:
        if self._later.options.columns.id is not None or not (later.pictures and _look_modes(old)):
            return
        by_id = {old.ids[row]: row for row in self.unmatched.tolist()}
        namesakes = [
            at for at in np.flatnonzero(self.origins == NEW).tolist() if later.ids[at] in by_id
        ]
        rows = np.array([by_id[later.ids[at]] for at in namesakes], np.intp)
        is_same = cosines(old.take(rows), later.take(np.array(namesakes, np.intp))) >= SAME_NAME
        self.origins[namesakes] = np.where(is_same, rows, NEW)
        lost, rest = self._lost(), np.flatnonzero(self.origins == NEW)
        if not (len(lost) and len(rest)):
            return
        nearest, found = nearest_points(
            _looks(later.take(rest)), _looks(old.take(lost)), min(_COPIES, len(lost))
        )
        pairs, taken = np.argwhere(found >= _OTHER_NAME), set()
        for at, rank in pairs[np.argsort(-found[tuple(pairs.T)], kind="stable")].tolist():
            if self.origins[rest[at]] == NEW and (row := lost[nearest[at, rank]]) not in taken:
                self.origins[rest[at]] = row
                taken.add(row)

    def _by_equal_rows(self, old: Collection, later: Collection) -> None:
        """Deleting a row renumbers the rest. One that equals no old row may have been edited."""
        fitted = {name: np.unique(mode.counts.indices) for name, mode in old.token_modes.items()}
        self._pair(self.unmatched, lambda items: _contents(items, fitted), (old, later))
        self._pair(self.unmatched, lambda items: items.ids)

    def _by_row_numbers(self, old: Collection, later: Collection) -> None:
        """If most rows equal the old ones of their numbers, this is the same table grown longer."""
        by_id = {id: row for row, id in enumerate(old.ids)}
        again = np.flatnonzero(numbered(self._later) & [id in by_id for id in later.ids])
        rows = np.array([by_id[later.ids[at]] for at in again.tolist()], np.intp)
        if len(rows) >= min(len(old), _TELLING_ROWS):
            before = old.take(rows)
            is_same = before.informed & ~differ(before, later.take(again))
            if 2 * is_same.sum() > before.informed.sum():
                self.origins[again] = rows


def numbered(items: Collection) -> Mask:
    """Return which items have nothing but their row's number for an id."""
    pairs = zip(items.ids, items.files, strict=True)
    has_ids = items.options.columns.id is not None
    return np.array(
        [not (has_ids or file) and id.isdecimal() and len(id) < 19 for id, file in pairs], bool
    )


def differ(old: Collection, later: Collection) -> Mask:
    """Return which pairs of items differ in their modes. A text counts only by the words that the
    old items know, since the fit dropped its others."""
    found = np.zeros(len(old), bool)
    for name, mode in old.token_modes.items():
        counts = later.token_modes[name].counts
        if mode.kind in ("text", "counts"):
            counts = counts * np.isin(np.arange(counts.shape[1]), mode.counts.indices)
        found |= (counts != mode.counts).sum(axis=1) > 0
    for name, vectors in old.vector_modes.items():
        found |= ~np.isclose(vectors.rows, later.modes[name].rows, 1e-3, 1e-3).all(axis=1)
    return found


def cosines(old: Collection, later: Collection) -> Points:
    """Return how alike each pair of items looks; NaN where either has no picture or vector."""
    if not (_look_modes(old) and len(old)):
        return np.full(len(old), np.nan, np.float32)
    before, now = _looks(old), _looks(later)
    return np.where(before.any(axis=1) & now.any(axis=1), (before * now).sum(axis=1), np.nan)


def are_unrelated(old: Collection, later: Collection) -> Mask:
    """Return which pairs are two different items, rather than two versions of one."""
    if _look_modes(old) or old.pictures or not len(old):  # New keywords make no other photo.
        return cosines(old, later) < _RELATED
    before, now = (
        unit_rows(hstack([mode.rows for mode in each.modes.values()], "csr", np.float32))
        for each in (old, later)
    )
    return old.informed & later.informed & ((before * now).sum(axis=1) < _RELATED / 2)


def _look_modes(items: Collection) -> list[str]:
    return items.picture_modes or list(items.vector_modes)


def _looks(items: Collection) -> Points:
    """Return rows whose dot product is the mean cosine in the pictures' modes."""
    parts = [csr_array(items.modes[name].rows, dtype=np.float32) for name in _look_modes(items)]
    return unit_rows(hstack(list(map(unit_rows, parts))).toarray())


def _real_files(items: Collection) -> list[Hashable]:
    real, root = real_paths(), items.root.absolute()
    return [real(root / path) if path else None for path in items.pictures or [None] * len(items)]


def _stamps(items: Collection, with_name: bool) -> list[Hashable]:
    """A file that was moved keeps its size and time. A shot's name includes its moment."""
    pairs = zip(stamps_of(items)[:, 0].tolist(), items.pictures or [None] * len(items), strict=True)
    return [
        (own, posixpath.basename(path) * with_name) if path and own != UNKNOWN else None
        for own, path in pairs
    ]


def _contents(items: Collection, words: dict[str, Rows]) -> list[Hashable]:
    keys: list[list[Hashable]] = [[snippet] for snippet in items.snippets or [None] * len(items)]
    for name, mode in items.modes.items():
        rows = csr_array(mode.rows[:, words[name]] if name in words else mode.rows).sorted_indices()
        for key, first, last in zip(keys, rows.indptr, rows.indptr[1:], strict=False):
            key += (
                rows.indices[first:last].astype(np.int32).tobytes(),
                rows.data[first:last].tobytes(),
            )
    return list(map(tuple, keys))
