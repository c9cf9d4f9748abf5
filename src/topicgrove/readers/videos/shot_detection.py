"""One pass over a video, which gives its shots with their keyframes and colour histograms.

A hard cut is a change of both layout and colours that stands out from the motion around it.
"""

import math
from array import array
from bisect import bisect_left
from collections import deque
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from topicgrove.readers.videos.decoder import BrokenVideoError, open_video

Pixels = NDArray[np.uint8]

SIZE = (64, 48)
SHORTEST_SHOT = 0.25  # Seconds.
LONGEST_SHOT = 30  # Seconds. A lecture from one camera still has several subjects.
BINS = 166

_SAMPLING = 0.2  # Seconds between the frames that may become keyframes.
_LEAST_CHANGE = 0.24
_MOTION_WEIGHT = 0.8
_REACH = 5  # Frames to each side that show the motion.
_MOST_FAR_MOTION = 0.15  # Where frames repeat it shows only further off, but so do other cuts.
_LONGEST_FLASH = 3  # Frames.
_FLAT = 20  # Added to the contrast, so that the noise of a blank picture stays small.


class Stretch(NamedTuple):
    start: float
    end: float
    keyframe: float
    histogram: NDArray[np.float32]


def scan(path: Path) -> tuple[list[Stretch], str | None]:
    """Return the shots, and a few words on any part of the file that seems to be lost."""
    finder, times, histograms = _CutFinder(), list[float](), []
    with open_video(path) as video:
        for time, pixels in video.miniatures(SIZE):
            if finder.add(time, pixels) or time >= times[-1] + _SAMPLING - 1e-6:
                times.append(time)
                histograms.append(colour_histogram(pixels))
        if not times:
            raise BrokenVideoError("it has no frames" if video.damage is None else "damaged")
        end, loss = round(video.end, 3), video.loss()
    starts = [times[0], *finder.cuts()]
    parts = [part for shot in pairwise([*starts, end]) for part in _parts(*shot, times)]
    stretches = []
    for start, stop in pairwise([*parts, end]):
        own = range(bisect_left(times, start), bisect_left(times, stop))
        at = min(own, key=lambda at: abs(times[at] - (start + stop) / 2))
        stretches.append(Stretch(start, stop, times[at], histograms[at]))
    return stretches, loss


def colour_histogram(pixels: Pixels) -> NDArray[np.float32]:
    """Return the roots of the shares of 18 hues × 3 saturations × 3 values, and of 4 greys."""
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV).reshape(-1, 3).astype(int).T
    coloured = (hue + 5) % 180 // 10 * 9 + (saturation - 40) // 72 * 3 + (value - 40) // 72
    bins = np.where(np.minimum(saturation, value) < 40, BINS - 4 + value // 64, coloured)
    return np.sqrt(np.bincount(bins, minlength=BINS) / len(bins)).astype(np.float32)


def _parts(start: float, end: float, times: list[float]) -> list[float]:
    """Return where a shot's equal parts start. Each has a frame, even on a still screen."""
    first, last = bisect_left(times, start), bisect_left(times, end)
    count = min(math.ceil((end - start) / LONGEST_SHOT), last - first)
    wanted = (start + (end - start) * part / count for part in range(1, count))
    found = {bisect_left(times, time) for time in wanted}
    return [start, *(times[at] for at in sorted(found) if first < at < last)]


class _Frame(NamedTuple):
    pixels: Pixels
    colours: NDArray[np.float32]
    contrast: float


class _CutFinder:
    """Takes frames of `SIZE` one by one, and keeps two numbers of each."""

    def __init__(self) -> None:
        self._recent: deque[_Frame] = deque(maxlen=_LONGEST_FLASH + 1)
        self._times, self._changes = array("d"), array("d")

    def add(self, time: float, pixels: Pixels) -> bool:
        """Return whether the frame may turn out to start a shot."""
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
        """Return the times of the frames that start a shot, apart from the first."""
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
