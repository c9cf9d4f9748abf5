"""The part of a model file that holds topics with Gaussian regions."""

from collections.abc import Sequence

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import VectorMode
from topicgrove.models import checks
from topicgrove.models.checks import PRIOR_RANGE
from topicgrove.models.flat.regions.chain import Chain, Gaussians
from topicgrove.models.flat.regions.mixture import RegionMixture, vector_order
from topicgrove.models.flat_sampler.table import TopicTable
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section

_LARGEST_SUM = 1e20


def mixture_from(fitted: Section, items: Collection, n_topics: int) -> RegionMixture:
    pivot = fitted.text("pivot", items.vector_modes) if fitted.has("pivot") else None
    names, parts = vector_order(items, pivot), fitted.sections("scalings")
    fitted.require(len(parts) == len(names), "scalings", "must be one for each mode of vectors")
    pairs = zip(names, parts, strict=True)
    scalings = {name: _scaling(part, items.vector_modes[name]) for name, part in pairs}
    parts = checks.stored_chains(fitted)
    widths = [len(mode.vocabulary) for mode in items.token_modes.values()]
    coordinates = [len(scaling.centre) for scaling in scalings.values()]
    chains = [chain_from(part, widths, coordinates, n_topics) for part in parts]
    return RegionMixture(items, pivot, fitted.flag("feedback"), scalings, chains)


def _scaling(part: Section, mode: VectorMode) -> Projection:
    axes = part.array("axes", np.float32, (mode.vectors.shape[1] // mode.regions, None))
    part.require(axes.size, "axes", "must not be empty")
    return Projection(axes, part.array("centre", np.float32, axes.shape[1:]), None)


def chain_from(
    part: Section, widths: Sequence[int], coordinates: list[int], n_topics: int
) -> Chain:
    table = TopicTable(
        part.array("counts", np.float32, (sum(widths), n_topics), 0, 2**32),
        part.array("alpha", np.float64, (1, n_topics), *PRIOR_RANGE),
        part.array("eta", np.float64, (len(widths),), *PRIOR_RANGE),
    )
    parts = part.sections("gaussians")
    part.require(len(parts) == len(coordinates), "gaussians", "must be one for each scaling")
    gaussians = [
        Gaussians(
            each.array("sizes", np.float64, (n_topics,), 0, _LARGEST_SUM),
            each.array("sums", np.float64, (n_topics, width), -1e13, 1e13),
            each.array("squares", np.float64, (n_topics, width), 0, _LARGEST_SUM),
            each.array("usual", np.float64, (width,), 1e-4, _LARGEST_SUM),
            each.number("weight", 1e-3, 1),
        )
        for each, width in zip(parts, coordinates, strict=True)
    ]
    return Chain(table, widths, gaussians)
