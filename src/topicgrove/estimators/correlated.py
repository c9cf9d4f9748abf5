"""CTM, sparse CTM and the dynamic CTM, as scikit-learn estimators."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.estimators.items import ListEstimator
from topicgrove.models.checks import Auto

Inference = Literal["quadratic", "tangent"]


class CorrelatedEstimator(ListEstimator):
    @property
    def mean_(self) -> NDArray[np.float64]:
        """μ: an item's proportions are the softmax of a draw from N(μ, Σ)."""
        return self._posterior.model.means[0].copy()

    @property
    def covariance_(self) -> NDArray[np.float64]:
        """Σ, topics × topics."""
        return self._posterior.model.covariances[0].copy()


class CTM(CorrelatedEstimator):
    """The correlated topic model. Several modes are merged into one bag of words.

    Parameters
    ----------
    n_components : the number of topics; "auto" is 20.
    inference : "quadratic" (Ahmed and Xing) or "tangent" (Blei and Lafferty).
    threshold : the weakest partial correlation that is an edge of the topics' graph.
    eta : η, the prior's count of each word in a topic; "auto" learns it.
    start_iter : the sweeps of the LDA that gives the first topics; "auto" goes by the tokens.
    max_iter, tol : stop after so many steps of EM, or when three steps raise the log likelihood of
        held-out tokens by less than this share; "auto" is 30 and 1e-5. With `tol=0` all run.
    n_jobs : threads. The result does not depend on them.
    random_state : the seed.
    verbose : whether to show progress; "auto" does on a terminal.
    """

    _name = "ctm"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        inference: Inference = "quadratic",
        threshold: float = 0.1,
        eta: float | Auto = "auto",
        start_iter: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class SparseCTM(CorrelatedEstimator):
    """A CTM in which most pairs of topics are independent given the others.

    `penalty` is the graphical lasso's: a higher one leaves fewer edges. The other parameters are
    those of `CTM`.
    """

    _name = "sparse-ctm"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        penalty: float = 0.04,
        inference: Inference = "quadratic",
        threshold: float = 0.1,
        eta: float | Auto = "auto",
        start_iter: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class DynamicCTM(CorrelatedEstimator):
    """A CTM whose topics' shares, words and correlations change over the items' times.

    `epoch_length` is "day", "month", "quarter", "year", "5 years", "10 years", "50 years" or
    "500 years"; "auto" takes the shortest that makes at most 36. `drift` is the variance of the
    change in a word's log probability over the whole span. `penalty` is as in `SparseCTM`, and the
    rest as in `CTM`. `components_`, `mean_` and `covariance_` are those of all times together.
    """

    _name = "dynamic-ctm"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        epoch_length: str = "auto",
        drift: float = 1.0,
        penalty: float = 0.04,
        inference: Inference = "quadratic",
        threshold: float = 0.1,
        eta: float | Auto = "auto",
        start_iter: int | Auto = "auto",
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())
