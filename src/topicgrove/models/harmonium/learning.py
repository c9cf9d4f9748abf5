"""Learn one harmonium, by contrastive divergence or generalised mean field, with Adam.

The vectors' weights U start at their principal components. Learning cannot diverge: U's singular
values are cut below 1, counts are bounded by N, and Adam's steps by its rate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from topicgrove.models.harmonium.network import MAX_NORM, Network, label_offsets
from topicgrove.models.harmonium.wings import Kind, Reals, Visible, Wing
from topicgrove.training.executor import stop_if_cancelled

BATCH = 128
_JITTER = 0.5  # The noise on Gaussian units, which keeps word weights from fitting accidents.
_LABEL_WEIGHT = 10.0  # Of log p(labels | modes) beside log p(labels, modes).
_CLIP_EVERY = 8
_TURNS = 30


class Recipe(NamedTuple):
    samples: bool  # Contrastive divergence draws where mean field takes means.
    rate: float
    decay: float  # Of the weights of counts and labels.


def start_wing(
    shown: Visible, kind: Kind, trials: int, n_hidden: int, random: np.random.Generator,
    usual: Wing | None = None,
) -> Wing:  # fmt: skip
    """Return the best independent wing, with small weights. `usual` gives the prior's counts."""
    total, count = shown.rows.sum(axis=0, dtype=np.float64), shown.present.sum()
    if kind == "gaussian":
        bias = centre = total / (count + 1)
    else:
        prior = 0.5 / (count + 1) if usual is None else 3 * usual.centre
        centre = (total + prior + 1e-3) / (count + 3 * (usual is not None) + 0.5)
        bias = np.log(centre) if kind == "choice" else logit(centre / trials)
    weights = 0.01 * random.standard_normal((len(total), n_hidden)) / _length(kind, centre)
    return Wing(kind, trials, *(each.astype(np.float32) for each in (weights, bias, centre)))


