"""The three trees: how they are fitted, grown and read back."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.data.edits import renamed
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.models.bags import token_bags
from topicgrove.models.fitted import FittedModel
from topicgrove.models.protocols import Fit, ModelFamily, Params
from topicgrove.models.provenance import installed_versions
from topicgrove.models.registry import Trait
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.settings import Settings
from topicgrove.models.tree.state import Floats
from topicgrove.models.tree.stored import posterior_from
from topicgrove.storage.section import Section
from topicgrove.training.run import Run


class Family(ModelFamily):
    def check(self, params: Params) -> Settings:
        return Settings.check(params)

    def fit(self, items: Collection, params: Params, run: Run) -> Fit:
        from topicgrove.models.naming.trees import warn_if_degenerate
        from topicgrove.models.tree.fitting import sample_trees  # Only a fit needs Numba.

        settings, bags = self.check(params), token_bags(items, self.merges_modes)
        posterior, pivot, history = sample_trees(items, bags, settings, run)
        ranked, chances = posterior.likeliest(items)
        posterior = posterior.numbered(ranked[:, 0])
        warn_if_degenerate(items.source, Taxonomy.from_paths(posterior.paths))
        priors: dict[str, Any] = {**posterior.bags, **posterior.clouds}
        resolved = asdict(settings) | {
            "mode_weights": {name: prior.weight for name, prior in priors.items()},
            "mode_masses": {name: prior.mass for name, prior in posterior.bags.items()},
            "pivot": pivot,
        }
        return Fit(posterior, resolved, history, _names(posterior, chances[:, 0]))

    def from_state(self, state: Section, items: Collection, n_topics: int) -> TreePosterior:
        return posterior_from(state, items, token_bags(items, self.merges_modes), n_topics)


def grow_tree(fitted: FittedModel, later: Collection, params: Params, run: Run) -> FittedModel:
    """Return the tree with the new items among `later`. `params` only say when to stop."""
    from topicgrove.features.growing import grow_features
    from topicgrove.models.tree.growing import add_items  # Only a fit needs Numba.

    old, names, provenance = fitted.posterior, fitted.names or (), fitted.provenance
    assert isinstance(old, TreePosterior)
    fixed = {
        "depth": old.paths.shape[1],
        "mode_weights": {name: prior.weight for name, prior in old.bags.items()},
        "mode_masses": {name: prior.mass for name, prior in old.bags.items()},
    }
    stop = {name: params[name] for name in ("max_iter", "tol")}
    settings = Settings.check({**params, **fitted.settings, **fixed, **stop})
    featurizer, items = grow_features(fitted.featurizer, fitted.items, later, n_jobs=run.n_jobs)
    if len(items) == len(fitted.items):  # Still, pictures may have moved.
        return replace(fitted, items=items, posterior=replace(old, items=items))
    bags = token_bags(items, Trait.MERGES_MODES in fitted.entry.traits)
    posterior, certainty, history = add_items(old, items, bags, settings, run)
    masses = {name: prior.mass for name, prior in posterior.bags.items()}
    added = _names(posterior, certainty, renamed(names, provenance.edits))[len(names) :]
    return FittedModel(
        replace(provenance, history=provenance.history + history, versions=installed_versions()),
        fitted.settings | {"mode_masses": masses},
        featurizer,
        items,
        posterior,
        (*names, *added),
    )


def _names(
    posterior: TreePosterior, certainty: Floats, fixed: Sequence[str] = ()
) -> tuple[str, ...]:
    from topicgrove.models.naming.names import name_topics

    taxonomy = Taxonomy.from_paths(posterior.paths)
    return tuple(name_topics(posterior.items, taxonomy, certainty, fixed))
