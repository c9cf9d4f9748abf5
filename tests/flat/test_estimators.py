"""What the flat estimators refuse, and what scikit-learn asks of them."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.utils.estimator_checks import check_estimator

from topicgrove.errors import InputError
from topicgrove.estimators.flat import LDA, CorrLDA, SymCorrLDA

COUNTS = dict.fromkeys(["left", "right"], csr_array(np.arange(1, 13).reshape(3, 4)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LDA(0), "n_components"),
        (LDA(10_001), "from 1 to 10,000"),
        (LDA(2.5), "whole number"),
        (LDA(alpha=1e-10), "alpha is 1e-10"),
        (LDA(alpha=np.nan), "alpha is nan"),
        (LDA(3, alpha=[1, 2]), "Give one, or 3"),
        (LDA(eta=2e9), "eta is"),
        (LDA(eta=1, mode_masses=1), "both set the prior"),
        (LDA(max_iter=-1), "max_iter"),
        (LDA(tol=2), "tol is 2"),
        (LDA(n_chains=65), "n_chains"),
        (LDA(preset="book"), "preset"),
        (CorrLDA(pivot="lefty"), "one of the modes: left, right"),
        (CorrLDA(pivot=0), "name of a mode"),
        (CorrLDA(feedback="yes"), "feedback"),
        (SymCorrLDA(omega=0), "omega is 0"),
        (SymCorrLDA(eta={"middle": 1}), "names the mode 'middle'"),
    ],
    ids=repr,
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(COUNTS)
    assert not model.__sklearn_is_fitted__()


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (SymCorrLDA(), {f"m{at}": COUNTS["left"] for at in range(33)}, "33 modes"),
        (LDA(10_000, n_chains=64), np.ones((2, 500), int), "fewer --topics"),
        (LDA(), np.full((2, 2), 5_000_001), "10,000,000"),
        (LDA(), dict.fromkeys("ab", csr_array(np.full((110, 2), 5_000_000))), "2,200,000,000 tok"),
    ],
    ids=["modes", "cells", "an item's tokens", "all tokens"],
)
def test_sizes_past_the_limits_are_refused(model, X, message):
    with pytest.raises(InputError, match=message):
        model.fit(X)


@pytest.mark.parametrize("kind", [LDA, CorrLDA, SymCorrLDA])
@pytest.mark.parametrize(("n_topics", "n_modes"), [(1, 2), (10_000, 2), (3, 32)])
def test_sizes_at_the_limits_fit(kind, n_topics, n_modes):
    counts = {f"m{at}": COUNTS["left"] for at in range(n_modes)}
    model = kind(n_topics, max_iter=2).fit(counts)
    np.testing.assert_allclose(model.transform(counts).sum(axis=1), 1)
    assert -np.inf < model.score(counts) < 0


class WholeLDA(LDA):
    """With this tag, scikit-learn's checks give whole numbers."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


UNMET = {
    "check_n_features_in": "the input may be texts, or several modes",
    "check_n_features_in_after_fitting": "the input may be texts, or several modes",
    "check_transformer_n_iter": "history_ counts the sweeps",
}


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    check_estimator(WholeLDA(3, max_iter=3), expected_failed_checks=UNMET)
