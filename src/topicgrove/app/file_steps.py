"""The steps that touch the user's files. Each lists its changes first, and makes only those."""

import hashlib
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from topicgrove.app.editing import known_ids
from topicgrove.app.reviews import Reviews
from topicgrove.app.session import Session
from topicgrove.data.answers import Annotation
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.library.export import exporting
from topicgrove.library.export.selection import Selection
from topicgrove.library.moves import move_groups, restore_duplicates
from topicgrove.library.sidecars.writer import write_xmp
from topicgrove.queries.facets import ANY
from topicgrove.queries.index import Index

_MOST_LISTED = 500
_one_step = threading.Lock()


def run_step(session: Session, reviews: Reviews, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a step's changes with their `digest`. Given that digest again, make them."""
    with session.reading() as shared:
        index = copy(shared).succeed(shared)
    with _one_step, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TopicgroveWarning)
        step = _step(index, reviews, given)
        changes = [_line(each) for each in step(dry_run=True)]
        digest = hashlib.sha256(ascii(changes).encode()).hexdigest()
        if given.get("digest") is not None:
            if given["digest"] != digest:
                raise InputError(
                    "The files have changed since that list was made. Look at it again."
                )
            tags = [entry.key for entry, _ in reviews.accepted("tags")]
            step(dry_run=False)
            if given["step"] == "tags":
                reviews.mark_written(tags)
            session.forget_files()
    said = (str(each.message) for each in caught if each.category is TopicgroveWarning)
    return {
        "total": len(changes),
        "changes": changes[:_MOST_LISTED],
        "digest": digest,
        "warnings": list(dict.fromkeys(said)),
    }


def _step(index: Index, reviews: Reviews, given: Mapping[str, Any]) -> Callable[..., list[Any]]:
    match given.get("step"):
        case "tags":
            words = defaultdict(list)
            for entry, _ in reviews.accepted("tags"):
                words[entry.ids[0]].append((entry.kind, 1.0))
            if not words:
                return lambda dry_run: []
            return partial(
                write_xmp, [Annotation(id, own, True) for id, own in words.items()], index.items
            )
        case "duplicates":
            return partial(
                move_groups, index.items, _accepted_groups(index, reviews), _folder(given)
            )
        case "restore":
            return partial(restore_duplicates, _folder(given))
        case "export":
            selection = Selection(None, None, 1, known_ids(index, given.get("ids")), ANY)
            target = None if given.get("form") == "xmp" else _folder(given)
            return partial(
                exporting.export, index, target, str(given.get("form")), selection, False, adds=True
            )
        case other:
            raise InputError(f"There is no step called {other!r:.60}.")


def _accepted_groups(index: Index, reviews: Reviews) -> list[list[int]]:
    """Return the accepted groups that the files still make, each with its chosen keeper first."""
    present = {frozenset(group.ids) for group in index.duplicate_groups()}
    return [
        [index.rows[id] for id in sorted(entry.ids, key=lambda id: id != keeper)]
        for entry, keeper in reviews.accepted("duplicates")
        if frozenset(entry.ids) in present
    ]


def _folder(given: Mapping[str, Any]) -> Path:
    text = given.get("folder")
    if (
        isinstance(text, str)
        and "\0" not in text
        and (text.startswith("~/") or Path(text).is_absolute())
    ):
        return Path(text).expanduser()
    raise InputError("Give the folder's whole path, such as ~/Export.")


def _line(change: Any) -> list[str]:
    """Return the action, the file that it starts from, and its outcome."""
    if hasattr(change, "tags"):
        return [change.action, change.file, ", ".join(change.tags)]
    return [change.action, change.source or change.file, f"→ {change.file}" * bool(change.source)]
