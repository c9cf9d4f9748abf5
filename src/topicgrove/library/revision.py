"""Work out a model's items after its source has changed, and what has happened to each."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from topicgrove.data.changes import Change
from topicgrove.data.collection import Collection, Origin
from topicgrove.data.join import joined, stamps_of, under
from topicgrove.data.text import counted
from topicgrove.errors import InputError
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.incremental import narrowed, widened
from topicgrove.library.matching import (
    NEW,
    SAME_NAME,
    Mask,
    Matching,
    Rows,
    are_unrelated,
    cosines,
    differ,
    numbered,
)
from topicgrove.models.fitted import FittedModel
from topicgrove.readers.items.embeddings import DEFAULT_NAME
from topicgrove.readers.locations import picture_exists

_FACTS = ("labels", "times", "locations")


class Revision(NamedTuple):
    """The items that were there keep their order, and the new ones follow."""

    featurizer: Featurizer
    items: Collection
    origins: Rows  # [item]: its old row, or NEW.
    keeps_place: Mask  # [item]: false for a new item, and for one that has become another.
    changes: list[Change]
    is_same: bool  # Whether only ids, paths and facts differ, and no mode.


def synced(
    model: FittedModel, source: Collection, skipped: Mask, force: bool, n_jobs: int
) -> Revision:
    """Return the revision that has exactly the source's items.

    The `skipped` items were not read, since their files are as the model has them.
    """
    labels = source.labels or [None] * len(source)
    unread = {
        f: label for f, label, skips in zip(source.files, labels, skipped, strict=True) if skips
    }
    untouched = np.flatnonzero([file in unread for file in model.items.files])
    later = source.take(~skipped)
    matching = Matching(model.items, later, untouched, is_whole=True)
    is_described = matching.by_names()
    _check_losses(
        model.items, source, len(matching.unmatched) - (matching.origins == NEW).sum(), force
    )
    featurizer, old, later = _in_one_space(model, later, matching, is_described, True, n_jobs)
    removed = matching.unmatched

    is_old = matching.origins != NEW
    before, now = old.take(matching.origins[is_old]), later.take(is_old)
    is_different, likeness = differ(before, now), cosines(before, now)
    is_replaced = is_old.copy()
    is_replaced[is_old] = is_different & are_unrelated(before, now)
    _check_losses(old, source, len(removed) + is_replaced.sum(), force)
    keeps_place = is_old.copy()
    keeps_place[is_old] = np.where(
        np.isnan(likeness), ~is_different | bool(now.pictures), likeness >= SAME_NAME
    )
    changes = [Change(old.ids[row], "removed") for row in removed]
    changes += _changes(before, now, is_different)
    changes += [Change(id, "added") for id in later.take(~is_old).ids]

    kept = replace(old.take(untouched), root=source.root)
    own_labels = tuple(map(unread.__getitem__, kept.files))
    whole = joined(replace(kept, labels=own_labels if any(own_labels) else None), later)
    whole = replace(
        whole,
        root=source.root,
        source=source.source,
        inputs=source.inputs if not len(untouched) else whole.inputs,
        spellings={**old.spellings, **source.spellings},
    )
    origins = np.append(untouched, np.where(is_replaced, NEW, matching.origins))
    keeps_place = np.append(np.ones(len(untouched), bool), keeps_place)
    revision = _revision(
        model, featurizer, whole, source, origins, keeps_place, changes, is_different
    )
    return revision._replace(items=replace(revision.items, origin=source.origin))


def extended(model: FittedModel, later: Collection, n_jobs: int) -> Revision:
    """Return the revision that has the later items too. Old ones keep their ids and places."""
    matching = Matching(model.items, later, np.empty(0, np.intp), is_whole=False)
    featurizer, old, now = _in_one_space(model, later, matching, matching.by_names(), False, n_jobs)
    origins, is_old = matching.origins, matching.origins != NEW
    now = replace(now, ids=_free_ids(old, later, origins))
    before, again = old.take(origins[is_old]), now.take(is_old)
    lacking: dict[str, Any] = {
        key: getattr(before, key) for key in _FACTS if getattr(again, key) is None
    }
    again = _staying(before, replace(again, **lacking, columns={**before.columns, **again.columns}))
    is_different = differ(before, again)
    changes = [
        *_changes(before, again, is_different),
        *(Change(id, "added") for id in now.take(~is_old).ids),
    ]
    whole = joined(joined(old.take(matching.unmatched), again), now.take(~is_old))
    origins = np.concatenate([matching.unmatched, origins[is_old], origins[~is_old]])
    whole = replace(whole, origin=_common_origin(old, later, matching))
    return _revision(
        model, featurizer, whole, later, origins, origins != NEW, changes, is_different
    )


def _common_origin(old: Collection, later: Collection, matching: Matching) -> Origin | None:
    """Return a source that has all the items, so that no sync takes some of them for removed."""
    if later.origin and not len(matching.unmatched):
        return later.origin
    first, second = (each.origin and each.origin.source for each in (old, later))
    is_within = first and second and Path(second).is_relative_to(first)
    return old.origin if is_within or (matching.origins != NEW).all() else None


def _in_one_space(
    model: FittedModel,
    later: Collection,
    matching: Matching,
    is_described: Mask,
    is_whole: bool,
    n_jobs: int,
) -> tuple[Featurizer, Collection, Collection]:
    """Return a featurizer with all words, and the old and the later items under it.

    Only the pictures that the model does not know are described. The matching is then finished.
    """
    featurizer, old = widened(model.featurizer, model.items, later)
    origins = matching.origins.copy()
    # An item keeps what the source does not speak of: vectors, and in a part of a source any mode.
    lacking = [name for name in old.modes if name not in later.modes]
    lacking = [n for n in lacking if n not in old.vector_modes or DEFAULT_NAME not in later.modes]
    lacking = [name for name in lacking if not (is_whole and old.modes[name].readable)]
    is_known = is_described if old.picture_modes else origins != NEW
    groups, whole = [np.flatnonzero(is_known), np.flatnonzero(~is_known)], old.take(origins[:0] * 0)
    whole = replace(whole, root=later.root)
    for rows, names in zip(groups, (lacking, ()), strict=True):
        if len(rows):
            part = later.take(rows)
            modes = {**part.modes, **{name: old.modes[name].take(origins[rows]) for name in names}}
            whole = joined(whole, featurizer.apply(replace(part, modes=modes), n_jobs=n_jobs))
    ordered = whole.take(np.argsort(np.concatenate(groups)))
    later = replace(later, modes=ordered.modes, dropped_tags=ordered.dropped_tags)
    matching.by_content(old, later)
    return featurizer, old, later


def _revision(
    model: FittedModel,
    wide: Featurizer,
    items: Collection,
    source: Collection,
    origins: Rows,
    keeps_place: Mask,
    changes: list[Change],
    is_different: Mask,
) -> Revision:
    order = np.argsort(np.where(origins == NEW, len(model.items), origins), kind="stable")
    roles = {role: value for role, value in vars(source.options.columns).items() if value}
    items = replace(items.take(order), options=model.items.options.updated(**roles))
    is_same = not is_different.any() and np.array_equal(origins[order], range(len(model.items)))
    if is_same:
        own = model.items
        featurizer, items = (
            model.featurizer,
            replace(items, modes=own.modes, dropped_tags=own.dropped_tags),
        )
    else:
        featurizer, items = narrowed(wide, model.items, items)
    return Revision(featurizer, items, origins[order], keeps_place[order], changes, is_same)


def _changes(before: Collection, now: Collection, is_different: Mask) -> list[Change]:
    """Compare pairs of items. One that has both moved and changed has two entries."""

    def facts(items: Collection) -> list[tuple]:
        columns = [getattr(items, key) for key in _FACTS]
        columns += [items.snippets, *map(items.columns.get, names)]
        return list(zip(*(each or [None] * len(items) for each in columns), strict=True))

    names, changes = sorted(before.columns.keys() & now.columns.keys()), []
    pairs = zip(
        before.ids, now.ids, before.files, now.files, facts(before), facts(now), strict=True
    )
    for at, (previous, id, old_file, file, old_facts, new_facts) in enumerate(pairs):
        if has_moved := old_file != file:
            changes.append(Change(id, "moved", previous))
        if (
            is_different[at] or old_facts[has_moved:] != new_facts[has_moved:]
        ):  # A folder is a label.
            changes.append(Change(id, "changed"))
    return changes


def _free_ids(old: Collection, later: Collection, origins: Rows) -> tuple[str, ...]:
    """An old item keeps its id. A new picture whose id is taken gets its whole path, and where a
    row's number is taken, all numbers go on from the highest."""
    taken, is_row = set(old.ids), numbered(later)
    clashes = [origin == NEW and id in taken for id, origin in zip(later.ids, origins, strict=True)]
    first = 0
    if (is_row & clashes).any():
        first = 1 + max(int(id) for id in old.ids if id.isdecimal() and len(id) < 19)

    def own(at: int, id: str) -> str:
        if origins[at] != NEW:
            return old.ids[origins[at]]
        if is_row[at]:
            return str(first + int(id)) if first else id
        return (later.root.absolute() / id).as_posix() if clashes[at] else id

    return tuple(map(own, range(len(later)), later.ids))


