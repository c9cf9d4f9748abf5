"""The kernels' arrays. Direction 0 draws target words from source words, and 1 the reverse."""

from typing import NamedTuple

from topicgrove.numerics.arrays import Doubles, Floats, Ints, Longs

REACH = 7  # Longer jumps all have one probability.
JUMPS = 2 * REACH + 2  # The widths from −REACH to REACH, and last all others together.
VIEWS = 3  # A word, and two classes to which its lexicon backs off.
COLUMNS = VIEWS + 1  # Of the table: a pair's count in each view, and its row of topics plus 1.
UNIT = 2.0**28  # Counts are summed as whole multiples of 1 / UNIT, so that their order is free.


class Corpus(NamedTuple):
    """Words are numbered over both sides, the source's first. A cell is a source and a target
    position of one sentence pair, and holds the number of their pair of words."""

    source: Ints
    source_starts: Longs
    target: Ints
    target_starts: Longs
    cell_starts: Longs
    cells: Ints  # A sentence pair's are source × target.


class Rows(NamedTuple):
    """Row r has `entries[starts[r] : starts[r + 1]]`."""

    starts: Longs
    entries: Ints


class Tables(NamedTuple):
    """The frozen model, for the words and pairs of one corpus."""

    pairs: Floats  # [pair × COLUMNS]
    totals: Floats  # [word, view]: the links of the word, or of its class.
    shares: Floats  # [word, view]: its share of its class's tokens; in view 0, of its side's.
    empty: Floats  # [word]: the probability that the empty word is chosen and gives it.
    jumps: Floats  # [direction, JUMPS]
    topic_pairs: Floats  # [row, topic]
    topic_totals: Floats  # [word, topic]
    topic_empty: Floats  # [word, topic]


class Method(NamedTuple):
    is_chain: bool  # The HMM, or else Model 1.
    by_word: bool  # A topic for each link, or else for each sentence pair.
    learns: bool
    scores: bool  # Only the target's probability is wanted.
    leave_out: float  # How much of a sentence pair's own counts is taken from the lexicon.
    backoff: float  # The pseudo-counts that draw a word to its classes,
    class_backoff: float  # a class to the frequencies,
    topic_backoff: float  # and a topic to the lexicon of all.
    empty_share: float


class Beliefs(NamedTuple):
    """What a pass reads and rewrites for each sentence pair."""

    links: Floats  # [cell]: in a fit its count, and otherwise the directions' mean probability.
    priors: Floats  # [pair, topic]
    topics: Floats  # [pair, topic]
    log_likelihoods: Doubles  # [pair, direction]
    best_source: Ints  # [target token]: its likeliest position, or −1. Only outside a fit.
    best_target: Ints  # [source token]


class Sums(NamedTuple):
    pairs: Longs
    empty: Longs  # [word]
    jumps: Longs  # [direction, JUMPS]
    topic_pairs: Longs  # [row, topic]


class Trellis(NamedTuple):
    """Scratch for one direction. A row is a drawn word; column 0 is the start, and column p + 1 is
    position p of the other side. Rows are padded to whole lanes."""

    shared: Floats  # Emissions in the lexicon of all topics.
    emissions: Floats
    posterior: Floats
    mixed: Floats  # Over the topics.
    leaving: Floats
    empty: Floats  # [row]
    scales: Floats  # [row]
    lines: Floats  # Four rows, each with a margin on both sides.
    band: Floats  # [JUMPS]
    tally: Floats  # [JUMPS × lane]


class Scratch(NamedTuple):
    counts: Floats  # Five grids like the reverse trellis's.
    own: Floats  # [side, column]: the pair's own counts.
    factors: Floats  # [side, 2 × VIEWS + 1, column]
    topic_factors: Floats  # [side, position, topic + 1]
    weights: Floats  # [topic]
    found: Floats  # [topic]
    active: Ints  # [topic]
