"""A fitted model of items, with all that queries derive from it."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.edits import Rename
from topicgrove.data.guide import guided_names
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.data.topics import TopicList, TopicTree, with_edits
from topicgrove.models.fitted import FittedModel
from topicgrove.models.protocols import FlatTopicModel, Mixture, TreeTopicModel
from topicgrove.models.provenance import Provenance
from topicgrove.numerics.blas import one_thread
from topicgrove.queries import curation
from topicgrove.queries.cache import Cache
from topicgrove.queries.predictor import Predictor
from topicgrove.queries.search import Searcher
from topicgrove.storage.section import Section
from topicgrove.storage.topics import topics_from, topics_state

_PREPARED_MODES = 2  # Of words. A search in any further mode prepares that by itself.
_NO_SCORE = -2.0  # What a file holds for NaN.


class Index:
    """Owns the caches. Each result is made on first use, or read from the model's file."""

    def __init__(self, model: FittedModel, stored: Section | None = None) -> None:
        self.model, self.n_jobs = model, 1
        self._stored = stored if stored is not None and stored.version > 1 else None
        self._cache = Cache(self._stored and self._stored.section("index"))
        self._searched: tuple[Any, Searcher] | None = None
        self.predictor = self._new_predictor()

    @classmethod
    def from_state(cls, state: Section) -> Self:
        return cls(FittedModel.from_state(state), state)

    def __copy__(self) -> Self:
        return type(self)(self.model, self._stored)

    def __reduce__(self) -> tuple[type[Self], tuple[FittedModel]]:
        """A pickle holds the model, and none of the caches."""
        return type(self), (self.model,)

    @property
    def items(self) -> Collection:
        return self.model.items

    @property
    def provenance(self) -> Provenance:
        return self.model.provenance

    @property
    def n_topics(self) -> int:
        return self.model.posterior.n_topics

    def info(self) -> dict[str, Any]:
        return self.model.info()

    def edit(self, edit: Rename) -> None:
        self.model = replace(self.model, provenance=self.provenance.edited(edit))

    def featurise(self, X: Any) -> Collection:
        return self.model.featurise(X, self.n_jobs)

    @cached_property
    def flat(self) -> FlatTopicModel | None:
        """The posterior, if the topics are a list."""
        return posterior if isinstance(posterior := self.model.posterior, FlatTopicModel) else None

    @cached_property
    def proportions(self) -> NDArray[np.float32]:
        """Fitted items × topics, of a list."""
        assert self.flat is not None
        return self.flat.proportions(self.items, self.n_jobs).astype(np.float32)

    @cached_property
    def informed(self) -> NDArray[np.bool_]:
        """Which fitted items have a mode that shapes the topics."""
        return self.items.without(self.model.unread_modes).informed

    @property
    def taxonomy(self) -> Taxonomy:
        topics = self.plain_topics
        return self._unnamed.named([topics[id].name for id in range(len(topics))])

    @property
    def plain_topics(self) -> TopicTree | TopicList:
        """The topics with only the fields that every model's have."""
        return with_edits(self._plain_topics, self.provenance.edits)

    @property
    def topics(self) -> TopicTree | TopicList:
        edits = self.provenance.edits
        return with_edits(self._topics, edits) if edits else self._topics

    def typicality(self) -> curation.Scores:
        """Return fitted items × levels: the cosine with the other items of the topic there."""
        paths = self._unnamed.paths

        def build() -> dict[str, Any]:
            rooted = np.pad(paths, ((0, 0), (1, 0))) if self.flat else paths
            scores = curation.typicality(self.predictor.space, rooted)[:, -paths.shape[1] :]
            return {"cosines": np.nan_to_num(scores, nan=_NO_SCORE)}

        def read(state: Section) -> curation.Scores:
            scores = state.array("cosines", np.float32, paths.shape, _NO_SCORE, 1)
            return np.where(scores < -1, np.nan, scores)

        return self._cache.get(("typicality",), build, read)

    def also_in(self, rows: NDArray[np.intp]) -> csr_array:
        """Return these fitted items × a tree's topics: their large shares off their own paths."""
        mixtures = cast(TreeTopicModel, self.model.posterior).mixtures(self.items.take(rows))
        return self._unnamed.outside_shares(rows, mixtures)

    def searcher(self, within: Any) -> Searcher:
        """Return the searcher of these items, or of the fitted ones. The last one is kept."""
        is_unchanging = isinstance(within, Collection | None)  # A list or a frame may be edited.
        if self._searched is None or self._searched[0] is not within or not is_unchanging:
            self._searched = within, Searcher(self.predictor, self.featurise(within))
        return self._searched[1]

    def to_state(self) -> dict[str, Any]:
        """Return the model's state, with all that the usual queries need."""
        prepared = self._stored.section("index").to_state() if self._stored else self._prepared
        return self.model.to_state() | {
            "topics": topics_state(self._plain_topics),
            "index": prepared,
        }

    @cached_property
    def _prepared(self) -> dict[str, Any]:
        """It starts afresh on one thread, so that the file depends on the fitted model alone."""
        self._cache, self._searched = Cache(), None
        self.predictor = predictor = self._new_predictor()
        with progress.task("Preparing for queries"), one_thread():
            self.typicality()
            predictor.duplicates.fitted_groups()
            for mode in self.items.word_modes[:_PREPARED_MODES]:
                predictor.prepare(predictor.target(mode))
        return self._cache.to_state()

    def _new_predictor(self) -> Predictor:
        return Predictor(self.items, cast(Mixture, self.model.posterior), self._cache)

    @cached_property
    def _unnamed(self) -> Taxonomy:
        if self.flat:
            return Taxonomy.from_proportions(self.proportions)
        return Taxonomy.from_paths(cast(TreeTopicModel, self.model.posterior).paths)

    @cached_property
    def _plain_topics(self) -> TopicTree | TopicList:
        if self._stored is not None:
            topics = topics_from(self._stored.section("topics"))
            is_sound = len(topics) == self.n_topics and isinstance(topics, TopicList) == bool(
                self.flat
            )
            self._stored.require(is_sound, "topics", "must be the model's")
            return topics
        from topicgrove.models.naming import lists, trees

        guided = [Rename(*pair) for pair in guided_names(self.model.settings).items()]
        if self.flat is None:
            tree = trees.describe(self.items, self._unnamed.named(self.model.names or ()))
            return with_edits(tree, guided)
        listed = lists.describe(self.items, self.proportions, self.informed, self.flat.topic_words)
        pairs = zip(self.flat.prefixes(), listed, strict=True)
        each = (replace(topic, name=prefix + topic.name) for prefix, topic in pairs)
        return with_edits(TopicList(each, listed.mode), guided)

    @cached_property
    def _topics(self) -> TopicTree | TopicList:
        if self.flat and isinstance(topics := self._plain_topics, TopicList):
            return self.flat.extend(topics, lambda: self.proportions, self.model.settings)
        return self._plain_topics
