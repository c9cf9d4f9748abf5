"""A fitted model of items, as a value: how it is made from a collection, and how it is stored."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.edits import renamed
from topicgrove.data.modes import Mode, VectorMode
from topicgrove.data.replay import ABSENT
from topicgrove.errors import InputError, warn
from topicgrove.features.featurizer import Featurizer
from topicgrove.models import checks
from topicgrove.models.completion import completion_scores
from topicgrove.models.protocols import Mixture, Params, Posterior
from topicgrove.models.provenance import Provenance
from topicgrove.models.registry import ModelEntry, Trait
from topicgrove.numerics.arrays import Ints
from topicgrove.readers.origin import with_paths
from topicgrove.storage.collection import collection_from, collection_state, fingerprint, relocated
from topicgrove.storage.inputs import moved_with, protect_items, protect_source
from topicgrove.storage.section import Section
from topicgrove.training.run import Run


class Growth(NamedTuple):
    """What a tree has to remember once items have come and gone."""

    topic_ids: Ints  # [node of the posterior]
    parents: Ints  # [topic]: of all that there ever were, and ABSENT for the ids of edits.
    is_recent: NDArray[np.bool_]  # [item]: it joined an older leaf, and may yet open its own.


@dataclass(frozen=True, eq=False)
class FittedModel:
    provenance: Provenance
    settings: dict[str, Any]  # As the fit resolved them.
    featurizer: Featurizer
    items: Collection  # In the modes of the fit.
    posterior: Posterior
    names: tuple[str, ...] | None = None  # Of a tree's topics, which keep them as the tree grows.
    growth: Growth | None = None

    @property
    def entry(self) -> ModelEntry:
        return self.provenance.entry

    @property
    def topic_ids(self) -> Ints:
        """The id of each of the posterior's topics."""
        usual = np.arange(self.posterior.n_topics, dtype=np.int32)
        return usual if self.growth is None else self.growth.topic_ids

    @property
    def unread_modes(self) -> list[str]:
        """The modes that serve to find neighbours, and tell the model itself nothing."""
        return [] if self.posterior.reads_vectors else list(self.items.vector_modes)

    def featurise(self, X: Any, n_jobs: int) -> Collection:
        """Return new items in the fitted modes or, for None, the fitted items."""
        if X is None or X is self.items:
            return self.items
        from topicgrove.readers.memory import as_collection  # It loads every reader.

        return self.featurizer.apply(as_collection(X, like=self.items), n_jobs=n_jobs)

    def score(self, items: Collection, n_jobs: int) -> NDArray[np.float64]:
        """A list of topics of tokens is scored by completion, and any other in its own way."""
        own = self.posterior
        is_list = Trait.LIST in self.entry.traits and not own.reads_vectors
        if is_list and isinstance(own, Mixture) and not self.provenance.has_first_score:
            return completion_scores(own, items)
        return own.score(items, n_jobs)

    def word_mode(self, mode: str | None) -> str:
        """Return the mode of tokens that was asked for or, by default, the most telling one."""
        if mode is not None:
            return checks.mode_name("--mode", mode, list(self.items.token_modes))
        if names := self.items.word_modes:
            return "tags" if "tags" in self.items.token_modes else names[0]
        raise InputError(
            "The model was fitted without words. Fit it on items with tags or text, or on pictures "
            "with --features siglip2."
        )

    @property
    def caption_mode(self) -> str | None:
        """The words that describe the items: their tags, or the text beside their pictures."""
        kinds = {mode.kind for mode in self.items.modes.values()}
        described = kinds & {"text", "counts"} and kinds & {"visual", "vectors"}
        return self.word_mode(None) if "tags" in kinds or described else None

    def info(self) -> dict[str, Any]:
        modes = {
            name: {"kind": mode.kind, "items": int(mode.present.sum()), **_sizes(mode)}
            for name, mode in self.items.modes.items()
        }
        facts = {"source": self.items.source, "items": len(self.items)}
        facts |= {"data_sha256": fingerprint(self.items), "modes": modes}
        facts |= {"settings": dict(self.settings)}
        if Trait.LIST in self.entry.traits:
            facts["topics"] = self.posterior.n_topics
        return self.provenance.info(facts | self.posterior.info())

    def to_state(self) -> dict[str, Any]:
        names = self.names or renamed([None] * self.posterior.n_topics, self.provenance.edits)
        return self.provenance.to_state() | {
            "items": collection_state(self.items),
            "featurizer": self.featurizer.to_state(),
            "fitted": {
                "settings": self.settings,
                "names": list(names),
                "growth": self.growth and self.growth._asdict(),
                **self.posterior.to_state(),
            },
        }

    @classmethod
    def from_state(cls, state: Section) -> Self:
        provenance, fitted = Provenance.from_state(state), state.section("fitted")
        featurizer = Featurizer.from_state(state.section("featurizer"))
        stored = collection_from(state.section("items"))
        items = relocated(stored, state)
        if items.origin:
            follow = partial(
                _followed, state, has_moved=items.root != stored.root or not items.pictures
            )
            items = replace(items, origin=with_paths(items.origin, follow))
        pattern = "metadata.*" if items.pictures else "*"
        items = replace(items, inputs=protect_source(state, items.inputs, items.source, pattern))
        is_sound = len(items) and featurizer.matches(items)
        state.require(is_sound, "items", "must be in the fitted modes")
        n_topics, settings = len(fitted.optional_texts("names")), fitted.section("settings")
        for heading in settings.sections("guide") if settings.has("guide") else ():
            heading.text("name")
            heading.require("topic" in heading.to_state(), "topic", "must be given")
            if heading.has("topic"):
                heading.integer("topic", 0, n_topics - 1)
        growth = (
            _growth_from(fitted.section("growth"), n_topics, len(items))
            if fitted.has("growth")
            else None
        )
        n_nodes = n_topics if growth is None else len(growth.topic_ids)
        posterior = provenance.entry.open_family().from_state(fitted, items, n_nodes)
        names = fitted.texts("names") if Trait.TREE in provenance.entry.traits else None
        protect_items(items)
        return cls(
            provenance, fitted.value("settings"), featurizer, items, posterior, names, growth
        )


