"""Settle the words of a mode: its language, its phrases and its vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.features.phrases import Clauses, Joiner, learn_phrases, spelled
from topicgrove.features.stop_words import (
    choose_language,
    fold,
    is_bare,
    stop_list,
    warn_of_replaced_list,
)
from topicgrove.features.vocabulary import LARGE, Choice, choose_vocabulary
from topicgrove.readers.matrices import count_tokens
from topicgrove.readers.words.texts import TextMode, clauses


@dataclass(frozen=True)
class Wording:
    """`mode` has the phrases joined, and still holds the words that `choice` drops."""

    mode: TokenMode
    choice: Choice
    language: str | None = None
    segmenter: str | None = None
    phrases: tuple[str, ...] = ()


def choose_wording(name: str, mode: TokenMode, options: ReadOptions) -> Wording:
    """A mode that a fit has been through keeps the language, segmenter and phrases it got there."""
    if mode.kind != "text":
        return Wording(mode, choose_vocabulary(mode, options))
    segmenter = mode.segmenter if isinstance(mode, TextMode) else dict(options.segmenters).get(name)
    language = dict(options.languages).get(name) or choose_language(name, mode, segmenter)
    choice = choose_vocabulary(mode, options, language)
    if not isinstance(mode, TextMode):
        known = tuple(phrase for owner, phrase in options.learned_phrases if owner == name)
        return Wording(mode, choice, language, segmenter, known)
    if language == "en":
        warn_of_replaced_list(name, mode, choice.kept, options.stop_words)
    if not (options.phrases and mode.is_intact):
        return Wording(mode, choice, language, segmenter)

    # Stop words that stay in the vocabulary make no phrases either: "of the" names nothing.
    stop_words = stop_list(None, language, True) | stop_list(options.stop_words, language, True)
    items = [clauses(text, segmenter) for text in mode.texts]
    phrases = learn_phrases(
        items,
        lambda word: not is_bare(word) and fold(word) not in stop_words,
        least_items=5 if mode.present.sum() >= LARGE else 3,
    )
    while True:  # A phrase that the vocabulary drops gives its words back.
        joined = _count(items, phrases)
        choice = choose_vocabulary(joined, options, language)
        dropped = set(chain.from_iterable(choice.dropped.values()))
        if dropped.isdisjoint(map(spelled, phrases)):
            break
        phrases = [phrase for phrase in phrases if spelled(phrase) not in dropped]
    kept = set(choice.kept)
    used = tuple(phrase for phrase in phrases if spelled(phrase) in kept)
    return Wording(joined, choice, language, segmenter, used)


def cut_alike(mode: TokenMode, segmenter: str | None, phrases: Sequence[str]) -> TokenMode:
    """New text, cut with a fit's segmenter and phrases however it was read."""
    if isinstance(mode, TextMode) and (phrases or mode.segmenter != segmenter) and mode.is_intact:
        return _count([clauses(text, segmenter) for text in mode.texts], phrases)
    return mode


def _count(items: Sequence[Clauses], phrases: Sequence[str]) -> TokenMode:
    join = Joiner(phrases)
    words = ([word for clause in item for word in join(clause)] for item in items)
    return count_tokens(words, "text", lambda row: f"item {row}")
