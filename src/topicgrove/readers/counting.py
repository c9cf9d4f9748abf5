"""Count each item's tokens into a mode."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.modes import MAX_ITEM_TOKENS, TokenKind, TokenMode
from topicgrove.errors import InputError

MAX_MODE_TOKENS = 2**31 - 1  # In one mode of all items together.


def count_tokens(
    items: Iterable[Sequence[str]], kind: TokenKind, place: Callable[[int], str]
) -> TokenMode:
    """The vocabulary is sorted, so that the order of items and of tags leaves no trace in it."""
    numbers: defaultdict[str, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    tokens, ends = array("i"), array("i", [0])
    for row, words in enumerate(items):
        check_lengths(len(words), len(tokens) + len(words), place, row)
        tokens.extend(map(numbers.__getitem__, words))
        ends.append(len(tokens))
    vocabulary = tuple(sorted(numbers))
    ranks = np.argsort([numbers[word] for word in vocabulary]).astype(np.int32)
    counts = csr_array(
        (np.ones(len(tokens), np.int32), ranks[np.asarray(tokens)], np.array(ends, np.int32)),
        shape=(len(ends) - 1, len(vocabulary)),
    )
    counts.sum_duplicates()
    return TokenMode(counts, vocabulary, kind)


def check_lengths(in_item: float, in_all: float, place: Callable[[int], str], row: int) -> None:
    if in_item > MAX_ITEM_TOKENS:
        raise InputError(
            f"{place(row)}: the item has {in_item:,.0f} tokens in one mode, and the limit is "
            f"{MAX_ITEM_TOKENS:,}. Split it into several items."
        )
    if in_all > MAX_MODE_TOKENS:
        raise InputError(
            f"{place(row)}: the items have over {MAX_MODE_TOKENS:,} tokens in one mode, "
            "which is the limit. Use fewer items."
        )
