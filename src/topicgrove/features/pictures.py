"""Decode a picture file into upright 8-bit RGB at a working size.

A large JPEG is decoded at the smallest of its built-in scales that covers that size. Where 10, 12
or 14 bits are stored in 16, the smallest of these depths that holds the brightest value is assumed.
"""

import math
import threading
from contextlib import nullcontext
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, UnidentifiedImageError

from topicgrove.features.raw import open_raw
from topicgrove.features.repair import is_cut_short, repaired
from topicgrove.readers.locations import UnreadablePictureError
from topicgrove.readers.photos.heif import heif_library

Pixels = NDArray[np.uint8]  # Height × width × RGB.

MAX_PIXELS = 100_000_000
MAX_JPEG_PIXELS = 250_000_000  # A JPEG is decoded at as little as 1/64 of its pixels.

# Pillow knows more formats, but some of them start outside programs.
_FORMATS = ("PNG", "WEBP", "TIFF", "GIF", "BMP", "PPM", "AVIF")
_DEPTHS = (8, 10, 12, 14, 16)  # Sensors and scanners store so many bits in 16.
_ORIENTATION, _PHOTOMETRIC = ExifTags.Base.Orientation, ExifTags.Base.PhotometricInterpretation
_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LARGE_PIXELS = 25_000_000
_one_large_picture = threading.Lock()  # Keeps peak memory from growing with the threads.


class Shape(NamedTuple):
    """The exact size that a picture is stretched to, with the number of Pillow's filter."""

    width: int
    height: int
    resample: int


Area = tuple[int, int] | Shape  # The fewest and the most pixels, or an exact size.


def decode(file: BinaryIO, area: Area, orientation: int | None = None) -> Pixels:
    """The picture in a `Shape`, or scaled in proportion until its pixel count lies in `area`.

    An EXIF `orientation` replaces the one in the file.
    """
    try:
        try:
            return _decode(file, area, orientation)
        except (OSError, ValueError, SyntaxError):
            if (mended := repaired(file)) is None:
                raise
            return _decode(mended, area, orientation, is_repaired=True)
    except UnreadablePictureError:
        raise
    except UnidentifiedImageError:
        raise UnreadablePictureError("not a picture in a known format") from None
    except Image.DecompressionBombError:
        raise UnreadablePictureError(f"over the limit of {MAX_PIXELS:,} pixels") from None
    except Exception as error:  # Pillow's decoders raise many types on a damaged file.
        raise UnreadablePictureError(f"damaged: {error}") from error


def measure(file: BinaryIO) -> tuple[int, bool] | None:
    """Return the pixels that the file's header states, and whether it has several pages or frames.
    A JPEG's or a RAW's further pictures are only its previews."""
    try:
        image = _open(file)
        return image.width * image.height, image.format != "JPEG" and getattr(
            image, "is_animated", False
        )
    except Exception:  # Pillow's decoders raise many types on a damaged file.
        return None


def _decode(
    file: BinaryIO, area: Area, orientation: int | None, is_repaired: bool = False
) -> Pixels:
    image = _open(file)
    full_size = image.size
    image.draft(None, _working_size(full_size, area))
    # A progressive JPEG holds all its coefficients, however small it is decoded.
    held = math.prod(full_size if image.info.get("progressive") else image.size)
    with _one_large_picture if held > _LARGE_PIXELS else nullcontext():
        if is_repaired and is_cut_short(image):
            raise UnreadablePictureError("damaged: the file is cut short")
        return render(image, area, orientation)


def _open(file: BinaryIO) -> Image.Image:
    """Read the header alone, and refuse a picture that is too large."""
    file.seek(0)
    head = file.read(12)
    image = open_raw(file, head)
    if image is None:
        image = _open_ordinary(file, head)
    limit = MAX_JPEG_PIXELS if image.format == "JPEG" else MAX_PIXELS
    if image.width * image.height > limit:
        raise UnreadablePictureError(
            f"{image.width:,} × {image.height:,} is over the limit of {limit:,} pixels"
        )
    return image


def _open_ordinary(file: BinaryIO, head: bytes) -> Image.Image:
    file.seek(0)
    if head.startswith(b"\xff\xd8\xff"):
        # `Image.open` would refuse the 200-megapixel photos that phones take.
        return JpegImagePlugin.JpegImageFile(file)
    Image.init()
    try:
        return Image.open(file, formats=[name for name in _FORMATS if name in Image.OPEN])
    except UnidentifiedImageError:
        if head[4:8] != b"ftyp":
            raise
    file.seek(0)
    return heif_library().HeifImageFile(file)  # Registering it would change the caller's Pillow.


def _working_size(size: tuple[int, int], area: Area) -> tuple[int, int]:
    if isinstance(area, Shape):
        return area.width, area.height
    pixels = math.prod(size)
    wanted = min(max(pixels, area[0]), area[1])
    factor = math.sqrt(wanted / pixels)
    width, height = (min(max(round(side * factor), 1), wanted) for side in size)
    return width, height


def render(image: Image.Image, area: Area, orientation: int | None) -> Pixels:
    tags = image.getexif() if image.format == "TIFF" else Image.Exif()
    is_deep = image.format in ("PNG", "TIFF") and ";16" in str(getattr(image, "tile", [])[:1])
    # Pillow turns a TIFF as it loads it, and libheif a HEIC.
    turned = tags.get(_ORIENTATION) or image.info.get("original_orientation")
    white_is_zero = tags.get(_PHOTOMETRIC) == 0
    image.load()
    try:
        turned = turned or image.getexif().get(_ORIENTATION)
        ImageOps.exif_transpose(image, in_place=True)
    except Exception:  # Broken metadata is no reason to lose the picture.
        image.info.pop("exif", None)
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image, white_is_zero)
    elif is_deep and image.mode == "RGB":
        image = _brightened(image)
    if orientation and orientation != turned:
        back = {6: 8, 8: 6}.get(turned or 1, turned)
        for step in (back, orientation):
            image = image.transpose(_TRANSPOSES[step]) if step in _TRANSPOSES else image
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    size = _working_size(image.size, area)
    if size != image.size:
        resample = area.resample if isinstance(area, Shape) else Image.Resampling.BICUBIC
        image = image.resize(size, resample, reducing_gap=3.0)
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", size, "white"), image).convert("RGB")
    return np.asarray(image)


def _eight_bit(image: Image.Image, white_is_zero: bool) -> Image.Image:
    """Scale deep greys to 8 bits; Pillow's own conversion clips them to white."""
    values = np.array(image, np.float32)
    np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    if (lowest := float(values.min())) < -0.01 * float(values.max()):  # Signed, not just noise.
        values -= lowest
    white = max(float(values.max()), 1)
    if image.mode.startswith("I;16"):
        white = next(2**bits - 1 for bits in _DEPTHS if white < 2**bits)
    values *= 255 / white
    pixels = values.round(out=values).clip(0, 255, out=values).astype(np.uint8)
    return Image.fromarray(255 - pixels if white_is_zero and image.mode == "I;16" else pixels)


def _brightened(image: Image.Image) -> Image.Image:
    """Stretch 16-bit colour that uses only its lower bits. Pillow has kept the upper eight."""
    brightest = int(np.asarray(image).max())
    white = next(2 ** (bits - 8) - 1 for bits in _DEPTHS[1:] if brightest < 2 ** (bits - 8))
    return image.point(lambda value: min(value * 255 // white, 255))
