"""A fitted model of items, with all that queries derive from it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.edits import Edit, checked_topic, given_names, only_rename
from topicgrove.data.findings import DuplicateGroup
from topicgrove.data.guide import guided_names
from topicgrove.data.packed import RowsById
from topicgrove.data.relations import regrouped
from topicgrove.data.replay import Outline
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.data.topics import TopicList, TopicTree, with_names
from topicgrove.models.fitted import FittedModel
from topicgrove.models.protocols import FlatTopicModel, TreeTopicModel
from topicgrove.models.provenance import Provenance
from topicgrove.numerics import scratch
from topicgrove.numerics.blas import one_thread
from topicgrove.queries import curation
from topicgrove.queries.cache import Cache
from topicgrove.queries.duplicates.groups import Found
from topicgrove.queries.duplicates.links import Links
from topicgrove.queries.duplicates.listing import list_duplicates
from topicgrove.queries.duplicates.pictures import Compared
from topicgrove.queries.facets import Facets
from topicgrove.queries.predictor import Predictor
from topicgrove.queries.search import Searcher
from topicgrove.storage.section import Section
from topicgrove.storage.tables import Results
from topicgrove.storage.topics import topics_from, topics_state

REFERENCE_ITEMS = 50_000  # Of a large tree: its sample, and each of its parts.
_PREPARED_MODES = 2  # Of words. A search in any further mode prepares that by itself.
_NO_SCORE = -2.0  # What a file holds for NaN.


class Index:
    """Owns the caches. Each result is made on first use, or read from the model's file."""

    def __init__(self, model: FittedModel, stored: Section | None = None) -> None:
        self.model = model
        self._stored = stored if stored is not None and stored.version > 1 else None
        self._cache = Cache(self._stored and self._stored.section("index"))
        self._searched: tuple[Any, Searcher] | None = None
        self._n_jobs = 1

    @property
    def n_jobs(self) -> int:
        return self._n_jobs

    @n_jobs.setter
    def n_jobs(self, n_jobs: int) -> None:
        self._n_jobs = n_jobs
        if "predictor" in vars(self):
            self.predictor.duplicates.n_jobs = n_jobs

    @property
    def is_large(self) -> bool:
        """Whether this is a tree of so many items that queries work on parts of them."""
        return not self.flat and scratch.is_large(len(self.items))

    @cached_property
    def reference(self) -> Any:
        """The posterior that reads other items. A large tree's has a sample's counts."""
        posterior: Any = self.model.posterior
        return posterior.of_rows(self.reference_rows) if self.is_large else posterior

    @cached_property
    def reference_rows(self) -> NDArray[np.intp]:
        if not self.is_large:
            return np.arange(len(self.items))
        return self.fitted_outline.taxonomy.even_sample(REFERENCE_ITEMS)

    @cached_property
    def predictor(self) -> Predictor:
        fitted = self.reference.items if self.is_large else self.items
        predictor = Predictor(fitted, self.reference, self._cache)
        predictor.duplicates.n_jobs = self._n_jobs
        return predictor

    @cached_property
    def rows(self) -> Mapping[str, int]:
        """Each fitted item's row, by its id."""
        return RowsById(self.items.ids) if self.is_large else self.predictor.fitted_rows

    def parts(self, mixed: bool = False) -> Iterator[tuple[NDArray[np.intp], Collection]]:
        """Yield all items with their rows. A large tree yields them a few neighbouring leaves at a
        time or, if `mixed`, in parts that each have some of all."""
        if not self.is_large:
            yield np.arange(len(self.items)), self.items
            return
        tree, n_parts = self.taxonomy, -(-len(self.items) // REFERENCE_ITEMS)
        order = np.argsort(np.lexsort(tree.lineages.T[::-1]).argsort()[tree.leaves], kind="stable")
        parts = (
            [order[at::n_parts] for at in range(n_parts)]
            if mixed
            else np.array_split(order, n_parts)
        )
        with progress.task("Going through the items", len(order)) as advance:
            for rows in map(np.sort, parts):
                yield rows, self.items.take(rows)
                advance(len(rows))

    def find_duplicates(self) -> Found:
        """Link the fitted items as their files are now."""
        links, ranks = [], np.empty(len(self.items), np.int32)
        for rows, items in self.parts():
            found = self.predictor.duplicates.find(items, opens_all=True)
            if items is self.items:
                return found
            links.append((rows[found.links.pairs], found.links.kinds))
            ranks[rows] = found.ranks
        return Found(Links.of(*links), ranks, Compared.nothing())

    def duplicate_groups(self, kind: str | None = None) -> Results[DuplicateGroup]:
        return list_duplicates(self.find_duplicates(), self.items.ids, kind)

    def are_spare(self) -> NDArray[np.bool_]:
        """Which fitted items have a better duplicate, as far as the model's file knows."""
        if self.is_large:
            return np.zeros(len(self.items), bool)
        return self.predictor.duplicates.groups(self.items).are_spare()

    def succeed(self, earlier: "Index") -> Self:
        """Take over an earlier index's threads, and what it has learned from the pictures."""
        self.n_jobs = earlier.n_jobs
        if not (self.is_large or earlier.is_large):
            self.predictor.duplicates.earlier = earlier.predictor.duplicates.known()
        return self

    @classmethod
    def from_state(cls, state: Section) -> Self:
        return cls(FittedModel.from_state(state), state)

    def __copy__(self) -> Self:
        return type(self)(self.model, self._stored)

    def with_items(self, items: Collection) -> Self:
        """Return the index of the same items under other ids or paths. What was prepared holds."""
        posterior = replace(self.model.posterior, items=items)  # type: ignore[type-var]
        return type(self)(replace(self.model, items=items, posterior=posterior), self._stored)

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
        """The number of ids, with those whose topics are gone."""
        return len(self.outline.parents)

    def info(self) -> dict[str, Any]:
        facts = self.model.info()
        if self.is_plain:
            return facts
        levels = np.bincount([topic.level for topic in self.plain_topics]).tolist()
        return facts | ({"topics": levels[0]} if self.flat else {"topics_per_level": levels})

    def checked_topic(self, given: Any) -> int:
        """Return the id of a topic, which may be hidden."""
        if self.is_plain:
            return checked_topic(given, self.model.posterior.n_topics)
        return checked_topic(given, set(np.flatnonzero(self.outline.existing).tolist()))

    def set_edits(self, edits: Sequence[Edit]) -> None:
        """Change the log, and forget all that follows from it."""
        before, outline = self.provenance.edits, vars(self).get("outline")
        self.model = replace(self.model, provenance=replace(self.provenance, edits=tuple(edits)))
        for name in ("outline", "proportions", "taxonomy", "_edited_topics", "_edited_typicality"):
            vars(self).pop(name, None)
        if outline is not None and tuple(edits[: len(before)]) == before:
            self.outline = outline.after(edits[len(before) :])

    def featurise(self, X: Any) -> Collection:
        return self.model.featurise(X, self.n_jobs)

    @cached_property
    def flat(self) -> FlatTopicModel | None:
        """The posterior, if the topics are a list."""
        return posterior if isinstance(posterior := self.model.posterior, FlatTopicModel) else None

    @property
    def is_plain(self) -> bool:
        """Whether the topics are the posterior's own, but for their names."""
        return self.model.growth is None and only_rename(self.provenance.edits)

    @cached_property
    def fitted_outline(self) -> Outline:
        """The topics before any edit."""
        model, named = self.model, set(guided_names(self.model.settings))
        if self.flat:
            names = [topic.name for topic in self._fitted_topics]
            return Outline(np.full(len(names), -1, np.int32), names, np.empty(0, np.int32), named)
        paths = model.topic_ids[cast(TreeTopicModel, model.posterior).paths]
        parents = model.growth.parents if model.growth else Taxonomy.from_paths(paths).parents
        return Outline(parents, list(model.names or ()), paths[:, -1], named)

    @cached_property
    def outline(self) -> Outline:
        """The topics after all edits."""
        try:
            outline = self.fitted_outline.after(self.provenance.edits)
        except (IndexError, ValueError):
            if self._stored is not None:
                self._stored.require(False, "edits", "do not fit the topics")
            raise
        return outline

    @cached_property
    def proportions(self) -> NDArray[np.float32]:
        """Fitted items × topics, of a list."""
        return self.merged(self._fitted_proportions)

    @property
    def fitted_leaves(self) -> NDArray[np.intp]:
        """Each fitted item's largest topic in a list, before any edit."""
        return self._fitted_proportions.argmax(axis=1)

    def merged(self, columns: NDArray) -> NDArray:
        """Apply a list's edits to rows × topics: merged topics add up, and hidden ones are 0."""
        if self.is_plain:
            return columns
        heirs = self.outline.heirs
        return columns @ (np.eye(len(heirs), dtype=columns.dtype)[heirs] * self.outline.shown)

    def topic_words(self, mode: str) -> NDArray[np.float32]:
        """Return words × topics of a list. A merged topic mixes its parts by their shares."""
        assert self.flat is not None
        if self.is_plain:
            return self.flat.topic_words(mode)
        shares = np.array([topic.share for topic in self._fitted_topics], np.float32) + 1e-9
        return self.merged(self.flat.topic_words(mode) * shares) / np.maximum(
            self.merged(shares), 1e-30
        )

    @cached_property
    def informed(self) -> NDArray[np.bool_]:
        """Which fitted items have a mode that shapes the topics."""
        return self.items.without(self.model.unread_modes).informed

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """All topics with their items, also the hidden ones."""
        if not self.flat:
            return self.outline.taxonomy
        least = 0 if self.is_plain else np.float32(1e-30) * self.outline.shown
        return Taxonomy.from_proportions(self.proportions + least).named(self.outline.names)

    @property
    def plain_topics(self) -> TopicTree | TopicList:
        """The shown topics, with only the fields that every model's have."""
        if not self.is_plain:
            return self._edited_topics
        return with_names(self._fitted_topics, given_names(self.provenance.edits))

    @property
    def topics(self) -> TopicTree | TopicList:
        if self.is_plain:
            names = given_names(self.provenance.edits)
            return with_names(self._extended_topics, names) if names else self._extended_topics
        edited, fitted = self._edited_topics, self._extended_topics
        if isinstance(edited, TopicList) and isinstance(fitted, TopicList):
            return regrouped(fitted, edited, self.outline.heirs.tolist())
        return edited

    def typicality(self) -> curation.Scores:
        """Return fitted items × levels: the cosine with the other items of the topic there."""
        if only_rename(self.provenance.edits):
            return self.fitted_typicality()
        return self._edited_typicality

    @cached_property
    def facets(self) -> Facets:
        return Facets(self.items)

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
            "topics": topics_state(self._fitted_topics),
            "index": prepared,
        }

    @cached_property
    def _prepared(self) -> dict[str, Any]:
        """It starts afresh on one thread, so that the file depends on the fitted model alone."""
        known, self._cache, self._searched = self.predictor.duplicates.known(), Cache(), None
        del self.predictor
        (predictor := self.predictor).duplicates.earlier = known
        with one_thread():
            predictor.duplicates.groups(predictor.fitted)
        with progress.task("Preparing for queries"), one_thread():
            self.fitted_typicality()
            for mode in self.items.word_modes[:_PREPARED_MODES]:
                predictor.prepare(predictor.target(mode), with_neighbours=not self.is_large)
        return self._cache.to_state()

    def fitted_typicality(self) -> curation.Scores:
        """Return the same before any edit, which the model's file holds."""

        def paths() -> NDArray[np.int32]:
            if self.flat:
                return Taxonomy.from_proportions(self._fitted_proportions).paths
            return cast(TreeTopicModel, self.model.posterior).paths

        def build() -> dict[str, Any]:
            return {"cosines": np.nan_to_num(self._typicality(paths()), False, _NO_SCORE)}

        def read(state: Section) -> curation.Scores:
            shape = (len(self.items), 1 if self.flat else paths().shape[1])
            scores = state.array("cosines", np.float32, shape, _NO_SCORE, 1)
            return np.where(scores < -1, np.nan, scores) if scores.min() < -1 else scores

        return self._cache.get(("typicality",), build, read)

    @cached_property
    def _edited_typicality(self) -> curation.Scores:
        return self._typicality(self.taxonomy.paths)

    def _typicality(self, paths: NDArray[np.int32]) -> curation.Scores:
        if self.is_large:
            known = paths[self.reference_rows]
            return curation.typicality_by_sample(
                self.predictor.space, known, self.items, paths, self.n_jobs
            )
        rooted = np.pad(paths, ((0, 0), (1, 0))) if self.flat else paths
        return curation.typicality(self.predictor.space, rooted)[:, -paths.shape[1] :]

    @cached_property
    def _fitted_proportions(self) -> NDArray[np.float32]:
        assert self.flat is not None
        return self.flat.proportions(self.items, self.n_jobs).astype(np.float32)

    @cached_property
    def _fitted_topics(self) -> TopicTree | TopicList:
        """The topics before any edit, which the file lists."""
        if self._stored is not None:
            topics = topics_from(self._stored.section("topics"))
            is_sound = isinstance(topics, TopicList) == bool(self.flat)
            is_sound &= set(self.model.topic_ids.tolist()) <= set(topics.ids)
            is_sound &= bool(self.model.growth) or len(topics) == self.model.posterior.n_topics
            self._stored.require(is_sound, "topics", "must be the model's")
            return topics
        from topicgrove.models.naming import lists, trees

        if self.flat is None:
            return trees.describe(self.items, self.fitted_outline)
        listed = lists.describe(
            self.items, self._fitted_proportions, self.informed, self.flat.topic_words
        )
        pairs = zip(self.flat.prefixes(), listed, strict=True)
        each = (replace(topic, name=prefix + topic.name) for prefix, topic in pairs)
        return with_names(TopicList(each, listed.mode), guided_names(self.model.settings))

    @cached_property
    def _extended_topics(self) -> TopicTree | TopicList:
        if self.flat and isinstance(topics := self._fitted_topics, TopicList):
            return self.flat.extend(topics, lambda: self._fitted_proportions, self.model.settings)
        return self._fitted_topics

    @cached_property
    def _edited_topics(self) -> TopicTree | TopicList:
        from topicgrove.models.naming import lists, trees

        if self.flat is None:
            return trees.describe(self.items, self.outline)
        names = {id: self.outline.names[id] for id in np.flatnonzero(self.outline.shown).tolist()}
        return lists.describe_named(self.items, self.proportions, self.topic_words, names)
