"""LDA, Corr-LDA and SymCorrLDA, as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from numbers import Real
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, did_you_mean
from topicgrove.models import checks
from topicgrove.models.bags import token_bags
from topicgrove.models.checks import PRIOR_RANGE, Auto
from topicgrove.models.flat.mixture import FlatMixture
from topicgrove.models.flat.regions.mixture import RegionMixture, vector_order
from topicgrove.models.flat.regions.stored import mixture_from, mixture_state
from topicgrove.models.flat_sampler.settings import MAX_TOPICS, Settings
from topicgrove.models.flat_sampler.state import SYMMETRIC, Coupling
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.models.listing import Listing
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record
from topicgrove.training.run import Run

PerMode = float | Mapping[str, float] | Auto
Fitted = FlatMixture | RegionMixture

_EM_STEPS = 30


class FlatEstimator(Listing):
    _keeps_checkpoints = _sweeps_on_cluster = True
    _merges_modes: ClassVar[bool] = False
    _fitted: Fitted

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

    def _check_settings(self) -> None:
        super()._check_settings()
        self._settings()

    def _settings(self) -> Settings:
        return Settings.check(self.get_params())

    def _learn(self, items: Collection, run: Run) -> list[Record]:
        from topicgrove.models.flat_sampler.fitting import sample_tables  # Loads Numba.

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
        self._keep(mixture(tables), settings.n_components, resolved)
        return history

    def _learned_state(self) -> dict[str, Any]:
        if isinstance(fitted := self._fitted, RegionMixture):
            return mixture_state(fitted)
        return fitted.coupling._asdict() | {"chains": [t._asdict() for t in fitted.tables]}

    def _learned_from(self, fitted: Section, n_topics: int) -> Fitted:
        fitted.require(n_topics <= MAX_TOPICS, "names", "are too many")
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


class RegionEstimator(FlatEstimator):
    """A flat model whose topics may also have a Gaussian in each mode of vectors."""

    def _learn_regions(self, items: Collection, pivot: str | None, run: Run) -> list[Record]:
        from topicgrove.models.flat.regions.fitting import fit_regions  # Loads k-means.

        self._warn_of_idle_cluster(items, run)
        given = self.get_params()
        usual: dict[str, Any] = {"max_iter": _EM_STEPS}
        has_one_alpha = isinstance(given["alpha"], str | Real)  # Else it has one for each topic.
        if items.vector_modes and has_one_alpha:
            usual["n_components"] = min(max(len(items) // 20, checks.USUAL_TOPICS), 200)
        if pivot is not None and given["preset"] is None:
            usual["feedback"] = True
        settings = Settings.check(checks.filled(given, usual))
        fitted, history = fit_regions(items, settings, pivot, run)
        table, modes = fitted.chains[0].table, items.token_modes
        etas = dict(zip(modes, table.eta.tolist(), strict=True))
        resolved = asdict(settings) | {
            "alpha": table.alpha[0].tolist(),
            "eta": etas,
            "mode_masses": {name: eta * len(modes[name].vocabulary) for name, eta in etas.items()},
            "pivot": pivot,
            "random_state": run.seed,
        }
        self._keep(fitted, settings.n_components, resolved)
        return history

    def _learned_from(self, fitted: Section, n_topics: int) -> Fitted:
        if fitted.has("scalings"):
            return mixture_from(fitted, self.items_, n_topics)
        return super()._learned_from(fitted, n_topics)

    def _unread_modes(self) -> list[str]:
        return [] if isinstance(self._fitted, RegionMixture) else super()._unread_modes()


class LDA(FlatEstimator):
    """Latent Dirichlet allocation, by Gibbs sampling. Several modes are merged into one, "all".

    "auto" leaves a setting to the preset or the data; `info()` shows what was chosen.

    Parameters
    ----------
    n_components : the number of topics; "auto" is 20.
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
        n_components: int | Auto = "auto",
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
        n_components: int | Auto = "auto",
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
            return self._learn_regions(items, pivot, run)
        return super()._learn(items, run)


class SymCorrLDA(FlatEstimator):
    """Topics of any number of modes, in which each token chooses the mode that it follows.

    `omega` is ω, the prior on an item's shares of those choices. `feedback` is as in `CorrLDA`, and
    the other parameters are those of `LDA`.
    """

    _name = "symcorr-lda"

    def __init__(
        self,
        n_components: int | Auto = "auto",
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
