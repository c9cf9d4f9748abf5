"""What an image-text encoder says of a library's own tags, as signals for the calibration.

The calibration gets five inputs from here: the zero-shot log odds; the cosine, standardised over
the fitted pictures; the log odds less those of the nearest tagged pictures; the encoder's skill at
the tag, which is the mean standardised cosine of the pictures that have it; and the product of the
skill and the standardised cosine. With too few cases for the regression, the zero-shot score is
averaged with the other estimates' mean. The score moves geometrically to the zero-shot one as the
`coverage` falls.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.features.concepts.zero_shot import Siglip2
from topicgrove.models.targets import Positions, Target
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import Points, unit_rows
from topicgrove.queries.calibration import Grid, Similarity

_PRIOR_PICTURES, _PRIOR_SKILL = 2, 3.0  # An unseen tag is expected to be understood this well.
_SAMPLE = 5000
_COVERING_COSINES = 0.3, 0.55


class TagSimilarity:
    """The cosines between one mode's tags and pictures."""

    def __init__(self, mode: str, texts: Points, fitted: Points, target: Target) -> None:
        """`texts` has a vector for each tag, and `fitted` one for each picture, of this mode."""
        self.mode, self._texts, self._fitted = mode, texts, fitted
        present = fitted.any(axis=1)
        rows = np.flatnonzero(present)
        sample = fitted[rows[:: 1 + len(rows) // _SAMPLE]] @ self._texts.T
        self._mean, self._spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 1e-3)
        self._counts = target.truth.T @ present.astype(np.float32)
        totals = np.einsum("td,td->t", target.truth.T @ fitted, self._texts)
        self._totals = (totals - self._counts * self._mean) / self._spread
        self._centre = fitted[rows].mean(axis=0)
        tagged = np.flatnonzero(target.known & present)
        self._is_mostly_tagged = 2 * len(tagged) >= len(rows)
        self._examples = unit_rows(fitted[tagged[:: 1 + len(tagged) // _SAMPLE]] - self._centre)

    def coverage(self, pictures: Points) -> Grid:
        """Return pictures × 1: from 1 where a tagged picture is much alike, to 0 where none is.

        An owner who has tagged only the dog has taught the model that every tagged picture shows
        it. That lesson must not reach pictures of other subjects.
        """
        if self._is_mostly_tagged or not len(self._examples):
            return np.full((len(pictures), 1), self._is_mostly_tagged, np.float32)
        cosines = nearest_points(unit_rows(pictures - self._centre), self._examples, 1)[1]
        return np.interp(cosines, _COVERING_COSINES, (0, 1)).astype(np.float32)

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
