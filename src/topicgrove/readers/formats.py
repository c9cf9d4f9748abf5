"""Recognise a source's layout, and open it as a table."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, did_you_mean
from topicgrove.readers.counts import layouts as counts
from topicgrove.readers.counts.recognition import count_format
from topicgrove.readers.datasets import layouts as datasets
from topicgrove.readers.files.folders import names_in
from topicgrove.readers.files.paths import expanded, is_path, is_pattern, matching_files
from topicgrove.readers.layout import Hints, Layout
from topicgrove.readers.photos import folder as photos
from topicgrove.readers.table import Table
from topicgrove.readers.tables import layouts as tables
from topicgrove.readers.tables.frames import is_frame, read_frame
from topicgrove.readers.tables.shards import read_shards
from topicgrove.readers.videos import layouts as videos
from topicgrove.storage.inputs import unrecorded

# In the order in which they are tried: a COCO file is JSON too, and MIRFLICKR a folder of pictures.
LAYOUTS = {
    layout.name: layout
    for layout in (
        *datasets.LAYOUTS,
        *counts.LAYOUTS,
        *photos.LAYOUTS,
        *videos.LAYOUTS,
        *tables.LAYOUTS,
        *datasets.PLAIN_TEXT,
    )
}
_HUB_SHARD = re.compile(r"-\d{5}-of-\d{5}.*\.parquet$")
_LOOKED_AT = 30  # Files. A download of counts has few.
_CURES = {
    ".npy": "Give it to --embedding, with a table that has a row for each vector as the source.",
    **dict.fromkeys([".zip", ".7z", ".rar"], "Unpack it, and give the folder."),
    **dict.fromkeys([".srt", ".vtt"], "Give the video that these subtitles lie beside."),
    ".grove": "It is named as a model is. See what it holds with `topicgrove info`.",
}


def open_table(source: Any, layout: str | None = None, hints: Hints | None = None) -> Table:
    if is_frame(source):
        return read_frame(source)
    if not is_path(source):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give the path of a file or a folder, or a "
            "pandas or Polars data frame. Matrices and lists of texts go straight to a model's "
            "`fit`."
        )
    path = expanded(source)
    hints = hints or Hints()
    exists = os.path.exists(path)  # noqa: PTH110 (pathlib's raises for an overlong name)
    if not (exists or is_pattern(str(path))):
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    files = [path] if exists else matching_files(str(path))
    chosen = _recognised(files[0]) if layout is None else _named(layout)
    if exists:
        return replace(chosen.read(path, hints), layout=chosen.name)
    if chosen.read_several is None:
        return read_shards(files, str(path), hints, lambda file: open_table(file, layout, hints))
    root = Path(os.path.commonpath([file.absolute().parent for file in files]))
    names = [file.absolute().relative_to(root).as_posix() for file in files]
    return replace(chosen.read_several(path, root, names, hints), layout=chosen.name)


@unrecorded()
def _recognised(path: Path) -> Layout:
    for layout in LAYOUTS.values():
        if layout.recognises(path):
            if layout.name == "texts":
                _refuse_counts_in(path)
            if layout.name in ("photos", "videos") and _has_hub_shards(path):
                return LAYOUTS["shards"]  # The pictures belong to the data set's README.
            return layout
    if path.is_dir():
        _refuse_counts_in(path)
    elif cure := _CURES.get(path.suffix.lower()):
        raise InputError(f"{path} cannot be a SOURCE. {cure}")
    problem = "holds no pictures, tables or texts" if path.is_dir() else "is in no known format"
    raise InputError(f"{path} {problem}. If it is one of {', '.join(LAYOUTS)}, give --format.")


def _has_hub_shards(folder: Path) -> bool:
    return any(map(_HUB_SHARD.search, names_in(folder / "data")))


def _refuse_counts_in(folder: Path) -> None:
    """The texts beside a file of counts are its vocabulary and notes, and no documents."""
    if found := [name for name in names_in(folder)[:_LOOKED_AT] if count_format(folder / name)]:
        raise InputError(
            f"{folder} holds counts in {listed(found, 3)}. Give such a file as the source, or "
            "--format texts to read the folder's text files as documents."
        )


def _named(name: Any) -> Layout:
    if not isinstance(name, str) or name.lower() not in LAYOUTS:
        raise InputError(
            f"--format is {name!r:.60}.{did_you_mean(str(name), LAYOUTS)} "
            f"Give one of {', '.join(LAYOUTS)}."
        )
    return LAYOUTS[name.lower()]
