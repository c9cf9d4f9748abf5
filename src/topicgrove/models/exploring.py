"""What trees and lists show of their fitted items: the page, the curator's list, and shares."""

import inspect
import os
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import TransformerMixin

from topicgrove.answers import curation, shares
from topicgrove.data.collection import Collection
from topicgrove.data.curation import ItemReport, Share, ShotReport
from topicgrove.data.own_tags import tag_lists
from topicgrove.data.shots import shot_fields
from topicgrove.data.survey import Survey, WordsByTopic
from topicgrove.errors import InputError
from topicgrove.features.concepts.labelling import concept_lists
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.models import checks
from topicgrove.models.answering import Answering
from topicgrove.storage.atomic import StrPath, check_output, resolved
from topicgrove.storage.inputs import protect_items
from topicgrove.storage.tables import Results

MAX_SURVEY_ITEMS = 8000
_SIMILAR, _SUGGESTIONS, _LEAST_SUGGESTED, _LABELS = 8, 12, 0.05, 12


class Exploring(TransformerMixin, Answering):
    """Each fitted item has a path of topics. In a list that is one topic, its largest."""

    @abstractmethod
    def transform(self, X: Any) -> NDArray[np.float64]: ...

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> NDArray[np.float64]:
        """The same as `fit(X).transform(X)`, with each picture described once."""
        self.fit(X, y, **fit_params)
        # scikit-learn wraps `transform` to give a data frame, which here would lack the index of X.
        return inspect.unwrap(type(self).transform)(self, self.items_)

    def report(self, path: StrPath, *, root: StrPath | None = None) -> None:
        """Write the explorer: one HTML file that opens offline. `root` is as in `survey`."""
        from topicgrove.explorer.page import write_page

        check_output(path)
        survey = self.survey(root=root)
        with self._working() as n_jobs:
            write_page(survey, path, n_jobs=n_jobs)

    def survey(self, *, root: StrPath | None = None) -> Survey:
        """All that the explorer and the plots show, with a sample of a large collection.

        `root` is the folder that the pictures' paths start from, if they have moved.
        """
        predictor, everything, paths = self._predictor(), self._rooted(root), self._paths()
        with self._working():
            typicality = self._typicality()
            rows, mixtures = self._sample(typicality[:, -1], MAX_SURVEY_ITEMS)
            items, mode = everything.take(rows), self._caption_mode()
            suggestions: list[list[tuple[str, float]]] = [[] for _ in rows]
            concepts, vocabulary = concept_lists(items), load_concepts()
            if mode is not None or concepts is not None:
                found = self.annotate(items, top=_SUGGESTIONS, min_score=_LEAST_SUGGESTED)
                suggestions = [item.suggestions if item.informed else [] for item in found]
            return Survey(
                model=self._name,
                topics=self.topics_,
                words=self._survey_words(),
                label_shares=_label_shares(everything, paths),
                items=items,
                paths=paths[rows],
                typicality=typicality[rows],
                agreement=curation.agreement(predictor, items, mode),
                suggestions=suggestions,
                similar=curation.similar_items(predictor.space, items, _SIMILAR),
                mixtures=mixtures,
                concepts=concepts,
                synonyms=dict(zip(vocabulary.names, vocabulary.synonyms, strict=True)),
            )

    def list_items(
        self, topic: int | None = None, *, sort: Literal["fit", "agreement"] | None = None
    ) -> Results[ItemReport]:
        """Every fitted item in order or, of one topic, the most typical first.

        `sort` puts first those that fit their topic worst, or whose words agree least with their
        picture.
        """
        if sort is not None:
            checks.one_of("sort", sort, ["fit", "agreement"])
        topic = None if topic is None else self._topic_id(topic)
        topics, paths, predictor = self.topics_, self._paths(), self._predictor()
        rows = np.arange(len(paths))
        if topic is not None:
            rows = np.flatnonzero(paths[:, topics[topic].level] == topic)
        if not len(rows):
            return Results((), ["id", "topic", *(each.name for each in fields(ItemReport)[1:])])
        items = self.items_.take(rows)
        with self._working():
            typicality = self._typicality()
            agreement = curation.agreement(predictor, items, self._caption_mode())
        if sort == "agreement" and np.isnan(agreement).all():
            raise InputError(
                "None of these items has both words and a picture or vector, so there is no "
                "agreement to sort by. Use --sort fit."
            )
        fit = typicality[rows, -1]
        unsorted = rows if topic is None else -self._belonging(topic, typicality)[rows]
        key = {None: unsorted, "fit": fit, "agreement": agreement}[sort]
        tags, absent = tag_lists(items), [None] * len(rows)

        def report(at: int) -> ItemReport:
            item = ItemReport(
                items.ids[at],
                tuple(paths[rows[at]].tolist()),
                topics[paths[rows[at], -1]].name,
                _score(fit[at]),
                _score(agreement[at]),
                tags[at],
                *((column or absent)[at] for column in (items.pictures, items.labels, items.times)),
            )
            return ShotReport(**vars(item), **shot_fields(items.shots, at)) if items.shots else item

        return Results(map(report, np.argsort(key, kind="stable").tolist()))

    def topic_shares(self, by: str | Sequence[str], *, level: int | None = None) -> Results[Share]:
        """Each topic's share of each period (`by="time"`) or of each value of a column, with 95%
        bootstrap intervals. With several columns, each combination of their values is a group.

        In a list, a share is the items' mean proportion. In a tree it is the share of the items,
        for the topics of one `level`, which is 1 unless told.
        """
        self._check_fitted()
        groups = shares.group_items(self.items_, by)
        ids, kinds, profiles = self._profiles(level)
        topics = self.topics_
        return Results(shares.shares(groups, kinds, profiles, {i: topics[i].name for i in ids}))

    @abstractmethod
    def _paths(self) -> NDArray[np.int32]:
        """Fitted items × levels of topic ids."""

    @abstractmethod
    def _typicality(self) -> curation.Scores:
        """Fitted items × levels: the cosine with the other items of the topic there."""

    @abstractmethod
    def _belonging(self, topic: int, typicality: curation.Scores) -> curation.Scores:
        """For each fitted item of this topic, how well it stands for it."""

    @abstractmethod
    def _sample(self, fit: curation.Scores, size: int) -> tuple[NDArray[np.intp], csr_array | None]:
        """The rows of a survey, and its `mixtures`."""

    @abstractmethod
    def _survey_words(self) -> WordsByTopic: ...

    @abstractmethod
    def _profiles(
        self, level: int | None
    ) -> tuple[list[int], NDArray[np.integer], NDArray[np.floating]]:
        """The topics' ids, and the `kinds` and `profiles` that `shares.shares` takes."""

    def _rooted(self, root: StrPath | None) -> Collection:
        if root is None:
            return self.items_
        if not os.path.isdir(resolved(root)):  # noqa: PTH112 (pathlib's raises for a long name)
            raise InputError(f"--root {root} is no folder. Give the one that holds the pictures.")
        protect_items(moved := self.items_.moved(resolved(root)))
        return moved

    def _caption_mode(self) -> str | None:
        """The words that describe the items: their tags, or the text beside their pictures."""
        kinds = {mode.kind for mode in self.items_.modes.values()}
        described = kinds & {"text", "counts"} and kinds & {"visual", "vectors"}
        return self._word_mode(None) if "tags" in kinds or described else None


def _score(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def _label_shares(
    items: Collection, paths: NDArray[np.int32]
) -> dict[int, list[tuple[str, float]]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for label, path in zip(items.labels or (), paths.tolist(), strict=False):
        if label is not None:
            for topic in path:
                counts[topic][label] += 1
    return {
        topic: [(label, n / found.total()) for label, n in found.most_common(_LABELS)]
        for topic, found in counts.items()
    }
