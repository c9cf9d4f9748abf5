"""Read harmoniums from a .grove file."""

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.models.harmonium.inputs import MAX_TRIALS, Inputs
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.single import label_kind
from topicgrove.models.harmonium.wings import Kind, Wing
from topicgrove.models.targets import Target
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section

_BOUNDS = (-1e7, 1e7)


def inputs_from(fitted: Section, items: Collection) -> Inputs:
    parts = fitted.sections("inputs")
    fitted.require(len(parts) == len(items.modes), "inputs", "must be one for each mode")
    scales: list[int | Projection] = []
    for part, mode in zip(parts, items.modes.values(), strict=True):
        if isinstance(mode, TokenMode):
            scales.append(part.integer("trials", 1, MAX_TRIALS))
            continue
        axes = part.array("axes", np.float32, (mode.vectors.shape[1], None))
        part.require(axes.shape[1], "axes", "must not be empty")
        scales.append(Projection(axes, part.array("centre", np.float32, axes.shape[1:]), None))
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
