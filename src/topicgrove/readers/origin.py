"""What a collection remembers of how it was read, so that its source can be read again."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicgrove.data.collection import Origin
from topicgrove.readers.files.folders import walk
from topicgrove.readers.files.paths import absolute, expanded, is_path
from topicgrove.readers.stamps import UNKNOWN, stamp
from topicgrove.readers.table import as_text

_FILES = ("embedding", "counts", "vocabulary", "id", "label", "time")


def origin_of(
    keywords: Mapping[str, Any], role_files: Sequence[str], of_folder: int
) -> Origin | None:
    """Return the origin for these keywords of `read`, or None if the source was in memory.

    `role_files` are the roles that were given as files. Arrays and frames are not remembered.
    """
    source, counts = keywords.get("source"), keywords.get("counts")
    if not (is_path(source) or (source is None and _are_files(counts))):
        return None
    kept: dict[str, Any] = {
        key: keywords[key]
        for key in ("format", "encoding", "videos", "transcribe")
        if keywords.get(key)
    }
    kept |= {role: [] for role in ("tags", "text") if keywords.get(role) in ([], ())}
    if where := keywords.get("where"):
        kept["where"] = {name: _texts(values) for name, values in where.items()}
    files = ("embedding", "counts", "vocabulary", *role_files)
    kept |= {key: keywords[key] for key in files if _are_files(keywords.get(key))}
    origin = with_paths(
        Origin(None if source is None else str(source), kept), lambda p: str(absolute(expanded(p)))
    )
    return replace(origin, stamp=of_folder and of_folder ^ _of_files(origin))


def is_current(origin: Origin | None) -> bool:
    """Return whether the source is a folder of photos in which no file has changed."""
    if origin is None or origin.source is None or origin.stamp == UNKNOWN:
        return False
    folder = Path(origin.source)
    return origin.stamp == stamp(folder, walk(folder)[0], with_names=True) ^ _of_files(origin)


def _of_files(origin: Origin) -> int:
    """Return a stamp of the files that are read beside the source, such as its vectors."""
    files: list[str] = []
    with_paths(replace(origin, source=None), lambda path: files.append(path) or path)  # type: ignore[func-returns-value]
    return stamp("", files)


def with_paths(origin: Origin, change: Callable[[str], str]) -> Origin:
    """Return the origin with each of its paths changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: changed(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return list(map(changed, value))
        return value if value == "none" else change(str(value))

    files = {key: changed(value) for key, value in origin.keywords.items() if key in _FILES}
    source = origin.source and change(origin.source)
    return replace(origin, source=source, keywords={**origin.keywords, **files})


def _are_files(given: Any) -> bool:
    """Return whether a keyword names only files, and no arrays or words."""
    if isinstance(given, Mapping | list | tuple):
        values = given.values() if isinstance(given, Mapping) else given
        return bool(given) and all(map(_are_files, values))
    return is_path(given) and (given == "none" or os.path.exists(os.path.expanduser(given)))  # noqa: PTH110, PTH111


def _texts(values: Any) -> list[str | None]:
    return [as_text(v) for v in (values if isinstance(values, list | tuple | set) else [values])]
