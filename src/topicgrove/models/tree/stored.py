"""Read a tree's posterior from a .grove file."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.models.checks import PRIOR_RANGE, stored_chains
from topicgrove.models.tree.gaussian import GaussianPrior
from topicgrove.models.tree.leaves import DirichletPrior
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import MAX_DEPTH, WEIGHT_RANGE
from topicgrove.models.tree.state import Ints, Sample
from topicgrove.numerics.projection import Projection
from topicgrove.storage.section import Section


def posterior_from(
    section: Section, items: Collection, counts: Mapping[str, csr_array], n_topics: int
) -> TreePosterior:
    parts = section.sections("modes")
    section.require([p.text("name") for p in parts] == list(counts), "modes", "must be the items'")
    bags = {
        name: DirichletPrior(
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
    samples = [
        Sample(
            _paths(chain, "seats", paths.shape),
            chain.array("levels", np.uint8, (n_tokens,), 0, paths.shape[1] - 1),
        )
        for chain in stored_chains(section)
    ]
    section.require(n_topics == paths.max() + 1, "names", "must be one for each topic")
    shown = samples[0].seats[samples[0].seats[:, -1] < n_topics]
    agree = np.array_equal(_leaf_paths(shown), _leaf_paths(paths))
    section.require(agree, "paths", "must be those of the first chain")
    return TreePosterior(items, bags, clouds, samples, paths)


def _leaf_paths(paths: Ints) -> Ints:
    return paths[np.unique(paths[:, -1], return_index=True)[1]]


def _cloud(part: Section, width: int, depth: int) -> GaussianPrior:
    axes = part.array("axes", np.float32, (width, None))
    part.require(axes.size, "axes", "must not be empty")
    centre = part.array("centre", np.float32, axes.shape[1:])
    spreads = part.array("spreads", np.float64, (depth, len(centre)), 0, 1e30)
    return GaussianPrior(
        Projection(axes, centre, None), spreads, part.number("weight", *WEIGHT_RANGE)
    )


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
