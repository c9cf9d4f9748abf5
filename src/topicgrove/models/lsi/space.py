"""The modes side by side in one matrix, and the leading directions of that."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from topicgrove.answers.opinion import Codes, Decoder, regress_labels
from topicgrove.answers.targets import Positions, Target
from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.models.strengths import Doubles, positive_shares
from topicgrove.numerics.projection import Points

Scales = Mapping[str, Points]  # By mode: the words' idf, or the vectors' mean.


def fit_scales(items: Collection) -> dict[str, Points]:
    scales = {}
    for name, mode in items.modes.items():
        if isinstance(mode, TokenMode):
            items_with = np.bincount(mode.counts.indices, minlength=len(mode.vocabulary))
            scale = 1 + np.log((1 + mode.present.sum()) / (1 + items_with))
        else:
            scale = mode.vectors[mode.present].mean(axis=0, dtype=np.float64)
        scales[name] = scale.astype(np.float32)
    return scales


def side_by_side(items: Collection, scales: Scales) -> csr_array:
    """√count × idf, and centred vectors. Each mode of an item has length 1, or 0 if it lacks it."""
    parts = []
    for name, mode in items.modes.items():
        if isinstance(mode, TokenMode):
            rows = mode.counts.astype(np.float64).sqrt() @ diags_array(scales[name])
        else:
            rows = (mode.vectors.astype(np.float64) - scales[name]) * mode.present[:, None]
        parts.append(csr_array(normalize(rows)))
    return hstack(parts, format="csr")


def leading_axes(matrix: csr_array, n_axes: int, n_iter: int, seed: int) -> Points:
    """Columns × axes, with zeros past the matrix's rank. Each points to its outlying items."""
    is_full = 4 * matrix.nnz > matrix.shape[0] * matrix.shape[1]
    rank, axes = min(n_axes, *matrix.shape), np.zeros((matrix.shape[1], n_axes), np.float32)
    left, values, right = randomized_svd(
        matrix.toarray() if is_full else matrix, rank, n_iter=n_iter, random_state=seed
    )
    signs = np.where((left**3).sum(axis=0) < 0, -1, 1)
    axes[:, :rank] = right.T * signs * (values > 1e-6 * values[0])
    return axes


@dataclass(frozen=True, eq=False)
class LatentSpace:
    """An `answers.opinion.Opinion`. A word's score is its entry in the item's projection."""

    items: Collection
    axes: Points

    @cached_property
    def scales(self) -> Scales:
        return fit_scales(self.items)

    def coordinates(self, items: Collection) -> Doubles:
        return side_by_side(items, self.scales) @ self.axes

    def proportions(self, items: Collection, n_jobs: int) -> Doubles:
        return positive_shares(self.coordinates(items))

    def topic_words(self, mode: str) -> Points:
        return positive_shares(self.loadings(mode).T).T.astype(np.float32)

    def lost(self, items: Collection) -> Doubles:
        """Each item's squared distance from its projection."""
        rows = side_by_side(items, self.scales)
        return rows.power(2).sum(axis=1) - np.square(rows @ self.axes).sum(axis=1)

    def loadings(self, mode: str) -> Points:
        widths = [len(scale) for scale in self.scales.values()]
        start = sum(widths[: list(self.scales).index(mode)])
        return self.axes[start : start + len(self.scales[mode])]

    def codes(self, items: Collection, target: Target) -> Codes:
        return self.coordinates(items)

    def decoder(self, target: Target, columns: Positions) -> Decoder:
        if target.mode is None:
            return lambda codes: self._labels(codes)[:, columns]
        loadings, usual = self.loadings(target.mode)[columns].T, target.frequencies[columns]
        return lambda codes: np.clip(codes @ loadings + 0.01 * usual, 0, 1).astype(np.float32)

    def needs_calibration(self, target: Target) -> bool:
        return target.mode is not None

    def without(self, rows: Positions) -> Self:
        return self

    @cached_property
    def _labels(self) -> Decoder:
        return regress_labels(self.coordinates(self.items), Target.labels(self.items))

    def __getstate__(self) -> dict[str, object]:
        return {"items": self.items, "axes": self.axes}
