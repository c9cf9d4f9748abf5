"""Choose which words of a mode a model keeps."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.errors import InputError
from topicgrove.features.stop_words import fold, is_bare, stop_list
from topicgrove.numerics.blocks import dense_blocks

_SMALL = 50  # With fewer items than this, frequencies say too little to drop a word.
LARGE = 2000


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


def choose_vocabulary(mode: TokenMode, options: ReadOptions, language: str = "en") -> Choice:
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
    mode: TokenMode, options: ReadOptions, language: str, n_items: int
) -> list[tuple[frozenset[str], bool, int, int]]:
    """Stop words, whether numbers and letters go, and the fewest and most items for a word.

    Each rule has fewer of the defaults than the one before.
    """
    is_text = mode.kind == "text"
    least = 1 if options.min_df is None else math.ceil(_items("min-df", options.min_df, n_items))
    most = n_items if options.max_df is None else int(_items("max-df", options.max_df, n_items))
    usual_least, usual_most = least, most
    if n_items >= _SMALL and options.min_df is None and mode.kind != "counts":
        usual_least = 5 if is_text and n_items >= LARGE else 2
    if n_items >= _SMALL and options.max_df is None and is_text:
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


def _items(option: str, limit: float, n_items: int) -> float:
    """A limit as a number of items: an int is one already, and a float is a share."""
    if isinstance(limit, Integral) and limit >= 0:
        return int(limit)
    if isinstance(limit, Real) and 0 <= limit <= 1:
        return round(limit * n_items, 6)  # 0.07 × 100 is 7, not 7.000000000000001.
    raise InputError(
        f"--{option} is {limit!r}. Give a whole number of items, such as 5, "
        "or a share between 0 and 1, such as 0.05."
    )


def _choice(vocabulary: tuple[str, ...], reasons: Mapping[str, np.ndarray]) -> Choice:
    """File each word under the first reason that applies to it."""
    left = np.ones(len(vocabulary), bool)
    dropped = {}
    for reason, applies in reasons.items():
        if words := tuple(vocabulary[word] for word in np.flatnonzero(applies & left)):
            dropped[reason] = words
        left &= ~applies
    return Choice(tuple(vocabulary[word] for word in np.flatnonzero(left)), dropped)
