"""Draw one token's topic in a time that follows its word's list, not the number of topics.

With s_k the item's weight for topic k over the topic's size, the conditional is (n_kw + η) s_k.
Its first term is zero outside the word's list, and the second is seldom drawn (Yao, Mimno and
McCallum 2009). Both are summed down the vector lanes, so a draw finds a lane and then a row.

Where most lists are long, as with visual words, they are filled out to all topics, and the cost
then does grow with their number.
"""

from typing import Any

import numpy as np

from topicgrove.models.flat_sampler.state import WordLists
from topicgrove.numerics.arrays import Floats
from topicgrove.numerics.jit import inline
from topicgrove.numerics.lanes import LANES, load, splat, store
from topicgrove.numerics.scans import first_reaching, gather, lane, matches, running_sums

ONE = np.uint64(1)
_ROW = np.uint64(LANES)
_SHORT = 8  # A list of up to so many topics is quicker to weigh one by one than to gather.


@inline
def draw(
    lists: WordLists, word: Any, old: Any, scaled: Floats, rows: Floats, smoothing: Any, share: Any
) -> tuple[np.uint64, Any]:
    """Return the topic at a share of the whole weight, and that weight. `smoothing` is η Σ s_k."""
    first, end = np.uint64(lists.starts[word]), np.uint64(lists.starts[word + ONE])
    if end - first > _SHORT:
        sums = weigh_list(lists, word, old, scaled, rows)
        whole = total(sums) + smoothing
        return pick(lists, word, sums, scaled, rows, share * whole, whole), whole
    listed = np.float32(0)
    for entry in range(first, end):
        topic = lists.topics[entry]
        listed += np.float32(lists.counts[entry] - (topic == old)) * scaled[topic]
        rows[np.uint64(entry) - first] = listed
    whole = listed + smoothing
    point, at = share * whole, np.uint64(0)
    if point >= listed:
        return _pick_any(scaled, rows, (point - listed) / (whole - listed)), whole
    while rows[at] <= point:
        at += ONE
    return np.uint64(lists.topics[first + at]), whole


@inline
def weigh_list(lists: WordLists, word: Any, old: Any, scaled: Floats, rows: Floats) -> Any:
    """Return the running sums of n_kw s_k over the lanes, with the token out of its `old` topic's
    count.

    `rows` gets each lane's partial sums, for `pick`.
    """
    first, end = np.uint64(lists.starts[word]), np.uint64(lists.starts[word + ONE])
    sums, entry, is_full = splat(0), first, np.int64(end - first) == lists.full
    while entry < end:
        counts = load(lists.counts, entry) - matches(lists.topics, entry, old)
        if is_full:
            sums = sums + counts * load(scaled, entry - first)
        else:
            sums = sums + counts * gather(lists.topics, entry, scaled, end - entry)
        store(rows, entry - first, sums)
        entry += _ROW
    return running_sums(sums)


@inline
def exact_sum(values: Floats) -> float:
    """Sum in double precision, with four sums so that no addition waits for the last."""
    a = b = c = d = 0.0
    for at in range(0, len(values), 4):
        a, b, c, d = a + values[at], b + values[at + 1], c + values[at + 2], d + values[at + 3]
    return (a + b) + (c + d)


@inline
def total(sums: Any) -> np.float32:
    return lane(sums, LANES - 1)


@inline
def pick(
    lists: WordLists, word: Any, sums: Any, scaled: Floats, rows: Floats, point: Any, whole: Any
) -> np.uint64:
    """Return the topic at a point from 0 to `whole`, which is the total of `sums` plus η Σ s_k."""
    listed = total(sums)
    if point >= listed:
        return _pick_any(scaled, rows, (point - listed) / (whole - listed))
    first, end = np.uint64(lists.starts[word]), np.uint64(lists.starts[word + ONE])
    return np.uint64(lists.topics[first + _locate(sums, rows, end - first, point)])


@inline
def _pick_any(scaled: Floats, rows: Floats, share: Any) -> np.uint64:
    sums, width = splat(0), np.uint64(len(scaled))
    for entry in range(0, len(scaled), LANES):
        sums = sums + load(scaled, entry)
        store(rows, entry, sums)
    sums = running_sums(sums)
    topic = _locate(sums, rows, width, np.float32(share) * total(sums))
    while topic and scaled[topic] <= 0:  # Rounding has led to a topic with no weight.
        topic -= ONE
    while topic + ONE < width and scaled[topic] <= 0:
        topic += ONE
    return topic


@inline
def _locate(sums: Any, rows: Floats, length: Any, point: Any) -> np.uint64:
    entry = min(first_reaching(sums, point), length - ONE)
    if length <= _ROW:
        return entry
    left = (length - ONE) // _ROW * _ROW
    within = rows[left + entry] - (lane(sums, entry) - point)
    while left:  # A binary search down the lane, without a branch to mispredict.
        half = (left + _ROW) // (_ROW + _ROW) * _ROW
        entry += half * np.uint64(rows[entry + half - _ROW] < within)
        left -= half
    return entry if entry < length else entry - _ROW
