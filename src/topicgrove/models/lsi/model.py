"""LSI: the modes side by side in one matrix, and the leading directions of that."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.errors import warn
from topicgrove.models import checks
from topicgrove.models.protocols import Fit, FlatTopicModel, ModelFamily, Params
from topicgrove.models.scorers import Codes, Decoder, positive_shares, regress_labels
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points, unit_rows
from topicgrove.storage.section import Section
from topicgrove.training.run import Run

_MAX_TOPICS, _MAX_CELLS = 2000, 2**28
_USUAL = {"n_components": checks.USUAL_TOPICS, "max_iter": 7, "tol": 0}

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
    """Join √count × idf and centred vectors. An item's mode has length 1, or 0 if absent."""
    parts = []
    for name, mode in items.modes.items():
        if isinstance(mode, TokenMode):
            rows = mode.counts.astype(np.float64).sqrt() @ diags_array(scales[name])
        else:
            rows = (mode.vectors.astype(np.float64) - scales[name]) * mode.present[:, None]
        parts.append(csr_array(unit_rows(rows)))
    return hstack(parts, format="csr")


def leading_axes(matrix: csr_array, n_axes: int, n_iter: int, seed: int) -> Points:
    """Return columns × axes, zero past the matrix's rank. Each points to its outlying items."""
    from sklearn.utils.extmath import randomized_svd

    is_full = 4 * matrix.nnz > matrix.shape[0] * matrix.shape[1]
    rank, axes = min(n_axes, *matrix.shape), np.zeros((matrix.shape[1], n_axes), np.float32)
    left, values, right = randomized_svd(
        matrix.toarray() if is_full else matrix, rank, n_iter=n_iter, random_state=seed
    )
    signs = np.where((left**3).sum(axis=0) < 0, -1, 1)
    axes[:, :rank] = right.T * signs * (values > 1e-6 * values[0])
    return axes


@dataclass(frozen=True, eq=False)
class LatentSpace(FlatTopicModel):
    """A `Scorer`. A word's score is its entry in the item's projection."""

    reads_vectors = True
    items: Collection
    axes: Points

    @property
    def n_topics(self) -> int:
        return self.axes.shape[1]

    @property
    def components(self) -> Points:
        return self.axes

    def to_state(self) -> dict[str, Any]:
        return {"axes": self.axes}

    @cached_property
    def scales(self) -> Scales:
        return fit_scales(self.items)

    def transform(self, items: Collection, n_jobs: int = 1) -> Doubles:
        return side_by_side(items, self.scales) @ self.axes

    def proportions(self, items: Collection, n_jobs: int) -> Doubles:
        return positive_shares(self.transform(items))

    def topic_words(self, mode: str) -> Points:
        return positive_shares(self.loadings(mode).T).T.astype(np.float32)

    def score(self, items: Collection, n_jobs: int) -> Doubles:
        """Return minus each item's squared distance from its projection."""
        rows = side_by_side(items, self.scales)
        return np.square(rows @ self.axes).sum(axis=1) - rows.power(2).sum(axis=1)

    def loadings(self, mode: str) -> Points:
        widths = [len(scale) for scale in self.scales.values()]
        start = sum(widths[: list(self.scales).index(mode)])
        return self.axes[start : start + len(self.scales[mode])]

    def codes(self, items: Collection, target: Target) -> Codes:
        return self.transform(items)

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
        return regress_labels(self.transform(self.items), Target.labels(self.items))

    def __getstate__(self) -> dict[str, object]:
        return {"items": self.items, "axes": self.axes}


class Family(ModelFamily):
    def check(self, params: Params) -> dict[str, Any]:
        given = checks.filled(params, _USUAL)
        return {
            "n_components": checks.topics(given["n_components"], _MAX_TOPICS),
            "max_iter": checks.whole("max_iter", given["max_iter"], 0, 1000),
            "tol": checks.number("tol", given["tol"], 0, 1),
        }

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        began, matrix = perf_counter(), side_by_side(items, fit_scales(items))
        settings = self.check(params)
        checks.check_cells(items.source, matrix.shape[1], settings["n_components"], _MAX_CELLS)
        with one_thread(), progress.task("Finding the leading directions"):
            axes = leading_axes(matrix, settings["n_components"], settings["max_iter"], run.seed)
        if (rank := int(axes.any(axis=0).sum())) < axes.shape[1]:
            warn(
                f"{items.source} varies in only {rank:,} directions, so later topics are empty. "
                "Give fewer --topics."
            )
        return Fit(LatentSpace(items, axes), settings, [{"seconds": perf_counter() - began}])

    def from_state(self, state: Section, items: Collection, n_topics: int) -> LatentSpace:
        width = sum(mode.rows.shape[1] for mode in items.modes.values())
        return LatentSpace(items, state.array("axes", np.float32, (width, n_topics), -2, 2))
