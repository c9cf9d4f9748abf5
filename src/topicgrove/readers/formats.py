"""Recognise a source's layout, and open it as a table."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError, did_you_mean
from topicgrove.readers.counts import layouts as counts
from topicgrove.readers.datasets import layouts as datasets
from topicgrove.readers.layout import Hints, Layout
from topicgrove.readers.patterns import is_pattern, matching_files
from topicgrove.readers.photos import layouts as photos
from topicgrove.readers.table import Table
from topicgrove.readers.tables import layouts as tables
from topicgrove.readers.tables.frames import is_frame, read_frame
from topicgrove.readers.tables.shards import read_shards

# In the order in which they are tried: a COCO file is JSON too, and MIRFLICKR a folder of pictures.
LAYOUTS = {
    layout.name: layout
    for layout in (
        *datasets.LAYOUTS,
        *counts.LAYOUTS,
        *photos.LAYOUTS,
        *tables.LAYOUTS,
        *datasets.PLAIN_TEXT,
    )
}


def is_table(path: str | os.PathLike[str]) -> bool:
    """Whether a file is named as a table is."""
    return any(layout.recognises(Path(path)) for layout in tables.LAYOUTS)


def open_table(source: Any, layout: str | None = None, hints: Hints | None = None) -> Table:
    if is_frame(source):
        return read_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give the path of a file or a folder, or a "
            "pandas or Polars data frame. Matrices and lists of texts go straight to a model's "
            "`fit`."
        )
    if "://" in str(source):
        raise InputError(f"{source} is an address. Download the file, and give its path.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises for an overlong name)
        if is_pattern(str(path)):
            return _open_matches(path, layout, hints or Hints())
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    chosen = _recognised(path) if layout is None else _named(layout)
    return replace(chosen.read(path, hints or Hints()), layout=chosen.name)


def _open_matches(pattern: Path, layout: str | None, hints: Hints) -> Table:
    files = matching_files(str(pattern))
    chosen = _recognised(files[0]) if layout is None else _named(layout)
    if chosen.read_several is None:
        return read_shards(files, str(pattern), hints, lambda file: open_table(file, layout, hints))
    root = Path(os.path.commonpath([file.absolute().parent for file in files]))
    names = [file.absolute().relative_to(root).as_posix() for file in files]
    return replace(chosen.read_several(pattern, root, names, hints), layout=chosen.name)


def _recognised(path: Path) -> Layout:
    for layout in LAYOUTS.values():
        if layout.recognises(path):
            return layout
    problem = "holds no pictures, tables or texts" if path.is_dir() else "is in no known format"
    raise InputError(f"{path} {problem}. If it is one of {', '.join(LAYOUTS)}, give --format.")


def _named(name: Any) -> Layout:
    if not isinstance(name, str) or name.lower() not in LAYOUTS:
        raise InputError(
            f"--format is {name!r:.60}.{did_you_mean(str(name), LAYOUTS)} "
            f"Give one of {', '.join(LAYOUTS)}."
        )
    return LAYOUTS[name.lower()]
