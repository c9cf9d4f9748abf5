"""Recognise a source's layout, and open it as a table."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.readers.catalogues import digikam, lightroom
from topicgrove.readers.counts.layouts import PARSERS, count_format, read_counts
from topicgrove.readers.datasets import coco, flickr, imagefolder, mirflickr, plain_text, webdataset
from topicgrove.readers.files.folders import names_in
from topicgrove.readers.files.paths import expanded, is_path, is_pattern, matching_files
from topicgrove.readers.photos import folder as photos
from topicgrove.readers.table import Hints, Table
from topicgrove.readers.tables import layouts as tables
from topicgrove.readers.tables.delimited import read_delimited
from topicgrove.readers.tables.frames import is_frame, read_frame
from topicgrove.readers.tables.shards import read_shards
from topicgrove.readers.videos import files as videos
from topicgrove.storage.inputs import unrecorded


@dataclass(frozen=True)
class Layout:
    """One way to keep a collection.

    `recognises` gets a file or a folder that exists. It is quick, and never raises.
    """

    recognises: Callable[[Path], bool]
    read: Callable[[Path, Hints], Table]
    read_several: Callable[[Path, Path, list[str], Hints], Table] | None = None
    """Of a pattern, a folder and the paths within it, where joining their tables would not do."""


def _one_of(
    name: str, format_of: Callable[[Path], str | None], read: Callable[[str, Path, Hints], Table]
) -> Layout:
    """Return the layout of one among several formats that share their two functions."""
    return Layout(lambda path: format_of(path) == name, partial(read, name))


# In the order in which they are tried: a COCO file is JSON too, and MIRFLICKR a folder of pictures.
LAYOUTS = {
    "lightroom": Layout(lightroom.is_lightroom, lightroom.read_lightroom),
    "digikam": Layout(digikam.is_digikam, digikam.read_digikam),
    "imagefolder": Layout(imagefolder.is_imagefolder, imagefolder.read_imagefolder),
    "mirflickr": Layout(mirflickr.is_mirflickr, mirflickr.read_mirflickr),
    "flickr": Layout(flickr.is_flickr, flickr.read_flickr),
    "coco": Layout(coco.is_coco, coco.read_coco),
    "webdataset": Layout(
        webdataset.is_webdataset, webdataset.read_webdataset, webdataset.read_tars
    ),
    "img2dataset": Layout(webdataset.is_img2dataset, webdataset.read_img2dataset),
    **{name: _one_of(name, count_format, read_counts) for name in PARSERS},
    "photos": Layout(photos.is_photos, photos.read_photos, photos.read_chosen),
    "videos": Layout(videos.is_videos, videos.read_videos, videos.read_chosen),
    **{name: _one_of(name, tables.table_format, tables.read_tables) for name in tables.FORMATS},
    "shards": Layout(tables.holds_shards, tables.read_folder),
    "texts": Layout(plain_text.is_text_folder, plain_text.read_text_folder),
    "txt-table": Layout(plain_text.is_text_table, read_delimited),
    "lines": Layout(plain_text.is_line_file, plain_text.read_lines),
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
    is_spoken = hints.transcribes and not (layout or hints.videos) and _is_spoken(files[0])
    name = "videos" if is_spoken else layout_of(files[0], layout)
    if is_spoken and path.is_dir() and LAYOUTS["photos"].recognises(path):
        warn(
            f"The pictures in {path} are left out, since it has recordings. "
            "To read photos and videos together, without files of sound, give --videos."
        )
    chosen = LAYOUTS[name]
    if exists:
        return replace(chosen.read(path, hints), layout=name)
    if chosen.read_several is None:
        return read_shards(files, str(path), hints, lambda file: open_table(file, layout, hints))
    root = Path(os.path.commonpath([file.absolute().parent for file in files]))
    names = [file.absolute().relative_to(root).as_posix() for file in files]
    return replace(chosen.read_several(path, root, names, hints), layout=name)


def layout_of(path: Path, given: str | None) -> str:
    return _recognised(path) if given is None else _named(given)


def is_photo_folder(path: Path) -> bool:
    return path.is_dir() and _recognised(path) == "photos"


@unrecorded()
def _is_spoken(path: Path) -> bool:
    """Recordings often lie beside a cover or notes, which must not decide the layout."""
    return videos.is_recordings(path) and not imagefolder.is_imagefolder(path)


@unrecorded()
def _recognised(path: Path) -> str:
    for name, layout in LAYOUTS.items():
        if layout.recognises(path):
            if name == "texts":
                _refuse_counts_in(path)
            if name in ("photos", "videos") and _has_hub_shards(path):
                return "shards"  # The pictures belong to the data set's README.
            return name
    if path.is_dir():
        _refuse_counts_in(path)
        for name in names_in(path):
            if name == digikam.FILE or lightroom.is_lightroom(path / name):
                raise InputError(
                    f"{path} holds no pictures. To read its catalogue, give {path / name}."
                )
    elif cure := _CURES.get(path.suffix.lower()):
        raise InputError(f"{path} cannot be a SOURCE. {cure}")
    if videos.is_recordings(path):
        raise InputError(f"{path} is sound. Give --transcribe to read the speech in it.")
    problem = "holds no pictures, tables or texts" if path.is_dir() else "is in no known format"
    raise InputError(f"{path} {problem}. If it is one of {', '.join(LAYOUTS)}, give --format.")


def _has_hub_shards(folder: Path) -> bool:
    return any(map(_HUB_SHARD.search, names_in(folder / "data")))


def _refuse_counts_in(folder: Path) -> None:
    """Refuse a folder with counts: the texts beside them are a vocabulary and notes."""
    if found := [name for name in names_in(folder)[:_LOOKED_AT] if count_format(folder / name)]:
        raise InputError(
            f"{folder} holds counts in {listed(found, 3)}. Give such a file as the source, or "
            "--format texts to read the folder's text files as documents."
        )


def _named(name: Any) -> str:
    if not isinstance(name, str) or name.lower() not in LAYOUTS:
        raise InputError(
            f"--format is {name!r:.60}.{did_you_mean(str(name), LAYOUTS)} "
            f"Give one of {', '.join(LAYOUTS)}."
        )
    return name.lower()
