"""What can be predicted of an item: the words of a mode, or a label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from topicgrove.answers.mixture import Mixture
from topicgrove.data.collection import Collection

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Target:
    names: tuple[str, ...]
    truth: csc_array  # Fitted items × names: 1 where the name applies.
    mode: str | None  # None for labels.
    tokens: float  # The mean number in an item that has any.
    shares: csr_array | None = None  # For labels: the fitted items × the mixture's components.

    @classmethod
    def words(cls, fitted: Collection, name: str) -> Self:
        mode = fitted.token_modes[name]
        tokens = mode.counts.sum(dtype=np.float64) / max(mode.present.sum(), 1)
        return cls(mode.vocabulary, csc_array(mode.counts > 0, dtype=np.float32), name, tokens)

    @classmethod
    def labels(cls, fitted: Collection, mixture: Mixture) -> Self:
        labelled = {
            row: label for row, label in enumerate(fitted.labels or ()) if label is not None
        }
        columns = {name: column for column, name in enumerate(sorted(set(labelled.values())))}
        cells = (list(labelled), [columns[label] for label in labelled.values()])
        shape = (len(fitted), len(columns))
        truth = csc_array((np.ones(len(labelled), np.float32), cells), shape)
        return cls(tuple(columns), truth, None, 1.0, mixture.weights(fitted))

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        """The fitted items that have any. An untagged photo is no evidence against a tag."""
        return np.bincount(self.truth.indices, minlength=self.truth.shape[0]) > 0

    @cached_property
    def frequencies(self) -> NDArray[np.float32]:
        return ((np.diff(self.truth.indptr) + 0.5) / (self.known.sum() + 1)).astype(np.float32)

    def components(
        self, mixture: Mixture, columns: Positions, left_out: Positions | None = None
    ) -> NDArray[np.float32]:
        """Components × these names: the probability that a name applies to an item of each.

        `left_out` lists the fitted items that `mixture` is without.
        """
        if self.mode is not None:
            per_token = np.minimum(mixture.words(self.mode, columns).T, 1 - 1e-6)
            return -np.expm1(np.float32(self.tokens) * np.log1p(-per_token), order="C")
        assert self.shares is not None
        counted = self.known.astype(np.float32)
        counted[[] if left_out is None else left_out] = 0
        shares = self.shares.T * counted
        counts = (shares @ self.truth[:, columns]).toarray() + self.frequencies[columns]
        return counts / (shares.sum(axis=1)[:, None] + 1)
