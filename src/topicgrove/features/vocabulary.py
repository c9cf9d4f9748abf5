"""Choose which words of a mode a model keeps: its language, phrases, stop words and limits.

Only items that have the mode are counted. Where the defaults would leave most of them without a
word, they give way in this order: --max-df, --min-df, numbers and letters, the stop words.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions, VocabularyOptions
from topicgrove.errors import warn
from topicgrove.features.boilerplate import repeated_lines, without_lines
from topicgrove.features.lemmas import Lemmas, has_lemmas
from topicgrove.features.phrases import Clauses, Joiner, learn_phrases, spelled
from topicgrove.features.stop_words import (
    choose_language,
    fold,
    is_bare,
    stop_list,
    warn_of_replaced_list,
)
from topicgrove.numerics.blocks import dense_blocks, row_sums
from topicgrove.readers.matrices import count_tokens
from topicgrove.readers.words.texts import TextMode, clauses

_SMALL = 50  # With fewer items than this, frequencies say too little to drop a word.
LARGE = 2000
_LONG = 1000  # Words.


@dataclass(frozen=True)
class Choice:
    """The words that stay and, under each reason that applies, those that go.

    A reason reads on from "dropped as": "stop words", "rare (in fewer than 2 items)".
    """

    kept: tuple[str, ...]
    dropped: dict[str, tuple[str, ...]]

    @property
    def common(self) -> tuple[str, ...]:
        """The words that were dropped for being in too many items."""
        return next((w for reason, w in self.dropped.items() if reason.startswith("common")), ())


@dataclass(frozen=True)
class ModeVocabulary:
    """The words of a mode. `mode` has the phrases joined, and still holds the dropped words."""

    mode: TokenMode
    choice: Choice
    language: str | None = None
    segmenter: str | None = None
    phrases: tuple[str, ...] = ()
    lemmas: Lemmas | None = None
    boilerplate: tuple[str, ...] = ()


def build_vocabulary(name: str, mode: TokenMode, options: ReadOptions) -> ModeVocabulary:
    """Choose a mode's language, phrases and words. A fitted mode keeps its earlier choices."""
    limits, fitted = options.vocabulary, options.texts
    if mode.kind != "text":
        return ModeVocabulary(mode, choose_vocabulary(mode, limits))
    segmenter = mode.segmenter if isinstance(mode, TextMode) else dict(fitted.segmenters).get(name)
    language = dict(fitted.languages).get(name) or choose_language(name, mode, segmenter)
    lines: tuple[str, ...] = ()
    if isinstance(mode, TextMode) and _drops_boilerplate(mode, limits):
        mode = without_lines(mode, lines := repeated_lines(mode))
    choice = choose_vocabulary(mode, limits, language)
    if not isinstance(mode, TextMode):
        known = tuple(phrase for owner, phrase in fitted.learned_phrases if owner == name)
        is_lemmatised = limits.lemmas and name in dict(fitted.languages) and has_lemmas(language)
        lemmas = _lemmas(limits, language) if is_lemmatised else None
        return ModeVocabulary(mode, choice, language, segmenter, known, lemmas)
    if language == "en":
        warn_of_replaced_list(name, mode, choice.kept, limits.stop_words)
    built = ModeVocabulary(mode, choice, language, segmenter)
    if limits.phrases and mode.is_intact:
        built = _with_phrases(mode, limits, language)
    built = replace(built, boilerplate=lines)
    return _with_lemmas(name, built, limits, language) if limits.lemmas else built


def _drops_boilerplate(mode: TextMode, limits: VocabularyOptions) -> bool:
    has_stop_words = bool(stop_list(limits.stop_words, "en", is_prose=True))
    return len(mode) >= _SMALL and has_stop_words and mode.is_intact


def _lemmas(limits: VocabularyOptions, language: str) -> Lemmas:
    return Lemmas(language, tuple(sorted(stop_list(limits.stop_words, language, True))))


def _with_lemmas(
    name: str, built: ModeVocabulary, limits: VocabularyOptions, language: str
) -> ModeVocabulary:
    if not has_lemmas(language):
        warn(f"The words of {name!r} stay as they are, since {language!r} has no lemmas.")
        return built
    lemmas = _lemmas(limits, language)
    mode = lemmas.apply(built.mode)
    return replace(
        built, mode=mode, choice=choose_vocabulary(mode, limits, language), lemmas=lemmas
    )


