"""Rank a collection by words, by an example, or by both."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import expit
from sklearn.preprocessing import normalize

from topicgrove.answers.predictor import Predictor, Reading
from topicgrove.answers.space import Modes
from topicgrove.data.answers import Hit, ShotHit
from topicgrove.data.collection import Collection
from topicgrove.data.shots import shot_fields
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.encoders import encode_texts, has_text_side
from topicgrove.features.queries import query_words
from topicgrove.numerics.projection import Points

Scores = NDArray[np.float32]  # One for each item, from 0 to 1.

_CERTAIN = 0.9  # An item that has a word scores above this, and any other below.
_HEADS = 32  # Hits whose near-duplicates are looked for at once.


class Index:
    """One collection, ready for queries. What a kind of query needs is built by the first."""

    def __init__(self, predictor: Predictor, items: Collection) -> None:
        self._predictor, self.items = predictor, items
        self._readings: dict[tuple[str, bool], Reading] = {}
        self._words: dict[str, tuple[dict[str, int], csc_array]] = {}
        self._points: dict[Modes, Points] = {}
        self._unit_vectors: dict[str, Points] = {}

    @cached_property
    def rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.items.ids)}

    def by_words(self, query: str, blend: bool) -> Scores:
        """The geometric mean over the query's words of the probability that each applies."""
        known, unknown = self._understand(query)
        factors = [
            np.max([self._word_scores(mode, word, blend) for mode in modes], axis=0)
            for word, modes in known.items()
        ]
        if unknown or not known:
            if (scores := self._by_encoder(query)) is not None:
                factors += [scores] * max(len(unknown), 1)
            else:
                self._complain(query, unknown, any(known))
        return np.exp(np.log(np.maximum(factors, 1e-30)).mean(axis=0))

    def by_example(self, example: Collection) -> Scores:
        """The cosine in the modes that the example and the collection share, from 0 to 1."""
        modes = tuple(name for name in self._modes if example.modes[name].present.any())
        if not modes:
            raise InputError(
                f"--like {example.ids[0]} has nothing that the model can compare with the items of "
                f"{self.items.source}. Give the id of an item that has one of the model's modes."
            )
        space = self._predictor.space
        if modes not in self._points:
            self._points[modes] = space.points(self.items, modes)
        return np.clip((1 + self._points[modes] @ space.points(example, modes)[0]) / 2, 0, 1)

    def best(self, scores: Scores, top: int, collapse: bool, example: int | None) -> list[Hit]:
        """Leaves out the example and items with no mode. A hit takes in its near-duplicates."""
        rows = self._rankable if example is None else self._rankable[self._rankable != example]
        wanted = 2 * top + 20 if collapse else top
        while True:
            ranked = rows
            if wanted < len(rows):
                ranked = rows[scores[rows] >= np.partition(scores[rows], -wanted)[-wanted]]
            ranked = ranked[np.argsort(-scores[ranked], kind="stable")][:wanted]
            groups = (
                self._collapse(ranked, top)
                if collapse and len(ranked)
                else ranked[:, None].tolist()
            )
            if len(groups) >= top or len(ranked) == len(rows):
                break
            wanted *= 4
        return [self._hit(row, float(scores[row]), copies) for row, *copies in groups[:top]]

    def _hit(self, row: int, score: float, copies: list[int]) -> Hit:
        ids, shots = self.items.ids, self.items.shots
        hit = Hit(ids[row], score, tuple(ids[copy] for copy in copies))
        return ShotHit(**vars(hit), **shot_fields(shots, row)) if shots else hit

    @cached_property
    def _rankable(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.items.informed)

    @cached_property
    def _modes(self) -> list[str]:
        return [name for name, mode in self.items.modes.items() if mode.present.any()]

    @cached_property
    def _looks(self) -> Points:
        return self._predictor.duplicates.points(self.items)

    def _collapse(self, ranked: NDArray[np.intp], top: int) -> list[list[int]]:
        """The best `top` groups or a few more. Copies are not compared with one another."""
        groups: list[list[int]] = []
        looks, free = self._looks[ranked], np.ones(len(ranked), bool)
        while len(groups) < top and len(heads := np.flatnonzero(free)[:_HEADS]):
            links = self._predictor.duplicates.links(looks[heads], looks)
            for rank, near in zip(heads, np.split(links.indices, links.indptr[1:-1]), strict=True):
                if free[rank]:
                    free[rank] = False
                    groups.append([int(ranked[rank]), *ranked[near[free[near]]].tolist()])
                    free[near] = False
        return groups

    def _understand(self, query: str) -> tuple[dict[str, list[str]], list[str]]:
        """The modes that know each word, and the words that no mode can place."""
        fitted = self._predictor.fitted
        known: dict[str, list[str]] = {}
        strangers = []
        for name, mode in fitted.token_modes.items():
            if mode.readable:
                words, unknown = query_words(query, name, mode, fitted.options)
                strangers.append(unknown)
                for word in words:
                    known.setdefault(word, []).append(name)
        everywhere = [
            word for word in (strangers or [query.split()])[0] if all(word in s for s in strangers)
        ]
        return known, everywhere

    def _word_scores(self, mode: str, word: str, blend: bool) -> Scores:
        if mode not in self._words:
            tokens = self.items.token_modes[mode]
            columns = {name: column for column, name in enumerate(tokens.vocabulary)}
            self._words[mode] = columns, tokens.counts.tocsc()
        if (mode, blend) not in self._readings:
            target = self._predictor.target(mode)
            self._readings[mode, blend] = self._predictor.read(self.items, target, blend)
        columns, counts = self._words[mode]
        predicted = self._readings[mode, blend].column(columns[word])
        has = counts.indices[slice(*counts.indptr[columns[word] : columns[word] + 2])]
        scores = _CERTAIN * predicted
        scores[has] = _CERTAIN + (1 - _CERTAIN) * predicted[has]
        return scores

    def _by_encoder(self, query: str) -> Scores | None:
        """A text's cosines with pictures have no scale of their own, so they are standardised."""
        for name, mode in self.items.vector_modes.items():
            if name not in self._modes or not mode.encoder or not has_text_side(mode.encoder):
                continue
            if (text := encode_texts(mode.encoder, [query])) is not None:
                if name not in self._unit_vectors:
                    self._unit_vectors[name] = normalize(mode.vectors)
                cosines, present = self._unit_vectors[name] @ text[0], mode.present
                spread = cosines[present].std() or 1
                return expit(1.5 * ((cosines - cosines[present].mean()) / spread - 2.5)) * present
        return None

    def _complain(self, query: str, unknown: list[str], can_go_on: bool) -> None:
        modes = self._predictor.fitted.token_modes.values()
        words = {word: None for mode in modes if mode.readable for word in mode.vocabulary}
        if not words:
            raise InputError(
                "The model was fitted without words, so it knows none. Search with --like, or fit "
                "with an encoder that has a text side, such as CLIP."
            )
        said = " ".join(f"The model does not know {w!r}.{did_you_mean(w, words)}" for w in unknown)
        if can_go_on:
            warn(f"{said} The search goes by the other words.")
        else:
            said = said or f"The query {query!r:.60} has only stop words or marks."
            raise InputError(
                f"{said} Search for a word that several fitted items had, or fit with --min-df 1 "
                "to keep rare ones. A picture goes after --like."
            )
