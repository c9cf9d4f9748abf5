"""Latent semantic indexing, as a scikit-learn estimator."""

from time import perf_counter
from typing import Any

import numpy as np

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.errors import warn
from topicgrove.models import checks
from topicgrove.models.checks import Auto
from topicgrove.models.listing import Listing
from topicgrove.models.lsi.space import LatentSpace, fit_scales, leading_axes, side_by_side
from topicgrove.models.strengths import Doubles
from topicgrove.numerics.blas import one_thread
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run

_MAX_TOPICS, _MAX_CELLS = 2000, 2**28
_USUAL = {"n_components": checks.USUAL_TOPICS, "max_iter": 7, "tol": 0}


class LSI(Listing):
    """Latent semantic indexing: scikit-learn's randomised SVD of all modes side by side.

    Parameters
    ----------
    n_components : the number of topics; "auto" is 20. Those past the rank of the data are empty.
    max_iter : the SVD's power iterations; "auto" is 7. They all run, and share one record in
        `history_`.
    tol : has no effect.
    n_jobs, random_state, verbose : as in `LDA`.
    """

    _name = "lsi"
    _reads_vectors = True
    _fitted: LatentSpace

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    @property
    def components_(self) -> Doubles:
        """Topics × the modes' words and dimensions, side by side. The rows are orthonormal."""
        self._check_fitted()
        return self._fitted.axes.T.astype(np.float64)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the items' mean squared distance from their projections."""
        items = self._featurised(X)
        return -float(self._fitted.lost(items).mean())

    def _check_settings(self) -> None:
        super()._check_settings()
        self._settings()

    def _settings(self) -> dict[str, Any]:
        given = checks.filled(self.get_params(), _USUAL)
        return {
            "n_components": checks.topics(given["n_components"], _MAX_TOPICS),
            "max_iter": checks.whole("max_iter", given["max_iter"], 0, 1000),
            "tol": checks.number("tol", given["tol"], 0, 1),
        }

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        began, matrix = perf_counter(), side_by_side(items, fit_scales(items))
        settings = self._settings()
        checks.check_cells(items.source, matrix.shape[1], settings["n_components"], _MAX_CELLS)
        with one_thread(), progress.task("Finding the leading directions"):
            axes = leading_axes(matrix, settings["n_components"], settings["max_iter"], run.seed)
        if (rank := int(axes.any(axis=0).sum())) < axes.shape[1]:
            warn(
                f"{items.source} varies in only {rank:,} directions, so later topics are empty. "
                "Give fewer --topics."
            )
        self._keep(LatentSpace(items, axes), axes.shape[1], settings | {"random_state": run.seed})
        return [{"seconds": perf_counter() - began}]

    def _coordinates(self, items: Collection, n_jobs: int) -> Doubles:
        return self._fitted.coordinates(items)

    def _learned_state(self) -> dict[str, Any]:
        return {"axes": self._fitted.axes}

    def _learned_from(self, fitted: Section, n_topics: int) -> LatentSpace:
        width = sum(mode.rows.shape[1] for mode in self.items_.modes.values())
        return LatentSpace(self.items_, fitted.array("axes", np.float32, (width, n_topics), -2, 2))
