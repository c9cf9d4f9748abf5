"""Lay one picture over another, and judge from their pixels whether they show the same."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from topicgrove.features.fingerprints import Likeness, content_box, layout, turned_cosines
from topicgrove.features.pictures import Pixels
from topicgrove.features.previews import Preview

_KEYPOINT_SIDE, _KEYPOINTS, _LEAST_INLIERS = 288, 300, 9
_LEAST_LAYOUT, _NEAR_LAYOUT, _SAME_LAYOUT = 0.7, 0.9, 0.97  # Cosines.
_RIM = 0.05  # Of a side.
_BLOCK = 10  # Pixels.
_NOISE = 6.0  # The variance of detail that compression alone can add.
_LEAST_BLOCKS = 5  # With detail.
_EQUAL, _AGREEING, _CONTRARY = 0.88, 0.7, 0.45  # A block's structural similarity.
_ADDED = 0.4  # The share by which a mark's blocks have more detail than the other picture's.
_MOST_ALTERED, _MOST_CHANGED = 0.2, 0.45  # Shares of the blocks with detail.
_LEAST_OVERLAP, _WHOLE = 0.55, 0.965
_MOST_TINT = 9.0  # In levels of chroma.


class Match(NamedTuple):
    likeness: Likeness
    derived: int  # Which of the two was cropped, framed or marked, or -1 if neither seems to be.


class View:
    """A preview, with what comparisons need of it."""

    def __init__(self, preview: Preview, pixels: Pixels | None = None) -> None:
        """`pixels` are a larger copy, to take the place of the preview's."""
        self.preview, self.is_graphic = preview, preview.is_graphic
        both = cv2.cvtColor(preview.pixels() if pixels is None else pixels, cv2.COLOR_RGB2YCrCb)
        self.grey, self.size = both[..., 0].copy(), both.shape[1::-1]
        self.chroma = cv2.resize(both[..., 1:], (32, 32), interpolation=cv2.INTER_AREA)
        self.box = box = content_box(self.grey)
        self.layout = layout(box.of(self.grey))
        # From the square between -1 and 1 to the box, in the coordinates of pixels' centres.
        half = np.array([box.right - box.left, box.bottom - box.top]) / 2
        self.frame = np.vstack(
            [np.c_[np.diag(half), half + np.array([box.left, box.top]) - 0.5], [0, 0, 1]]
        )

    @cached_property
    def keypoints(self) -> tuple[np.ndarray, np.ndarray | None]:
        scale = _KEYPOINT_SIDE / max(self.size)
        size = np.maximum(np.rint(np.multiply(self.size, scale)), 32).astype(int)
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        orb = cv2.ORB.create(_KEYPOINTS, nlevels=4, edgeThreshold=16, fastThreshold=7)
        found, descriptors = orb.detectAndCompute(
            cv2.resize(self.grey, size, interpolation=how), None
        )
        points = np.array([each.pt for each in found]).reshape(-1, 2)
        return (points + 0.5) * self.size / size - 0.5, descriptors


def compare(first: View, second: View) -> Match | None:
    """Return how two pictures are related, or None if they are different pictures."""
    if first.preview.has_frames or second.preview.has_frames:
        return None
    matches = []
    for transform in _transforms(first, second):
        if match := _judge(first, second, transform):
            matches.append(match)
            if match.likeness == Likeness.SAME:
                break
    return min(matches, key=lambda match: match.likeness, default=None)


