"""Small copies of the items' pictures, which together fit a budget of bytes."""

import math
from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from typing import NamedTuple

import numpy as np
from PIL import Image

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.features.pictures import Pixels, decode
from topicgrove.readers.locations import Pictures, UnreadablePictureError
from topicgrove.training.executor import count_jobs, threads

_MAX_AREA = 480 * 360
_MAX_SIDE = 1024  # WebP refuses the side of a long enough strip.
_PIXELS_PER_BYTE = 8  # Of a usual photo at this quality.
_QUALITY = 62


class Thumbnail(NamedTuple):
    webp: bytes
    cutout: bool  # Whether it is a figure on white, which cropping would spoil.


def _load(files: Pictures, at: int, area: int) -> Pixels | None:
    try:
        with files.open(at) as file:
            return decode(file, (1, area), files.orientation(at))
    except UnreadablePictureError:
        return None


def make_thumbnails(
    items: Collection, rows: Sequence[int], budget: int, n_jobs: int
) -> list[Thumbnail | None]:
    """One for each row, with None for a missing picture, and at most `budget` bytes in all."""
    if not rows:
        return []
    area = min(budget // len(rows) * _PIXELS_PER_BYTE, _MAX_AREA)
    names = {row: name for row in rows if items.pictures and (name := items.pictures[row])}
    with (
        closing(Pictures([items.root / name for name in names.values()])) as files,
        progress.task("Making thumbnails", len(names)) as advance,
        threads(count_jobs(n_jobs)) as pool,
    ):

        def make(at: int) -> Thumbnail | None:
            pixels = _load(files, at, area)
            advance(1)
            if pixels is None:
                return None
            corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]]
            return Thumbnail(_encode(Image.fromarray(pixels)), bool(corners.min() > 245))

        pictured = list(names)
        by_row = dict(
            zip((pictured[at] for at in files.order), pool.map(make, files.order), strict=True)
        )
        made = [by_row.get(row) for row in rows]
        cap = _fair_cap([len(each.webp) for each in made if each], budget)
        return list(pool.map(lambda each: each and _shrunk(each, cap), made))


def _fair_cap(sizes: list[int], budget: int) -> int:
    """The largest size to which the heaviest can be cut so that all fit the budget."""
    for done, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - done)
        if size > share:
            return share
        budget -= size
    return max(sizes, default=0)


def _shrunk(thumbnail: Thumbnail, cap: int) -> Thumbnail:
    webp = thumbnail.webp
    if len(webp) <= cap:
        return thumbnail
    image = Image.open(BytesIO(webp))
    size = np.array(image.size)
    while len(webp) > cap and size.max() > 1:
        # Fine grain vanishes faster than area does, so one long step would go too far.
        step = max(0.97 * math.sqrt(cap / len(webp)), 0.85)
        size = np.maximum(size * step, 1).astype(int)
        webp = _encode(image.resize((size[0], size[1]), Image.Resampling.LANCZOS))
    return thumbnail._replace(webp=webp)


def _encode(image: Image.Image) -> bytes:
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    file = BytesIO()
    image.save(file, "WEBP", quality=_QUALITY, method=2)  # Method 3 saves 4% in twice the time.
    return file.getvalue()
