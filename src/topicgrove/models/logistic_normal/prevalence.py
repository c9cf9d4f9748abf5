"""Covariates in the prior, as in the structural topic model (Roberts, Stewart and Airoldi 2016).

An item's mean is its epoch's, or the overall one, plus its row of a design matrix times Γ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.errors import warn
from topicgrove.features.design import Design
from topicgrove.numerics.arrays import Doubles

_RIDGE = 1.0  # On standardised columns, so it weighs as much as one item.


@dataclass(frozen=True, eq=False)
class Covariates:
    """The fitted items' standardised design. An item that lacks a value has a row of zeros."""

    formula: str
    items: Collection

    def __reduce__(self) -> tuple[type, tuple[str, Collection]]:
        return Covariates, (self.formula, self.items)

    @cached_property
    def design(self) -> Design:
        return Design(self.formula, self.items)

    @cached_property
    def matrix(self) -> Doubles:
        return self._standardised(self.design.is_complete, self.design.matrix)

    @property
    def scales(self) -> Doubles:
        """Each column's standard deviation. A constant one, as the intercept is, has infinity."""
        spreads = self.design.matrix.std(axis=0)
        return np.where(spreads > 1e-12 * np.abs(self.design.matrix).max(axis=0), spreads, np.inf)

    def of(self, items: Collection) -> Doubles:
        if items is self.items:
            return self.matrix
        is_complete, rows = self.design.of(items)
        self.warn_of_gaps(is_complete)
        return self._standardised(is_complete, rows)

    def warn_of_gaps(self, is_complete: np.ndarray) -> None:
        if lacking := np.count_nonzero(~is_complete):
            names = " or ".join(self.design.variables)
            warn(f"{lacking:,} items lack {names}, so their prior is that of an average item.")

    def _standardised(self, is_complete: np.ndarray, rows: Doubles) -> Doubles:
        matrix = np.zeros((len(is_complete), len(self.design.terms)))
        matrix[is_complete] = (rows - self.design.matrix.mean(axis=0)) / self.scales
        return matrix


def regress(matrix: Doubles, deviations: Doubles) -> Doubles:
    """Return Γ, terms × topics, from the documents' deviations from their epochs' means."""
    gram = matrix.T @ matrix + _RIDGE * np.eye(matrix.shape[1])
    return np.linalg.solve(gram, matrix.T @ deviations).astype(np.float64)
