"""What every estimator has, whatever it reads: its settings, topics, file and facts."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from html import escape
from itertools import starmap
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from topicgrove import progress
from topicgrove.data.answers import field_names
from topicgrove.data.edits import Edit, EditRecord, checked_name
from topicgrove.data.topics import TopicList, TopicTree
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.provenance import Provenance
from topicgrove.models.registry import MODELS, ModelEntry
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import write_grove
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import StrPath, resolved
from topicgrove.storage.section import Section
from topicgrove.storage.tables import Results

MAX_SEED = 2**32 - 1


class ModelIndex(Protocol):
    """A fitted model with its caches: `queries.index.Index`, or the bilingual one."""

    n_jobs: int

    @property
    def provenance(self) -> Provenance: ...

    @property
    def n_topics(self) -> int: ...

    @property
    def topics(self) -> TopicTree | TopicList: ...

    def checked_topic(self, given: Any) -> int: ...

    def set_edits(self, edits: Sequence[Edit]) -> None: ...

    def info(self) -> dict[str, Any]: ...

    def to_state(self) -> dict[str, Any]: ...


AnyIndex = TypeVar("AnyIndex", bound=ModelIndex)


class Estimator(BaseEstimator, Generic[AnyIndex]):
    _name: ClassVar[str]  # In the registry and the file.
    _index_type: ClassVar[Any]

    n_jobs: int | None
    random_state: Any
    verbose: Any
    _index: AnyIndex

    @property
    def topics_(self) -> Any:
        """The topics, with their names, sizes and likeliest words: a `TopicTree` or `TopicList`."""
        with self._working() as index:
            return index.topics

    @property
    def n_topics_(self) -> int:
        """The number of topics' ids, which run from 0. An id outlives a merged or emptied topic."""
        return index_of(self).n_topics

    @property
    def history_(self) -> list[dict[str, float]]:
        """A record for each sweep of the fit, with its `seconds` and `log_likelihood`."""
        return index_of(self).provenance.history

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of `transform`'s columns, which `rename` does not change: topic_0…"""
        return np.array([f"topic_{id}" for id in range(self.n_topics_)], object)

    def rename(self, topic: int, name: str) -> Self:
        """Give a topic your own name. It shows everywhere, and `save` keeps it."""
        return self._edited(Edit.rename(index_of(self).checked_topic(topic), checked_name(name)))

    @property
    def edits_(self) -> Results[EditRecord]:
        """The changes that were made to the topics, in order."""
        edits = enumerate(index_of(self).provenance.edits, 1)
        return Results(starmap(EditRecord.of, edits), field_names(EditRecord))

    def undo(self) -> Self:
        """Take back the last of the `edits_`."""
        if not (edits := index_of(self).provenance.edits):
            raise InputError("The model has no edit to undo.")
        self._index.set_edits(edits[:-1])
        return self

    def save(self, path: StrPath) -> None:
        """Write a .grove file, which `topicgrove.load` opens. It appears whole or not at all.

        The first save also prepares what queries need, so that they answer at once from the file.
        """
        with self._working() as index:
            check_output(path, is_model=True)
            state = {"settings": plain_settings(self), "folder": str(resolved(path).parent)}
            state |= index.to_state()
        with file_lock(path):
            write_grove(path, state)

    def info(self) -> dict[str, Any]:
        """Return the settings as the fit resolved them, the versions, and a hash of the data."""
        facts, own = index_of(self).info(), self._get_param_names()
        return facts | {"settings": {k: v for k, v in facts["settings"].items() if k in own}}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_index")

    def __getstate__(self) -> dict[str, Any]:
        """A copy gets an index of its own, so that renaming its topics leaves ours alone."""
        own = {"_index": copy(self._index)} if self.__sklearn_is_fitted__() else {}
        return super().__getstate__() | own

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted model shows its topics."""
        shown: dict[str, str] = super()._repr_mimebundle_(**options)
        if self.__sklearn_is_fitted__():
            shown["text/html"] = (
                f"<p><code>{escape(repr(self))}</code></p>{self.topics_._repr_html_()}"
            )
        return shown

    def _edited(self, edit: Edit) -> Self:
        self._index.set_edits([*self._index.provenance.edits, edit])
        return self

    def _take(self, settings: Mapping[str, Any]) -> None:
        """Keep the arguments of `__init__`, whose signature scikit-learn reads."""
        for name in self._get_param_names():
            setattr(self, name, settings[name])

    def _check_settings(self) -> None:
        """Refuse bad settings before any long work."""
        if not isinstance(self.random_state, np.random.RandomState | None):
            checks.whole("random_state (--seed)", self.random_state, 0, MAX_SEED)
        self._count_jobs()

    def _count_jobs(self) -> int:
        if not isinstance(self.verbose, int):  # scikit-learn's users write a number.
            checks.one_of("verbose", self.verbose, ["auto", True, False])
        return checks.jobs(self.n_jobs)

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(MAX_SEED, dtype=np.int64))
        return secrets.randbits(32) if self.random_state is None else int(self.random_state)

    @contextmanager
    def _working(self) -> Iterator[AnyIndex]:
        """Yield the index, with this estimator's threads and progress."""
        index_of(self).n_jobs = self._count_jobs()
        with progress.shown(self.verbose):
            yield self._index

    @classmethod
    def _from_state(cls, state: Section) -> Self:
        self, given = cls(), state.section("settings")
        known = state.value("settings").keys() & self.get_params()
        self.set_params(**{key: given.value(key) for key in known})
        self._index = cls._index_type.from_state(state)
        return self


def index_of(estimator: Estimator[AnyIndex]) -> AnyIndex:
    """Return an estimator's fitted model with its caches. This is how other packages reach it."""
    if not estimator.__sklearn_is_fitted__():
        raise NotFittedError(f"This {type(estimator).__name__} is not fitted yet. Call fit first.")
    return estimator._index


def entry_of(estimator: Estimator) -> ModelEntry:
    return MODELS[estimator._name]


def plain_settings(estimator: Estimator) -> dict[str, Any]:
    """Return the settings as JSON. Threads and progress belong to a run, so they are left out."""

    def plain(value: Any) -> Any:
        if isinstance(value, np.random.RandomState):
            return None
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        return dict(value) if isinstance(value, Mapping) else list(value)

    settings = {k: v for k, v in estimator.get_params().items() if k not in ("n_jobs", "verbose")}
    return json.loads(json.dumps(settings, default=plain))