def _transforms(first: View, second: View) -> Iterator[np.ndarray]:
    """Yield matrices that may lay the second picture over the first, the cheapest first."""
    [cosines] = turned_cosines(first.layout, second.layout)
    turn = int(cosines.argmax()) if cosines.max() > cosines[0] + 0.05 else 0
    flips = np.diag([1 - 2 * (turn & 1), 1 - (turn & 2), 1])
    whole = (
        first.frame
        @ flips
        @ np.eye(3)[[1, 0, 2] if turn & 4 else ...]
        @ np.linalg.inv(second.frame)
    )
    if cosines[turn] > _SAME_LAYOUT:
        yield whole
        if first.is_graphic and second.is_graphic and first.size == second.size:
            return
    if (found := _by_keypoints(first, second)) is not None:
        yield found
    is_plain = min(len(first.keypoints[0]), len(second.keypoints[0])) < _KEYPOINTS // 2
    if found is not None or cosines[turn] > (_LEAST_LAYOUT if is_plain else _NEAR_LAYOUT):
        with suppress(cv2.error):  # The search does not converge.
            yield _refined(first, second, whole if found is None else found)


def _by_keypoints(first: View, second: View) -> np.ndarray | None:
    (points, descriptors), (other_points, others) = first.keypoints, second.keypoints
    if descriptors is None or others is None:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(descriptors, others)
    pairs = np.array([(m.queryIdx, m.trainIdx) for m in matches if m.distance < 56]).reshape(-1, 2)
    if len(pairs) < _LEAST_INLIERS:
        return None
    tolerance = 3 * max(first.size) / _KEYPOINT_SIDE
    found, is_inlier = cv2.estimateAffinePartial2D(
        other_points[pairs[:, 1]],
        points[pairs[:, 0]],
        ransacReprojThreshold=tolerance,
        maxIters=300,
    )
    return (
        None if found is None or is_inlier.sum() < _LEAST_INLIERS else np.vstack([found, [0, 0, 1]])
    )


def _refined(first: View, second: View, transform: np.ndarray) -> np.ndarray:
    """Adjust a transform until the pictures correlate best, on small copies of them."""
    for side in (32, 96):
        scales = [_scaling(each.size, (side, side)) for each in (first, second)]
        fixed, moving = (
            cv2.resize(each.grey, (side, side), interpolation=cv2.INTER_AREA)
            for each in (first, second)
        )
        warp = (scales[1] @ np.linalg.inv(scales[0] @ transform))[:2].astype(np.float32)
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4)
        cosine, warp = cv2.findTransformECC(fixed, moving, warp, cv2.MOTION_AFFINE, stop, None, 3)
        transform = np.linalg.pinv(np.vstack([warp, [0, 0, 1]]) @ scales[0]) @ scales[1]
        if cosine < 0.8:
            break
    return transform


def _judge(first: View, second: View, transform: np.ndarray) -> Match | None:
    stretches = np.linalg.svd(transform[:2, :2], compute_uv=False)
    if not 0 < stretches[0] < 1.35 * stretches[1]:
        return None
    is_graphic = first.is_graphic or second.is_graphic
    if (
        is_graphic and (np.diag(transform)[:2] < 0.99 * stretches[1]).any()
    ):  # An arrow is no other arrow.
        return None
    views, is_swapped = (first, second), bool(stretches.prod() > 1)
    if is_swapped:  # They are compared in the frame of the coarser one.
        views, transform = views[::-1], np.linalg.inv(transform)
    overlaps = _overlap(*views, transform), _overlap(*views[::-1], np.linalg.inv(transform))
    if min(overlaps) < _LEAST_OVERLAP or _tint(*views, transform) > _MOST_TINT:
        return None
    similarity, excess = _blocks(*views, transform)
    if len(similarity) < _LEAST_BLOCKS:
        return None
    changed, is_contrary = (similarity < _AGREEING).mean(), similarity < _CONTRARY
    if changed > _MOST_CHANGED:
        return None
    # In a screenshot, an icon or a document, any other word or stroke matters.
    if is_graphic and similarity.min() < (_EQUAL if first.size == second.size else _AGREEING):
        return None
    extra = excess[is_contrary].mean() if is_contrary.any() else 0
    if is_contrary.sum() > 1 and abs(extra) < _ADDED:
        return Match(Likeness.SHIFTED, -1)
    if changed > _MOST_ALTERED or max(overlaps) < _WHOLE:
        return Match(Likeness.SHIFTED, -1)
    borders = [1 - each.box.of(each.grey).size / each.grey.size for each in views]
    derived = None
    if min(overlaps) < _WHOLE:
        derived = int(np.argmax(overlaps))
    elif abs(borders[0] - borders[1]) > 0.05:
        derived = int(np.argmax(borders))
    elif abs(extra) >= _ADDED:
        derived = int(extra < 0)
    likeness = Likeness.ALTERED if is_contrary.sum() > 1 else Likeness.SAME
    return Match(likeness, -1 if derived is None else derived ^ is_swapped)


