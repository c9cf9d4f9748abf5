"""Plan the files of an export: nested folders, or a Hugging Face image folder."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from io import BytesIO
from pathlib import Path, PurePosixPath

from PIL import Image

from topicgrove.data.collection import Collection
from topicgrove.data.own_tags import tag_lists
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.features.pictures import MAX_PIXELS, decode
from topicgrove.library.export.folder import Entry
from topicgrove.library.export.names import Names
from topicgrove.library.export.selection import Album
from topicgrove.readers.locations import Pictures, UnreadablePictureError, holder

_TOP = PurePosixPath()
_PLAIN = {
    "jpg",
    "jpeg",
    "png",
    "webp",
    "gif",
    "bmp",
    "tif",
    "tiff",
}  # Pillow reads them as they are.
_SPLITS = dict.fromkeys(["val", "valid", "validation", "dev"], "validation")
_SPLITS |= dict.fromkeys(["test", "testing", "eval"], "test")
_SPLITS |= dict.fromkeys(["train", "training"], "train")
_METADATA_TIME = 946_684_800 * 10**9  # The year 2000. Any edit of the file gives it a later one.


def nested_folders(
    items: Collection, albums: Sequence[Album], names: Names, copies: bool
) -> Iterator[Entry]:
    """A shot brings its whole video. A picture in an archive or a table is always copied."""

    @cache
    def folder(album: Album) -> PurePosixPath:
        return names.new(folder(album[:-1]), album[-1][1]) if album else _TOP

    for album in sorted(set(albums)):  # Of two topics with one name, the older gets it.
        folder(album)
    seen = set()
    for row in _present(items):
        name = items.files[row] if items.shots else (items.pictures or ())[row]
        source = holder(items.root.absolute(), name or "")
        if (albums[row], name) in seen:
            continue
        seen.add((albums[row], name))
        if source == items.root.absolute() / (name or ""):
            path = names.new(folder(albums[row]), source.stem, source.suffix[1:])
            yield _entry(items.ids[row], path, source, source.read_bytes if copies else None)
        else:
            yield _picture(items, row, folder(albums[row]), names)


def image_folder(items: Collection, albums: Sequence[Album], names: Names) -> Iterator[Entry]:
    """Each split is one folder with a metadata.jsonl. Topics are columns, not folders, since
    `datasets` would take a folder such as "train, railroad" for a split."""

    @cache
    def fixed(path: PurePosixPath) -> PurePosixPath:
        if names.new(path.parent, path.stem, path.suffix[1:]) != path:
            raise InputError(f"The target has a {path} that no export made. Give another folder.")
        return path

    nothing, tags, lines = [None] * len(items), tag_lists(items), defaultdict(list)
    splits = next((v for name, v in items.columns.items() if name.lower() == "split"), nothing)
    if other := sorted({each for each in splits if each and each.lower() not in _SPLITS}):
        warn(f"`datasets` knows no split {listed(other)}, so those items go into test.")
    for row in _present(items):
        split = fixed(_TOP / _SPLITS.get((splits[row] or "train").lower(), "test"))
        yield (entry := _picture(items, row, split, names))
        # Every split needs the same columns with the same types, so none is null or an empty list.
        record = {"file_name": entry.path.name, "id": items.ids[row]}
        record["topic"] = " / ".join(name for _, name in albums[row])
        record |= {"split": splits[row] or ""} if other else {}
        record |= {"label": items.labels[row] or ""} if items.labels else {}
        record |= {"tags": "; ".join(tags[row])} if any(tags) else {}
        lines[split].append(json.dumps(record) + "\n")
    for split, own in lines.items():
        content = "".join(own).encode
        yield Entry("", fixed(split / "metadata.jsonl"), None, _METADATA_TIME, content)


def _present(items: Collection) -> list[int]:
    pictures = enumerate(items.pictures or ())
    if items.shots and not any(items.pictures or ()):
        raise InputError(
            f"The chosen items of {items.source} are passages of sound, and `export` writes only "
            "pictures. For a table of them, with their files and times, use `items -o FILE`."
        )
    rows = [row for row, name in pictures if name and holder(items.root, name).is_file()]
    if not rows:
        raise InputError(
            f"None of the chosen items of {items.source} has a picture or a video that is there. "
            "If they have moved, run `sync`. For a table of the items, use `items -o FILE`."
        )
    if absent := [items.ids[row] for row in sorted(set(range(len(items))) - set(rows))]:
        warn(f"These items have no file, and are left out: {listed(absent, 5)}.")
    return rows


def _picture(items: Collection, row: int, folder: PurePosixPath, names: Names) -> Entry:
    """Copy a picture that any program can read, and make a JPEG of any other."""
    name = (items.pictures or ())[row] or ""
    path, source = items.root.absolute() / name, holder(items.root.absolute(), name)
    inner = PurePosixPath(path.name if path == source else items.ids[row])
    is_plain = path == source and inner.suffix[1:].lower() in _PLAIN
    stem = inner.stem if path == source or inner.suffix[1:].lower() in _PLAIN else inner.name
    target = names.new(folder, stem, inner.suffix[1:] if is_plain else "jpg")
    return _entry(
        items.ids[row], target, source, source.read_bytes if is_plain else partial(_jpeg, path)
    )


def _entry(
    id: str, path: PurePosixPath, source: Path, content: Callable[[], bytes | None] | None
) -> Entry:
    status, is_copy = source.stat(), content == source.read_bytes
    return Entry(id, path, source, status.st_mtime_ns, content, status.st_size if is_copy else None)


def _jpeg(path: Path) -> bytes | None:
    try:
        with closing(Pictures([path])) as files, files.open(0) as file:
            if file.read(3) == b"\xff\xd8\xff":
                file.seek(0)
                return file.read()
            pixels = decode(file, (1, MAX_PIXELS), files.orientation(0))
    except UnreadablePictureError as error:
        warn(f"{path} is left out: {error}.")
        return None
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=95)
    return jpeg.getvalue()