def start_gaussian_weights(wings: Sequence[Wing], shown: Sequence[Visible]) -> None:
    """Start the Gaussian wings at their principal components, which they would learn alone."""
    pairs = [pair for pair in zip(wings, shown, strict=True) if pair[0].kind == "gaussian"]
    if not pairs:
        return
    every = slice(None, None, 1 + len(shown[0].present) // 5000)
    points = np.hstack([(v.rows[every] - w.centre) * v.present[every, None] for w, v in pairs])
    _, values, axes = np.linalg.svd(points, full_matrices=False)
    count = min(len(values), wings[0].weights.shape[1])
    lengths = np.sqrt(1 - 1 / np.maximum(values[:count] ** 2 / len(points), 1.01))
    ends = np.cumsum([len(wing.bias) for wing, _ in pairs])
    for (wing, _), part in zip(pairs, np.split(axes[:count].T * lengths, ends[:-1]), strict=True):
        wing.weights[:, :count] = part
    clip_norm(wings)


def clip_norm(wings: Sequence[Wing]) -> None:
    """Cut the singular values of the Gaussian wings' weights, stacked, to `MAX_NORM`."""
    if parts := [wing.weights for wing in wings if wing.kind == "gaussian"]:
        squares, axes = np.linalg.eigh(sum(part.T.astype(np.float64) @ part for part in parts))
        over = squares > MAX_NORM**2
        axes, excess = axes[:, over].astype(np.float32), 1 - MAX_NORM / np.sqrt(squares[over])
        for part in parts:
            part -= (part @ axes * excess.astype(np.float32)) @ axes.T


def gradients(
    wings: Sequence[Wing], shown: Sequence[Visible], random: np.random.Generator | None
) -> tuple[list[Reals], float]:
    """Return the gradients of the batch's log likelihood, for each wing's weights and bias: the
    statistics of the data, less those one step away. That step draws with `random`, and takes means
    without. Also returns the log probability of the data under that step.

    A missing wing is inferred, and learns nothing from that item.
    """
    pairs = list(zip(wings, shown, strict=True))
    hidden = _drive(pairs)
    inferred = np.zeros_like(hidden)
    for wing, each in pairs:
        if len(lacking := np.flatnonzero(~each.present)):
            inferred[lacking] += wing.drive(wing.mean(wing.field(hidden[lacking])))
    hidden += inferred
    start = hidden if random is None else hidden + random.standard_normal(hidden.shape, np.float32)
    dreams, dreamt, fit = [], inferred, 0.0
    for wing, each in pairs:
        rows = slice(None) if each.present.all() else np.flatnonzero(each.present)
        field = wing.field(start[rows])
        dream = wing.mean(field) if random is None else wing.draw(wing.mean(field), random)
        dreamt[rows] += wing.drive(dream)
        dreams.append((rows, dream))
        fit += float(wing.log_probability(each.rows[rows], field).sum())
    found = []
    for (wing, each), (rows, dream) in zip(pairs, dreams, strict=True):
        seen = each.rows[rows]
        weights = seen.T @ hidden[rows]
        weights -= dream.T @ dreamt[rows]
        weights -= np.outer(wing.centre, (hidden - dreamt)[rows].sum(axis=0))
        found += [weights, seen.sum(axis=0) - dream.sum(axis=0)]
    return found, fit


def label_gradients(wings: Sequence[Wing], shown: Sequence[Visible]) -> list[Reals | float]:
    """Return the gradients of log p(labels | modes), as `gradients` does. Labels come last."""
    *pairs, (labels, truth) = zip(wings, shown, strict=True)
    hidden = _drive(pairs)
    chances = labels.mean(labels.field(hidden) + label_offsets(labels))
    errors = (truth.rows - chances) * truth.present[:, None]
    totals, back = errors.sum(axis=0), errors @ labels.weights
    found: list[Reals | float] = []
    for wing, each in pairs:
        own = back * each.present[:, None]
        found += [each.rows.T @ own - np.outer(wing.centre, own.sum(axis=0)), 0.0]
    if labels.kind == "choice":
        offsets = totals[:, None] * (labels.weights - labels.centre @ labels.weights)
        offsets -= np.outer(labels.centre, offsets.sum(axis=0))
    else:
        offsets = (totals * (1 - 2 * labels.centre))[:, None] * labels.weights
    return [*found, errors.T @ hidden + offsets, totals]


class Learner:
    """Changes a network's arrays in place. With `labels`, `shown` ends with their wing's."""

    def __init__(self, network: Network, shown: Sequence[Visible], recipe: Recipe) -> None:
        self.network, self._recipe, self._steps = network, recipe, 0
        self._wings = [*network.wings, *([] if network.labels is None else [network.labels])]
        self._shown = shown
        self._rows = np.flatnonzero(
            np.any([v.present for v in shown[: len(network.wings)]], axis=0)
        )
        self._values = [array for wing in self._wings for array in (wing.weights, wing.bias)]
        self._moments = [np.zeros((2, *array.shape), np.float32) for array in self._values]
        # Adam moves all weights alike, so a long item would move h too far.
        self._paces = [p for w in self._wings for p in (1 / _length(w.kind, w.centre), 1)]

    def epoch(self, random: np.random.Generator, left: float) -> float:
        """Make one pass over the items. Steps shrink once the share `left` of the fit is under a
        half. Returns the log probability of the items' reconstructions."""
        fit, order = 0.0, random.permutation(self._rows)
        for batch in np.array_split(order, max(1, len(order) // BATCH)) if len(order) else ():
            stop_if_cancelled()
            shown = [_jittered(each.take(batch), random) for each in self._shown]
            found, part = gradients(self._wings, shown, random if self._recipe.samples else None)
            if self.network.labels is not None:
                for total, more in zip(found, label_gradients(self._wings, shown), strict=True):
                    total += _LABEL_WEIGHT * more
            for wing, total in zip(self._wings, found[::2], strict=True):
                if wing.kind != "gaussian":
                    total -= np.float32(self._recipe.decay * len(batch)) * wing.weights
            self._ascend(found, self._recipe.rate * min(1, 2 * left))
            fit += part
        clip_norm(self._wings)
        return fit

    def _ascend(self, found: Sequence[Reals], rate: float) -> None:
        self._steps += 1
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        parts = zip(self._values, found, self._moments, self._paces, strict=True)
        for value, gradient, (mean, square), pace in parts:
            mean *= 0.9
            mean += gradient
            square *= 0.999
            square += np.square(gradient, out=gradient)
            step = np.sqrt(square, out=gradient)
            step += 1e-5
            np.divide(mean, step, out=step)
            step *= np.float32(rate * pace * 0.1 / 0.001**0.5)
            value += step
        if self._steps % _CLIP_EVERY == 0:
            clip_norm(self._wings)


def pointed(network: Network, shown: Sequence[Visible]) -> Network:
    """Rotate h, which changes no fit. The rotation makes each unit strong in few items, by raising
    the sum of the positive strengths' cubes, and puts the largest unit first."""
    every = slice(None, None, 1 + len(shown[0].present) // 5000)
    hidden = network.hidden([each.take(every) for each in shown]).astype(np.float32)
    hidden /= np.abs(hidden).max(initial=0) or 1
    rotation = np.diag(np.where((hidden**3).sum(axis=0) < 0, -1, 1)).astype(np.float32)
    for _ in range(_TURNS):
        stop_if_cancelled()
        left, _, right = np.linalg.svd(hidden.T @ np.maximum(hidden @ rotation, 0) ** 2)
        rotation = left @ right
    sizes = (np.maximum(hidden @ rotation, 0) ** 2).sum(axis=0)
    return network.turned(rotation[:, np.argsort(-sizes, kind="stable")])


def _drive(pairs: Sequence[tuple[Wing, Visible]]) -> Reals:
    return np.sum([wing.drive(each.rows) * each.present[:, None] for wing, each in pairs], axis=0)


def _length(kind: Kind, centre: Reals) -> float:
    return 1.0 if kind == "gaussian" else max(1.0, float(centre.sum()) / 4) ** 0.5


def _jittered(shown: Visible, random: np.random.Generator) -> Visible:
    if isinstance(shown.rows, csr_array):
        return shown
    noise = _JITTER * random.standard_normal(shown.rows.shape, np.float32)
    return Visible(shown.rows + noise * shown.present[:, None], shown.present)
