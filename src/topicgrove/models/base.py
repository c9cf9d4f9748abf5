"""What every estimator shares: its way from raw input to modes, its file, and its facts."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from topicgrove import __version__, progress
from topicgrove.answers.mixture import Mixture
from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, VectorMode
from topicgrove.errors import InputError
from topicgrove.features.featurizer import Featurizer, fit_features
from topicgrove.models import checks
from topicgrove.readers.memory import as_collection
from topicgrove.storage.atomic import StrPath
from topicgrove.storage.collection import collection_from, collection_state, fingerprint
from topicgrove.storage.container import FORMAT_VERSION, write_grove
from topicgrove.storage.section import Section
from topicgrove.training.executor import count_jobs
from topicgrove.training.loop import Record, Watch

MAX_SEED = 2**32 - 1


class Estimator(BaseEstimator, ABC):
    """A family adds its settings, how it learns from modes, and how it stores what it learned."""

    _name: ClassVar[str]  # In the registry and the file.

    n_jobs: int | None
    random_state: Any
    verbose: Any
    items_: Collection
    history_: list[dict[str, float]]
    _featurizer: Featurizer
    _versions: dict[str, str]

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
            self.history_ = self._learn(items, seed, n_jobs, watch)
        self.items_, self._featurizer = items, featurizer
        self._versions = dict(_installed())
        return self

    def save(self, path: StrPath) -> None:
        """Write a .grove file, which `topicgrove.load` opens. It appears whole or not at all."""
        self._check_fitted()
        state = {
            "model": self._name,
            "settings": self._settings_state(),
            "versions": self._versions,
            "history": self.history_,
            "items": collection_state(self.items_),
            "featurizer": self._featurizer.to_state(),
            "fitted": self._fitted_state(),
        }
        write_grove(path, state)

    def info(self) -> dict[str, Any]:
        """The settings as the fit resolved them, the versions, and a hash of the data."""
        self._check_fitted()
        modes = {
            name: {"kind": mode.kind, "items": int(mode.present.sum()), **_sizes(mode)}
            for name, mode in self.items_.modes.items()
        }
        return {
            "model": self._name,
            "source": self.items_.source,
            "items": len(self.items_),
            "data_sha256": fingerprint(self.items_),
            "modes": modes,
            **self._facts(),
            "sweeps": len(self.history_),
            "versions": {**self._versions, "file_format": FORMAT_VERSION},
        }

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "items_")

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

    def _check_settings(self) -> None:
        """Refuse bad settings before any long work."""
        if not isinstance(self.random_state, np.random.RandomState | None):
            checks.whole("random_state (--seed)", self.random_state, 0, MAX_SEED)
        self._check_run_settings()

    def _check_run_settings(self) -> None:
        if self.n_jobs is not None and not checks.whole(
            "n_jobs (--jobs)", self.n_jobs, -1024, 1024
        ):
            raise InputError("n_jobs (--jobs) is 0. Give a number of threads, or -1 for all cores.")
        checks.one_of("verbose", self.verbose, ["auto", True, False])

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(MAX_SEED, dtype=np.int64))
        return secrets.randbits(32) if self.random_state is None else int(self.random_state)

    @contextmanager
    def _working(self) -> Iterator[int]:
        """Show progress as `verbose` says, and yield the number of threads."""
        self._check_run_settings()
        with progress.shown(self.verbose):
            yield count_jobs(self.n_jobs)

    def _featurised(self, X: Any) -> Collection:
        """New items in the fitted modes; with None, the fitted items."""
        self._check_fitted()
        if X is None or X is self.items_:
            return self.items_
        with self._working() as n_jobs:
            return self._featurizer.apply(as_collection(X, like=self.items_), n_jobs=n_jobs)

    def _settings_state(self) -> dict[str, Any]:
        """The settings as JSON. Threads and progress belong to a run, so no file holds them."""

        def plain(value: Any) -> Any:
            if isinstance(value, np.random.RandomState):
                return None
            if isinstance(value, np.ndarray | np.generic):
                return value.tolist()
            return dict(value) if isinstance(value, Mapping) else list(value)

        settings = {k: v for k, v in self.get_params().items() if k not in ("n_jobs", "verbose")}
        return json.loads(json.dumps(settings, default=plain))

    @classmethod
    def _from_state(cls, state: Section) -> Self:
        self = cls()
        given = state.section("settings")
        self.set_params(
            **{key: given.value(key) for key in state.value("settings").keys() & self.get_params()}
        )
        self._versions, self.history_ = state.value("versions"), state.value("history")
        state.section("versions")
        for record in state.sections("history"):
            record.number("seconds")
        self._featurizer = Featurizer.from_state(state.section("featurizer"))
        self.items_ = collection_from(state.section("items"))
        agree = self._featurizer.matches(self.items_)
        state.require(len(self.items_) and agree, "items", "must be in the fitted modes")
        self._restore(state.section("fitted"))
        return self


@cache
def _installed() -> dict[str, str]:
    others = {name: version(name) for name in ("numpy", "scikit-learn", "numba")}
    return {"topicgrove": __version__, **others}


def _sizes(mode: Mode) -> dict[str, Any]:
    if isinstance(mode, VectorMode):
        return {"width": mode.vectors.shape[1], "encoder": mode.encoder}
    return {"words": len(mode.vocabulary), "tokens": int(mode.counts.sum(dtype=np.int64))}
