"""The sampler's arrays.

Words are numbered through all modes. Topics are padded to a `width` of whole vectors with topics
that have no prior, and so are never drawn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.numerics.arrays import Doubles, Floats, Ints

Offsets = NDArray[np.uint32]
Topics = NDArray[np.uint16]

SYMMETRIC = -1  # As a pivot: each token chooses.


class Shard(NamedTuple):
    """Some items' tokens, by item and then by mode."""

    first_token: int  # Its number among the tokens of all shards.
    words: Offsets  # [token]
    starts: Offsets  # [item × modes + mode], and the end.
    by_word: Offsets  # The tokens, sorted by their word.
    word_starts: Offsets  # [word]: where its tokens begin in `by_word`; and the end.


class Assignments(NamedTuple):
    topics: Topics  # [token]
    flags: NDArray[np.uint8]  # [token]: the mode that its topic comes from. Empty for one mode.


class WordLists(NamedTuple):
    """Each word's topics with their counts. Both arrays go on for a vector past the last entry."""

    starts: Offsets  # [word], and the end.
    topics: Topics
    counts: Ints
    full: int = -1  # Lists of this length hold every topic, in order.


class Coupling(NamedTuple):
    """How the modes of an item share topics."""

    pivot: int  # A mode, or SYMMETRIC.
    omega: float
    feedback: bool  # Whether a token's draw heeds the tokens that borrow from its mode.


class Frozen(NamedTuple):
    """What a sweep reads and never changes."""

    lists: WordLists
    alpha: Floats  # [mode, topic]
    eta: Floats  # [mode]
    inverse: Floats  # [mode, topic]: 1 / (the topic's tokens + η × the mode's words)
    inverse_less: Floats  # The same with one token fewer.


class Scratch(NamedTuple):
    """Working space for one item. Each array has a row for each mode, and starts as zeros."""

    own: Floats  # [mode, topic]: the tokens that follow their own mode.
    lent: Floats  # [mode, topic]: the tokens that borrow from this mode.
    scaled: Floats  # [mode, topic]: the item's weight for a topic, times `Frozen.inverse`.
    rows: Floats  # [mode, topic]: partial sums of a draw.
    sums: Floats  # [mode, lane]
    tallies: Doubles  # [a few, mode]