def _with_phrases(mode: TextMode, limits: VocabularyOptions, language: str) -> ModeVocabulary:
    segmenter = mode.segmenter
    # Stop words that stay in the vocabulary make no phrases either: "of the" names nothing.
    stop_words = stop_list(None, language, True) | stop_list(limits.stop_words, language, True)
    items = [clauses(text, segmenter) for text in mode.texts]
    phrases = learn_phrases(
        items,
        lambda word: not is_bare(word) and fold(word) not in stop_words,
        least_items=5 if mode.present.sum() >= LARGE else 3,
    )
    while True:  # A phrase that the vocabulary drops gives its words back.
        joined = count_phrased(items, phrases)
        choice = choose_vocabulary(joined, limits, language)
        dropped = set(chain.from_iterable(choice.dropped.values()))
        if dropped.isdisjoint(map(spelled, phrases)):
            break
        phrases = [phrase for phrase in phrases if spelled(phrase) not in dropped]
    kept = set(choice.kept)
    used = tuple(phrase for phrase in phrases if spelled(phrase) in kept)
    return ModeVocabulary(joined, choice, language, segmenter, used)


def count_phrased(items: Sequence[Clauses], phrases: Sequence[str]) -> TokenMode:
    join = Joiner(phrases)
    words = ([word for clause in item for word in join(clause)] for item in items)
    return count_tokens(words, "text", lambda row: f"item {row}")


def choose_vocabulary(mode: TokenMode, options: VocabularyOptions, language: str = "en") -> Choice:
    """Apply the stop words and frequency limits. Visual words are never pruned.

    Counts are pruned only by limits that were given, and keep their unused columns otherwise.
    A default gives way where it would leave most of the mode's items without a word.
    """
    asked = (options.min_df, options.max_df, options.stop_words) != (None, None, None)
    if mode.kind == "visual" or (mode.kind == "counts" and not asked):
        return Choice(mode.vocabulary, {})
    n_items = int(mode.present.sum())
    frequency = sum(
        np.bincount(words, minlength=len(mode.vocabulary))
        for words in dense_blocks(mode.counts.indices)
    )
    bare = np.array([is_bare(word) for word in mode.vocabulary], bool)
    for stop_words, drops_bare, least, most in _rules(mode, options, language, n_items):
        reasons = {
            "stop words": np.array([fold(word) in stop_words for word in mode.vocabulary], bool),
            "numbers and single letters": bare & drops_bare,
            "unused": frequency == 0,
            f"rare (in fewer than {least:,} items)": frequency < least,
            f"common (in more than {most:,} items)": frequency > most,
        }
        kept = ~np.any(list(reasons.values()), axis=0)
        if 2 * np.count_nonzero(mode.counts @ kept.astype(np.int32)) >= n_items:
            break
    return _choice(mode.vocabulary, reasons)


def _rules(
    mode: TokenMode, options: VocabularyOptions, language: str, n_items: int
) -> list[tuple[frozenset[str], bool, int, int]]:
    """Stop words, whether numbers and letters go, and the fewest and most items for a word.

    Each rule has fewer of the defaults than the one before.
    """
    is_text = mode.kind == "text"
    least = 1 if options.min_df is None else math.ceil(_items(options.min_df, n_items))
    most = n_items if options.max_df is None else int(_items(options.max_df, n_items))
    usual_least, usual_most = least, most
    if n_items >= _SMALL and options.min_df is None and mode.kind != "counts":
        usual_least = 5 if is_text and n_items >= LARGE else 2
    if n_items >= _SMALL and options.max_df is None and is_text and not has_long_texts(mode):
        usual_most = n_items * 9 // 10
    asked = stop_list(options.stop_words or (), language, is_prose=mode.kind != "tags")
    usual = stop_list(options.stop_words, language, is_prose=True) if is_text else asked
    drops_bare = is_text and bool(usual) and not options.pretokenized
    return [
        (usual, drops_bare, usual_least, usual_most),
        (usual, drops_bare, usual_least, most),
        (usual, drops_bare, least, most),
        (usual, False, least, most),
        (asked, False, least, most),
    ]


def has_long_texts(mode: TokenMode) -> bool:
    """Whether most items are so long that even a subject's main words are in nearly all."""
    lengths = row_sums(mode.counts)
    return bool(2 * np.count_nonzero(lengths > _LONG) > np.count_nonzero(lengths))


def _items(limit: float, n_items: int) -> float:
    """Return a limit as a number of items: an int is one already, and a float is a share."""
    if isinstance(limit, int):
        return limit
    return round(limit * n_items, 6)  # 0.07 × 100 is 7, not 7.000000000000001.


def _choice(vocabulary: tuple[str, ...], reasons: Mapping[str, np.ndarray]) -> Choice:
    """File each word under the first reason that applies to it."""
    left = np.ones(len(vocabulary), bool)
    dropped = {}
    for reason, applies in reasons.items():
        if words := tuple(vocabulary[word] for word in np.flatnonzero(applies & left)):
            dropped[reason] = words
        left &= ~applies
    return Choice(tuple(vocabulary[word] for word in np.flatnonzero(left)), dropped)
