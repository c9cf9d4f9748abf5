"""One pass over a video, which gives its shots with their keyframes and colour histograms."""

import math
from bisect import bisect_left
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from topicgrove.readers.videos.cuts import SIZE, CutFinder, Pixels
from topicgrove.readers.videos.decoding import BrokenVideoError, open_video

LONGEST_SHOT = 30  # Seconds. A lecture from one camera still has several subjects.
BINS = 166

_SAMPLING = 0.2  # Seconds between the frames that may become keyframes.


class Stretch(NamedTuple):
    start: float
    end: float
    keyframe: float
    histogram: NDArray[np.float32]


def scan(path: Path) -> tuple[list[Stretch], str | None]:
    """The shots, and a few words on any part of the file that seems to be lost."""
    finder, times, histograms = CutFinder(), list[float](), []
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
    """The roots of the shares of 18 hues × 3 saturations × 3 values, and of 4 greys."""
    hue, saturation, value = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV).reshape(-1, 3).astype(int).T
    coloured = (hue + 5) % 180 // 10 * 9 + (saturation - 40) // 72 * 3 + (value - 40) // 72
    bins = np.where(np.minimum(saturation, value) < 40, BINS - 4 + value // 64, coloured)
    return np.sqrt(np.bincount(bins, minlength=BINS) / len(bins)).astype(np.float32)


def _parts(start: float, end: float, times: list[float]) -> list[float]:
    """Where a shot's equal parts start. Each has a frame, however long a screen stood still."""
    first, last = bisect_left(times, start), bisect_left(times, end)
    count = min(math.ceil((end - start) / LONGEST_SHOT), last - first)
    wanted = (start + (end - start) * part / count for part in range(1, count))
    found = {bisect_left(times, time) for time in wanted}
    return [start, *(times[at] for at in sorted(found) if first < at < last)]
