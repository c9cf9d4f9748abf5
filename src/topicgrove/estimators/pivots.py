"""What the symmetric models say of each item's modes: which of them leads the others."""

from functools import partial
from typing import Any

import numpy as np

from topicgrove import progress
from topicgrove.data.topics import PivotShares
from topicgrove.errors import InputError
from topicgrove.estimators.items import ItemEstimator
from topicgrove.storage.tables import Results
from topicgrove.training.executor import threads

_BLOCK = 50  # Items, which take about a second.


class SymmetricEstimator(ItemEstimator):
    def pivot_shares(self, X: Any = None) -> Results[PivotShares]:
        """Say how far each item's tokens follow each mode. Without `X`, read the fitted items.

        Returns
        -------
        Results of PivotShares
            For each item, its `id` and its `shares` by mode, which sum to 1. Vectors, and modes
            that the item lacks, have no share. One item's shares are a rough estimate, and a very
            short mode's is too high. So compare groups of items whose modes have like lengths.
        """
        with self._working() as index:
            items, model = index.featurise(X), index.model
            if len(names := list(items.token_modes)) < 2:
                raise InputError(
                    "Pivot shares compare two or more modes of words or tags, and this model has "
                    f"{len(names)}. Fit it on more, such as texts with their tags."
                )
            shares = []
            blocks = np.split(np.arange(len(items)), range(_BLOCK, len(items), _BLOCK))
            with threads(index.n_jobs) as pool, progress.task("Sampling", len(items)) as advance:
                read = partial(self._posterior.pivot_shares, settings=model.settings)
                for block in pool.map(read, map(items.take, blocks)):
                    shares += block.tolist()
                    advance(len(block))
        return Results(
            PivotShares(id, dict(zip(names, row, strict=True)))
            for id, row in zip(items.ids, shares, strict=True)
        )
