"""Score items by document completion, which too many topics cannot game."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.models.protocols import Mixture
from topicgrove.numerics.arrays import Doubles

_ENTRIES = 2**14  # That are scored at once.


def completion_scores(model: Mixture, items: Collection) -> Doubles:
    """Return each item's log probability of each half of its words, given the other half.

    All tokens of a word lie in one half, so that a topic gains nothing from predicting repeats.
    """
    scores, modes = np.zeros(len(items)), items.token_modes
    for side in (0, 1):
        halves = {name: replace(m, counts=_half(m.counts, side)) for name, m in modes.items()}
        seen = replace(items, modes={**items.modes, **halves})
        for name, mode in modes.items():
            hidden, weights = _half(mode.counts, 1 - side).tocoo(), model.weights(seen, name)
            shares = model.mode_share(seen, name)
            for start in range(0, hidden.nnz, _ENTRIES):
                rows, words, times = (
                    each[start : start + _ENTRIES] for each in (hidden.row, hidden.col, hidden.data)
                )
                chances = shares[rows] * (weights[rows] * model.words(name, words)).sum(axis=1)
                np.add.at(scores, rows, times * np.log(np.maximum(chances, 1e-30)))
    return scores


def _half(counts: csr_array, side: int) -> csr_array:
    """Keep every second word of each item."""
    places = np.arange(counts.nnz) - np.repeat(counts.indptr[:-1], np.diff(counts.indptr))
    half = counts.copy()
    half.data[places % 2 != side] = 0
    half.eliminate_zeros()
    return half
