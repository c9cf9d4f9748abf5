"""LDA, Corr-LDA and SymCorrLDA, as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.answers.mixture import Mixture
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, did_you_mean
from topicgrove.models import checks
from topicgrove.models.bags import token_bags
from topicgrove.models.flat.mixture import FlatMixture
from topicgrove.models.flat.regions.mixture import RegionMixture, vector_order
from topicgrove.models.flat.regions.stored import mixture_from, mixture_state
from topicgrove.models.flat.settings import MAX_TOPICS, PRIOR_RANGE, Settings
from topicgrove.models.flat.state import SYMMETRIC, Coupling
from topicgrove.models.flat.table import TopicTable
from topicgrove.models.listing import Listing
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record, Watch
from topicgrove.training.run import Run

Auto = Literal["auto"]
PerMode = float | Mapping[str, float] | Auto
Fitted = FlatMixture | RegionMixture

_EM_STEPS = 30


class FlatEstimator(Listing):
    _is_sampler = True
    _merges_modes: ClassVar[bool] = False
    _fitted: Fitted
    _resolved: dict[str, Any]

    @property
    def components_(self) -> NDArray[np.float64]:
        """Topics × words: the probability of a word, with the modes' words side by side."""
        self._check_fitted()
        return self._fitted.components.T.astype(np.float64)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean over items of the summed log probability of each token given the others."""
        items = self._featurised(X)
        with self._working() as n_jobs:
            return float(self._fitted.log_probabilities(items, n_jobs).mean())

    def _proportions(self, items: Collection, n_jobs: int) -> NDArray[np.float64]:
        return self._fitted.proportions(items, n_jobs)

    def _topic_words(self, mode: str) -> NDArray[np.float32]:
        return self._fitted.topic_words(mode)

    def _mixture(self) -> Fitted:
        return self._fitted

    def _check_settings(self) -> None:
        super()._check_settings()
        self._settings()

    def _settings(self) -> Settings:
        return Settings.check(self.get_params())

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        from topicgrove.models.flat.fitting import sample_tables  # Loads Numba.

        self._check_vectors(items)
        settings, bags = self._settings(), token_bags(items, self._merges_modes)
        priors = settings.priors(items.source, bags)

        def mixture(tables: list[TopicTable]) -> FlatMixture:
            return FlatMixture(items, self._merges_modes, tables, priors.coupling)

        tables, history = sample_tables(list(bags.values()), priors, settings, run, mixture)
        etas, pivot = dict(zip(bags, tables[0].eta.tolist(), strict=True)), priors.coupling.pivot
        resolved = asdict(settings) | {
            "alpha": dict(zip(bags, tables[0].alpha.round(10).tolist(), strict=True)),
            "eta": etas,
            "mode_masses": {name: eta * bags[name].shape[1] for name, eta in etas.items()},
            "pivot": None if pivot == SYMMETRIC else list(bags)[pivot],
            "random_state": run.seed,
        }
        self._keep(mixture(tables), resolved)
        return history

    def _keep(self, fitted: Fitted, resolved: dict[str, Any]) -> None:
        self._resolved = {key: resolved[key] for key in resolved if key in self.get_params()}
        self._fitted = fitted
        self._list_topics([None] * resolved["n_components"])

    def _fitted_state(self) -> dict[str, Any]:
        state, fitted = {"settings": self._resolved, "names": self._names}, self._fitted
        if isinstance(fitted, RegionMixture):
            return state | mixture_state(fitted)
        return state | fitted.coupling._asdict() | {"chains": [t._asdict() for t in fitted.tables]}

    def _restore(self, fitted: Section) -> None:
        names = fitted.optional_texts("names")
        fitted.require(1 <= len(names) <= MAX_TOPICS, "names", "must be one for each topic")
        fitted.section("settings")
        self._resolved = fitted.value("settings")
        self._fitted = self._mixture_from(fitted, len(names))
        self._list_topics(names)

    def _mixture_from(self, fitted: Section, n_topics: int) -> Fitted:
        bags = token_bags(self.items_, self._merges_modes)
        fitted.require(bags, "chains", "must have a mode of tokens")
        n_words, chains = sum(bag.shape[1] for bag in bags.values()), fitted.sections("chains")
        fitted.require(1 <= len(chains) <= checks.MAX_CHAINS, "chains", "are too few or too many")
        tables = [
            TopicTable(
                chain.array("counts", np.float32, (n_words, n_topics), 0, 2**32),
                chain.array("alpha", np.float64, (len(bags), n_topics), *PRIOR_RANGE),
                chain.array("eta", np.float64, (len(bags),), *PRIOR_RANGE),
            )
            for chain in chains
        ]
        coupling = Coupling(
            fitted.integer("pivot", SYMMETRIC, len(bags) - 1),
            fitted.number("omega", *PRIOR_RANGE),
            fitted.flag("feedback"),
        )
        return FlatMixture(self.items_, self._merges_modes, tables, coupling)

    def _facts(self) -> dict[str, Any]:
        return {"settings": dict(self._resolved), "topics": len(self._names)}


class RegionEstimator(FlatEstimator):
    """A flat model whose topics may also have a Gaussian in each mode of vectors."""

    def _learn_regions(
        self,
        items: Collection,
        pivot: str | None,
        seed: int,
        n_jobs: int,
        watch: Watch[Mixture] | None,
    ) -> list[Record]:
        from topicgrove.models.flat.regions.fitting import fit_regions  # Loads k-means.

        settings, given = self._settings(), self.get_params()
        if checks.is_auto(given["max_iter"]):
            settings = replace(settings, max_iter=_EM_STEPS)
        if checks.is_auto(given.get("feedback")) and settings.preset is None:
            settings = replace(settings, feedback=True)
        fitted, history = fit_regions(items, settings, pivot, seed, n_jobs, watch)
        table, modes = fitted.chains[0].table, items.token_modes
        etas = dict(zip(modes, table.eta.tolist(), strict=True))
        resolved = asdict(settings) | {
            "alpha": table.alpha[0].tolist(),
            "eta": etas,
            "mode_masses": {name: eta * len(modes[name].vocabulary) for name, eta in etas.items()},
            "pivot": pivot,
            "random_state": seed,
        }
        self._keep(fitted, resolved)
        return history

    def _mixture_from(self, fitted: Section, n_topics: int) -> Fitted:
        if fitted.has("scalings"):
            return mixture_from(fitted, self.items_, n_topics)
        return super()._mixture_from(fitted, n_topics)

    def _unread_modes(self) -> list[str]:
        return [] if isinstance(self._fitted, RegionMixture) else super()._unread_modes()


class LDA(FlatEstimator):
    """Latent Dirichlet allocation, by Gibbs sampling. Several modes are merged into one, "all".

    "auto" leaves a setting to the preset or the data; `info()` shows what was chosen.

    Parameters
    ----------
    n_components : the number of topics.
    alpha : α, the prior on an item's topics: one number, or one per topic. "auto" learns one per
        topic and mode.
    eta : η, the prior's count of each word in a topic: one number, or a dict by mode. "auto" learns
        one per mode.
    mode_masses : λ, another way to give η: its sum over a mode's words.
    preset : "paper" for the settings of Shimamawari, Eguchi and Takasu (2016).
    max_iter, tol : stop after so many sweeps, or when 100 sweeps raise the log likelihood by less
        than this share. With `tol=0` every sweep runs.
    n_chains : the first chain gives the topics, and predictions average all.
    n_jobs : threads. The result does not depend on them.
    random_state : the seed.
    verbose : whether to show progress; "auto" does on a terminal.
    """

    _name = "lda"
    _merges_modes = True

    def __init__(
        self,
        n_components: int = 20,
        *,
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())


class CorrLDA(RegionEstimator):
    """Topics in which the other modes take theirs from the tokens or regions of one.

    `pivot` names that mode. "auto" takes the vectors where the items have no visual words, and
    else the mode with the most tokens. With `feedback`, the tokens that borrow have a say in the
    pivot's topics. The other parameters are those of `LDA` or, under a pivot of vectors, `GMLDA`.
    """

    _name = "corr-lda"

    def __init__(
        self,
        n_components: int = 20,
        *,
        pivot: str = "auto",
        feedback: bool | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        pivot, modes = str(self._settings().pivot), items.modes
        if pivot == "auto":
            if items.vector_modes and not any(mode.kind == "visual" for mode in modes.values()):
                pivot = vector_order(items, None)[0]
        elif pivot not in modes:
            raise InputError(
                f"pivot is {pivot!r:.60}.{did_you_mean(pivot, modes)} "
                f"Give one of the modes: {', '.join(modes)}."
            )
        if pivot in items.vector_modes:
            return self._learn_regions(items, pivot, run.seed, run.n_jobs, run.watch)
        return super()._learn(items, run)


class SymCorrLDA(FlatEstimator):
    """Topics of any number of modes, in which each token chooses the mode that it follows.

    `omega` is ω, the prior on an item's shares of those choices. `feedback` is as in `CorrLDA`, and
    the other parameters are those of `LDA`.
    """

    _name = "symcorr-lda"

    def __init__(
        self,
        n_components: int = 20,
        *,
        omega: float = 1.0,
        feedback: bool | Auto = "auto",
        alpha: float | Sequence[float] | Auto = "auto",
        eta: PerMode = "auto",
        mode_masses: PerMode = "auto",
        preset: Literal["paper"] | None = None,
        max_iter: int | Auto = "auto",
        tol: float | Auto = "auto",
        n_chains: int | Auto = "auto",
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool | Auto = "auto",
    ) -> None:
        self._take(locals())
