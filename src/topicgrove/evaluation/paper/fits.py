"""One fit or baseline of the experiment, from its description to scores that JSON can hold."""

from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.estimators.base import entry_of
from topicgrove.estimators.registry import create
from topicgrove.evaluation.metrics import (
    agreement_of,
    item_log_likelihoods,
    merging_loss,
    summed_logs,
    with_hidden,
)
from topicgrove.evaluation.paper.material import Material, Trial
from topicgrove.evaluation.paper.protocol import MODELS, Protocol
from topicgrove.models.fitted import FittedModel, fit_model
from topicgrove.models.protocols import Mixture
from topicgrove.models.registry import Trait
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.numerics.arrays import Doubles
from topicgrove.queries.neighbours import find_neighbours
from topicgrove.queries.space import Space
from topicgrove.training import run as training
from topicgrove.training.executor import stop_if_cancelled
from topicgrove.training.loop import Callback

Run = dict[str, Any]

_SMOOTHINGS = (0.001, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0)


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
    pivot = {"pictures": material.pictures, "tags": material.tags, None: None}[model.pivot]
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
            curve.append(mean_score(hidden_sums(mixture, trial, mode), trial))
        return has_settled(curve, protocol.tol)

    most = fit.sweeps or protocol.max_iter // protocol.every * protocol.every
    estimator = estimator_for(fit, material, preset, seed, most)
    entry, running = entry_of(estimator), training.Run(seed, 1, Callback(protocol.every, is_done))
    with progress.shown(False):
        model = fit_model(entry, trial.fitted, estimator.get_params(), running)
    mixture, history = cast(Mixture, model.posterior), model.provenance.history
    run = {"curve": curve, "sweeps": len(history), "topics": fit.topics or history[-1]["nodes"]}
    if fit.fold == 0:
        run["agreement"] = agreement(model, seed)
    if fit.fold is None or (fit.fold == 0 and is_tree):
        run["test"] = hidden_sums(mixture, material.final, mode).tolist()
    if fit.fold is None and Trait.MERGES_MODES in entry.traits:
        run["merging_loss"] = merging_loss(mixture, trial.seen, mode, trial.hidden)
    return run


def hidden_sums(mixture: Mixture, trial: Trial, mode: str) -> Doubles:
    """For each item with hidden tags, the sum of their log probabilities among the tags."""
    return item_log_likelihoods(mixture, trial.seen, mode, trial.hidden)


def hidden_counts(trial: Trial) -> NDArray[np.int64]:
    """For each item with hidden tags, their number."""
    counts = trial.hidden.sum(axis=1)
    return counts[counts > 0]


def mean_score(sums: Any, trial: Trial) -> float:
    return float(np.sum(sums) / trial.hidden.sum())


def baseline_sums(trial: Trial, mode: str) -> list[Doubles]:
    """As `hidden_sums`, for the neighbours' tags with ever more of the tags' frequencies mixed in.
    The last is the frequencies alone.

    Unlike the baseline of `compare`, this pools the neighbours' tags, and leaves the amount of
    smoothing to the folds, which choose for the models too.
    """
    tags, (seen, hidden) = trial.fitted.token_modes[mode], with_hidden(trial.seen, trial.hidden)
    counts = tags.counts.sum(axis=0) + 1
    usual, space, modes = counts / counts.sum(), Space(trial.fitted), list(trial.fitted.modes)
    points, barred = space.points(trial.fitted, modes), csr_array((len(seen), len(trial.fitted)))
    votes = find_neighbours(space.points(seen, modes), points, tags.present, barred).votes
    near = (votes @ tags.counts).toarray() + 1e-9 * usual
    near /= near.sum(axis=1, keepdims=True)
    cells = hidden.tocoo()
    near, usual = near[cells.coords], usual[cells.col]
    return [summed_logs((1 - share) * near + share * usual, cells) for share in _SMOOTHINGS]


def agreement(model: FittedModel, seed: int) -> dict[str, float]:
    """Of the fitted items' classes and clusters. As in the paper, an item's cluster in a tree is
    the node at a level drawn from its own proportions. In a list it is its largest topic."""
    items, posterior = model.items, model.posterior
    if isinstance(posterior, TreePosterior):
        paths, levels = posterior.samples[0]
        lengths = sum(mode.counts.sum(axis=1) for mode in items.token_modes.values())
        drawn = np.random.default_rng(seed).integers(np.maximum(lengths, 1))
        tokens = np.minimum(np.cumsum(lengths) - lengths + drawn, len(levels) - 1)
        clusters = paths[np.arange(len(items)), np.where(lengths, levels[tokens], 0)]
        leaves = paths[:, -1]
    else:
        clusters = leaves = posterior.transform(items, 1).argmax(axis=1)
    leaf_ami = agreement_of(items.labels, leaves).ami
    return agreement_of(items.labels, clusters)._asdict() | {"leaf_ami": leaf_ami}
