"""What can be predicted of an item: the words of a mode, or its labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from topicgrove.data.collection import SEPARATOR, Collection

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Target:
    names: tuple[str, ...]
    truth: csc_array  # Fitted items × names: 1 where the name applies.
    mode: str | None  # None for labels.
    tokens: float  # The mean number in an item that has any.

    @classmethod
    def words(cls, fitted: Collection, name: str) -> Self:
        mode = fitted.token_modes[name]
        tokens = mode.counts.sum(dtype=np.float64) / max(mode.present.sum(), 1)
        return cls(mode.vocabulary, csc_array(mode.counts > 0, dtype=np.float32), name, tokens)

    @classmethod
    def labels(cls, fitted: Collection) -> Self:
        """Return the items' labels as a target, in sorted order."""
        pairs = [
            (row, label)
            for row, labels in enumerate(fitted.labels or ())
            if labels is not None
            for label in dict.fromkeys(labels.split(SEPARATOR))
        ]
        columns = {name: at for at, name in enumerate(sorted({label for _, label in pairs}))}
        cells = np.array([(row, columns[label]) for row, label in pairs], np.intp).reshape(-1, 2).T
        ones, shape = np.ones(len(pairs), np.float32), (len(fitted), len(columns))
        tokens = len(pairs) / max(len(set(cells[0])), 1)
        return cls(tuple(columns), csc_array((ones, tuple(cells)), shape), None, tokens)

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        """The fitted items that have any. An untagged photo is no evidence against a tag."""
        return np.bincount(self.truth.indices, minlength=self.truth.shape[0]) > 0

    @cached_property
    def frequencies(self) -> NDArray[np.float32]:
        return ((np.diff(self.truth.indptr) + 0.5) / (self.known.sum() + 1)).astype(np.float32)

    @property
    def is_exclusive(self) -> bool:
        """Whether no item has two of the names."""
        return self.tokens <= 1
