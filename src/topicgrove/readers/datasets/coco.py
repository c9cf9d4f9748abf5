"""COCO JSON: `images`, and `annotations` that give them captions or `categories`.

A folder joins the sets whose pictures are there, or all if none are. The id is COCO's, or the
picture's path if ids repeat. A file takes about twice its size in memory.
"""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.datasets.folders import folder_of, head, nearby
from topicgrove.readers.files.folders import names_in
from topicgrove.readers.files.lines import file_encoding, open_bytes, unpacked_name
from topicgrove.readers.files.paths import absolute, common_folder, prefix, split_folder, split_in
from topicgrove.readers.table import Hints, Table, filled

MAX_BYTES = 2_000_000_000

WINDOW = 1 << 20
_OFFICIAL = re.compile(r"(?:captions|instances)_(.+)\.json", re.IGNORECASE)
# Outlines are most of a file, and are dropped as it is parsed.
_UNUSED = ("segmentation", "keypoints", "bbox", "area", "iscrowd", "flickr_url")


class _Item(NamedTuple):
    id: str
    split: str | None
    captions: list[str]
    tags: dict[str, None]


def is_coco(path: Path) -> bool:
    return bool(_files_in(path)) if path.is_dir() else _looks_like_coco(path)


def read_coco(source: Path, hints: Hints) -> Table:
    """A folder's files are joined, so that a picture has both its captions and its categories."""
    skipped: dict[str, list[str]] = defaultdict(list)
    if not (files := _chosen(_files_in(source), skipped) if source.is_dir() else [source]):
        raise InputError(f"{source} holds no COCO annotations. Give the .json file itself.")
    parts = {absolute(file): _read_file(file, hints, skipped) for file in files}
    found = {file: _picture_folder(file, list(part)) for file, part in parts.items()}
    folders = {file: folder or file.parent / _set_of(file) for file, folder in found.items()}
    root = common_folder([*folders.values(), *(file.parent for file in parts)])
    items: dict[str, _Item] = {}
    for file, part in parts.items():
        within = prefix(folders[file], root)
        for name, item in part.items():
            if (first := items.setdefault(posixpath.join(within, name), item)) is not item:
                first.captions.extend(item.captions)
                first.tags.update(item.tags)
    ids = [item.id for item in items.values()]
    columns: dict[str, list] = {
        "id": ids if len(set(ids)) == len(ids) else list(items),  # Some number each split from 0.
        "image": list(items),
        "tags": [list(item.tags) for item in items.values()],
        "text": [item.captions for item in items.values()],
        "split": [item.split for item in items.values()],
    }
    details = {
        "annotations": ", ".join(os.path.relpath(file, root) for file in parts),
        "pictures": ", ".join(dict.fromkeys(str(each or "not found") for each in found.values())),
    }
    return Table.of(source, root, filled(columns), details=details, skipped=dict(skipped))


def _looks_like_coco(path: Path) -> bool:
    """Tell a COCO file by the keys near its ends, since the whole may take a minute to parse."""
    sample = head(path, WINDOW) if unpacked_name(path).endswith(".json") else b""
    if not sample.lstrip().startswith(b"{"):
        return False
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - WINDOW))
        sample += file.read().replace(b"\0", b"")
    lists = set(re.findall(rb'"(images|annotations|categories|licenses)"\s*:\s*\[', sample))
    keys = set(re.findall(rb'"(image_id|caption|category_id|file_name|coco_url)"\s*:', sample))
    if b"images" in lists and len(lists) > 1 and keys & {b"file_name", b"coco_url", b"image_id"}:
        return True
    is_partial = size > 2 * WINDOW or unpacked_name(path) != path.name.lower()
    return is_partial and bool(lists) and bool(keys & {b"coco_url"} or {b"image_id"} < keys)


def _files_in(folder: Path) -> list[Path]:
    """Find the COCO files at the top, in `annotations`, or in a folder for each split."""
    files: list[Path] = []
    for home in nearby(folder, 2):
        is_split = home.parent == folder and split_in(home.name)
        if home == folder or is_split or "annotations" in home.name.lower():
            names = [n for n in names_in(home) if n.lower().endswith((".json", ".json.gz"))]
            if len(names) <= 50:  # More are shards, or one for each picture.
                files += filter(_looks_like_coco, map(home.joinpath, names))
    return files


def _chosen(files: list[Path], skipped: dict[str, list[str]]) -> list[Path]:
    """Choose the official captions and instances of the sets whose pictures are there."""
    official = [file for file in files if _set_of(file)]
    own = ((f, at) for f in official for at in _places(absolute(f)) if at.name == _set_of(f))
    present = list(dict.fromkeys(file for file, folder in own if names_in(folder)))
    for file in files:
        if official and file not in official:
            skipped["neither captions nor instances"].append(file.name)
        elif present and file not in present:
            skipped["annotations of pictures that are not there"].append(file.name)
    return present or official or files


