"""What the symmetric models say of each item's modes: which of them leads the others."""

from typing import Any

from topicgrove.data.topics import PivotShares
from topicgrove.errors import InputError
from topicgrove.estimators.items import ItemEstimator
from topicgrove.storage.tables import Results


class SymmetricEstimator(ItemEstimator):
    def pivot_shares(self, X: Any = None) -> Results[PivotShares]:
        """Say how far each item's tokens follow each mode. Without `X`, read the fitted items.

        Returns
        -------
        Results of PivotShares
            For each item, its `id` and its `shares` by mode, which sum to 1. Vectors have no tokens
            and so no share. An item tells little of its shares, so they stay near equal; compare
            groups of items, not single ones.
        """
        with self._working() as index:
            items, model = index.featurise(X), index.model
            if len(names := list(items.token_modes)) < 2:
                raise InputError(
                    "Pivot shares compare two or more modes of words or tags, and this model has "
                    f"{len(names)}. Fit it on more, such as texts with their tags."
                )
            shares = self._posterior.pivot_shares(items, model.settings).tolist()
        return Results(
            PivotShares(id, dict(zip(names, row, strict=True)))
            for id, row in zip(items.ids, shares, strict=True)
        )
