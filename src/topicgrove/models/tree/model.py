"""The three trees: how they are fitted, grown and read back."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.edits import renamed
from topicgrove.data.guide import Guide, guided_names, lineage, outcome
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.errors import InputError, warn
from topicgrove.models.bags import token_bags
from topicgrove.models.checks import PRIOR_RANGE, stored_chains, stored_projection
from topicgrove.models.fitted import FittedModel
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.models.provenance import installed_versions
from topicgrove.models.registry import Trait
from topicgrove.models.tree.gaussian import GaussianPrior
from topicgrove.models.tree.leaves import DirichletPrior
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import MAX_DEPTH, WEIGHT_RANGE, Settings
from topicgrove.models.tree.state import Sample
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.storage.section import Section
from topicgrove.training.run import Run


class Family(ModelFamily):
    def check(self, params: Params) -> Settings:
        return Settings.check(params)

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        from topicgrove.features.seeds import warn_of_unsupported
        from topicgrove.models.naming.trees import warn_if_degenerate
        from topicgrove.models.tree.fitting import max_level_nodes, sample_trees  # Loads Numba.
        from topicgrove.models.tree.guide import heading_nodes

        settings, bags = self.check(params), token_bags(items, self.merges_modes)
        guide = params.get("guide") or []
        if guide:
            _check_guide(guide, settings, max_level_nodes(bags, settings.depth))
        posterior, pivot, history, assignment = sample_trees(items, bags, settings, guide, run)
        ranked, chances = posterior.likeliest(items)
        paths, topics = ranked[:, 0], {}
        if assignment is not None:
            paths[assignment.is_sure] = posterior.paths[assignment.is_sure]
        posterior = posterior.numbered(paths)
        if assignment is not None:
            topics = heading_nodes(guide, assignment.headings, posterior.paths)
            fitting = {at for at in range(len(guide)) if len(lineage(guide, at)) < settings.depth}
            warn_of_unsupported(guide, fitting - topics.keys(), items)
        warn_if_degenerate(items.source, Taxonomy.from_paths(posterior.paths))
        priors: dict[str, Any] = {**posterior.word_priors, **posterior.vector_priors}
        resolved = asdict(settings) | {
            "mode_weights": {name: prior.weight for name, prior in priors.items()},
            "mode_masses": {name: prior.mass for name, prior in posterior.word_priors.items()},
            "pivot": pivot,
            "guide": outcome(guide, topics),
        }
        names = _names(posterior, chances[:, 0], guided_names(resolved))
        return Fit(posterior, resolved, history, names)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> TreePosterior:
        return posterior_from(state, items, token_bags(items, self.merges_modes), n_topics)


def grow_tree(fitted: FittedModel, later: Collection, params: Params, run: Run) -> FittedModel:
    """Return the tree with the new items among `later`. `params` only say when to stop."""
    from topicgrove.features.incremental import grow_features
    from topicgrove.models.tree.incremental import add_items  # Only a fit needs Numba.

    old, names, provenance = fitted.posterior, fitted.names or (), fitted.provenance
    assert isinstance(old, TreePosterior)
    fixed = {
        "depth": old.paths.shape[1],
        "mode_weights": {name: prior.weight for name, prior in old.word_priors.items()},
        "mode_masses": {name: prior.mass for name, prior in old.word_priors.items()},
    }
    stop = {name: params[name] for name in ("max_iter", "tol")}
    settings = Settings.check({**params, **fitted.settings, **fixed, **stop})
    featurizer, items = grow_features(fitted.featurizer, fitted.items, later, n_jobs=run.n_jobs)
    if len(items) == len(fitted.items):  # Still, pictures may have moved.
        return replace(fitted, items=items, posterior=replace(old, items=items))
    bags = token_bags(items, Trait.MERGES_MODES in fitted.entry.traits)
    posterior, certainty, history = add_items(old, items, bags, settings, run)
    masses = {name: prior.mass for name, prior in posterior.word_priors.items()}
    added = _names(posterior, certainty, dict(enumerate(renamed(names, provenance.edits))))[
        len(names) :
    ]
    return FittedModel(
        replace(provenance, history=provenance.history + history, versions=installed_versions()),
        fitted.settings | {"mode_masses": masses},
        featurizer,
        items,
        posterior,
        (*names, *added),
    )


def _check_guide(guide: Guide, settings: Settings, max_nodes: int) -> None:
    if settings.start != "ward":
        raise InputError(
            'A guide needs start="ward", which the paper\'s preset lacks. Leave out one of them.'
        )
    if len(guide) > max_nodes // 2:
        raise InputError(
            f"The guide has {len(guide):,} headings, and a tree with so many words has room for "
            f"{max_nodes // 2:,}. Keep the broad headings, or raise --min-df."
        )
    levels = max(len(lineage(guide, heading)) for heading in range(len(guide)))
    if levels >= settings.depth:
        warn(
            f"The guide has {levels} levels, and the tree has {settings.depth - 1} below its root, "
            "so the deepest headings get no topics and pass their items up. "
            f"Give --depth {min(levels + 1, MAX_DEPTH)} for more."
        )


def _names(
    posterior: TreePosterior, certainty: Doubles, fixed: Mapping[int, str]
) -> tuple[str, ...]:
    from topicgrove.models.naming.names import name_topics

    taxonomy = Taxonomy.from_paths(posterior.paths)
    return tuple(name_topics(posterior.items, taxonomy, certainty, fixed))


def posterior_from(
    section: Section, items: Collection, counts: Mapping[str, csr_array], n_topics: int
) -> TreePosterior:
    """Read a tree's posterior from a .grove file."""
    parts = section.sections("modes")
    section.require([p.text("name") for p in parts] == list(counts), "modes", "must be the items'")
    word_priors = {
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
    vector_priors = {
        name: _gaussian_prior(part, mode.vectors.shape[1], paths.shape[1])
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
    shown = samples[0].paths[samples[0].paths[:, -1] < n_topics]
    agree = np.array_equal(_leaf_paths(shown), _leaf_paths(paths))
    section.require(agree, "paths", "must be those of the first chain")
    return TreePosterior(items, word_priors, vector_priors, samples, paths)


def _leaf_paths(paths: Ints) -> Ints:
    return paths[np.unique(paths[:, -1], return_index=True)[1]]


def _gaussian_prior(part: Section, width: int, depth: int) -> GaussianPrior:
    projection = stored_projection(part, width)
    spreads = part.array("spreads", np.float64, (depth, len(projection.centre)), 0, 1e30)
    return GaussianPrior(projection, spreads, part.number("weight", *WEIGHT_RANGE))


def _paths(section: Section, key: str, shape: tuple[int | None, ...]) -> Ints:
    """Read paths that make a tree: the root is 0, ids have no gaps, and a node has one place."""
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
