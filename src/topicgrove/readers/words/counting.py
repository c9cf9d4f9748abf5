"""Count each item's tokens into a mode."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.modes import TokenKind, TokenMode
from topicgrove.readers.matrices import check_lengths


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
