"""What a tree shows of its fitted items: the page, the curator's list, and shares by group."""

import os
from abc import abstractmethod
from collections import Counter, defaultdict
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from topicgrove.answers import curation, shares
from topicgrove.data.collection import Collection
from topicgrove.data.curation import ItemReport, Share
from topicgrove.data.survey import Survey
from topicgrove.data.topics import Topic, TopicTree
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.models.answering import Answering
from topicgrove.models.tree.naming import distinctive_words
from topicgrove.storage.atomic import StrPath, check_writable, resolved
from topicgrove.storage.tables import Results

MAX_SURVEY_ITEMS = 8000
_SIMILAR, _SUGGESTIONS, _LEAST_SUGGESTED, _LABELS = 8, 12, 0.05, 12


class Exploring(Answering):
    @property
    @abstractmethod
    def tree_(self) -> TopicTree: ...

    @property
    @abstractmethod
    def paths_(self) -> NDArray[np.int32]: ...

    def report(self, path: StrPath, *, root: StrPath | None = None) -> None:
        """Write the explorer: one HTML file that opens offline. `root` is as in `survey`."""
        from topicgrove.explorer.page import write_page

        check_writable(path)
        survey = self.survey(root=root)
        with self._working() as n_jobs:
            write_page(survey, path, n_jobs=n_jobs)

    def survey(self, *, root: StrPath | None = None) -> Survey:
        """All that the explorer and `plot_tree` show, with a sample of a large collection.

        `root` is the folder that the pictures' paths start from, if they have moved.
        """
        paths, everything, predictor = self.paths_, self._rooted(root), self._predictor()
        with self._working():
            typicality = curation.typicality(predictor.space, paths)
            rows = curation.sample_items(paths[:, -1], typicality[:, -1], MAX_SURVEY_ITEMS)
            items, mode = everything.take(rows), self._caption_mode()
            suggestions: list[list[tuple[str, float]]] = [[] for _ in rows]
            if mode is not None:
                found = self.annotate(
                    items, mode=mode, top=_SUGGESTIONS, min_score=_LEAST_SUGGESTED
                )
                suggestions = [item.suggestions if item.informed else [] for item in found]
            return Survey(
                model=self._name,
                tree=self.tree_,
                words=distinctive_words(everything, paths),
                label_shares=_label_shares(everything, paths),
                items=items,
                paths=paths[rows],
                typicality=typicality[rows],
                agreement=curation.agreement(predictor, items, mode),
                suggestions=suggestions,
                similar=curation.similar_items(predictor.space, items, _SIMILAR),
            )

    def list_items(
        self, topic: int | None = None, *, sort: Literal["fit", "agreement"] | None = None
    ) -> Results[ItemReport]:
        """Every fitted item in order or, of one topic, the most typical first.

        `sort` puts first those that fit their leaf worst, or whose words agree least with their
        picture.
        """
        if sort is not None:
            checks.one_of("sort", sort, ["fit", "agreement"])
        paths, predictor = self.paths_, self._predictor()
        chosen = self.tree_.root if topic is None else self._topic(topic)
        rows = np.flatnonzero(paths[:, chosen.level] == chosen.id)
        items = self.items_.take(rows)
        with self._working():
            typicality = curation.typicality(predictor.space, paths)[rows]
            agreement = curation.agreement(predictor, items, self._caption_mode())
        if sort == "agreement" and np.isnan(agreement).all():
            raise InputError(
                "None of these items has both words and a picture or vector, so there is no "
                "agreement to sort by. Use --sort fit."
            )
        unsorted = np.zeros(len(rows)) if topic is None else -typicality[:, chosen.level]
        key = {None: unsorted, "fit": typicality[:, -1], "agreement": agreement}[sort]
        tags, absent = _tag_lists(items), [None] * len(rows)
        return Results(
            ItemReport(
                items.ids[at],
                tuple(paths[rows[at]].tolist()),
                self.tree_[paths[rows[at], -1]].name,
                _score(typicality[at, -1]),
                _score(agreement[at]),
                tags[at],
                *((column or absent)[at] for column in (items.pictures, items.labels, items.times)),
            )
            for at in np.argsort(key, kind="stable")
        )

    def topic_shares(self, by: str, *, level: int = 1) -> Results[Share]:
        """The share of each topic of one level in each period (`by="time"`) or in each value of a
        column, with 95% bootstrap intervals."""
        paths = self.paths_
        level = checks.whole("level", level, 1, paths.shape[1] - 1)
        topics = {topic.id: topic.name for topic in self.tree_ if topic.level == level}
        profiles = np.zeros((len(self.tree_), len(topics)))
        profiles[list(topics), range(len(topics))] = 1
        groups = shares.group_items(self.items_, by)
        return Results(shares.shares(groups, paths[:, level], profiles, topics))

    def _topic(self, topic_id: int) -> Topic:
        return self.tree_[checks.whole("The topic's id", topic_id, 0, len(self.tree_) - 1)]

    def _rooted(self, root: StrPath | None) -> Collection:
        if root is None:
            return self.items_
        if not os.path.isdir(resolved(root)):  # noqa: PTH112 (pathlib's raises for a long name)
            raise InputError(f"--root {root} is no folder. Give the one that holds the pictures.")
        return self.items_.moved(resolved(root))

    def _caption_mode(self) -> str | None:
        """The words that describe the items: their tags, or the text beside their pictures."""
        kinds = {mode.kind for mode in self.items_.modes.values()}
        described = kinds & {"text", "counts"} and kinds & {"visual", "vectors"}
        return self._word_mode(None) if "tags" in kinds or described else None


def _score(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def _tag_lists(items: Collection) -> list[tuple[str, ...]]:
    tags: list[list[str]] = [[] for _ in items.ids]
    for mode in items.token_modes.values():
        if mode.kind == "tags":
            for row, word in zip(*mode.counts.nonzero(), strict=True):
                tags[row].append(mode.vocabulary[word])
    return list(map(tuple, tags))


def _label_shares(
    items: Collection, paths: NDArray[np.int32]
) -> dict[int, list[tuple[str, float]]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for label, path in zip(items.labels or (), paths.tolist(), strict=False):
        if label is not None:
            for topic in path:
                counts[topic][label] += 1
    return {
        topic: [
            (label, n / counts[topic].total()) for label, n in counts[topic].most_common(_LABELS)
        ]
        for topic in range(paths.max() + 1)
    }