def _staying(before: Collection, again: Collection) -> Collection:
    """Return the items under the old root. One whose old file is still there keeps that file."""
    again = replace(under(before.root, again), root=before.root)
    if not before.pictures:
        return again
    paths, nothing = before.pictures, [None] * len(before)
    pairs = zip(paths, again.pictures or nothing, strict=True)
    stays = [
        not new or bool(path and path != new and picture_exists(before.root, path))
        for path, new in pairs
    ]

    def chosen(old: Any, new: Any) -> tuple:
        return tuple(
            a if stay else b
            for a, b, stay in zip(old or nothing, new or nothing, stays, strict=True)
        )

    shots, stamps = (
        chosen(before.shots, again.shots),
        np.where(np.c_[stays], stamps_of(before), stamps_of(again)),
    )
    return replace(
        again,
        pictures=chosen(paths, again.pictures),
        shots=shots if any(shots) else None,
        stamps=stamps,
    )


def _check_losses(old: Collection, source: Collection, n_lost: int, force: bool) -> None:
    if 2 * n_lost > len(old) and not force:
        raise InputError(
            f"{source.source} lacks {n_lost:,} of the model's {counted(len(old), 'item')}, so "
            "nothing was changed. If a disk is not mounted, mount it. If they are gone for good, "
            "give --force (force=True in Python)."
        )
