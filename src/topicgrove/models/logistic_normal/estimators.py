"""CTM, sparse CTM and the dynamic CTM, as scikit-learn estimators."""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.topics import TopicList
from topicgrove.models import checks
from topicgrove.models.checks import Auto
from topicgrove.models.listing import Listing
from topicgrove.models.logistic_normal.epochs import Epochs
from topicgrove.models.logistic_normal.mixture import CorrelatedMixture, merged_counts
from topicgrove.models.logistic_normal.parameters import Parameters
from topicgrove.models.logistic_normal.relating import related
from topicgrove.models.logistic_normal.settings import Settings
from topicgrove.models.logistic_normal.stored import mixture_from, mixture_state
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record, through
from topicgrove.training.run import Run

Inference = Literal["quadratic", "tangent"]


class _Correlated(Listing):
    _fitted: CorrelatedMixture

    @property
    def components_(self) -> NDArray[np.float64]:
        """Topics × words: the probability of a word, with the modes' words side by side."""
        self._check_fitted()
        return self._fitted.model.topics[0, :, : self.n_topics_].T.astype(np.float64)

    @property
    def mean_(self) -> NDArray[np.float64]:
        """μ: an item's proportions are the softmax of a draw from N(μ, Σ)."""
        self._check_fitted()
        return self._fitted.model.means[0].copy()

    @property
    def covariance_(self) -> NDArray[np.float64]:
        """Σ, topics × topics."""
        self._check_fitted()
        return self._fitted.model.covariances[0].copy()

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log probability of an item's tokens, under the proportions that they give it."""
        items = self._featurised(X)
        with self._working() as n_jobs:
            return float(self._fitted.log_probabilities(items, n_jobs).mean())

    def _describe(self) -> TopicList:
        proportions, threshold = self._fitted_proportions(), self._resolved["threshold"]
        return related(super()._describe(), self._fitted, proportions, threshold)

    def _epochs(self, items: Collection, length: str) -> Epochs:
        return Epochs()

    def _check_settings(self) -> None:
        super()._check_settings()
        Settings.check(self.get_params())

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        from topicgrove.models.logistic_normal.fitting import fit_parameters  # Loads Numba.

        self._check_vectors(items)
        settings, counts = Settings.check(self.get_params()), merged_counts(items)
        epochs = self._epochs(items, settings.epoch_length)
        checks.check_bags(items.source, {"all": counts})
        settings.check_size(items.source, counts.shape[1], len(epochs.numbers))

        def mixture(model: Parameters) -> CorrelatedMixture:
            return CorrelatedMixture(items, model, epochs, settings.tangent)

        own = Run(run.seed, run.n_jobs, through(mixture, run.watch))
        rows = epochs.rows(items)
        model, eta, history = fit_parameters(counts, rows, epochs.times, settings, own)
        resolved = asdict(settings) | {
            "eta": eta,
            "epoch_length": epochs.length,
            "start_iter": settings.start_sweeps(int(counts.sum(dtype=np.int64))),
            "random_state": run.seed,
        }
        self._keep(mixture(model), settings.n_components, resolved)
        return history

    def _learned_state(self) -> dict[str, Any]:
        return mixture_state(self._fitted)

    def _learned_from(self, fitted: Section, n_topics: int) -> CorrelatedMixture:
        fitted.section("settings").number("threshold", 0, 1)
        return mixture_from(fitted, self.items_, n_topics)

    def _facts(self) -> dict[str, Any]:
        names = self._fitted.epochs.names
        return super()._facts() | ({"epochs": list(names)} if names else {})


class CTM(_Correlated):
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


class SparseCTM(_Correlated):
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


class DynamicCTM(_Correlated):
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

    def _epochs(self, items: Collection, length: str) -> Epochs:
        return Epochs.of(items, length)
