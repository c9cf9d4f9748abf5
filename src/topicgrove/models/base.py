"""What the models of items share: the way from raw input to modes, and those in the file."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from topicgrove.answers.mixture import Mixture
from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, VectorMode
from topicgrove.features.featurizer import Featurizer, fit_features
from topicgrove.models.model import Model
from topicgrove.readers.memory import as_collection
from topicgrove.storage.collection import collection_from, collection_state, fingerprint
from topicgrove.storage.section import Section
from topicgrove.training.loop import Record, Watch


class Estimator(Model):
    """A family adds its settings, how it learns from modes, and how it stores what it learned."""

    items_: Collection
    _featurizer: Featurizer

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a Collection, a data frame, texts, a count matrix, or a dict of those by mode.

        `y` is ignored. A fit that fails leaves the estimator as it was.
        """
        return self._fit(X, None)

    def _fit(self, X: Any, watching: Callable[[Featurizer], Watch[Mixture]] | None) -> Self:
        """`watching` gets the fit's modes, and says how to look at the model between sweeps."""
        self._check_settings()
        seed = self._seed()
        with self._working() as n_jobs:
            given = self._adapt(as_collection(X))
            featurizer, items = fit_features(given, seed=seed, n_jobs=n_jobs)
            watch = None if watching is None else watching(featurizer)
            history = self._learn(items, seed, n_jobs, watch)
        self.items_, self._featurizer = items, featurizer
        return self._finish(history)

    def _state(self) -> dict[str, Any]:
        return {
            "items": collection_state(self.items_),
            "featurizer": self._featurizer.to_state(),
            "fitted": self._fitted_state(),
        }

    def _open(self, state: Section) -> None:
        self._featurizer = Featurizer.from_state(state.section("featurizer"))
        self.items_ = collection_from(state.section("items"))
        agree = self._featurizer.matches(self.items_)
        state.require(len(self.items_) and agree, "items", "must be in the fitted modes")
        self._restore(state.section("fitted"))

    def _info(self) -> dict[str, Any]:
        modes = {
            name: {"kind": mode.kind, "items": int(mode.present.sum()), **_sizes(mode)}
            for name, mode in self.items_.modes.items()
        }
        return {
            "source": self.items_.source,
            "items": len(self.items_),
            "data_sha256": fingerprint(self.items_),
            "modes": modes,
            **self._facts(),
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.input_tags.string = True
        return tags

    @abstractmethod
    def _learn(
        self, items: Collection, seed: int, n_jobs: int, watch: Watch[Mixture] | None
    ) -> list[Record]:
        """Fit the featurised items, and return the history."""

    @abstractmethod
    def _fitted_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def _restore(self, fitted: Section) -> None:
        """The reverse of `_fitted_state`, with every value checked against `items_`."""

    @abstractmethod
    def _facts(self) -> dict[str, Any]:
        """The family's part of `info`."""

    def _adapt(self, collection: Collection) -> Collection:
        """The paper describes pictures by SIFT alone."""
        if getattr(self, "preset", None) == "paper" and collection.options.features is None:
            return replace(collection, options=replace(collection.options, features=("sift",)))
        return collection

    def _featurised(self, X: Any) -> Collection:
        """New items in the fitted modes; with None, the fitted items."""
        self._check_fitted()
        if X is None or X is self.items_:
            return self.items_
        with self._working() as n_jobs:
            return self._featurizer.apply(as_collection(X, like=self.items_), n_jobs=n_jobs)


def _sizes(mode: Mode) -> dict[str, Any]:
    if isinstance(mode, VectorMode):
        return {"width": mode.vectors.shape[1], "encoder": mode.encoder}
    return {"words": len(mode.vocabulary), "tokens": int(mode.counts.sum(dtype=np.int64))}
