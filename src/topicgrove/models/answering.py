"""`annotate`, `search` and `classify`, for an estimator that gives a `Mixture` or an `Opinion`."""

import os
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from topicgrove.answers import suggest
from topicgrove.answers.candidates import (
    CONCEPTS,
    Candidates,
    Names,
    given_candidates,
    usual_candidates,
)
from topicgrove.answers.mixture import Mixture
from topicgrove.answers.opinion import Opinion
from topicgrove.answers.predictor import Predictor
from topicgrove.answers.search import Index
from topicgrove.data.answers import Annotation, Classification, Hit
from topicgrove.data.collection import Collection
from topicgrove.data.joining import real_paths
from topicgrove.errors import InputError, did_you_mean
from topicgrove.features.concepts.zero_shot import find_siglip2
from topicgrove.models import checks
from topicgrove.models.base import Estimator
from topicgrove.readers.videos.files import is_video
from topicgrove.storage.tables import Results

_MOST = 10**9


class Answering(Estimator):
    """In every method, `X` is what `fit` takes, and None stands for the fitted items. With
    `blend=False` the model answers alone, without the nearest fitted items."""

    _caches: ClassVar[tuple[str, ...]] = ("_prepared", "_searched")  # No pickle holds these.
    _prepared: Predictor | None = None
    _searched: tuple[Any, Index] | None = None  # The last `within`, with its index.

    @abstractmethod
    def _mixture(self) -> Mixture | Opinion: ...

    def annotate(
        self,
        X: Any = None,
        *,
        mode: str | None = None,
        top: int = 5,
        min_score: float = 0.0,
        only_tags: Names | None = None,
        skip_tags: Names | None = None,
        ignore: Names = (),
        blend: bool = True,
        candidates: Names | os.PathLike[str] | None = None,
    ) -> Results[Annotation]:
        """Suggest words that each item lacks, with the probability that they apply.

        `mode` is the tags unless told, or else the first mode of words. The item's own words count
        as evidence, except in the modes that `ignore` names.

        A model that was fitted with `features="siglip2"` suggests everyday concepts where few items
        have tags, or with `mode="concepts"`. It also scores any `candidates`: a list of words, a
        string with commas between them, or a file with one on each line.
        """
        top = checks.whole("top", top, 1, _MOST)
        min_score = checks.number("min_score", min_score, 0, 1)
        words = self._candidates(mode, candidates).filtered(self.items_, only_tags, skip_tags)
        items = self._evidence(X, ignore, blend or words.scorer is not None)
        with self._working():
            return Results(suggest.annotate(self._predictor(), items, words, top, min_score, blend))

    def classify(
        self, X: Any = None, *, ignore: Names = (), blend: bool = True
    ) -> Results[Classification]:
        """Predict each item's label from those of the fitted items. Where those may have several,
        each label has a probability of its own."""
        suggest.check_labels(self._predictor())
        items = self._evidence(X, ignore, blend)
        with self._working():
            return Results(suggest.classify(self._predictor(), items, blend))

    def search(
        self,
        query: str | None = None,
        *,
        like: str | os.PathLike[str] | Collection | None = None,
        within: Any = None,
        top: int = 10,
        collapse: bool = True,
        blend: bool = True,
    ) -> Results[Hit]:
        """The items that best match some words, an example, or both.

        `like` is an item's id, a picture file, or a Collection of one item. `within` ranks other
        items than the fitted ones. The first query prepares a collection, and later ones on the
        same Collection take milliseconds. Near-duplicates give one hit, unless `collapse=False`.
        """
        top = checks.whole("top", top, 1, _MOST)
        if not isinstance(query, str | None):
            raise InputError(f"The query is {query!r:.60}. Give words, as one string.")
        words = (query or "").strip()
        if not words and like is None:
            raise InputError("There is nothing to search for. Give words, --like, or both.")
        index, factors, own_row = self._index(within), [], None
        with self._working():
            if words:
                factors.append(index.by_words(words, blend))
            if like is not None:
                example, own_row = self._example(like, index)
                factors.append(index.by_example(example))
        hits = index.best(np.prod(factors, axis=0), top, collapse, own_row)
        return Results(hits, ("id", "score", "duplicates"))

    def near_duplicates(self, X: Any = None) -> NDArray[np.int32]:
        """A group number for each item, which bursts and resized copies share.

        Pass it as `groups` to scikit-learn's `GroupKFold`, so that splits keep them together.
        """
        items, duplicates = self._featurised(X), self._predictor().duplicates
        return duplicates.groups(duplicates.points(items))

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {key: state[key] for key in state if key not in self._caches}

    def _predictor(self) -> Predictor:
        self._check_fitted()
        if self._prepared is None or self._prepared.model is not self._mixture():
            self._prepared, self._searched = Predictor(self.items_, self._mixture()), None
        return self._prepared

    def _index(self, within: Any) -> Index:
        predictor = self._predictor()
        unchanging = isinstance(within, Collection | None)  # A list or a frame may be edited.
        if self._searched is None or self._searched[0] is not within or not unchanging:
            self._searched = within, Index(predictor, self._featurised(within))
        return self._searched[1]

    def _example(self, like: Any, index: Index) -> tuple[Collection, int | None]:
        """One item in the fitted modes, and its row if it is among those that are searched."""
        if isinstance(like, Collection) and len(like) == 1:
            return self._featurised(like), None
        if not isinstance(like, str | os.PathLike):
            raise InputError(f"`like` is {like!r:.60}. Give an id, a file, or one item.")
        name, fitted_rows = os.fspath(like), self._predictor().fitted_rows
        if name in index.rows:
            return index.items.take([index.rows[name]]), index.rows[name]
        if name in fitted_rows:
            return self.items_.take([fitted_rows[name]]), None
        path = os.path.expanduser(name)  # noqa: PTH111 (pathlib's raises for an unknown user)
        if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises for an overlong name)
            near = did_you_mean(name, index.items.ids[:20_000])
            raise InputError(f"--like {name} is neither an item's id nor a file.{near}")
        real, searched = real_paths(), index.items
        for row, picture_path in enumerate(searched.pictures or ()):
            if picture_path and real(searched.root / picture_path) == real(Path(path)):
                return searched.take([row]), row
        if is_video(name):
            raise InputError(f"--like {name} is a video. Give a shot's id, or a picture.")
        if not self.items_.picture_modes:
            raise InputError(
                f"--like {name} is a file, but the model was fitted without reading pictures. "
                "Give an item's id instead."
            )
        picture = Collection(
            (name,), {}, (path,), source="--like", options=self.items_.options, strict=True
        )
        return self._featurised(picture), None

    def _evidence(self, X: Any, ignore: Names, blend: bool) -> Collection:
        self._check_fitted()
        names = [ignore] if isinstance(ignore, str) else list(ignore)
        for name in names:
            self._check_mode("--ignore", name, list(self.items_.modes))
        return self._featurised(X).without(names if blend else [*names, *self._unread_modes()])

    def _unread_modes(self) -> list[str]:
        """The modes that serve to find neighbours, and tell the model itself nothing."""
        return []

    def _candidates(self, mode: str | None, given: Names | os.PathLike[str] | None) -> Candidates:
        """Return the words that `annotate` chooses among."""
        predictor, modes = self._predictor(), self.items_.token_modes
        has_tags = any(each.kind == "tags" for each in modes.values())
        by_pictures = (mode == CONCEPTS and mode not in modes) or (mode is None and not has_tags)
        is_wordless = given is not None and mode is None and not self.items_.word_modes
        is_zero_shot = is_wordless or (by_pictures and find_siglip2(self.items_))
        name = None if is_zero_shot else self._word_mode(mode)
        if given is not None:
            return given_candidates(self.items_, name, given)
        return usual_candidates(predictor, name, is_asked=mode is not None)

    def _word_mode(self, mode: str | None) -> str:
        self._check_fitted()
        modes = self.items_.token_modes
        if mode is not None:
            self._check_mode("--mode", mode, list(modes))
            return mode
        if names := self.items_.word_modes:
            return "tags" if "tags" in modes else names[0]
        raise InputError(
            "The model was fitted without words. Fit it on items with tags or text, or on pictures "
            "with --features siglip2."
        )

    @staticmethod
    def _check_mode(option: str, name: Any, modes: list[str]) -> None:
        if name not in modes:
            raise InputError(
                f"{option} is {name!r:.60}.{did_you_mean(str(name), modes)} "
                f"Give one of the model's modes: {', '.join(modes) or 'it has none that suit'}."
            )
