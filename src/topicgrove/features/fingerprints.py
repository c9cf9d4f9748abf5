"""A few numbers for each picture, which propose its copies and tell how good it is."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from topicgrove.features.pictures import Pixels
from topicgrove.features.previews import Preview

_SIDE, _FREQUENCIES, _SHADES = 32, 8, 5
_BORDER_NOISE, _LEAST_BORDER = 14, 0.015  # In grey levels; as a share of the side.
_TILES = 4

FINGERPRINT = np.dtype(
    [
        ("stamp", np.int64),  # See `picture_stamps`. It is 0 for an item without a fingerprint.
        ("digest", np.int64),
        ("n_bytes", np.int64),
        ("n_pixels", np.int64),
        ("sharpness", np.float32),
        ("brightness", np.float32),
        ("layout", np.int8, (_FREQUENCIES**2,)),  # A perceptual hash, before its cut into bits.
        ("colours", np.uint8, (_SHADES**3,)),  # The square root of a histogram.
    ]
)


class Likeness(IntEnum):
    SAME = 0  # One picture, perhaps cropped, resized, turned or compressed.
    ALTERED = 1  # The same but for something that was added, such as a watermark.
    SHIFTED = 2  # One scene, with a slightly different frame or moment.


class Box(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    def of(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.top : self.bottom, self.left : self.right]


def fingerprint(preview: Preview) -> tuple:
    """Return the fields of a FINGERPRINT but the first."""
    import cv2

    pixels = preview.pixels()
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    box = content_box(grey)
    small = cv2.resize(box.of(pixels), (2 * _SIDE, 2 * _SIDE), interpolation=cv2.INTER_AREA)
    bins = (small.reshape(-1, 3).astype(np.intp) * _SHADES // 256) @ _SHADES ** np.arange(3)
    colours = 255 * np.sqrt(np.bincount(bins, minlength=_SHADES**3) / len(bins))
    brightness = np.quantile(small.max(axis=2), 0.99) / 255
    quality = (_sharpness(box.of(grey)), brightness)
    return (*preview[:3], *quality, (127 * layout(box.of(grey))).ravel().round(), colours.round())


def content_box(grey: Pixels) -> Box:
    """Return the picture's box without a plain border, which has to be on two opposite sides."""
    is_other = np.abs(grey.astype(np.int16) - grey[0, 0]) > _BORDER_NOISE
    ends = []
    for has_content in (is_other.mean(axis=1) > 0.02, is_other.mean(axis=0) > 0.02):
        first, last, side = has_content.argmax(), has_content[::-1].argmax(), len(has_content)
        is_border = min(first, last) >= max(_LEAST_BORDER * side, 0.7 * max(first, last))
        ends += [int(first), side - int(last)] if is_border else [0, side]
    return Box(*ends)


def layout(grey: Pixels) -> np.ndarray:
    """Return the lowest frequencies of the picture's cosine transform, at unit length."""
    import cv2

    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    frequencies = np.hypot(*np.indices((_FREQUENCIES, _FREQUENCIES)))
    weighted = cv2.dct(small)[:_FREQUENCIES, :_FREQUENCIES] * np.sqrt(frequencies)
    return weighted / max(np.linalg.norm(weighted), 1)


def turned_cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return pairs × 8: how alike two layouts are, when the second is transposed (bit 4 of the
    column), then flipped from top to bottom (bit 2) and from left to right (bit 1)."""
    first, second = (each.reshape(-1, _FREQUENCIES, _FREQUENCIES) for each in (first, second))
    signs = np.array([[1], [-1]], np.float32) ** np.arange(_FREQUENCIES)
    each = (signs @ (first * other) @ signs.T for other in (second, second.mT))
    return np.hstack([cosines.reshape(-1, 4) for cosines in each])


def _sharpness(grey: Pixels) -> float:
    """Return the share of fine detail that a slight blur removes, in the picture's sharpest part.

    So a sharp subject before a soft background is sharp, and contrast plays no part.
    """
    import cv2

    levels, scores = grey.astype(np.float32), []
    for axis in ((1, 0), (0, 1)):  # A shaken picture is blurred in only one direction.
        sharp, soft = (
            cv2.resize(
                np.square(cv2.Sobel(each, -1, *axis, ksize=1)),
                (_TILES, _TILES),
                interpolation=cv2.INTER_AREA,
            )
            for each in (levels, cv2.GaussianBlur(levels, (0, 0), 1.5))
        )
        scores.append(((sharp - soft) / (sharp + 0.1 * sharp.max() + 1e-3)).max())
    return float(max(min(scores), 0))
