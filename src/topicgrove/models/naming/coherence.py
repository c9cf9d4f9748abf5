"""Prefer the words of a topic that occur together, as a reader expects them to."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_MOST_ITEMS = 8192  # Evenly spaced ones stand for a larger collection.
_POWER, _LEAST = 3, 0.02


class Cooccurrence:
    def __init__(self, counts: csr_array) -> None:
        rows = np.arange(0, counts.shape[0], -(-counts.shape[0] // _MOST_ITEMS))
        self._n_items = len(rows)
        self._bits = np.zeros((counts.shape[1], -(-len(rows) // 64)), np.uint64)  # [word, item]
        for column, bits in enumerate(self._bits.T):
            part = counts[rows[64 * column : 64 * column + 64]].tocoo()
            np.bitwise_or.at(bits, part.col, np.uint64(1) << part.row.astype(np.uint64))

    def reweighted(self, words: NDArray[np.integer], scores: NDArray[np.floating]) -> NDArray:
        """Multiply each word's score by a power of its mean NPMI with the others."""
        if len(words) < 2:
            return scores
        own = self._bits[words]
        together = np.array([np.bitwise_count(own & each).sum(axis=1) for each in own])
        joint = (together + 0.1) / (self._n_items + 1)
        npmi = np.log(joint / np.outer(joint.diagonal(), joint.diagonal())) / -np.log(joint)
        np.fill_diagonal(npmi, 0)
        means = npmi @ scores / np.maximum(scores.sum() - scores, 1e-30)
        return scores * np.maximum(means, _LEAST) ** _POWER
