"""One harmonium: wings round a layer of hidden units h, with h | v ~ N(Σ Wᵀ(v − centre), I)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.harmonium.inputs import by_wings
from topicgrove.models.harmonium.wings import Reals, Visible, Wing
from topicgrove.numerics.arrays import Doubles

MAX_NORM = 0.99  # Of all Gaussian wings' weights, stacked. From 1 on there is no distribution.
_MEAN_FIELD_STEPS = 3
_CELLS = 2**21  # Of the largest dense block.


@dataclass(frozen=True, eq=False)
class Network:
    wings: Sequence[Wing]  # One for each mode.
    labels: Wing | None = None  # Of a hierarchical harmonium. No item is read with them.
    _expansions: dict[tuple[bool, ...], tuple[Doubles, Doubles, float]] = field(
        default_factory=dict, init=False
    )

    @property
    def n_hidden(self) -> int:
        return self.wings[0].weights.shape[1]

    def drive(self, shown: Sequence[Visible]) -> Doubles:
        """Return the mean of h, with each missing wing at its centre."""
        total = np.zeros((len(shown[0].present), self.n_hidden))
        for wing, (rows, present) in zip(self.wings, shown, strict=True):
            part = wing.drive(rows if isinstance(rows, csr_array) else rows.astype(np.float64))
            np.add(total, part, out=total, where=True if present.all() else present[:, None])
        return total

    def hidden(self, shown: Sequence[Visible]) -> Doubles:
        """Return the mean of h, with missing wings inferred by mean field; 0 for an empty item."""
        hidden = self.drive(shown)
        for has, rows in by_wings(shown):
            missing = [wing for wing, seen in zip(self.wings, has, strict=True) if not seen]
            if missing and any(has):
                step = 1 + _CELLS // max(len(wing.bias) for wing in missing)
                for part in np.split(rows, range(step, len(rows), step)):
                    hidden[part] = mean_field(hidden[part], missing)
        return hidden

    def label_field(self, hidden: Reals) -> Reals:
        """Return the labels' log odds with h integrated out, given its mean without them. That is
        exact for a choice; a binary unit takes the others to be at their centres."""
        assert self.labels is not None
        return self.labels.field(hidden) + label_offsets(self.labels)

    def reconstruction(self, shown: Sequence[Visible]) -> Doubles:
        """Return each item's log probability given the mean of its own h."""
        hidden, total = self.hidden(shown), np.zeros(len(shown[0].present))
        for wing, each in zip(self.wings, shown, strict=True):
            rows, step = np.flatnonzero(each.present), 1 + _CELLS // len(wing.bias)
            for part in np.split(rows, range(step, len(rows), step)):
                total[part] += wing.log_probability(each.rows[part], wing.field(hidden[part]))
        return total

    def evidence(self, shown: Sequence[Visible], has: Sequence[bool]) -> tuple[Doubles, Doubles]:
        """Return the log probability of these wings alone, which all items have; and the mean of h.

        Given h the other wings sum in closed form, and a second-order expansion at h = 0 makes the
        integral over h Gaussian. That is exact for Gaussian wings, and close for small weights.
        """
        slope, covariance, constant = self._expansion(tuple(has))
        whole_slope, whole_covariance, whole = self._expansion((False,) * len(has))
        log_partition = whole + whole_slope @ whole_covariance @ whole_slope / 2
        drive = np.tile(slope, (len(shown[0].present), 1))
        total = np.full(len(drive), constant - log_partition)
        for wing, (rows, _), seen in zip(self.wings, shown, has, strict=True):
            if seen:
                rows = rows.astype(np.float64)
                drive += wing.drive(rows)
                total += rows @ wing.bias + wing.log_base(rows)
        hidden = drive @ covariance
        return total + (drive * hidden).sum(axis=1) / 2, hidden

    def turned(self, rotation: Reals) -> Self:
        """Rotate h. The visible units keep their distribution, since h is spherical given them."""

        def turn(wing: Wing) -> Wing:
            return replace(wing, weights=(wing.weights @ rotation).astype(np.float32))

        labels = None if self.labels is None else turn(self.labels)
        return replace(self, wings=list(map(turn, self.wings)), labels=labels)

    def _expansion(self, has: tuple[bool, ...]) -> tuple[Doubles, Doubles, float]:
        if has not in self._expansions:
            slope, precision, constant = np.zeros(self.n_hidden), np.eye(self.n_hidden), 0.0
            for wing in (wing for wing, seen in zip(self.wings, has, strict=True) if not seen):
                bias, weights = wing.bias.astype(np.float64), wing.weights.astype(np.float64)
                constant += float(wing.log_normaliser(bias))
                slope += (wing.mean(bias) - wing.centre) @ weights
                precision -= (weights.T * wing.variance(bias)) @ weights
            values, axes = np.linalg.eigh(precision)
            values = np.maximum(values, 1 - MAX_NORM**2)
            constant -= np.log(values).sum() / 2
            self._expansions[has] = slope, (axes / values) @ axes.T, constant
        return self._expansions[has]


def mean_field(drive: Reals, missing: Sequence[Wing]) -> Reals:
    """Run a few rounds of slide 43's equations. More would drift to modes that no item is near."""
    hidden = drive
    for _ in range(_MEAN_FIELD_STEPS):
        hidden = drive + sum(wing.drive(wing.mean(wing.field(hidden))) for wing in missing)
    return hidden


def label_offsets(labels: Wing) -> Reals:
    weights, centre = labels.weights, labels.centre
    if labels.kind == "choice":
        return np.square(weights - centre @ weights).sum(axis=1) / 2
    return (0.5 - centre) * np.square(weights).sum(axis=1)
