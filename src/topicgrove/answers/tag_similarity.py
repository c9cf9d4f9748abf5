"""What an image-text encoder says of a library's own tags, as signals for the calibration."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.answers.calibration import Similarity
from topicgrove.answers.targets import Positions, Target
from topicgrove.features.concepts.zero_shot import Siglip2
from topicgrove.numerics.projection import Points

_PRIOR_PICTURES, _PRIOR_SKILL = 2, 3.0  # An unseen tag is expected to be understood this well.
_SAMPLE = 5000


class TagSimilarity:
    """The cosines between one mode's tags and pictures."""

    def __init__(self, scorer: Siglip2, fitted: Points, target: Target) -> None:
        self.mode, self._fitted = scorer.mode, fitted
        self._texts = scorer.directions(target.names)
        present = fitted.any(axis=1)
        rows = np.flatnonzero(present)
        sample = fitted[rows[:: 1 + len(rows) // _SAMPLE]] @ self._texts.T
        self._mean, self._spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 1e-3)
        self._counts = target.truth.T @ present.astype(np.float32)
        totals = np.einsum("td,td->t", target.truth.T @ fitted, self._texts)
        self._totals = (totals - self._counts * self._mean) / self._spread

    def __call__(
        self,
        pictures: Points,
        votes: csr_array,
        columns: Positions,
        own: NDArray[np.bool_] | bool = False,
    ) -> Similarity:
        """`votes` weighs the fitted items for each picture. `own` marks the tags of fitted
        pictures, which must not vouch for themselves."""
        texts = self._texts[columns].T
        cosines = pictures @ texts
        if len(columns) == 1:  # Quicker for a search.
            nearest = votes @ (self._fitted @ texts)
        else:
            nearest = (votes @ self._fitted) @ texts
        standardised = (cosines - self._mean[columns]) / self._spread[columns]
        totals = self._totals[columns] - own * standardised + _PRIOR_PICTURES * _PRIOR_SKILL
        skill = totals / (self._counts[columns] - own + _PRIOR_PICTURES)
        log_odds = Siglip2.log_odds(cosines)
        return Similarity(log_odds, standardised, log_odds - Siglip2.log_odds(nearest), skill)
