"""Quantise descriptors into visual words.

Descriptors and codebook entries are bytes, at most 128 wide. Every sum in `nearest` is then a
multiple of 1/2 below 2**23, which float32 holds exactly, so no BLAS can round a word differently.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.numerics.blas import one_thread

DEFAULT_CODEBOOK_SIZE = 256
MAX_CODEBOOK_SIZE = 10_000

_SAMPLE = 30_000
_SAMPLE_PER_ENTRY = 20
_LLOYD_STEPS = 6
_BLOCK = 256  # Rows of one matrix product.


@dataclass(frozen=True, eq=False)
class Codebook:
    centres: NDArray[np.uint8]  # Entries × width.

    @classmethod
    def train(cls, descriptors: NDArray[np.uint8], size: int, rng: np.random.Generator) -> Self:
        """k-means on a sample. Fewer distinct descriptors than `size` give a smaller codebook."""
        from sklearn.cluster import KMeans  # Slow to import, and only a fit needs it.

        wanted = max(_SAMPLE, _SAMPLE_PER_ENTRY * size)
        distinct, repeats = _distinct(descriptors[rng.permutation(len(descriptors))[:wanted]])
        if len(distinct) <= size:
            return cls(distinct)
        seed = int(rng.integers(2**32))
        kmeans = KMeans(size, init="random", n_init=1, max_iter=_LLOYD_STEPS, random_state=seed)
        with one_thread():
            kmeans.fit(distinct.astype(np.float32), sample_weight=repeats)
        return cls(_distinct(kmeans.cluster_centers_.round().clip(0, 255).astype(np.uint8))[0])

    def __len__(self) -> int:
        return len(self.centres)

    def __getstate__(self) -> dict[str, NDArray[np.uint8]]:
        return {"centres": self.centres}  # The tables are four times as large.

    def nearest(self, descriptors: NDArray[np.uint8]) -> NDArray[np.uint16]:
        """Return the nearest entry to each descriptor; of equally near ones, the first."""
        columns, half_norms = self._tables
        words = np.empty(len(descriptors), np.uint16)
        for start in range(0, len(descriptors), _BLOCK):
            closeness = descriptors[start : start + _BLOCK].astype(np.float32) @ columns
            closeness -= half_norms
            words[start : start + _BLOCK] = closeness.argmax(axis=1)
        return words

    @cached_property
    def _tables(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        columns = np.ascontiguousarray(self.centres.T, np.float32)
        return columns, np.square(columns).sum(axis=0) / 2


def _distinct(rows: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Return the distinct rows and how often each occurs. Far quicker than `np.unique(axis=0)`."""
    whole_rows = np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel()
    _, first, repeats = np.unique(whole_rows, return_index=True, return_counts=True)
    return rows[first], repeats
