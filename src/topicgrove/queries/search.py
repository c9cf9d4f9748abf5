"""Rank a collection by words, by an example, or by both."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from topicgrove.data.answers import Hit, ShotHit
from topicgrove.data.collection import Collection
from topicgrove.data.shots import shot_fields
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.concepts.zero_shot import find_siglip2, find_zero_shot
from topicgrove.features.queries import loose_spelling, query_words, singular
from topicgrove.features.stop_words import is_bare, stop_list
from topicgrove.numerics.projection import Points
from topicgrove.queries.duplicates.groups import Groups
from topicgrove.queries.literal import LiteralIndex, Rows
from topicgrove.queries.predictor import Prediction, Predictor
from topicgrove.queries.space import Modes
from topicgrove.readers.words.tokenizer import normalise, tokenize

Scores = NDArray[np.float32]  # One for each item, from 0 to 1, or NaN where it is no hit.

_CERTAIN = 0.9  # An item that has a word scores above this, and any other below.
_LACKING = np.float32(0.1)  # The chance of a word that an item lacks and nothing predicts.


@dataclass
class _Term:
    """One word or phrase of a query, with the items that have it whole or within a longer name."""

    word: str
    learned: list[tuple[str, str]] = field(default_factory=list)  # Modes, with their spellings.
    whole: list[Rows] = field(default_factory=list)
    partial: list[Rows] = field(default_factory=list)


class Searcher:
    """One collection, ready for queries. What a kind of query needs is built by the first."""

    def __init__(self, predictor: Predictor, items: Collection) -> None:
        self._predictor, self.items = predictor, items
        self._predictions: dict[tuple[str, bool], Prediction] = {}
        self._words: dict[str, tuple[dict[str, int], csc_array]] = {}
        self._points: dict[Modes, Points] = {}

    @cached_property
    def rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.items.ids)}

    def by_words(self, query: str, blend: bool) -> Scores:
        """Return the geometric mean, over the query's terms, of the chance that each applies.

        A term that the model has learned is predicted. An image-text encoder stands in for every
        other word with its reading of the whole query. An item that has a term scores highest.
        """
        terms, unknown = self._understand(query)
        sentence = None
        if not self._suffice(terms, unknown, query, blend):
            subject = _subject(query, terms)
            sentence = self._by_encoder(subject, bool(unknown or not terms), bool(terms))
        if sentence is None and (unknown or not terms):
            self._complain(query, unknown, can_go_on=bool(terms))
        factors = [self._term_scores(term, sentence, blend) for term in terms]
        if sentence is not None:
            factors += [sentence] * len(unknown)
            if not unknown and all(term.learned for term in terms):
                factors.append(sentence)
        is_hit = self._informed & (sentence is not None or any(term.learned for term in terms))
        for term in terms:
            is_hit[_joined([*term.whole, *term.partial])] = True
        return np.where(is_hit, np.exp(np.log(np.maximum(factors, 1e-30)).mean(axis=0)), np.nan)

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
        cosines = self._points[modes] @ space.points(example, modes)[0]
        return np.where(self._informed, np.clip((1 + cosines) / 2, 0, 1), np.nan)

    def best(self, scores: Scores, top: int, collapse: bool, example: int | None) -> list[Hit]:
        """Return the best hits. The example is left out.

        A group of duplicates is one hit, with its keeper's id and its best member's score.
        """
        rows = np.flatnonzero(~np.isnan(scores))
        rows = rows[rows != example]
        if not collapse:
            return [self._hit(row, float(scores[row]), []) for row in _highest(scores, rows, top)]
        numbers, ranks = self._duplicates
        bests = np.full(len(scores), -1.0)
        np.maximum.at(bests, numbers[rows], scores[rows])
        members: dict[int, list[int]] = {
            group: [] for group in _highest(bests, np.flatnonzero(bests >= 0), top)
        }
        rows = rows[np.isin(numbers[rows], list(members))]
        for row in rows[np.argsort(ranks[rows], kind="stable")].tolist():
            members[numbers[row]].append(row)
        return [
            self._hit(row, float(bests[group]), rest) for group, (row, *rest) in members.items()
        ]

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
    def _duplicates(self) -> Groups:
        return self._predictor.duplicates.groups(self.items)

    @cached_property
    def _literal(self) -> LiteralIndex:
        return LiteralIndex(self.items)

    def _understand(self, query: str) -> tuple[list[_Term], list[str]]:
        """Return the terms that the model or some item knows, and the words that neither does."""
        fitted, strangers = self._predictor.fitted, []
        terms: dict[str, _Term] = {}
        for name, mode in fitted.token_modes.items():
            if mode.readable:
                words, unknown = query_words(query, name, mode, fitted.options)
                strangers.append(unknown)
                for word in words:
                    term = terms.setdefault(word, _Term(word))
                    term.learned.append((name, word))
                    term.whole.append(self._having(name, word))
        by_singular = {singular(word): term for word, term in terms.items()}
        own, unknown = self._literal.match(query)
        for word in own:
            same = terms.get(word) or by_singular.get(singular(word))
            # One word of a learned phrase, such as "new york", is no term of its own.
            if same or not any(singular(word) in phrase.split() for phrase in by_singular):
                term = same or terms.setdefault(word, _Term(word))
                term.whole.extend(self._literal.whole(word))
                term.partial.extend(self._literal.partial(word))
        placed = {loose_spelling(part) for word in own for part in tokenize(word)}
        unknown = [
            word
            for word in (strangers or [unknown])[0]
            if all(word in each for each in strangers) and loose_spelling(word) not in placed
        ]
        used = tokenize(" ".join([*terms, *unknown]).replace("_", " "))
        common = {word for _, word in fitted.options.texts.common_words}
        for word in sorted(common.intersection(tokenize(normalise(query))).difference(used)):
            warn(f"{_why_unknown(word, fitted, ())} The search goes by another form of the word.")
        return list(terms.values()), unknown

    def _suffice(self, terms: list[_Term], unknown: list[str], query: str, blend: bool) -> bool:
        """Whether the learned terms answer the query without an encoder's reading of it.

        SigLIP 2 is also asked about several learned words, which together may say more.
        """
        if unknown or not terms or not all(term.learned for term in terms):
            return False
        is_one_word = [loose_spelling(term.word) for term in terms] == [loose_spelling(query)]
        return is_one_word or not blend or find_siglip2(self._predictor.fitted) is None

    def _term_scores(self, term: _Term, sentence: Scores | None, blend: bool) -> Scores:
        if term.learned:
            chances = np.max([self._predicted(*pair, blend) for pair in term.learned], axis=0)
        else:
            chances = np.full(len(self.items), _LACKING) if sentence is None else sentence
        # The folder "Red Sea" says little about "sea" where the pictures can speak for themselves.
        is_concept = sentence is not None and load_concepts().find(term.word) is not None
        is_seen = is_concept or term.learned
        has = _joined(term.whole if is_seen else [*term.whole, *term.partial])
        scores, hinted = _CERTAIN * chances, _joined(term.partial)
        scores[hinted] = (_CERTAIN + scores[hinted]) / 2
        scores[has] = _CERTAIN + (1 - _CERTAIN) * chances[has]
        return scores

    def _predicted(self, mode: str, word: str, blend: bool) -> Scores:
        if (mode, blend) not in self._predictions:
            target = self._predictor.target(mode)
            self._predictions[mode, blend] = self._predictor.read(self.items, target, blend)
        return self._predictions[mode, blend].column(self._columns(mode)[0][word])

    def _having(self, mode: str, word: str) -> Rows:
        columns, counts = self._columns(mode)
        return counts.indices[slice(*counts.indptr[columns[word] : columns[word] + 2])]

    def _columns(self, mode: str) -> tuple[dict[str, int], csc_array]:
        if mode not in self._words:
            tokens = self.items.token_modes[mode]
            columns = {name: column for column, name in enumerate(tokens.vocabulary)}
            self._words[mode] = columns, tokens.counts.tocsc()
        return self._words[mode]

    def _by_encoder(self, query: str, is_needed: bool, has_terms: bool) -> Scores | None:
        """Return the encoder's scores for the whole query, or None without a text side."""
        try:
            scorer = find_zero_shot(self._predictor.fitted, is_needed)
        except InputError as error:
            if not has_terms:
                raise
            warn(str(error))
            return None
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
        return scores * mode.present

    def _complain(self, query: str, unknown: list[str], can_go_on: bool) -> None:
        modes = self._predictor.fitted.token_modes.values()
        words = {word: None for mode in modes if mode.readable for word in mode.vocabulary}
        if not words and not can_go_on:
            raise InputError(
                "The model was fitted without words, and no folder has this name. Search with "
                "--like, or fit with --features siglip2, which reads any words."
            )
        said = " ".join(_why_unknown(word, self._predictor.fitted, words) for word in unknown)
        if can_go_on:
            warn(f"{said} The search goes by the other words.")
        else:
            said = said or f"The query {query!r:.60} has only stop words or marks."
            raise InputError(f"{said} Search for another word. A picture goes after --like.")


