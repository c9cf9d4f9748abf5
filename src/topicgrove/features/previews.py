"""Small copies of the items' pictures, made once and then found on disk by their files' stamps."""

import hashlib
import struct
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import SEEK_END, BytesIO
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.join import stamps_of
from topicgrove.features.cache import DiskCache
from topicgrove.features.extract import quiet_libraries
from topicgrove.features.pictures import Pixels, decode, full_size
from topicgrove.readers.locations import Pictures, UnreadablePictureError, holder
from topicgrove.readers.stamps import UNKNOWN, stamp

T = TypeVar("T")

_AREA, _MAX_SIDE, _QUALITY = 400 * 300, 2000, 85
_VERSION = 1  # Raise it whenever a preview changes.
_HEAD = struct.Struct("<qqq?")
_FLAT_SHARE = 0.35  # Of the pixels, in the three commonest colours.


class Preview(NamedTuple):
    digest: int  # Of the file's bytes.
    n_bytes: int
    n_pixels: int  # Of the whole picture.
    is_graphic: bool  # Whether it is mostly in a few flat colours, as a screenshot or an icon is.
    jpeg: bytes

    @classmethod
    def from_bytes(cls, entry: bytes) -> Self:
        return cls._make([*_HEAD.unpack_from(entry), entry[_HEAD.size :]])

    def to_bytes(self) -> bytes:
        return _HEAD.pack(*self[:-1]) + self.jpeg

    def pixels(self) -> Pixels:
        return np.asarray(Image.open(BytesIO(self.jpeg)))


def picture_stamps(items: Collection) -> NDArray[np.int64]:
    """Return a hash of each picture's name, size and time as they are now, or UNKNOWN."""

    def own(name: str | None) -> int:
        if not name or (found := stamp("", [str(holder(items.root, name))])) == UNKNOWN:
            return UNKNOWN
        return int.from_bytes(hashlib.sha256(ascii((name, found)).encode()).digest()[:7]) + 1

    return np.array(list(map(own, items.pictures or [None] * len(items))), np.int64)


def load_preview(items: Collection, row: int) -> Preview | None:
    """Return one item's preview, or None if it has no picture that can be read."""
    one = items.take([row])
    with closing(Pictures([one.root / name for name in one.pictures or () if name])) as files:
        return _preview(files, 0, _keys(one)[0], _cache(items))


def map_previews(
    items: Collection, rows: Sequence[int], work: Callable[[Preview], T], n_jobs: int, title: str
) -> dict[int, T]:
    """Return what `work` makes of each of these items' previews that can be read, by row."""
    if not len(rows):
        return {}
    chosen, cache = items.take(rows), _cache(items)
    keys = _keys(chosen)
    with (
        closing(Pictures([chosen.root / (name or "") for name in chosen.pictures or ()])) as files,
        progress.task(title, len(rows)) as advance,
        quiet_libraries(),
        ThreadPoolExecutor(n_jobs) as pool,
    ):

        def make(at: int) -> T | None:
            preview = _preview(files, at, keys[at], cache)
            advance(1)
            return preview and work(preview)

        made = dict(zip(files.order, pool.map(make, files.order), strict=True))
    if cache:
        cache.trim()
    return {rows[at]: each for at, each in sorted(made.items()) if each is not None}


def _cache(items: Collection) -> DiskCache | None:
    return DiskCache.from_environment("previews") if items.cache else None


def _keys(items: Collection) -> list[str | None]:
    """The stamp of the metadata is part of a key, since a sidecar may turn the picture."""
    root, pairs = items.root.absolute(), zip(picture_stamps(items), stamps_of(items), strict=True)
    return [
        hashlib.sha256(ascii((_VERSION, root, own, whole)).encode()).hexdigest() if own else None
        for own, (_, whole) in pairs
    ]


def _preview(files: Pictures, at: int, key: str | None, cache: DiskCache | None) -> Preview | None:
    if key is None:
        return None
    if cache and (entry := cache.get(key)):
        files.skip(at)
        return Preview.from_bytes(entry)
    try:
        with files.open(at) as file:
            digest = int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:8], signed=True)
            n_bytes, pixels = (
                file.seek(0, SEEK_END),
                decode(file, (1, _AREA), files.orientation(at)),
            )
            width, height = full_size(file) or pixels.shape[:2]
    except (UnreadablePictureError, OSError):
        return None
    image, jpeg = Image.fromarray(pixels), BytesIO()
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    image.save(jpeg, "JPEG", quality=_QUALITY)
    preview = Preview(digest, n_bytes, width * height, _is_graphic(pixels), jpeg.getvalue())
    if cache:
        cache.put(key, preview.to_bytes())
    return preview


def _is_graphic(pixels: Pixels) -> bool:
    colours = pixels[::3, ::3].reshape(-1, 3).astype(np.int32) @ [1 << 16, 1 << 8, 1]
    counts = np.unique(colours, return_counts=True)[1]
    return bool(np.sort(counts)[-3:].sum() > _FLAT_SHARE * len(colours))
