"""A fitted tree as a part of a .grove file."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.models.checks import MAX_CHAINS, PRIOR_RANGE
from topicgrove.models.tree.forest import Forest
from topicgrove.models.tree.gaussian import Cloud
from topicgrove.models.tree.leaves import Bag
from topicgrove.models.tree.settings import MAX_DEPTH, WEIGHT_RANGE
from topicgrove.models.tree.state import Ints, Sample
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section


class FittedTree(NamedTuple):
    forest: Forest
    paths: Ints  # [item, level]: each fitted item's likeliest path.
    names: list[str]  # [topic]
    settings: dict[str, Any]  # As resolved; for users to read.


def tree_state(fitted: FittedTree) -> dict[str, Any]:
    return {
        "settings": fitted.settings,
        "paths": fitted.paths,
        "names": fitted.names,
        "modes": [{"name": name, **bag._asdict()} for name, bag in fitted.forest.bags.items()],
        "vector_modes": [
            {
                "name": name,
                "axes": cloud.projection.axes,
                "centre": cloud.projection.centre,
                "spreads": cloud.spreads,
                "weight": cloud.weight,
            }
            for name, cloud in fitted.forest.clouds.items()
        ],
        "chains": [sample._asdict() for sample in fitted.forest.samples],
    }


def tree_from(section: Section, items: Collection, counts: Mapping[str, csr_array]) -> FittedTree:
    parts = section.sections("modes")
    section.require([p.text("name") for p in parts] == list(counts), "modes", "must be the items'")
    bags = {
        name: Bag(
            part.array("base", np.float32, (matrix.shape[1],), 1e-12, 1),
            part.number("mass", *PRIOR_RANGE),
            part.number("weight", *WEIGHT_RANGE),
        )
        for part, (name, matrix) in zip(parts, counts.items(), strict=True)
    }
    n_tokens = sum(int(matrix.sum(dtype=np.int64)) for matrix in counts.values())
    paths = _paths(section, "paths", (len(items), None))
    parts, vectors = section.sections("vector_modes"), items.vector_modes
    names = [part.text("name") for part in parts]
    section.require(names == list(vectors), "vector_modes", "must be the items'")
    clouds = {
        name: _cloud(part, mode.vectors.shape[1], paths.shape[1])
        for part, (name, mode) in zip(parts, vectors.items(), strict=True)
    }
    chains = section.sections("chains")
    section.require(1 <= len(chains) <= MAX_CHAINS, "chains", f"must number 1 to {MAX_CHAINS}")
    samples = [
        Sample(
            _paths(chain, "seats", paths.shape),
            chain.array("levels", np.uint8, (n_tokens,), 0, paths.shape[1] - 1),
        )
        for chain in chains
    ]
    n_topics, seats = int(paths.max()) + 1, samples[0].seats
    shown = np.unique(seats[seats[:, -1] < n_topics], axis=0)
    agree = np.array_equal(shown, np.unique(paths, axis=0))
    section.require(agree, "paths", "must be those of the first chain")
    section.section("settings")
    names = list(section.texts("names", n_topics))
    forest = Forest(items, bags, clouds, samples, n_topics)
    return FittedTree(forest, paths, names, section.value("settings"))


def _cloud(part: Section, width: int, depth: int) -> Cloud:
    axes = part.array("axes", np.float32, (width, None))
    part.require(axes.size, "axes", "must not be empty")
    centre = part.array("centre", np.float32, axes.shape[1:])
    spreads = part.array("spreads", np.float64, (depth, len(centre)), 0, 1e30)
    return Cloud(Projection(axes, centre, None), spreads, part.number("weight", *WEIGHT_RANGE))


def _paths(section: Section, key: str, shape: tuple[int | None, ...]) -> Ints:
    """Paths that make a tree: the root is 0, ids have no gaps, and a node has one place."""
    paths = section.array(key, np.int32, shape, low=0)
    section.require(2 <= paths.shape[1] <= MAX_DEPTH, key, f"must have 2 to {MAX_DEPTH} levels")
    ids = np.unique(paths)
    edges = sum(
        len(np.unique(paths[:, level].astype(np.int64) << 32 | paths[:, level + 1]))
        for level in range(paths.shape[1] - 1)
    )
    is_tree = not paths[:, 0].any() and ids[-1] == len(ids) - 1 == edges
    section.require(is_tree, key, "must form a tree")
    return paths
