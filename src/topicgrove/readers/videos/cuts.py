"""Find hard cuts: changes of both layout and colours that stand out from the motion around them."""

import math
from array import array
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

SIZE = (64, 48)
SHORTEST_SHOT = 0.25  # Seconds.

_LEAST_CHANGE = 0.24
_MOTION_WEIGHT = 0.8
_REACH = 5  # Frames to each side that show the motion.
_MOST_FAR_MOTION = 0.15  # Where frames repeat it shows only further off, but so do other cuts.
_LONGEST_FLASH = 3  # Frames.
_FLAT = 20  # Added to the contrast, so that the noise of a blank picture stays small.


class _Frame(NamedTuple):
    pixels: Pixels
    colours: NDArray[np.float32]
    contrast: float


class CutFinder:
    """Takes frames of `SIZE` one by one, and keeps two numbers of each."""

    def __init__(self) -> None:
        self._recent: deque[_Frame] = deque(maxlen=_LONGEST_FLASH + 1)
        self._times, self._changes = array("d"), array("d")

    def add(self, time: float, pixels: Pixels) -> bool:
        """Whether the frame may turn out to start a shot."""
        counts = cv2.calcHist([pixels], [0, 1, 2], None, [8] * 3, [0, 256] * 3)
        colours = np.sqrt(counts, dtype=np.float32)  # Or a plain backdrop would hide all else.
        contrast = float(cv2.meanStdDev(pixels)[1].mean())
        frame = _Frame(pixels.copy(), colours, contrast)
        self._times.append(time)
        self._changes.append(_change(self._recent[-1], frame) if self._recent else 0)
        if self._changes[-1] > _LEAST_CHANGE:
            self._forget_flash(frame)
        self._recent.append(frame)
        return len(self._changes) == 1 or self._changes[-1] > _LEAST_CHANGE

    def cuts(self) -> list[float]:
        """The times of the frames that start a shot, apart from the first."""
        changes = np.array(self._changes)
        large = np.flatnonzero(changes > _LEAST_CHANGE)
        far = np.minimum(_motion(changes, large, 2 * _REACH), _MOST_FAR_MOTION)
        motion = np.maximum(_motion(changes, large, _REACH), far)
        starts = [self._times[0]]
        for at in large[changes[large] > _LEAST_CHANGE + _MOTION_WEIGHT * motion]:
            if self._times[at] >= starts[-1] + SHORTEST_SHOT:
                starts.append(self._times[at])
        return starts[1:]

    def _forget_flash(self, frame: _Frame) -> None:
        """A picture that comes back after a few frames was never cut."""
        for back in range(2, len(self._recent) + 1):
            if (change := _change(self._recent[-back], frame)) < _LEAST_CHANGE:
                self._changes[-back:] = array("d", [change] * back)
                return


def _motion(
    changes: NDArray[np.float64], frames: NDArray[np.intp], reach: int
) -> NDArray[np.float64]:
    """The second largest change around each of these frames; the largest may be another cut."""
    windows = sliding_window_view(np.pad(changes, reach), 2 * reach + 1)[frames]
    return np.sort(np.delete(windows, reach, axis=1), axis=1)[:, -2]


def _change(first: _Frame, second: _Frame) -> float:
    """Motion changes the pixels, and light the colours. A cut changes both."""
    contrast = (first.contrast + second.contrast) / 2 + _FLAT
    pixels = cv2.norm(first.pixels, second.pixels, cv2.NORM_L1) / first.pixels.size / contrast
    colours = cv2.compareHist(first.colours, second.colours, cv2.HISTCMP_BHATTACHARYYA)
    return math.sqrt(pixels * colours)
