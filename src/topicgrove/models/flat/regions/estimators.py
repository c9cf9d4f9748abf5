"""GM-LDA, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.models.checks import Auto
from topicgrove.models.flat.estimators import PerMode, RegionEstimator
from topicgrove.training.loop import Record
from topicgrove.training.run import Run


class GMLDA(RegionEstimator):
    """Gaussian-multinomial LDA: an item's regions and words all draw from one mix of topics.

    A plain vector is one region, and pictures are cut into regions unless `features` says
    otherwise. With vectors, `n_components="auto"` is one for 20 items, from 20 to 200.
    `alpha="auto"` is 1 over that, and neither prior is learned. `max_iter` counts steps of EM, and
    `tol` compares three with the three before. The rest is as in `LDA`.
    """

    _name = "gm-lda"
    _sweeps_on_cluster = False

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    def _adapt(self, collection: Collection) -> Collection:
        """Items that have visual words already, as another model's do, keep to those."""
        described = any(mode.kind == "visual" for mode in collection.modes.values())
        if collection.options.features is None and any(collection.pictures or ()) and not described:
            return replace(collection, options=replace(collection.options, features=("regions",)))
        return collection

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        return self._learn_regions(items, None, run)
