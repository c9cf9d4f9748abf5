"""Repair, in memory, the flaws that viewers overlook and Pillow refuses.

Pillow's own switches for this belong to the whole process, and also let half a picture pass.

A JPEG without an end marker is read, unless a tenth of its rows or more are missing. A PNG with a
huge or damaged profile or text is read without them.
"""

import os
from io import BytesIO
from typing import BinaryIO

import numpy as np
from PIL import Image

_MAX_BYTES = 500_000_000
_PNG = b"\x89PNG\r\n\x1a\n"
_NEEDED_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"eXIf", b"IDAT", b"IEND")
_MOST_MISSING = 0.1  # Of a JPEG's rows.


def repaired(file: BinaryIO) -> BytesIO | None:
    """Return a JPEG with an end marker, or a PNG without its profile and texts, or else None."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(len(_PNG))
    if size > _MAX_BYTES:
        return None
    if head.startswith(b"\xff\xd8\xff"):
        return BytesIO(head + file.read() + b"\xff\xd9")
    if head != _PNG:
        return None
    kept = [head]
    while (header := file.read(8))[4:].isalpha():
        body = file.read(min(int.from_bytes(header[:4]) + 4, size))
        if header[4:] in _NEEDED_CHUNKS:
            kept += [header, body]
    return BytesIO(b"".join(kept))


def is_cut_short(image: Image.Image) -> bool:
    """Return whether a JPEG ends in much of the flat grey that libjpeg puts for missing data."""
    if image.format != "JPEG":
        return False
    top = int(image.height * (1 - _MOST_MISSING))
    end = np.asarray(image.crop((0, top, image.width, image.height)))
    return bool(end.min() >= 127 and end.max() <= 128)