def _overlap(fixed: View, moving: View, transform: np.ndarray) -> float:
    """Return the share of the fixed picture's content that lies within the other's frame."""
    corners = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1], [1, 1, 1, 1]])
    whole = _scaling((2, 2), moving.size) @ (corners + np.c_[[0.5, 0.5, 0]])
    shapes = (each[:2].T.astype(np.float32) for each in (fixed.frame @ corners, transform @ whole))
    return cv2.intersectConvexConvex(*shapes)[0] / fixed.box.of(fixed.grey).size


def _tint(fixed: View, moving: View, transform: np.ndarray) -> float:
    """Return how much the colours differ, in the fifth of the picture where they differ most."""
    small = _scaling(fixed.size, (32, 32)) @ transform @ _scaling((32, 32), moving.size)
    laid = cv2.warpAffine(
        moving.chroma, small[:2], (32, 32), fixed.chroma.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    differences = cv2.blur(laid.astype(np.float32) - fixed.chroma, (3, 3))
    return float(np.sort(np.abs(differences).max(axis=2), axis=None)[-200:].mean() / 2)


def _blocks(fixed: View, moving: View, transform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each block that both pictures cover and either has detail in, return the structural
    similarity of that detail, and by what share the fixed picture has more of it."""
    scale = abs(np.linalg.det(transform)) ** 0.5
    size = np.maximum(np.rint(np.multiply(moving.size, scale)), 1).astype(int)
    shrunk = cv2.resize(moving.grey, size, interpolation=cv2.INTER_AREA)
    matrix = (transform @ _scaling(size, moving.size))[:2]
    laid = cv2.warpAffine(shrunk, matrix, fixed.size, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.erode(
        cv2.warpAffine(np.ones_like(shrunk), matrix, fixed.size, flags=cv2.INTER_NEAREST),
        np.ones((5, 5)),
    )

    top, bottom, left, right = fixed.box  # Two scans may agree in nothing but their frames.
    rim = round(_RIM * min(bottom - top, right - left))
    inner = np.zeros_like(covered)
    inner[top + rim : bottom - rim, left + rim : right - rim] = 1
    covered = covered if fixed.is_graphic else covered * inner

    def detail(grey: np.ndarray) -> np.ndarray:
        levels = grey.astype(np.float32)
        return cv2.GaussianBlur(levels, (0, 0), 1) - cv2.GaussianBlur(levels, (0, 0), 2.5)

    def means(values: np.ndarray) -> np.ndarray:
        grid = np.maximum(np.array(fixed.size) // _BLOCK, 1)
        return cv2.resize(values, grid, interpolation=cv2.INTER_AREA).ravel()

    own, other = detail(fixed.grey) * covered, detail(laid) * covered
    first, second, shared = means(own * own), means(other * other), means(own * other)
    is_used = (means(covered.astype(np.float32)) > 0.7) & (np.maximum(first, second) > _NOISE / 3)
    total = first + second + _NOISE
    return ((2 * shared + _NOISE) / total)[is_used], ((first - second) / total)[is_used]


def _scaling(old: tuple | np.ndarray, new: tuple | np.ndarray) -> np.ndarray:
    """Return the matrix that resizing a picture applies to its pixels' centres."""
    factors = np.divide(new, old)
    return np.vstack([np.c_[np.diag(factors), (factors - 1) / 2], [0, 0, 1]])
