"""One fit of the experiment, from its description to a record that JSON can hold."""

from typing import Any, NamedTuple, cast

from topicgrove import progress
from topicgrove.estimators.base import entry_of
from topicgrove.estimators.registry import create
from topicgrove.evaluation.metrics import merging_loss
from topicgrove.evaluation.paper import scoring
from topicgrove.evaluation.paper.material import Material
from topicgrove.evaluation.paper.protocol import MODELS, Protocol
from topicgrove.models.fitted import fit_model
from topicgrove.models.protocols import Mixture
from topicgrove.models.registry import Trait
from topicgrove.training import run as training
from topicgrove.training.executor import stop_if_cancelled
from topicgrove.training.loop import Callback

Run = dict[str, Any]


class Fit(NamedTuple):
    model: str
    fold: int | None  # None for the final fit, which runs for `sweeps`.
    topics: int | None = None
    mass: float | None = None
    sweeps: int | None = None

    def __str__(self) -> str:
        parts = [
            self.model,
            self.topics and f"{self.topics} topics",
            self.mass and f"λ = {self.mass:g}",
            "final fit" if self.fold is None else f"fold {self.fold + 1}",
        ]
        return ", ".join(filter(None, parts))  # type: ignore[arg-type]


def has_settled(curve: list[float], tolerance: float) -> bool:
    return len(curve) > 1 and abs(curve[-1] - curve[-2]) < tolerance * abs(curve[-2])


def estimator_for(fit: Fit, material: Material, preset: str | None, seed: int, sweeps: int) -> Any:
    model = MODELS[fit.model]
    pivot = model.pivot and getattr(material, model.pivot)
    own = {"pivot": pivot, "n_components": fit.topics, "mode_masses": fit.mass}
    given = {key: value for key, value in own.items() if value is not None}
    shared = {"preset": preset, "max_iter": sweeps, "tol": 0, "n_jobs": 1, "verbose": False}
    return create(model.name, random_state=seed, **shared, **given)


def run_fit(fit: Fit, material: Material, protocol: Protocol, preset: str | None, seed: int) -> Run:
    """A fold's fit stops by its validation tags. The test set is scored only once a fit is over."""
    trial = material.final if fit.fold is None else material.folds[fit.fold]
    is_tree, mode = MODELS[fit.model].is_tree, material.tags
    curve: list[float] = []

    def is_done(sweep: int, mixture: Mixture) -> bool:
        stop_if_cancelled()
        if fit.fold is not None:
            curve.append(scoring.mean_score(scoring.hidden_sums(mixture, trial, mode), trial))
        return has_settled(curve, protocol.tol)

    most = fit.sweeps or protocol.max_iter // protocol.every * protocol.every
    estimator = estimator_for(fit, material, preset, seed, most)
    entry, running = entry_of(estimator), training.Run(seed, 1, Callback(protocol.every, is_done))
    with progress.shown(False):
        model = fit_model(entry, trial.fitted, estimator.get_params(), running)
    mixture, history = cast(Mixture, model.posterior), model.provenance.history
    run = {"curve": curve, "sweeps": len(history), "topics": fit.topics or history[-1]["nodes"]}
    if fit.fold == 0:
        run["agreement"] = scoring.agreement(model, seed)
    if fit.fold is None or (fit.fold == 0 and is_tree):
        run["test"] = scoring.hidden_sums(mixture, material.final, mode).tolist()
    if fit.fold is None and Trait.MERGES_MODES in entry.traits:
        run["merging_loss"] = merging_loss(mixture, trial.seen, mode, trial.hidden)
    return run
