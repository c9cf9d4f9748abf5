"""Rank a collection by words, by an example, or by both."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from topicgrove.answers.literal import LiteralIndex
from topicgrove.answers.predictor import Predictor, Reading
from topicgrove.answers.space import Modes
from topicgrove.data.answers import Hit, ShotHit
from topicgrove.data.collection import Collection
from topicgrove.data.shots import shot_fields
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.concepts.zero_shot import find_siglip2, find_zero_shot
from topicgrove.features.queries import lemma, query_words
from topicgrove.numerics.projection import Points
from topicgrove.readers.words.tokenizer import tokenize

Scores = NDArray[np.float32]  # One for each item, from 0 to 1.

_CERTAIN = 0.9  # An item that has a word scores above this, and any other below.
_HEADS = 32  # Hits whose near-duplicates are looked for at once.
_LEAST = 1e-30  # Of a prediction, which never rules an item out.


class _Term(NamedTuple):
    word: str
    learned: list[tuple[str, str]]  # Each mode that knows the word, with its spelling there.


class Index:
    """One collection, ready for queries. What a kind of query needs is built by the first."""

    def __init__(self, predictor: Predictor, items: Collection) -> None:
        self._predictor, self.items = predictor, items
        self._readings: dict[tuple[str, bool], Reading] = {}
        self._words: dict[str, tuple[dict[str, int], csc_array]] = {}
        self._points: dict[Modes, Points] = {}

    @cached_property
    def rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.items.ids)}

    def by_words(self, query: str, blend: bool) -> Scores:
        """Return the geometric mean, over the query's terms, of the chance that each applies.

        A term that the model has learned is predicted. An image-text encoder stands in for every
        other term with its reading of the whole query. An item that has a term scores highest.
        One that lacks a term which nothing predicts gets NaN, and is no hit.
        """
        terms, unknown = self._understand(query)
        learned = [term for term in terms if term.learned]
        sentence = None
        # SigLIP 2 also reads a query of several learned words, since together they may say more.
        is_sentence = [lemma(term.word) for term in terms] != [lemma(query)]
        is_sentence &= blend and find_siglip2(self._predictor.fitted) is not None
        if unknown or len(learned) < max(len(terms), 1) or is_sentence:
            sentence = self._by_encoder(query, is_needed=bool(unknown or not terms))
        factors = [self._term_scores(term, sentence, blend) for term in terms]
        if sentence is not None:
            factors += [sentence] * (len(unknown) or int(len(learned) == len(terms)))
        elif unknown or not terms:
            self._complain(query, unknown, any(terms))
        with np.errstate(divide="ignore"):
            scores = np.exp(np.log(factors).mean(axis=0))
        return np.where(scores > 0, scores, np.nan)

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
        """Return the best hits, each with its near-duplicates.

        The example is left out, and so is an item with no mode, unless it has the query's words.
        """
        rows = np.flatnonzero(np.where(self._informed, scores >= 0, scores >= _CERTAIN))
        rows = rows[rows != example]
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
    def _informed(self) -> NDArray[np.bool_]:
        return self.items.informed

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

    @cached_property
    def _literal(self) -> LiteralIndex:
        return LiteralIndex(self.items)

    def _understand(self, query: str) -> tuple[list[_Term], list[str]]:
        """Return the terms that the model or some item knows, and the words that neither does."""
        fitted = self._predictor.fitted
        terms: dict[str, _Term] = {}
        own, unknown = self._literal.match(query)
        strangers = []
        for name, mode in fitted.token_modes.items():
            if mode.readable:
                words, others = query_words(query, name, mode, fitted.options)
                strangers.append(others)
                for word in words:
                    terms.setdefault(lemma(word), _Term(word, [])).learned.append((name, word))
        # The words of a learned phrase, such as "new york", are no terms of their own.
        covered = {part for key in terms for part in key.split()}
        for word in own:
            if not covered.issuperset(lemma(word).split()) or " " in lemma(word):
                terms.setdefault(lemma(word), _Term(word, []))
        covered |= {part for word in own for part in tokenize(lemma(word))}
        unknown = [
            word
            for word in (strangers or [unknown])[0]
            if all(word in each for each in strangers) and lemma(word) not in covered
        ]
        return list(terms.values()), unknown

    def _term_scores(self, term: _Term, sentence: Scores | None, blend: bool) -> Scores:
        chances = np.zeros(len(self.items), np.float32) if sentence is None else sentence
        has = [self._literal.rows(term.word)]
        if term.learned:
            chances = np.max([self._predicted(*pair, blend) for pair in term.learned], axis=0)
            has += [self._having(*pair) for pair in term.learned]
        rows, scores = np.concatenate(has), _CERTAIN * chances
        scores[rows] = _CERTAIN + (1 - _CERTAIN) * chances[rows]
        return scores

    def _predicted(self, mode: str, word: str, blend: bool) -> Scores:
        if (mode, blend) not in self._readings:
            target = self._predictor.target(mode)
            self._readings[mode, blend] = self._predictor.read(self.items, target, blend)
        return np.maximum(self._readings[mode, blend].column(self._columns(mode)[0][word]), _LEAST)

    def _having(self, mode: str, word: str) -> NDArray[np.integer]:
        columns, counts = self._columns(mode)
        return counts.indices[slice(*counts.indptr[columns[word] : columns[word] + 2])]

    def _columns(self, mode: str) -> tuple[dict[str, int], csc_array]:
        if mode not in self._words:
            tokens = self.items.token_modes[mode]
            columns = {name: column for column, name in enumerate(tokens.vocabulary)}
            self._words[mode] = columns, tokens.counts.tocsc()
        return self._words[mode]

    def _by_encoder(self, query: str, is_needed: bool) -> Scores | None:
        """Return the encoder's scores for the whole query, or None without a text side."""
        scorer = find_zero_shot(self._predictor.fitted)
        if scorer is None or scorer.mode not in self._modes:
            return None
        mode = self.items.vector_modes[scorer.mode]
        try:
            scores = scorer.scorer([query])(mode.vectors)[:, 0]
        except InputError as error:
            if is_needed:
                raise
            warn(f"{error} Until then, the search goes by tags and folders alone.")
            return None
        return np.maximum(scores * mode.present, _LEAST)

    def _complain(self, query: str, unknown: list[str], can_go_on: bool) -> None:
        modes = self._predictor.fitted.token_modes.values()
        words = {word: None for mode in modes if mode.readable for word in mode.vocabulary}
        if not words and not can_go_on:
            raise InputError(
                "The model was fitted without words, and no folder has this name. Search with "
                "--like, or fit with --features siglip2, which reads any words."
            )
        said = " ".join(f"The model does not know {w!r}.{did_you_mean(w, words)}" for w in unknown)
        if can_go_on:
            warn(f"{said} The search goes by the other words.")
        else:
            said = said or f"The query {query!r:.60} has only stop words or marks."
            raise InputError(f"{said} {_cure(self._predictor.fitted)} A picture goes after --like.")


def _cure(fitted: Collection) -> str:
    if fitted.picture_modes:
        return "Search for a tag or a folder's name, or fit with --features siglip2 for any words."
    return "Search for a word that several fitted items had, or fit with --min-df 1 for rare ones."
