"""Latent semantic indexing, as a scikit-learn estimator."""

from time import perf_counter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.errors import warn
from topicgrove.models import checks
from topicgrove.models.listing import Listing
from topicgrove.models.lsi.space import LatentSpace, fit_scales, leading_axes, side_by_side
from topicgrove.models.strengths import Doubles, positive_shares
from topicgrove.numerics.blas import one_thread
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run

_MAX_TOPICS, _MAX_CELLS = 2000, 2**28


class LSI(Listing):
    """Latent semantic indexing: scikit-learn's randomised SVD of all modes side by side.

    Parameters
    ----------
    n_components : the number of topics. Those past the rank of the data are empty.
    max_iter : the SVD's power iterations. They all run, and `history_` has one record for all.
    tol : has no effect.
    n_jobs, random_state, verbose : as in `LDA`.
    """

    _name = "lsi"
    _reads_vectors = True
    _fitted: LatentSpace
    _resolved: dict[str, Any]

    n_components: int
    max_iter: int
    tol: float

    def __init__(
        self,
        n_components: int = 20,
        *,
        max_iter: int = 7,
        tol: float = 0.0,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Literal["auto"] = "auto",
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
        checks.whole("n_components (--topics)", self.n_components, 1, _MAX_TOPICS)
        checks.whole("max_iter", self.max_iter, 0, 1000)
        checks.number("tol", self.tol, 0, 1)

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        began, matrix = perf_counter(), side_by_side(items, fit_scales(items))
        checks.check_cells(items.source, matrix.shape[1], self.n_components, _MAX_CELLS)
        with one_thread(), progress.task("Finding the leading directions"):
            axes = leading_axes(matrix, int(self.n_components), int(self.max_iter), run.seed)
        if (rank := int(axes.any(axis=0).sum())) < axes.shape[1]:
            warn(
                f"{items.source} varies in only {rank:,} directions, so later topics are empty. "
                "Give fewer --topics."
            )
        self._fitted = LatentSpace(items, axes)
        self._resolved = self._settings_state() | {"random_state": run.seed}
        self._list_topics([None] * axes.shape[1])
        return [{"seconds": perf_counter() - began}]

    def _mixture(self) -> LatentSpace:
        return self._fitted

    def _coordinates(self, items: Collection, n_jobs: int) -> Doubles:
        return self._fitted.coordinates(items)

    def _proportions(self, items: Collection, n_jobs: int) -> Doubles:
        return positive_shares(self._fitted.coordinates(items))

    def _topic_words(self, mode: str) -> NDArray[np.float32]:
        return positive_shares(self._fitted.loadings(mode).T).T.astype(np.float32)

    def _fitted_state(self) -> dict[str, Any]:
        return {"settings": self._resolved, "names": self._names, "axes": self._fitted.axes}

    def _restore(self, fitted: Section) -> None:
        names = fitted.optional_texts("names")
        fitted.require(1 <= len(names) <= _MAX_TOPICS, "names", "must be one for each topic")
        width = sum(mode.rows.shape[1] for mode in self.items_.modes.values())
        axes = fitted.array("axes", np.float32, (width, len(names)), -2, 2)
        fitted.section("settings")
        self._resolved, self._fitted = fitted.value("settings"), LatentSpace(self.items_, axes)
        self._list_topics(names)

    def _facts(self) -> dict[str, Any]:
        return {"settings": dict(self._resolved), "topics": len(self._names)}
