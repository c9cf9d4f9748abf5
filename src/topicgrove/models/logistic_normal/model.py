"""CTM, the sparse CTM and the dynamic one: how they are fitted and read back."""

from dataclasses import asdict

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.periods import LENGTHS
from topicgrove.models import checks
from topicgrove.models.bags import check_tokens, merged_counts
from topicgrove.models.flat_sampler.table import padded
from topicgrove.models.logistic_normal.epochs import Epochs
from topicgrove.models.logistic_normal.mixture import CorrelatedMixture
from topicgrove.models.logistic_normal.prevalence import Covariates
from topicgrove.models.logistic_normal.settings import MAX_TOPICS, Settings
from topicgrove.models.logistic_normal.state import LEAST_PROBABILITY, Parameters
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.models.registry import Trait
from topicgrove.storage.section import Section
from topicgrove.training.run import Run


class Family(ModelFamily):
    def check(self, params: Params) -> Settings:
        return Settings.check(params)

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        from topicgrove.models.logistic_normal.fitting import State, fit_parameters  # Loads Numba.

        check_tokens(items, self.entry.name)
        settings, counts = self.check(params), merged_counts(items)
        is_dynamic = Trait.EPOCHS in self.entry.traits
        epochs = Epochs.of(items, settings.epoch_length) if is_dynamic else Epochs()
        checks.check_bags(items.source, {"all": counts})
        settings.check_size(items.source, counts.shape[1], len(epochs.numbers))

        covariates, design = None, np.zeros((len(items), 0))
        if settings.prevalence is not None:
            design = (covariates := Covariates(settings.prevalence, items)).matrix
            covariates.design.warn_of_odd_values()
            covariates.warn_of_gaps(covariates.design.is_complete)

        def mixture(state: State) -> CorrelatedMixture:
            coefficients = state.coefficients if covariates else None
            return CorrelatedMixture(
                items, state.model, epochs, settings.tangent, covariates, coefficients
            )

        own = Run(run.seed, run.n_jobs, run.callback and run.callback.through(mixture))
        rows = epochs.rows(items)
        state, eta, history = fit_parameters(counts, rows, epochs.times, design, settings, own)
        resolved = asdict(settings) | {
            "eta": eta,
            "epoch_length": epochs.length,
            "start_iter": settings.start_sweeps(int(counts.sum(dtype=np.int64))),
        }
        return Fit(mixture(state), resolved, history)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> CorrelatedMixture:
        state.section("settings").number("threshold", 0, 1)
        numbers = state.array("epoch_numbers", np.int32, (None,), 0, 10**7)
        state.require((np.diff(numbers) > 0).all(), "epoch_numbers", "must rise")
        names, rows = state.texts("epoch_names", len(numbers)), len(numbers) + 1
        epochs = Epochs(state.text("epoch_length", LENGTHS), tuple(numbers.tolist()), names)
        means = state.array("means", np.float64, (rows, n_topics), -1e3, 1e3)
        state.require(n_topics <= MAX_TOPICS, "names", "are too many")
        n_words = sum(len(mode.vocabulary) for mode in items.token_modes.values())
        state.require(n_words, "topics", "must have words")
        topics = state.array(
            "topics", np.float32, (rows, n_words, n_topics), LEAST_PROBABILITY / 2, 1.001
        )
        covariances = state.array("covariances", np.float64, (rows, n_topics, n_topics), -1e6, 1e6)
        symmetric = np.array_equal(covariances, covariances.transpose(0, 2, 1))
        sound = symmetric and np.linalg.eigvalsh(covariances).min() > 1e-8
        state.require(sound, "covariances", "must be symmetric and positive definite")
        model = Parameters(padded(topics), means, covariances)
        if not state.has("coefficients"):
            return CorrelatedMixture(items, model, epochs, state.flag("tangent"))
        covariates = Covariates(state.section("settings").text("prevalence"), items)
        shape = (len(covariates.design.terms), n_topics)
        coefficients = state.array("coefficients", np.float64, shape, -1e3, 1e3)
        return CorrelatedMixture(
            items, model, epochs, state.flag("tangent"), covariates, coefficients
        )
