"""The three trees: how they are fitted, grown and read back."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.edits import renamed
from topicgrove.data.guide import Guide, guided_names, lineage, outcome
from topicgrove.data.replay import ABSENT
from topicgrove.data.taxonomy import Taxonomy, leaf_paths
from topicgrove.errors import InputError, warn
from topicgrove.features.featurizer import Featurizer
from topicgrove.models.bags import token_bags
from topicgrove.models.checks import PRIOR_RANGE, stored_chains, stored_projection
from topicgrove.models.fitted import FittedModel, Growth
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.models.provenance import installed_versions
from topicgrove.models.registry import Trait
from topicgrove.models.tree.gaussian import GaussianPrior
from topicgrove.models.tree.leaves import DirichletPrior
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import MAX_DEPTH, WEIGHT_RANGE, Settings
from topicgrove.models.tree.state import Ids, Sample
from topicgrove.numerics.arrays import Ints
from topicgrove.numerics.blocks import dense_blocks
from topicgrove.storage.section import Section
from topicgrove.training.run import Run
from topicgrove.training.worker import import_ahead

_NAMING_ITEMS = 100_000


class Family(ModelFamily):
    def check(self, params: Params) -> Settings:
        return Settings.check(params)

    def preparing(self, params: Params, run: Run) -> AbstractContextManager[None]:
        from topicgrove.models.tree.sweep import visit
        from topicgrove.numerics.jit import compiling_ahead

        if run.client is not None:
            import_ahead(run.client, "topicgrove.models.tree.fitting")
        if run.n_jobs == 1 or self.check(params).sampler == "serial":
            return nullcontext()
        return compiling_ahead(visit, "topicgrove.models.tree.precompile")

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        from topicgrove.features.seeds import warn_of_unsupported
        from topicgrove.models.naming.trees import warn_if_degenerate
        from topicgrove.models.tree import passes
        from topicgrove.models.tree.fitting import max_level_nodes, sample_trees  # Loads Numba.
        from topicgrove.models.tree.guide import heading_nodes

        settings, bags = self.check(params), token_bags(items, self.merges_modes)
        guide = params.get("guide") or []
        if guide:
            _check_guide(guide, settings, max_level_nodes(bags, settings.depth))
        # A checkpoint of the first release has all items, in four chains.
        is_old = bool(
            run.checkpoints and run.checkpoints.state and run.checkpoints.state.version == 1
        )
        rows = None if is_old or settings.start != "ward" else passes.sampled_rows(items, run.seed)
        seen = items if rows is None else items.take(rows)
        if not is_old:
            settings = settings.thrifty(params, seen, rows is not None)
        posterior, pivot, history, assignment = sample_trees(
            seen, token_bags(seen, self.merges_modes), settings, guide, run
        )
        topics = {}
        if rows is None:
            ranked, chances = posterior.likeliest(items)
            paths, certainty = ranked[:, 0], chances[:, 0]
            if assignment is not None:
                paths[assignment.is_sure] = posterior.paths[assignment.is_sure]
        else:
            with run.executor() as executor:
                posterior = passes.extend(posterior, items, self.merges_modes, run.seed, executor)
            paths, certainty = posterior.paths, np.ones(len(items), np.float32)
        posterior = posterior.numbered(paths)
        if assignment is not None:
            topics = heading_nodes(
                guide,
                assignment.headings,
                posterior.paths if rows is None else posterior.paths[rows],
            )
            fitting = {at for at in range(len(guide)) if len(lineage(guide, at)) < settings.depth}
            warn_of_unsupported(guide, fitting - topics.keys(), items)
        warn_if_degenerate(items.source, taxonomy := Taxonomy.from_paths(posterior.paths))
        resolved = asdict(settings) | _per_mode(posterior)
        resolved |= {"pivot": pivot, "guide": outcome(guide, topics)}
        names = _names(items, taxonomy, certainty, guided_names(resolved))
        return Fit(posterior, resolved, history, names)

    def from_state(self, state: Section, items: Collection, n_topics: int) -> TreePosterior:
        return posterior_from(state, items, token_bags(items, self.merges_modes), n_topics)


def update_tree(
    fitted: FittedModel,
    featurizer: Featurizer,
    items: Collection,
    places: Ids,
    may_leave: NDArray[np.bool_],
    first_id: int,
    params: Params,
    run: Run,
) -> FittedModel:
    """Return the tree of these items. Topics keep their ids, and new ones start at `first_id`.

    `places` has the old row whose path each item keeps, or -1. An item that `may_leave`, and came
    after the fit, can still go to a new leaf. `params` only say when to stop.
    """
    from topicgrove.models.tree.incremental import update_posterior  # Only a fit needs Numba.

    old, provenance = fitted.posterior, fitted.provenance
    assert isinstance(old, TreePosterior)
    if (places < 0).all():
        raise InputError(f"{items.source} has none of the model's items. Fit it anew.")
    bags = token_bags(items, Trait.MERGES_MODES in fitted.entry.traits)
    known = {name: prior for name, prior in old.word_priors.items() if name in bags}
    fixed = {
        "depth": old.paths.shape[1],
        "mode_weights": {name: prior.weight for name, prior in known.items()},
        "mode_masses": {name: prior.mass for name, prior in known.items()},
        "pivot": fitted.settings.get("pivot") if known else "auto",
    }
    stop = {name: params[name] for name in ("max_iter", "tol")}
    chosen = {**params, **fitted.settings, **fixed, **stop}
    settings = Settings.check({name: chosen[name] for name in params})
    was_recent = (
        np.zeros(len(old.paths), bool) if fitted.growth is None else fitted.growth.is_recent
    )
    is_recent = (places < 0) | was_recent[places]
    posterior, nodes, history = update_posterior(
        old, items, bags, places, may_leave & is_recent, settings, run
    )

    is_new = nodes < 0
    ids = np.where(is_new, first_id + is_new.cumsum() - 1, fitted.topic_ids[nodes]).astype(np.int32)
    before = fitted.growth.parents if fitted.growth else Taxonomy.from_paths(old.paths).parents
    parents = np.full(max(len(before), ids.max() + 1), ABSENT, np.int32)
    parents[: len(before)], paths = before, ids[posterior.paths]
    parents[paths[:, 1:]] = paths[:, :-1]
    names = [*(fitted.names or ()), *[""] * (len(parents) - len(before))]
    if is_new.any():
        shown = enumerate(renamed(names, provenance.edits))
        given = {topic: name for topic, name in shown if topic < first_id}
        found = _names(
            items, Taxonomy.from_leaves(parents.clip(-1), paths[:, -1]), np.ones(len(items)), given
        )
        names[first_id:] = found[first_id:]
    return FittedModel(
        replace(provenance, history=provenance.history + history, versions=installed_versions()),
        fitted.settings | _per_mode(posterior),
        featurizer,
        items,
        posterior,
        tuple(names),
        Growth(ids, parents, is_recent & ~is_new[posterior.paths[:, -1]]),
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
    items: Collection, taxonomy: Taxonomy, certainty: NDArray[np.floating], fixed: Mapping[int, str]
) -> tuple[str, ...]:
    from topicgrove.models.naming.names import name_topics

    if len(items) > _NAMING_ITEMS:
        rows = taxonomy.even_sample(_NAMING_ITEMS)
        items, certainty = items.take(rows), certainty[rows]
        taxonomy = Taxonomy.from_leaves(taxonomy.parents, taxonomy.leaves[rows])
    return tuple(name_topics(items, taxonomy, certainty, fixed))


def _per_mode(posterior: TreePosterior) -> dict[str, dict[str, float]]:
    """Return the settings that a fit resolves for each mode."""
    priors: dict[str, Any] = {**posterior.word_priors, **posterior.vector_priors}
    return {
        "mode_weights": {name: prior.weight for name, prior in priors.items()},
        "mode_masses": {name: prior.mass for name, prior in posterior.word_priors.items()},
    }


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
    n_tokens = sum(int(matrix.data.sum(dtype=np.int64)) for matrix in counts.values())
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
    first = leaf_paths(samples[0].paths)
    agree = np.array_equal(first[first[:, -1] < n_topics], leaf_paths(paths))
    section.require(agree, "paths", "must be those of the first chain")
    return TreePosterior(items, word_priors, vector_priors, samples, paths)


def _gaussian_prior(part: Section, width: int, depth: int) -> GaussianPrior:
    projection = stored_projection(part, width)
    spreads = part.array("spreads", np.float64, (depth, len(projection.centre)), 0, 1e30)
    return GaussianPrior(projection, spreads, part.number("weight", *WEIGHT_RANGE))


def _paths(section: Section, key: str, shape: tuple[int | None, ...]) -> Ints:
    """Read paths that make a tree: the root is 0, ids have no gaps, and a node has one place."""
    paths = section.array(key, np.int32, shape, low=0)
    section.require(2 <= paths.shape[1] <= MAX_DEPTH, key, f"must have 2 to {MAX_DEPTH} levels")
    section.require(paths.max() < paths.size, key, "must form a tree")
    own = leaf_paths(paths)
    ids = np.unique(own)
    edges = sum(
        len(np.unique(own[:, level].astype(np.int64) << 32 | own[:, level + 1]))
        for level in range(paths.shape[1] - 1)
    )
    is_tree = not own[:, 0].any() and ids[-1] == len(ids) - 1 == edges
    is_tree = is_tree and all(
        (own[own[:, -1].searchsorted(part[:, -1])] == part).all() for part in dense_blocks(paths)
    )
    section.require(is_tree, key, "must form a tree")
    return paths
