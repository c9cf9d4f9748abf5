"""What every model shares, whatever it reads: its settings, topics, file and facts."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from html import escape
from importlib.metadata import version
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from topicgrove import __version__, progress
from topicgrove.data.topics import TopicList, TopicTree
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.storage.atomic import StrPath, check_output
from topicgrove.storage.container import FORMAT_VERSION, write_grove
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import resolved
from topicgrove.storage.section import Section
from topicgrove.training.executor import count_jobs
from topicgrove.training.loop import Record

MAX_SEED = 2**32 - 1


class Model(BaseEstimator, ABC):
    _name: ClassVar[str]  # In the registry and the file.

    n_jobs: int | None
    random_state: Any
    verbose: Any
    history_: list[Record]
    _versions: dict[str, str]

    @property
    @abstractmethod
    def topics_(self) -> TopicTree | TopicList:
        """The topics, with their names, sizes and likeliest words."""

    @property
    @abstractmethod
    def n_topics_(self) -> int:
        """Their ids run from 0 to one less than this."""

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of `transform`'s columns, which `rename` does not change: topic_0, topic_1…"""
        return np.array([f"topic_{id}" for id in range(self.n_topics_)], object)

    def rename(self, topic: int, name: str) -> Self:
        """Give a topic your own name. It shows everywhere, and `save` keeps it."""
        self._set_name(self._topic_id(topic), checks.topic_name(name))
        return self

    def save(self, path: StrPath) -> None:
        """Write a .grove file, which `topicgrove.load` opens. It appears whole or not at all."""
        self._check_fitted()
        state = {
            "model": self._name,
            "settings": self._settings_state(),
            "versions": self._versions,
            "history": self.history_,
            "folder": str(resolved(path).parent),
        }
        check_output(path, is_model=True)
        with file_lock(path):
            write_grove(path, state | self._state())

    def info(self) -> dict[str, Any]:
        """The settings as the fit resolved them, the versions, and a hash of the data."""
        self._check_fitted()
        return {
            "model": self._name,
            **self._info(),
            "sweeps": len(self.history_),
            "versions": {**self._versions, "file_format": FORMAT_VERSION},
        }

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "history_")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted model shows its topics."""
        shown: dict[str, str] = super()._repr_mimebundle_(**options)
        if self.__sklearn_is_fitted__():
            shown["text/html"] = (
                f"<p><code>{escape(repr(self))}</code></p>{self.topics_._repr_html_()}"
            )
        return shown

    @abstractmethod
    def _set_name(self, topic: int, name: str) -> None: ...

    @abstractmethod
    def _state(self) -> dict[str, Any]: ...

    @abstractmethod
    def _open(self, state: Section) -> None:
        """The reverse of `_state`, with every value checked."""

    @abstractmethod
    def _info(self) -> dict[str, Any]: ...

    def _finish(self, history: list[Record]) -> Self:
        """A fit ends with this."""
        self.history_, self._versions = history, dict(_installed())
        return self

    def _take(self, settings: Mapping[str, Any]) -> None:
        """scikit-learn reads an estimator's settings from its own signature."""
        for name in self._get_param_names():
            setattr(self, name, settings[name])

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
        if not isinstance(self.verbose, int):  # scikit-learn's users write a number.
            checks.one_of("verbose", self.verbose, ["auto", True, False])

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _topic_id(self, given: int) -> int:
        return checks.whole("The topic's id", given, 0, self.n_topics_ - 1)

    def _own(self, resolved: Mapping[str, Any]) -> dict[str, Any]:
        """Of a family's settings, those that this model takes."""
        return {key: resolved[key] for key in resolved if key in self._get_param_names()}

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
        self._open(state)
        return self


@cache
def _installed() -> dict[str, str]:
    others = {name: version(name) for name in ("numpy", "scikit-learn", "numba")}
    return {"topicgrove": __version__, **others}
