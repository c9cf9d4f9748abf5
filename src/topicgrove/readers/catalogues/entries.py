"""Turn what a catalogue says of its photos into the table that a folder of photos gives."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from topicgrove.data.locations import Location
from topicgrove.errors import InputError
from topicgrove.readers.catalogues.roots import find_roots
from topicgrove.readers.files.folder_names import labels_and_splits
from topicgrove.readers.photos.files import group, is_picture
from topicgrove.readers.photos.keywords import (
    Levels,
    all_levels,
    hierarchies_of,
    levels_of,
    merged,
)
from topicgrove.readers.photos.precedence import (
    first_location,
    rating_from,
    text_from,
    time_from,
)
from topicgrove.readers.table import Hints, Table, filled
from topicgrove.readers.words.tags import tag_of


class Entry(NamedTuple):
    """One file in a catalogue."""

    root: int
    path: str  # Within the root.
    keywords: list[Levels]
    fields: dict[str, Any]  # By XMP's names, such as "title" and "Rating".
    location: Location | None


def keyword_paths(tree: Mapping[int, tuple[Any, Any]]) -> dict[int, Levels]:
    """Return the levels of each keyword, given its parent and name. A root may have no name."""

    def path(keyword: int) -> Levels:
        names: dict[int, str] = {}
        while keyword in tree and keyword not in names:
            parent, name = tree[keyword]
            names[keyword], keyword = str(name or ""), parent
        return tuple(level for name in reversed(names.values()) for level in levels_of(name, None))

    return {keyword: levels for keyword in tree if (levels := path(keyword))}


def catalogue_table(
    source: Path,
    stated: Mapping[int, list[str]],
    entries: Sequence[Entry],
    people: Iterable[Levels],
    hints: Hints,
) -> Table:
    """`stated` has the places where each root may be. The files of one shot become one row."""
    pictures = [entry for entry in entries if is_picture(entry.path)]
    if not pictures:
        raise InputError(f"{source} lists no photos. Add some to it, or give a folder of photos.")
    files = defaultdict(list)
    for entry in pictures:
        files[entry.root].append(entry.path)
    top, starts = _from_common_folder(source, find_roots(source, stated, files, hints.strict))
    by_path = {starts[entry.root] + entry.path: entry for entry in pictures}
    shots = {p.pictures[0]: [by_path[name] for name in p.pictures] for p in group(by_path)}
    keywords = [merged(k for entry in shot for k in entry.keywords) for shot in shots.values()]
    fields = list(map(_fields, shots.values()))
    labels, splits = labels_and_splits(list(shots))
    columns: dict[str, Sequence[Any]] = {
        "image": list(shots),
        "tags": [all_levels(each) or None for each in keywords],
        "text": list(map(text_from, fields)),
        "label": labels,
        "time": list(map(time_from, fields)),
        "split": splits,
        "rating": list(map(rating_from, fields)),
    }
    hierarchies = hierarchies_of(keywords)
    others = [entry.path for entry in entries if not is_picture(entry.path)]
    return Table.of(
        source,
        top,
        filled(columns),
        details={"pictures": f"{len(shots):,}, in {top}"},
        skipped={"videos, or files in formats that are not read": others},
        hierarchies=hierarchies,
        locations=[first_location(entry.location for entry in shot) for shot in shots.values()],
        people=frozenset(tag_of(levels[-1]) for levels in people).intersection(hierarchies),
        stamps=list(map(_stamp, shots.values())),
    )


def _from_common_folder(source: Path, roots: dict[int, str]) -> tuple[Path, dict[int, str]]:
    """Return the folder that holds all roots, and the way from there to each."""
    try:
        top = Path(os.path.commonpath(list(roots.values())))
        ways = {root: Path(folder).relative_to(top) for root, folder in roots.items()}
    except ValueError:  # They are on several of Windows' drives.
        top, ways = source.parent, {root: Path(folder) for root, folder in roots.items()}
    return top, {r: f"{way.as_posix().rstrip('/')}/" * bool(way.parts) for r, way in ways.items()}


def _fields(shot: list[Entry]) -> dict[str, list[str]]:
    """A catalogue's fields are chosen and cleaned as a sidecar's are."""
    fields = defaultdict(list)
    for entry in shot:
        for name, value in entry.fields.items():
            if value:
                fields[f"sidecar:{name}"].append(str(value))
    return fields


def _stamp(shot: list[Entry]) -> int:
    said = repr([(entry.keywords, entry.fields, entry.location) for entry in shot])
    return int.from_bytes(hashlib.blake2b(said.encode(), digest_size=8).digest()) >> 1 or 1
