"""The harmonium, the hierarchical one and the family: how they are fitted and read back."""

from dataclasses import asdict

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.errors import warn
from topicgrove.models import checks
from topicgrove.models.checks import stored_projection
from topicgrove.models.harmonium.inputs import MAX_TRIALS, Inputs
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.per_class import MAX_TRUST, PerClass, fit_family
from topicgrove.models.harmonium.settings import Settings
from topicgrove.models.harmonium.single import Harmoniums, Single, fit_single, label_kind
from topicgrove.models.harmonium.wings import Kind, Wing
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.models.registry import Trait
from topicgrove.models.targets import Target
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section
from topicgrove.training.run import Run

_BOUNDS = (-1e7, 1e7)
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


def inputs_from(fitted: Section, items: Collection) -> Inputs:
    parts = fitted.sections("inputs")
    fitted.require(len(parts) == len(items.modes), "inputs", "must be one for each mode")
    scales: list[int | Projection] = [
        part.integer("trials", 1, MAX_TRIALS)
        if isinstance(mode, TokenMode)
        else stored_projection(part, mode.vectors.shape[1])
        for part, mode in zip(parts, items.modes.values(), strict=True)
    ]
    return Inputs(scales)


def network_from(
    section: Section, items: Collection, inputs: Inputs, n_hidden: int, labels: Target | None
) -> Network:
    def wing(part: Section, kind: Kind, trials: int, width: int) -> Wing:
        least = _BOUNDS[0] if kind == "gaussian" else 1e-30
        return Wing(
            kind,
            trials,
            part.array("weights", np.float32, (width, n_hidden), *_BOUNDS),
            part.array("bias", np.float32, (width,), *_BOUNDS),
            part.array("centre", np.float32, (width,), least, _BOUNDS[1]),
        )

    parts = section.sections("wings")
    section.require(len(parts) == len(items.modes), "wings", "must be one for each mode")
    wings = [
        wing(part, "gaussian", 1, len(scale.centre))
        if isinstance(scale, Projection)
        else wing(part, "binomial", scale, mode.rows.shape[1])
        for part, scale, mode in zip(parts, inputs.scales, items.modes.values(), strict=True)
    ]
    if labels is None:
        return Network(wings)
    return Network(wings, wing(section.section("labels"), label_kind(labels), 1, len(labels.names)))
