"""One chain's fitted topics."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.numerics.arrays import Doubles, Floats
from topicgrove.storage.section import Section

_LANES = 16  # As in `numerics.lanes`, which would load Numba.


class TopicTable(NamedTuple):
    counts: Floats  # [word, topic]: the mean over sweeps.
    alpha: Doubles  # [mode, topic]
    eta: Doubles  # [mode]

    @classmethod
    def from_state(cls, state: Section, shape: tuple[int, int], n_alphas: int, n_etas: int) -> Self:
        return cls(
            state.array("counts", np.float32, shape, 0, 2**32),
            state.array("alpha", np.float64, (n_alphas, shape[1]), *PRIOR_RANGE),
            state.array("eta", np.float64, (n_etas,), *PRIOR_RANGE),
        )

    def probabilities(self, widths: Sequence[int]) -> Floats:
        """Return words × topics: φ, for modes with so many words."""
        result = self.counts + np.repeat(self.eta, widths).astype(np.float32)[:, None]
        for block in np.split(result, np.cumsum(widths)[:-1]):
            block /= block.sum(axis=0, dtype=np.float64).astype(np.float32)
        return result


def padded(values: NDArray[np.floating]) -> Floats:
    """Return rows of topics, filled up with zeros to whole vectors."""
    *rows, n_topics = values.shape
    result = np.zeros((*rows, n_topics + -n_topics % _LANES), np.float32)
    result[..., :n_topics] = values
    return result


def side_by_side(bags: Sequence[csr_array]) -> tuple[csr_array, NDArray[np.int64]]:
    """Return items × the words of all modes, and where the entries of item × modes + mode begin."""
    counts = hstack(bags, format="csr")
    counts.sort_indices()
    lengths = np.column_stack([np.diff(bag.indptr) for bag in bags])
    return counts, np.cumsum(np.append(0, lengths))


def without_debts(counts: Floats) -> Floats:
    """Clip negative counts. What a word lacks in one topic comes out of its others, so that it
    keeps its total.

    Otherwise a word that only the removed items had would still point to their topics.
    """
    kept = np.maximum(counts, 0)
    scale = np.maximum(counts.sum(axis=1), 0) / np.maximum(kept.sum(axis=1), np.float32(1e-30))
    kept *= scale[:, None]
    return kept
