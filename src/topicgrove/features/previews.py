"""Small copies of the items' pictures, made once and then found on disk by their files' stamps."""

import hashlib
import struct
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from io import SEEK_END, BytesIO
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.join import stamps_of
from topicgrove.features.extract import quiet_libraries
from topicgrove.features.pictures import Pixels, decode, measure
from topicgrove.readers.locations import Pictures, UnreadablePictureError, holder
from topicgrove.readers.stamps import UNKNOWN, stamp
from topicgrove.storage.cache import DiskCache

T = TypeVar("T")

_AREA, _MAX_SIDE, _QUALITY = 400 * 300, 2000, 85
_VERSION = 1  # Raise it whenever a preview changes.
_HEAD = struct.Struct("<qqq??")
_PAPER_SHARE, _PAPER_GREY, _PAPER_SPREAD = 0.7, 150, 25  # Of the pixels; and in grey levels.
_FLAT_SHARE = 0.35  # Of the pixels, in the three commonest colours.


class Preview(NamedTuple):
    digest: int  # Of the file's bytes.
    n_bytes: int
    n_pixels: int  # Of the whole picture.
    is_graphic: bool  # Whether it is mostly flat, as a screenshot, an icon or a sheet of paper is.
    has_frames: bool  # Whether it is the first of several pages or frames.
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


def load_pixels(items: Collection, row: int, area: int) -> Pixels | None:
    """Return an item's picture with at most about `area` pixels, or None if it cannot be read."""
    if not (name := items.pictures[row] if items.pictures else None):
        return None
    try:
        with closing(Pictures([items.root / name])) as files, files.open(0) as file:
            return decode(file, (1, area), files.orientation(0))
    except UnreadablePictureError:
        return None


def map_previews(
    items: Collection,
    rows: Sequence[int],
    work: Callable[[Preview], T],
    n_jobs: int,
    title: str | None = None,
) -> dict[int, T]:
    """Return what `work` makes of each of these items' previews that can be read, by row."""
    if not len(rows):
        return {}
    chosen, cache = items.take(rows), _cache(items)
    keys = _keys(chosen)
    with (
        closing(Pictures([chosen.root / (name or "") for name in chosen.pictures or ()])) as files,
        progress.task(title, len(rows)) if title else nullcontext(lambda _: None) as advance,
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
            n_pixels, has_frames = measure(file) or (pixels[..., 0].size, False)
    except (UnreadablePictureError, OSError):
        return None
    image, jpeg = Image.fromarray(pixels), BytesIO()
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    image.save(jpeg, "JPEG", quality=_QUALITY)
    preview = Preview(digest, n_bytes, n_pixels, _is_graphic(pixels), has_frames, jpeg.getvalue())
    if cache:
        cache.put(key, preview.to_bytes())
    return preview


def _is_graphic(pixels: Pixels) -> bool:
    some = pixels[::3, ::3].reshape(-1, 3).astype(np.int32)
    counts, usual = np.unique(some @ [1 << 16, 1 << 8, 1], return_counts=True)[1], np.median(some)
    is_paper = (np.abs(some - usual) < _PAPER_SPREAD).all(axis=1) & (usual > _PAPER_GREY)
    return bool(
        np.sort(counts)[-3:].sum() > _FLAT_SHARE * len(some) or is_paper.mean() > _PAPER_SHARE
    )
