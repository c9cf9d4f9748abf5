"""Open a camera's RAW file by the preview that the camera put in it."""

import os
from io import BytesIO
from typing import BinaryIO

from PIL import ExifTags, Image, JpegImagePlugin

from topicgrove.readers.locations import UnreadablePictureError
from topicgrove.readers.photos.containers import read_blocks

MAX_RAW_BYTES = 1_000_000_000

_TIFF = (b"II*\0", b"MM\0*")
_OTHERS = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"IIII", b"II\x1a\0", b"\0MRM", b"FUJIFILM")


def open_raw(file: BinaryIO, head: bytes) -> Image.Image | None:
    """The preview with the camera's orientation in its EXIF, or None if the file is no RAW."""
    is_tiff = head.startswith(_TIFF)
    if not (is_tiff or head.startswith(_OTHERS) or head[4:12] == b"ftypcrx "):
        return None
    fields = read_blocks(file).fields
    if is_tiff and not fields.keys() & {"Make", "DNGVersion"}:
        return None
    if file.seek(0, os.SEEK_END) > MAX_RAW_BYTES:
        raise UnreadablePictureError(f"over the limit of {MAX_RAW_BYTES:,} bytes")
    import rawpy

    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            preview = raw.extract_thumb().data
    except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
        # LibRaw takes a 16-bit scan for a sensor's data.
        if is_tiff and "DNGVersion" not in fields:
            return None
        raise UnreadablePictureError("a RAW file with no preview; export a JPEG of it") from None
    except rawpy.LibRawError:
        if is_tiff:  # A scan or an export names its camera too.
            return None
        raise UnreadablePictureError(
            "a RAW file that is damaged, or of an unknown camera"
        ) from None
    image: Image.Image
    if isinstance(preview, bytes):
        image = JpegImagePlugin.JpegImageFile(BytesIO(preview))
    else:
        image = Image.fromarray(preview[..., 0] if preview.shape[2] == 1 else preview)
    if turn := fields.get("Orientation"):
        image.getexif()[ExifTags.Base.Orientation] = max(turn)  # In either byte order.
    return image
