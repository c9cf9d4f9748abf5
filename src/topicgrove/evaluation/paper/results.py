"""From finished fits to the paper's table, its figures' data, and its claims."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from topicgrove.data.experiment import Clustering, Contrast, Curve, Score
from topicgrove.evaluation.paper.fits import (
    Fit,
    Run,
    baseline_sums,
    has_settled,
    hidden_counts,
    mean_score,
)
from topicgrove.evaluation.paper.material import Material, Trial
from topicgrove.evaluation.paper.protocol import MODELS, N_FOLDS, TREES, Protocol
from topicgrove.evaluation.summary import mean_and_sd

Done = Mapping[Fit, Run]
Chosen = Mapping[str, int | None]  # Each model's number of topics.

_SYMMETRIC = [(f"{h}SymCorrLDA", f"{h}CorrLDA{pivot}") for h in ("h-", "") for pivot in (1, 2)]
_TREE = list(zip(TREES, (label for label in MODELS if label not in TREES), strict=True))


def fold_runs(done: Done, model: str, topics: int | None) -> list[Run]:
    fits = (Fit(model, fold, topics) for fold in range(N_FOLDS))
    return [done[fit] for fit in fits if fit in done]


def model_scores(done: Done, material: Material, protocol: Protocol) -> Iterator[Score]:
    for fit, run in done.items():
        if fit.fold is None:
            curves = [each["curve"] for each in fold_runs(done, fit.model, fit.topics)]
            capped = sum(not has_settled(curve, protocol.tol) for curve in curves)
            test, loss = mean_score(run["test"], material.final), run.get("merging_loss")
            validation = mean_and_sd([curve[-1] for curve in curves])
            merged = None if loss is None else test + loss
            yield Score(fit.model, run["topics"], fit.sweeps, capped, *validation, test, merged)


def baseline_scores(material: Material, n_folds: int) -> Iterator[Score]:
    """Validation chooses how far the neighbours' tags are smoothed."""
    *folds, test = (
        [mean_score(sums, trial) for sums in baseline_sums(trial, material.tags)]
        for trial in (*material.folds[:n_folds], material.final)
    )
    for name, at in (("neighbours", int(np.mean(folds, axis=0).argmax())), ("frequency", -1)):
        yield Score(name, None, None, 0, *mean_and_sd([fold[at] for fold in folds]), test[at], None)


def curves(done: Done, chosen: Chosen, every: int) -> Iterator[Curve]:
    for fit in _first_fold(done):
        if fit.mass is None:
            folds = [run["curve"] for run in fold_runs(done, fit.model, fit.topics)]
            looks = range(max(map(len, folds)))
            points = [mean_and_sd([fold[min(at, len(fold) - 1)] for fold in folds]) for at in looks]
            sweeps, means = [every * (at + 1) for at in looks], [mean for mean, _ in points]
            sds = [sd for _, sd in points if sd is not None] or None
            yield Curve(fit.model, fit.topics, fit.topics == chosen[fit.model], sweeps, means, sds)


def clusterings(done: Done, test: Trial) -> Iterator[Clustering]:
    for fit in _first_fold(done):
        run = done[fit]
        score = mean_score(run["test"], test) if "test" in run else None
        yield Clustering(fit.model, fit.mass, run["topics"], **run["agreement"], test=score)


def contrasts(done: Done, test: Trial) -> Iterator[Contrast]:
    """A difference counts when it exceeds two standard errors."""
    final = {fit.model: run["test"] for fit, run in done.items() if fit.fold is None}
    counts = hidden_counts(test)
    for claim, pairs in (("symmetric beats one-way", _SYMMETRIC), ("tree beats flat", _TREE)):
        for model, other in pairs:
            gain, error = paired_difference(final[model], final[other], counts)
            verdict = "undecided" if abs(gain) <= 2 * error else "holds" if gain > 0 else "fails"
            yield Contrast(claim, model, other, gain, error, verdict)
    for fit in _first_fold(done):
        if fit.mass is not None:
            usual = done[fit._replace(mass=None)]
            gain, error = paired_difference(done[fit]["test"], usual["test"], counts)
            name = f"{fit.model}, λ = {fit.mass:g}"
            verdict = "holds" if abs(gain) <= 2 * error else "fails"
            yield Contrast("λ does not matter", name, fit.model, gain, error, verdict)


def paired_difference(sums: ArrayLike, others: ArrayLike, counts: ArrayLike) -> tuple[float, float]:
    """The difference per tag of two lists of items' sums, and its standard error as a ratio's."""
    gaps, n_tags = np.subtract(sums, others), np.sum(counts)
    gain = float(gaps.sum() / n_tags)
    squares = np.square(gaps - np.multiply(gain, counts)).sum() * len(gaps) / max(len(gaps) - 1, 1)
    return gain, float(np.sqrt(squares) / n_tags)


def _first_fold(done: Done) -> list[Fit]:
    order = list(MODELS)
    return sorted((fit for fit in done if fit.fold == 0), key=lambda fit: order.index(fit.model))