def _followed(state: Section, path: str, has_moved: bool) -> str:
    """Return where a source lies that may have moved along with the model's file."""
    moved = moved_with(state, path)
    return moved if os.path.exists(moved) and (has_moved or not os.path.exists(path)) else path  # noqa: PTH110


def _growth_from(part: Section, n_topics: int, n_items: int) -> Growth:
    ids = part.array("topic_ids", np.int32, (None,), 0, n_topics - 1)
    parents = part.array("parents", np.int32, (n_topics,), ABSENT)
    is_sound = (parents < np.arange(n_topics)).all() and (parents[ids] != ABSENT).all()
    part.require(is_sound, "parents", "must form a tree")
    return Growth(ids, parents, part.array("is_recent", np.bool_, (n_items,)))


def fit_model(entry: ModelEntry, given: Collection, params: Params, run: Run) -> FittedModel:
    """Choose the modes of a collection, and fit a model to them."""
    with entry.open_family().preparing(params, run):
        return _fit_model(entry, given, params, run)


def _fit_model(entry: ModelEntry, given: Collection, params: Params, run: Run) -> FittedModel:
    from topicgrove.features.distributed import spread_over
    from topicgrove.features.fitting import fit_features  # Only a fit needs these.
    from topicgrove.readers.guide import read_guide

    given = with_default_features(entry, given, params)
    if "guide" in params:
        params = {**params, "guide": read_guide(params["guide"], given)}
    with spread_over(run.client):
        featurizer, items = fit_features(given, seed=run.seed, n_jobs=run.n_jobs)
    if run.checkpoints:
        guide = hashlib.sha256(ascii(params.get("guide")).encode()).hexdigest()[:12]
        guided = {"the hash of the guide": guide} if params.get("guide") else {}
        run.checkpoints.match("data", _data_facts(items) | guided)
    if Trait.CHECKPOINTS not in entry.traits:
        warn_of_idle_cluster(entry, items, run)
    posterior, resolved, history, names = entry.open_family().fit(items, params, run)
    resolved = {**resolved, "random_state": run.seed}
    settings = {key: value for key, value in resolved.items() if key in params}
    return FittedModel(Provenance(entry, history), settings, featurizer, items, posterior, names)


def with_default_features(entry: ModelEntry, items: Collection, params: Params) -> Collection:
    """Return the items with the model's own choice of features, unless the user has made one."""
    usual = entry.open_family().default_features(items, params)
    if items.options.pictures.features is None and usual:
        return replace(items, options=items.options.updated(features=usual))
    return items


def warn_of_idle_cluster(entry: ModelEntry, items: Collection, run: Run) -> None:
    """Call this from a fit that does not sweep on the cluster."""
    if run.client is not None and not items.picture_modes:
        warn(f"This {entry.name} learns on this machine, so the cluster has nothing to do.")


def _data_facts(items: Collection) -> dict[str, Any]:
    """Return enough to say how two collections differ."""
    facts = {"the number of items": len(items), "the list of modes": ", ".join(items.modes)}
    facts["the hash of the ids"] = fingerprint(replace(items, modes={}))[:12]
    for name, mode in items.modes.items():
        facts[f"the width of {name!r}"] = mode.rows.shape[1]
        alone = replace(items, ids=(), modes={name: mode})
        facts[f"the hash of {name!r}"] = fingerprint(alone)[:12]
    return facts


def _sizes(mode: Mode) -> dict[str, Any]:
    if isinstance(mode, VectorMode):
        return {"width": mode.vectors.shape[1], "encoder": mode.encoder}
    return {"words": len(mode.vocabulary), "tokens": int(mode.counts.sum(dtype=np.int64))}
