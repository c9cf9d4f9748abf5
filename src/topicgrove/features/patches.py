"""Describe a picture by the patches of a regular grid: their gradients and their colours.

`sift` is OpenCV's upright SIFT of the grey patch, as RootSIFT. `color` is the mean and standard
deviation of L*, a* and b* in a cell, and all but mean L* pass through a square root. A region has
its colours, and the root of its mean slope in four directions at two scales.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from topicgrove.features.pictures import Pixels

WORKING_AREA = (128 * 128, 192 * 128)  # The fewest and the most pixels of a described picture.
DEFAULT_GRID = 10
DEFAULT_SCALE = 16
GRID_RANGE = (2, 128)
SCALE_RANGE = (4, 128)


def dense_sift(
    grey: NDArray[np.uint8], grid: int = DEFAULT_GRID, scale: int = DEFAULT_SCALE
) -> NDArray[np.uint8]:
    """OpenCV's upright SIFT of patches `scale` pixels wide and `grid` pixels apart: n × 128."""
    # One layer an octave is the least blurring that OpenCV allows; only the first is read.
    import cv2

    sift = cv2.SIFT.create(0, 1, 0.04, 10, max(scale / 20, 0.6), cv2.CV_8U)
    return np.asarray(sift.compute(grey, _keypoints(*grey.shape, grid, scale))[1], np.uint8)


@dataclass(frozen=True)
class Sift:
    """RootSIFT: the square roots of a SIFT histogram's shares, as bytes."""

    grid: int
    scale: int

    area: ClassVar[tuple[int, int]] = WORKING_AREA
    row_type: ClassVar[np.dtype[Any]] = np.dtype((np.uint8, 128))

    @property
    def key(self) -> str:
        import cv2

        return f"sift {self.grid} {self.scale} {cv2.__version__}"

    def describe(self, pictures: Sequence[Pixels]) -> list[NDArray[np.uint8]]:
        return [self._describe(pixels) for pixels in pictures]

    def _describe(self, pixels: Pixels) -> NDArray[np.uint8]:
        import cv2

        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        shares = dense_sift(grey, self.grid, self.scale).astype(np.float32)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)
        return _bytes(512 * np.sqrt(shares))


@dataclass(frozen=True)
class Color:
    """The mean and the standard deviation of L*, a* and b* in each cell of the grid.

    All but the mean lightness pass through a square root, which spends more of the codebook on
    the muted colours and faint textures that fill most photos.
    """

    grid: int

    area: ClassVar[tuple[int, int]] = WORKING_AREA
    row_type: ClassVar[np.dtype[Any]] = np.dtype((np.uint8, 6))

    @property
    def key(self) -> str:
        import cv2

        return f"color {self.grid} {cv2.__version__}"

    def describe(self, pictures: Sequence[Pixels]) -> list[NDArray[np.uint8]]:
        return [self._describe(pixels) for pixels in pictures]

    def _describe(self, pixels: Pixels) -> NDArray[np.uint8]:
        height, width, _ = pixels.shape
        cells = _n_steps(width, self.grid), _n_steps(height, self.grid)
        return _colours(pixels, cells)


class Regions:
    """Describes each cell of a fixed grid by its colours, as `Color` does, and its texture.

    That is the root of the mean slope of its lightness, in four directions at two scales.
    """

    side = 5
    area = WORKING_AREA
    row_type: np.dtype[Any] = np.dtype((np.uint8, 14))

    @property
    def key(self) -> str:
        import cv2

        return f"regions {self.side} {cv2.__version__}"

    def describe(self, pictures: Sequence[Pixels]) -> list[NDArray[np.uint8]]:
        cells = self.side, self.side
        return [np.hstack([_colours(each, cells), _textures(each, cells)]) for each in pictures]


def _textures(pixels: Pixels, cells: tuple[int, int]) -> NDArray[np.uint8]:
    import cv2

    grey, slopes = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32), []
    for blur in (0.7, 2.8):
        smooth = cv2.GaussianBlur(grey, (0, 0), blur)
        across, down = (cv2.Sobel(smooth, -1, x, 1 - x, scale=blur / 8) for x in (1, 0))
        for slope in (across, down, (across + down) / 2**0.5, (across - down) / 2**0.5):
            slopes.append(cv2.resize(np.abs(slope), cells, interpolation=cv2.INTER_AREA).ravel())
    return _bytes(32 * np.sqrt(np.column_stack(slopes)))


def _colours(pixels: Pixels, cells: tuple[int, int]) -> NDArray[np.uint8]:
    import cv2

    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.float32)
    mean = cv2.resize(lab, cells, interpolation=cv2.INTER_AREA)
    square = cv2.resize(lab * lab, cells, interpolation=cv2.INTER_AREA)
    # Whole numbers first, or the roots would magnify float32's rounding in a flat cell.
    spread = np.rint(np.sqrt(np.maximum(square - mean * mean, 0)))
    chroma = np.rint(mean[..., 1:]) - 128
    chroma = 128 + 12 * np.sign(chroma) * np.sqrt(np.abs(chroma))
    rows = np.dstack([mean[..., 0], chroma, 16 * np.sqrt(spread)])
    return _bytes(rows.reshape(math.prod(cells), -1))


def _n_steps(length: int, grid: int) -> int:
    return max(length // grid, 1)


@lru_cache(maxsize=16)
def _keypoints(height: int, width: int, grid: int, scale: int) -> tuple[Any, ...]:
    """A centred grid, row by row. A SIFT patch is six times as wide as its keypoint's size."""

    import cv2

    def centres(length: int) -> list[float]:
        n_steps = _n_steps(length, grid)
        return [(length - 1 + (2 * step + 1 - n_steps) * grid) / 2 for step in range(n_steps)]

    return tuple(cv2.KeyPoint(x, y, scale / 6, 0) for y in centres(height) for x in centres(width))


def _bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(values).clip(0, 255).astype(np.uint8)
