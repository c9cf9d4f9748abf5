"""Mend mean field where a missing wing is so long that it alone sets the hidden units."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import RidgeCV

from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.wings import Visible
from topicgrove.models.strengths import Doubles

_LEAST_ITEMS = 10


def stretch(network: Network, sample: Sequence[Visible], has: Sequence[bool]) -> Doubles | None:
    """A matrix that takes h, as inferred from these wings, to h of the whole item: a regression on
    the sample's whole items. None unless it predicts the other wings better than mean field."""
    rows = np.flatnonzero(np.all([each.present for each in sample], axis=0))
    if len(rows) < _LEAST_ITEMS:
        return None
    whole = [each.take(rows) for each in sample]
    partial = [v._replace(present=v.present & seen) for v, seen in zip(whole, has, strict=True)]
    inferred, wanted = network.hidden(partial), network.hidden(whole)
    penalties = (np.square(inferred).sum(axis=0).max() + 1e-12) * np.logspace(-4, 0, 5)

    def regress(some: np.ndarray) -> Doubles:
        fitted = RidgeCV(penalties, fit_intercept=False).fit(inferred[some], wanted[some])
        return fitted.coef_.reshape(network.n_hidden, -1).T

    order = np.random.default_rng(0).permutation(len(rows))
    tested, taught = np.split(order, [len(order) // 4])

    def fit(hidden: Doubles) -> float:
        missing = [(network.wings[at], whole[at]) for at, seen in enumerate(has) if not seen]
        return sum(w.log_probability(v.rows[tested], w.field(hidden)).sum() for w, v in missing)

    helps = fit(inferred[tested] @ regress(taught)) > fit(inferred[tested])
    return regress(order) if helps else None
