"""Kernels of the vector modes' part in the path step. The maths is in `gaussian`."""

import math

import numpy as np

from topicgrove.models.tree.state import Ids, Priors, Scratch, Table
from topicgrove.numerics.jit import callee
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.projection import Points
from topicgrove.numerics.random import Stream, normal


@callee
def score_point(point: Points, table: Table, priors: Priors, scratch: Scratch) -> None:
    """Set `fits` to the point's log density at each leaf, and at a new branch below each other
    node, whose means are integrated out."""
    width, precisions = table.means.shape[1], scratch.precisions
    for level in range(len(table.starts)):
        constant, product = 0.0, 1.0
        for component in range(len(point)):
            precisions[component] = 0
            if not math.isnan(point[component]):
                variance = _variance_below(priors, level, component)
                precisions[component] = -0.5 / variance
                product *= variance
                if product > 1e200:
                    constant, product = constant - math.log(product) / 2, 1.0
        constant -= math.log(product) / 2
        for column in range(table.starts[level], table.ends[level], LANES):
            total = splat(constant)
            for component in range(len(point)):
                if precisions[component]:
                    gap = load(table.means, component * width + column) - point[component]
                    total = total + gap * gap * precisions[component]
            store(scratch.fits, column, total)


@callee
def draw_new_means(point: Points, path: Ids, table: Table, priors: Priors, stream: Stream) -> None:
    """Give each node that the item has just opened a mean, from its posterior given the point."""
    for level in range(1, len(path)):
        if table.sizes[path[level]] == 0:
            for component in range(len(point)):
                mean, spread = (
                    table.means[component, path[level - 1]],
                    priors.spreads[level, component],
                )
                if not math.isnan(point[component]):
                    gain = spread / (spread + _variance_below(priors, level, component))
                    mean += gain * (point[component] - mean)
                    spread *= 1 - gain
                table.means[component, path[level]] = mean + np.sqrt(spread) * normal(stream)


@callee
def _variance_below(priors: Priors, level: int, component: int) -> float:
    """Return the variance of a point around its node at this level, when nothing is known of the
    nodes between."""
    variance = 1.0
    for below in range(level + 1, len(priors.spreads)):
        variance += priors.spreads[below, component]
    return variance
