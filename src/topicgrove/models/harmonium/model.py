"""The harmonium, the hierarchical one and the family: how they are fitted and read back."""

from dataclasses import asdict

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.errors import warn
from topicgrove.models import checks
from topicgrove.models.harmonium.per_class import MAX_TRUST, PerClass, fit_family
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.single import Harmoniums, Single, fit_single
from topicgrove.models.harmonium.stored import inputs_from, network_from
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.models.registry import Trait
from topicgrove.models.targets import Target
from topicgrove.storage.section import Section
from topicgrove.training.run import Run

_PER_CLASS = "harmonium-family"
# What "auto" stands for, where the data do not decide.
_USUAL = {
    "harmonium": {"learning_rate": 0.003, "weight_decay": 0.0003, "vector_scale": 1.3},
    "hierarchical-harmonium": {"learning_rate": 0.01, "weight_decay": 0.0003, "vector_scale": 1.0},
    _PER_CLASS: {"learning_rate": 0.01, "weight_decay": 0.03, "vector_scale": 1.0},
}


class Family(ModelFamily):
    def check(self, params: Params) -> Settings:
        return Settings.check(checks.filled(params, {"tol": 0, **_USUAL[self.entry.name]}))

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        labels, is_per_class = self._labels(items), self.entry.name == _PER_CLASS
        if Trait.LEARNS_LABELS in self.entry.traits and labels is None:
            warn(
                f"{items.source} has no labels, so {self.entry.name} is a plain harmonium. "
                "Name a column of classes with --label."
            )
        n_classes = len(labels.names) if labels else 0
        settings = self.check(params).resolved(items, n_classes, is_family=is_per_class)
        fitted: Harmoniums
        if is_per_class:
            classes = Target.labels(items)
            fitted, history = fit_family(items, classes, settings, run.seed, run.n_jobs)
        else:
            fitted, history = fit_single(items, labels, settings, run.seed)
        trials = dict(zip(items.modes, fitted.inputs.trials, strict=True))
        ceilings = {name: trials[name] for name in items.token_modes}
        return Fit(fitted, asdict(settings) | {"max_count": ceilings}, history)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> Harmoniums:
        parts, labels = state.sections("networks"), self._labels(items)
        state.require(parts and n_topics % len(parts) == 0, "names", "must be one for each topic")
        inputs, n_hidden = inputs_from(state, items), n_topics // len(parts)
        if self.entry.name != _PER_CLASS:
            state.require(len(parts) == 1, "networks", "must be one")
            return Single(items, inputs, [network_from(parts[0], items, inputs, n_hidden, labels)])
        n_classes = len(labels.names) if labels else 1
        state.require(len(parts) == n_classes, "networks", "must be one for each class")
        return PerClass(
            items,
            inputs,
            [network_from(part, items, inputs, n_hidden, None) for part in parts],
            state.array("priors", np.float64, (n_classes,), 1e-12, 1),
            state.array("trust", np.float64, (len(items.modes) + 1,), 0, MAX_TRUST),
            state.array("lone_trust", np.float64, (len(items.modes),), 0, MAX_TRUST),
        )

    def _labels(self, items: Collection) -> Target | None:
        """Return the items' labels, if they have any and the model learns from them."""
        labels = Target.labels(items)
        return labels if Trait.LEARNS_LABELS in self.entry.traits and labels.names else None
