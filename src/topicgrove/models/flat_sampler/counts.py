"""Count assignments into word lists, and add lists up.

A list is in the order of its topics. So it does not depend on where the items are cut into shards,
and neither does any draw.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.models.flat_sampler.state import Offsets, Shard, Topics, WordLists
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES
from topicgrove.numerics.scans import lowest_bit


class _Tally(NamedTuple):
    """One word's counts, and a bit for each topic that has any. Both are zeros between words."""

    counts: Ints
    marks: NDArray[np.uint64]


def word_lists(shard: Shard, topics: Topics, width: int) -> WordLists:
    out = _empty_lists(shard.word_starts, min(len(topics), width * len(shard.word_starts)))
    _count(shard, topics, np.empty_like(topics), _tally(width), out)
    return _trimmed(out)


def lists_of(counts: csr_array) -> WordLists:
    """Return the lists of a matrix of words × topics, whose indices are sorted."""
    topics, values = (np.pad(array, (0, LANES)) for array in (counts.indices, counts.data))
    return WordLists(
        counts.indptr.astype(np.uint32), topics.astype(np.uint16), values.astype(np.int32)
    )


def added(first: WordLists, second: WordLists, width: int) -> WordLists:
    out = _empty_lists(first.starts, len(first.topics) + len(second.topics))
    _add(first, second, _tally(width), out)
    return _trimmed(out)


def filled_out(lists: WordLists, n_topics: int) -> WordLists:
    """Give the long lists every topic, which is quicker to weigh: a load costs a tenth of a gather.

    Visual words have such lists. Where few words do, the copy would cost more than it saves.
    """
    lengths = np.diff(lists.starts)
    is_long = (lengths > LANES) & (lengths > n_topics // 10)
    if 2 * lengths[is_long].sum() <= lists.starts[-1]:
        return lists
    starts = np.cumsum(np.append(0, np.where(is_long, n_topics, lengths))).astype(np.uint32)
    size = starts[-1] + LANES
    out = WordLists(starts, np.zeros(size, np.uint16), np.zeros(size, np.int32), n_topics)
    _fill(lists, out)
    return out


@jit
def tally(lists: WordLists, modes: Offsets, weight: float, table: Floats, sizes: Doubles) -> None:
    """Add the counts to `sizes[mode, topic]` and, times `weight`, to `table[word, topic]`.

    `modes` holds each mode's first word, and the end.
    """
    for mode in range(len(sizes)):
        for word in range(modes[mode], modes[mode + 1]):
            for entry in range(lists.starts[word], lists.starts[word + 1]):
                sizes[mode, lists.topics[entry]] += lists.counts[entry]
                table[word, lists.topics[entry]] += weight * lists.counts[entry]


def _tally(width: int) -> _Tally:
    return _Tally(np.zeros(width, np.int32), np.zeros(width // 64 + 1, np.uint64))


def _empty_lists(starts: Offsets, entries: int) -> WordLists:
    size = entries + LANES
    return WordLists(np.empty_like(starts), np.empty(size, np.uint16), np.empty(size, np.int32))


def _trimmed(lists: WordLists) -> WordLists:
    end = int(lists.starts[-1]) + LANES
    lists.topics[end - LANES : end] = lists.counts[end - LANES : end] = 0
    return WordLists(lists.starts, lists.topics[:end].copy(), lists.counts[:end].copy())


@jit
def _count(shard: Shard, topics: Topics, by_word: Topics, found: _Tally, out: WordLists) -> None:
    for at in range(len(topics)):
        by_word[at] = topics[shard.by_word[at]]
    end = np.uint64(0)
    for word in range(len(out.starts) - 1):
        out.starts[word] = end
        for at in range(shard.word_starts[word], shard.word_starts[word + 1]):
            _enter(found, by_word[at], 1)
        end = _close(found, out, end)
    out.starts[-1] = end


@jit
def _add(first: WordLists, second: WordLists, found: _Tally, out: WordLists) -> None:
    end = np.uint64(0)
    for word in range(len(out.starts) - 1):
        out.starts[word] = end
        for entry in range(first.starts[word], first.starts[word + 1]):
            _enter(found, first.topics[entry], first.counts[entry])
        for entry in range(second.starts[word], second.starts[word + 1]):
            _enter(found, second.topics[entry], second.counts[entry])
        end = _close(found, out, end)
    out.starts[-1] = end


@jit
def _fill(lists: WordLists, out: WordLists) -> None:
    for word in range(len(out.starts) - 1):
        first, begin = lists.starts[word], out.starts[word]
        is_full = out.starts[word + 1] - begin == out.full
        for topic in range(out.full * is_full):
            out.topics[begin + topic] = topic
        for entry in range(first, lists.starts[word + 1]):
            topic = lists.topics[entry]
            at = np.int64(begin) + (np.int64(topic) if is_full else np.int64(entry) - first)
            out.topics[at], out.counts[at] = topic, lists.counts[entry]


@inline
def _enter(found: _Tally, topic: Any, count: int) -> None:
    at = np.uint64(topic)
    found.counts[at] += count
    found.marks[at >> np.uint64(6)] |= np.uint64(1) << (at & np.uint64(63))


@inline
def _close(found: _Tally, out: WordLists, end: np.uint64) -> np.uint64:
    for block in range(len(found.marks)):
        marks, found.marks[block] = found.marks[block], 0
        while marks:
            topic = np.uint64(64 * block) + lowest_bit(marks)
            out.topics[end], out.counts[end], found.counts[topic] = topic, found.counts[topic], 0
            marks &= marks - np.uint64(1)
            end += np.uint64(1)
    return end
