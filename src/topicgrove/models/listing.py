"""What the models share whose topics are a list, and whose items each mix them."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.answers import curation
from topicgrove.data.collection import Collection
from topicgrove.data.shots import HISTOGRAM
from topicgrove.data.survey import WordsByTopic
from topicgrove.data.topics import Proportions, TopicList
from topicgrove.errors import InputError, warn
from topicgrove.models.exploring import Exploring
from topicgrove.models.naming.lists import describe, likeliest_words
from topicgrove.storage.section import Section
from topicgrove.storage.tables import Results

_SURVEY_WORDS = 20


class Listed(Protocol):
    """What a fit learned. It is also an `answers.mixture.Mixture` or `answers.opinion.Opinion`."""

    def proportions(self, items: Collection, n_jobs: int) -> NDArray[np.float64]:
        """Featurised items × topics, with rows that sum to 1."""

    def topic_words(self, mode: str) -> NDArray[np.float32]:
        """A token mode's words × topics, with columns that sum to 1."""


class Listing(Exploring):
    """A subclass's `_learn` ends with `_keep`, and it says how to store what it learned."""

    _reads_vectors: ClassVar[bool] = False
    _caches = (*Exploring._caches, "_mixed", "_described")

    _fitted: Listed
    _resolved: dict[str, Any]
    _names: list[str | None]  # [topic]: what `rename` gave.
    # Both are made on first use, since they read all fitted items.
    _mixed: NDArray[np.float32] | None = None
    _described: TopicList | None = None

    @abstractmethod
    def _learned_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def _learned_from(self, fitted: Section, n_topics: int) -> Listed:
        """The reverse of `_learned_state`, with every value checked."""

    def _keep(self, fitted: Listed, n_topics: int, resolved: Mapping[str, Any]) -> None:
        self._fitted, self._resolved = fitted, self._own(resolved)
        self._names, self._mixed, self._described = [None] * n_topics, None, None

    def _fitted_state(self) -> dict[str, Any]:
        return {"settings": self._resolved, "names": self._names, **self._learned_state()}

    def _restore(self, fitted: Section) -> None:
        names = fitted.optional_texts("names")
        fitted.require(names, "names", "must be one for each topic")
        fitted.section("settings")
        self._keep(self._learned_from(fitted, len(names)), len(names), fitted.value("settings"))
        self._names = list(names)

    def _facts(self) -> dict[str, Any]:
        return {"settings": dict(self._resolved), "topics": len(self._names)}

    def _mixture(self) -> Any:
        return self._fitted

    def _coordinates(self, items: Collection, n_jobs: int) -> NDArray[np.float64]:
        """What `transform` gives."""
        return self._fitted.proportions(items, n_jobs)

    def _check_vectors(self, items: Collection) -> None:
        """For a model that reads tokens alone."""
        if not items.token_modes:
            raise InputError(
                f"{items.source} has only vectors, and {self._name} needs words or visual words. "
                "Use h-symcorr-lda, or give --features sift,color."
            )
        given = (name for name in items.vector_modes if not (items.shots and name == HISTOGRAM))
        if vectors := ", ".join(map(repr, given)):
            warn(
                f"{self._name} finds its topics in tokens alone. The vectors {vectors} serve only "
                "to find similar items, for annotate, search and classify."
            )

    @property
    def topics_(self) -> TopicList:
        """The topics, with their names, sizes, mean shares and likeliest words."""
        self._check_fitted()
        if self._described is None:
            self._described = self._describe()
        pairs = zip(self._described, self._names, strict=True)
        named = (topic if name is None else replace(topic, name=name) for topic, name in pairs)
        return TopicList(named, self._described.mode)

    @property
    def n_topics_(self) -> int:
        """Their ids run from 0 to one less than this."""
        self._check_fitted()
        return len(self._names)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Items × topics: each item's proportions or, in a harmonium and in LSI, its strengths,
        which may be negative. Column `i` is the topic with id `i`."""
        items = self._featurised(X)
        with self._working() as n_jobs:
            return self._coordinates(items, n_jobs)

    def place(self, X: Any = None) -> Results[Proportions]:
        """Each item's id and its row of `transform`. Without `X`, the fitted items'."""
        items = self._featurised(X)
        with self._working() as n_jobs:
            rows = self._coordinates(items, n_jobs).tolist()
        return Results(map(Proportions, items.ids, rows, self._informed(items).tolist()))

    def _describe(self) -> TopicList:
        """A model that knows more of its topics gives each as a subclass of `Topic`."""
        items, words = self.items_, self._fitted.topic_words
        return describe(items, self._fitted_proportions(), self._informed(items), words)

    def _fitted_proportions(self) -> NDArray[np.float32]:
        if self._mixed is None:
            with self._working() as n_jobs:
                self._mixed = self._fitted.proportions(self.items_, n_jobs).astype(np.float32)
        return self._mixed

    def _unread_modes(self) -> list[str]:
        return [] if self._reads_vectors else list(self.items_.vector_modes)

    def _informed(self, items: Collection) -> NDArray[np.bool_]:
        return items.without(self._unread_modes()).informed

    def _set_name(self, topic: int, name: str) -> None:
        self._names = [name if at == topic else old for at, old in enumerate(self._names)]

    def _paths(self) -> NDArray[np.int32]:
        return self._fitted_proportions().argmax(axis=1).astype(np.int32)[:, None]

    def _typicality(self) -> curation.Scores:
        under_a_root = np.pad(self._paths(), ((0, 0), (1, 0)))
        return curation.typicality(self._predictor().space, under_a_root)[:, 1:]

    def _belonging(self, topic: int, typicality: curation.Scores) -> curation.Scores:
        return self._fitted_proportions()[:, topic] * self._informed(self.items_)

    def _sample(self, fit: curation.Scores, size: int) -> tuple[NDArray[np.intp], csr_array]:
        proportions = self._fitted_proportions() * self._informed(self.items_)[:, None]
        return curation.sample_mixtures(proportions, fit, size)

    def _survey_words(self) -> WordsByTopic:
        words = {
            name: likeliest_words(mode, self._fitted.topic_words(name), _SURVEY_WORDS)
            for name, mode in self.items_.token_modes.items()
            if mode.readable
        }
        return {i: {name: words[name][i] for name in words} for i in range(self.n_topics_)}

    def _profiles(
        self, level: int | None
    ) -> tuple[list[int], NDArray[np.integer], NDArray[np.floating]]:
        if level is not None:
            raise InputError(f"The topics of {self._name} have no levels. Leave out `level`.")
        return list(range(self.n_topics_)), np.arange(len(self.items_)), self._fitted_proportions()
