"""Least squares for many outcomes at once, with cluster-robust standard errors.

The errors are the bias-reduced ones (CR2) of Bell and McCaffrey (2002), with their degrees of
freedom, which hold their level with few or uneven clusters. With one item a cluster they are HC2.

They fail where a small group has none of a rare topic: its residuals are then all zero, and so is
its part of the error. An error is therefore never below the one that the pooled residuals give.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

from topicgrove.numerics.arrays import Doubles

_TINY, _MOST_GAIN = 1e-9, 4


class Estimate(NamedTuple):
    """One contrast of the coefficients, for each outcome. The errors are NaN where a single cluster
    decides the contrast, since nothing then shows how much it would vary."""

    values: Doubles
    errors: Doubles
    freedom: float

    def interval(self) -> tuple[Doubles, Doubles]:
        reach = stdtrit(self.freedom, 0.975) * self.errors
        return self.values - reach, self.values + reach

    def p_values(self) -> Doubles:
        return 2 * stdtr(self.freedom, -np.abs(self.values) / np.maximum(self.errors, 1e-14))


class Regression:
    """`design` is items × terms, of full rank. `variances` are those of the `outcomes` themselves,
    where these were only estimated. `clusters` numbers the items' clusters from 0. Unless it
    `pools`, the errors are plain CR2."""

    def __init__(
        self,
        design: Doubles,
        outcomes: Doubles,
        clusters: NDArray[np.integer],
        variances: Doubles | None = None,
        pools: bool = True,
    ) -> None:
        self._basis, self._triangle = basis, _ = np.linalg.qr(design)
        self._projections, self._variances = basis.T @ outcomes, variances
        self._residuals = outcomes - basis @ self._projections
        self._members = members = csr_array(
            (np.ones(len(clusters)), (clusters, np.arange(len(clusters))))
        )
        # Each cluster's rows of the basis, times (I − H)^(−1/2) for its own block of the hat matrix
        room = 1 - np.einsum("ij,ij->i", basis, basis)
        self._adjusted = basis * _inverse_roots(room)[:, None]
        decided = [basis[(room < _TINY) & (np.diff(members.indptr)[clusters] == 1)]]
        for start, end in pairwise(members.indptr):
            if end - start > 1:
                own = basis[rows := members.indices[start:end]]
                left, values, right = np.linalg.svd(own, full_matrices=False)
                self._adjusted[rows] = (left * values * _inverse_roots(1 - values**2)) @ right
                decided.append(right[1 - values**2 < _TINY])
        self._decided, self._unshifted = np.vstack(decided), self._projections
        self._pooled = _variance_components(self._residuals, members) if pools else None

    def allow_for_prior(self, unshifted: Doubles) -> None:
        """Give the outcomes as they would be if their prior had not been fitted to the design.

        Such a prior enlarges a contrast, and its chance part too, without showing in the residuals.
        The errors then grow by as much as the contrast does.
        """
        self._unshifted = self._basis.T @ unshifted

    def estimate(self, contrast: Doubles) -> Estimate:
        """`contrast` has a weight for each term."""
        direction = np.linalg.solve(self._triangle.T, contrast)
        values = direction @ self._projections
        if np.square(self._decided @ direction).sum() > 1e-6 * (direction @ direction):
            return Estimate(values, np.full_like(values, np.nan), 1.0)
        weighted = csr_array(self._members * (self._adjusted @ direction))
        variances = np.square(weighted @ self._residuals).sum(axis=0)
        weights = self._basis @ direction
        if self._pooled is not None:
            loads = np.array([weights @ weights, np.square(self._members @ weights).sum()])
            variances = np.maximum(variances, loads @ self._pooled)
        if self._variances is not None:
            variances += np.square(weights) @ self._variances
        own, shared = weighted.power(2).sum(axis=1), weighted @ self._basis
        lengths = np.square(shared).sum(axis=1)
        squares = own @ own - 2 * own @ lengths + np.square(shared.T @ shared).sum()
        freedom = (own - lengths).sum() ** 2 / squares if squares > 0 else 1.0
        scaled = values / np.maximum(variances, 1e-28)
        whole, without = scaled @ values, scaled @ (direction @ self._unshifted)
        gain = whole / np.clip(without, whole / _MOST_GAIN, whole) if whole > 0 else 1.0
        return Estimate(values, gain * np.sqrt(variances), max(float(freedom), 1.0))


def _variance_components(residuals: Doubles, members: csr_array) -> Doubles:
    """Return each outcome's variance within clusters and between them, by the method of moments."""
    sizes, squares = np.diff(members.indptr).astype(float), np.square(residuals).sum(axis=0)
    total, pairs = squares / len(residuals), max(sizes @ (sizes - 1), 1)
    between = np.clip((np.square(members @ residuals).sum(axis=0) - squares) / pairs, 0, total)
    return np.array([total - between, between])


def _inverse_roots(values: Doubles) -> Doubles:
    return (values >= _TINY) / np.sqrt(np.maximum(values, _TINY))