def _subject(query: str, terms: list[_Term]) -> str:
    """Return the query without the tags and folders that are no concepts, if anything is left.

    In "Anna on a horse", the encoder can see the horse, and the name would only mislead it.
    """
    subject = normalise(query)
    for term in terms:
        if len(_joined(term.whole)) and load_concepts().find(term.word) is None:
            subject = re.sub(rf"(?<!\w){re.escape(term.word)}(?!\w)", " ", subject)
    is_left = set(tokenize(subject)) - stop_list(None, "en", is_prose=True)
    return " ".join(subject.split()) if is_left and subject != normalise(query) else query


def _highest(scores: NDArray[np.floating], rows: Rows, top: int) -> list[int]:
    if top < len(rows):
        rows = rows[scores[rows] >= np.partition(scores[rows], -top)[-top]]
    return rows[np.argsort(-scores[rows], kind="stable")][:top].tolist()


def _joined(parts: list[Rows]) -> Rows:
    return np.concatenate([np.empty(0, np.intp), *parts])


def _why_unknown(word: str, fitted: Collection, known: Iterable[str]) -> str:
    """Say which step of the fit left a word out, and how to keep it."""
    if any(word == common for _, common in fitted.options.texts.common_words):
        return f"The fit dropped {word!r}, since most items have it; --max-df 1.0 keeps it."
    has_text = any(mode.kind == "text" for mode in fitted.modes.values())
    said = f"The model does not know {word!r}.{did_you_mean(word, known)}"
    if has_text and is_bare(word):
        return f"{said} A fit drops numbers and single letters; --stop-words none keeps them."
    if fitted.picture_modes:
        return f"{said} With --features siglip2, a fit knows any word."
    if not has_text:
        return said
    common = "" if fitted.options.texts.common_words else ", and --max-df 1.0 the commonest"
    return f"{said} If the texts have it, --min-df 1 keeps rare words{common}."
