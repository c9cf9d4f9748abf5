"""Bring a tree up to date with its source, or add items to it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from topicgrove import progress
from topicgrove.data.answers import field_names
from topicgrove.data.changes import Change
from topicgrove.data.collection import Collection, Origin
from topicgrove.data.replay import moved_rows, with_followers, with_rows
from topicgrove.data.text import counted, listed
from topicgrove.errors import InputError
from topicgrove.library.matching import NEW, Mask
from topicgrove.library.revision import Revision, extended, synced
from topicgrove.models.protocols import Params
from topicgrove.models.tree.model import update_tree
from topicgrove.queries import placement
from topicgrove.queries.index import Index
from topicgrove.readers.files.paths import is_path, is_pattern
from topicgrove.readers.memory import as_collection
from topicgrove.readers.origin import is_current
from topicgrove.readers.source import read, read_changed
from topicgrove.storage.tables import Results
from topicgrove.training.run import Run

_COLUMNS = field_names(Change)


def sync(
    index: Index,
    source: Any,
    reading: Mapping[str, Any],
    params: Params,
    run: Run,
    dry_run: bool,
    force: bool,
) -> tuple[Index, Results[Change]]:
    """Return the index of the synced model, which is the old one if nothing is to be stored."""
    if unknown := sorted(
        reading.keys() - signature(read).parameters.keys() | reading.keys() & {"like"}
    ):
        raise InputError(f"`sync` takes no {listed(unknown)}. Give keywords of `topicgrove.read`.")
    if source is None and not reading and is_current(index.items.origin):
        return index, Results((), _COLUMNS)
    later, skipped = _read(index.items, source, reading, force)
    revision = synced(index.model, later, skipped, force, run.n_jobs)
    is_idle = (
        not is_path(source)
        and not revision.changes
        and _as_read(revision.items) == _as_read(index.items)
    )
    updated = index if dry_run or is_idle else _revised(index, revision, params, run, regroups=True)
    return updated, Results(revision.changes, _COLUMNS)


def add_items(index: Index, later: Collection, params: Params, run: Run) -> Index:
    """Return the index of a tree that has the later items too."""
    revision = extended(index.model, later, run.n_jobs)
    counts = Counter(change.change for change in revision.changes)
    if known := len(later) - counts["added"]:
        progress.note(
            f"{later.source}: the model has {known:,} of {counted(len(later), 'item')} already, "
            f"of which {counts['changed']:,} have changed and {counts['moved']:,} have moved."
        )
    return _revised(index, revision, params, run, regroups=False)


def _read(
    old: Collection, source: Any, reading: Mapping[str, Any], force: bool
) -> tuple[Collection, Mask]:
    if not (source is None or is_path(source) or reading):
        later = as_collection(source, like=old)
        return later, np.zeros(len(later), bool)
    origin = old.origin or _guessed_origin(old)
    if source is None and origin is None and "counts" not in reading:
        raise InputError(
            "The model knows no one source of all its items. Give the SOURCE, which it then "
            "remembers."
        )
    keywords = {**(origin.keywords if origin else {}), **reading, "like": old}
    keywords["source"] = origin.source if source is None and origin else source
    if (
        is_path(path := keywords["source"])
        and source is None
        and not (Path(path).exists() or is_pattern(str(path)))
    ):
        raise InputError(
            f"The model's source {path} is not there, so nothing was changed. If its disk is not "
            "mounted, mount it. If it has moved, give its new place as the SOURCE."
        )
    # Other reading options may give the same files another meaning.
    later, skipped = read_changed(keywords, None if reading.keys() - {"videos", "cache"} else old)
    if not force and later.reading and (closed := later.reading.skipped.get("unreadable folders")):
        inside = tuple("" if folder == "." else folder for folder in closed)
        if any(file and file.startswith(inside) for file in old.files):
            raise InputError(
                f"{later.source}: cannot list {listed(closed, 5)}, so nothing was changed. Mend "
                "that, or give --force to remove the items there from the model."
            )
    return later, skipped


def _guessed_origin(items: Collection) -> Origin | None:
    """A file of the first release remembers a folder of photos only as its pictures' root."""
    is_root = Path(items.source).name in (items.root.name, "")
    is_folder = items.stamps is None and items.pictures == items.ids and is_root
    return Origin(str(items.root)) if is_folder else None


def _as_read(items: Collection) -> tuple:
    stamps = None if items.stamps is None else items.stamps.tobytes()
    return items.ids, items.origin, items.root, items.labels, dict(items.columns), stamps


def _revised(index: Index, revision: Revision, params: Params, run: Run, regroups: bool) -> Index:
    """Update the tree, keep the edits on their items, and let the new items follow them.

    If it `regroups`, items of earlier syncs may leave their leaves for one that now opens.
    """
    if revision.is_same:
        return index.with_items(revision.items)
    model, edits, origins = index.model, index.provenance.edits, revision.origins
    rows = np.full(len(model.items), NEW)
    rows[origins[origins != NEW]] = np.flatnonzero(origins != NEW)
    edits = tuple(with_rows(edit, rows) for edit in edits)
    is_placed = np.zeros(len(origins), bool)  # By an edit.
    for part in ("moved", "followed"):
        is_placed[moved_rows(edits, ["move", "split"], part)] = True
    places = np.where(revision.keeps_place, origins, NEW)
    may_leave = ~is_placed & regroups
    model = update_tree(
        model, revision.featurizer, revision.items, places, may_leave, index.n_topics, params, run
    )
    updated = Index(replace(model, provenance=replace(model.provenance, edits=edits))).succeed(
        index
    )
    newcomers = np.flatnonzero((places == NEW) & ~is_placed)
    if is_placed.any() and len(newcomers):
        nodes = model.posterior.paths[newcomers, -1]  # type: ignore[attr-defined]
        models = placement.exemplars(updated, revision.items.take(newcomers), nodes, newcomers)
        followers = defaultdict(list)
        for row, exemplar in zip(newcomers.tolist(), models.tolist(), strict=True):
            followers[exemplar].append(row)
        updated.set_edits([with_followers(edit, followers) for edit in edits])
    return updated