def _set_of(file: Path) -> str:
    """Return the `val2017` of captions_val2017.json."""
    match = _OFFICIAL.match(file.name)
    return match[1] if match and match[1].strip(".") else ""


def _places(file: Path) -> list[Path]:
    """List where downloads and labelling tools put the pictures, the likeliest first."""
    name = _set_of(file) or file.name.partition(".")[0] or "images"
    bases = [file.parent, file.parent.parent]
    if "annotations" in file.parent.parent.name.lower():  # Unpacked into a folder of its own.
        bases.append(file.parent.parent.parent)
    own = [base / below for base in bases for below in (name, f"images/{name}", f"{name}/{name}")]
    return [*own, *(base / below for base in bases for below in ("", "images", "data"))]


def _picture_folder(file: Path, names: list[str]) -> Path | None:
    split = split_in(file.name)
    around = nearby(file.parent.parent, 2) if "annot" in file.parent.name.lower() else []
    likely = [folder for folder in around if split_in(folder.name) == split]
    return folder_of(names, [*_places(file), *likely, *nearby(file.parent, 1)])


def _read_file(file: Path, hints: Hints, skipped: dict[str, list[str]]) -> dict[str, _Item]:
    """Return the items, by their pictures' names."""
    document = _parse(file, hints.encoding)
    if not isinstance(document, dict) or "images" not in document:
        raise InputError(f'{file} has no list of "images". If it is a table, give --format json.')

    def entries(kind: str) -> Iterator[tuple[str, dict[str, Any]]]:
        found = document.get(kind) or []
        if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
            raise InputError(f'{file}: "{kind}" is not a list of objects. Write it as one.')
        return ((f"{kind}[{at}]", entry) for at, entry in enumerate(found))

    def value(place: str, entry: dict[str, Any], key: str) -> str:
        if not isinstance(found := entry.get(key), str | int | float):
            fault = "missing" if found is None else "not one value"
            raise InputError(f'{file}, {place}: "{key}" is {fault}. Give it a text or a number.')
        return str(found).removesuffix(".0") if isinstance(found, float) else str(found).strip()

    split = split_in(file.name) or split_folder(f"{absolute(file).parent.name}/")
    items: dict[str, _Item] = {}
    by_id: dict[str, _Item] = {}
    for place, entry in entries("images"):
        if "file_name" not in entry and "coco_url" in entry:  # As in LVIS: …/val2017/1.jpg.
            entry["file_name"] = "/".join(value(place, entry, "coco_url").split("/")[-2:])
        name = value(place, entry, "file_name").replace("\\", "/")
        id = value(place, entry, "id")
        name = name.rpartition("/")[2] if "://" in name else name
        item = items.setdefault(name, _Item(id, split, [], {}))
        if by_id.setdefault(id, item) is not item:
            raise InputError(f"{file}, {place}: another picture has the id {id!r:.60}. Change one.")
    tags = {value(at, each, "id"): value(at, each, "name") for at, each in entries("categories")}
    strays = []
    for place, entry in entries("annotations"):
        if (owner := by_id.get(value(place, entry, "image_id"))) is None:
            strays.append(place)
            continue
        if entry.get("caption") is not None:
            owner.captions.append(value(place, entry, "caption"))
        segments = entry.get("segments_info")  # Of a panoptic file.
        for part in segments if isinstance(segments, list) else [entry]:
            if isinstance(part, dict) and part.get("category_id") is not None:
                if (tag := tags.get(value(place, part, "category_id"))) is None:
                    strays.append(place)
                else:
                    owner.tags[tag] = None
    if strays:
        problem = f"{file}: the picture or the category of {listed(strays, 3)} is not listed"
        if hints.strict:
            raise InputError(f"{problem}. Add it, or leave out --strict to pass over those.")
        warn(f"{problem}, so those are left out.")
        places = (f"{file.name}, {at}" for at in strays)
        skipped["annotations of no listed picture or category"] += places
    return items


def _parse(file: Path, encoding: str | None) -> Any:
    """The text is usually one line, and may be larger than `whole_text` allows."""
    data = bytearray()
    with open_bytes(file) as raw:
        while chunk := raw.read(WINDOW):
            data += chunk
            if len(data) > MAX_BYTES:
                raise InputError(f"{file} has over {MAX_BYTES:,} bytes. Split it into several.")
    encoding = file_encoding(file, encoding)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
        del data
        return json.loads(text, object_hook=lambda own: {k: own[k] for k in own.keys() - _UNUSED})
    except UnicodeError:
        raise InputError(f"{file} is not {encoding}. Give --encoding its true encoding.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not sound JSON ({error}). Mend or replace it.") from None
