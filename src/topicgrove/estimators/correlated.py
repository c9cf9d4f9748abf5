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

    @property
    def prevalence_(self) -> dict[str, NDArray[np.float64]]:
        """For each term of `prevalence`, what one unit of it adds to each topic's entry of μ."""
        if (covariates := self._posterior.covariates) is None:
            return {}
        each = zip(
            covariates.design.terms, self._posterior.coefficients, covariates.scales, strict=True
        )
        return {term: row / scale for term, row, scale in each if np.isfinite(scale)}


class CTM(CorrelatedEstimator):
    """The correlated topic model. Several modes are merged into one bag of words.

    Parameters
    ----------
    n_components : int or "auto"
        The number of topics; "auto" is 20.
    prevalence : str
        A formula of the items' columns, such as "party + bs(year, df=5)", which shifts each item's
        μ. This is the prevalence of the structural topic model.
    inference : "quadratic" or "tangent", default="quadratic"
        The approximation of Ahmed and Xing, or that of Blei and Lafferty.
    threshold : float, default=0.1
        The weakest partial correlation that is an edge of the topics' graph.
    eta : float or "auto"
        η, the prior's count of each word in a topic; "auto" learns it.
    start_iter : int or "auto"
        The sweeps of the LDA that gives the first topics; "auto" goes by the tokens.
    max_iter, tol : int, float or "auto"
        Stop after so many steps of EM, or when three steps raise the log likelihood of held-out
        tokens by less than this share; "auto" is 30 and 1e-5. With `tol=0` all run.
    n_jobs : int or None
        Threads; -1 is all cores. The result does not depend on them.
    random_state : int, RandomState or None
        The seed.
    verbose : bool or "auto"
        Whether to show progress; "auto" does on a terminal.

    Attributes
    ----------
    components_ : ndarray of shape (n_topics, n_words)
        The probability of a word in a topic.
    mean_, covariance_ : ndarray of shape (n_topics,) and (n_topics, n_topics)
        μ and Σ: an item's proportions are the softmax of a draw from N(μ, Σ).

    Notes
    -----
    `score` is the mean log probability of each half of an item's words, given the other half.

    References
    ----------
    Blei and Lafferty (2007) and Ahmed and Xing (2007), as taught in:
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.CTM(2).fit(texts).covariance_.shape
    (2, 2)
    """

    _name = "ctm"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        prevalence: str | None = None,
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

    Parameters
    ----------
    penalty : float, default=0.04
        The graphical lasso's: a higher one leaves fewer edges. The rest are those of `CTM`.

    Notes
    -----
    `score` is the mean log probability of each half of an item's words, given the other half.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University. It only names and
    pictures this model, so the details are ours.

    Examples
    --------
    >>> import topicgrove as tg
    >>> texts = ["sea sand waves", "snow ski slope"] * 10
    >>> tg.SparseCTM(2, penalty=0.1).fit_transform(texts).shape
    (20, 2)
    """

    _name = "sparse-ctm"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        penalty: float = 0.04,
        prevalence: str | None = None,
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

    `penalty` is as in `SparseCTM`, and the other parameters are those of `CTM`. `components_`,
    `mean_` and `covariance_` are those of all times together.

    Parameters
    ----------
    epoch_length : str, default="auto"
        "day", "month", "quarter", "year", "5 years", "10 years", "50 years" or "500 years"; "auto"
        takes the shortest that makes at most 36.
    drift : float, default=1.0
        The variance of the change in a word's log probability over the whole span.

    Notes
    -----
    `score` is the mean log probability of each half of an item's words, given the other half.

    References
    ----------
    Xing (2007). Probabilistic Topic Models. A lecture at Tsinghua University. It only names and
    pictures this model, so the details are ours.

    Examples
    --------
    >>> import topicgrove as tg
    >>> import pandas as pd
    >>> posts = pd.DataFrame({"text": ["sea sand", "snow ski"] * 10, "year": [2020, 2021] * 10})
    >>> model = tg.DynamicCTM(2, epoch_length="year").fit(posts)
    >>> [moment.epoch for moment in model.topics_[0].trend]
    ['2020', '2021']
    """

    _name = "dynamic-ctm"

    def __init__(
        self,
        n_components: int | Auto = "auto",
        *,
        epoch_length: str = "auto",
        drift: float = 1.0,
        penalty: float = 0.04,
        prevalence: str | None = None,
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
