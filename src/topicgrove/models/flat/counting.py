"""Count assignments into word lists, and add lists up.

A list holds its topics in the order in which the word's tokens first take them. That order does
not depend on where the items are cut into shards, and so neither does any draw.
"""

import numpy as np

from topicgrove.models.flat.state import Doubles, Floats, Ints, Offsets, Shard, Topics, WordLists
from topicgrove.numerics.jit import inline, jit
from topicgrove.numerics.lanes import LANES


def word_lists(shard: Shard, topics: Topics, width: int) -> WordLists:
    out = _room(shard.word_starts, min(len(topics), width * len(shard.word_starts)))
    _count(shard.word_starts, topics[shard.by_word], np.zeros(width, np.int32), out)
    return _trimmed(out)


def added(first: WordLists, second: WordLists, width: int) -> WordLists:
    out = _room(first.starts, len(first.topics) + len(second.topics))
    _add(first, second, np.zeros(width, np.int32), out)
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


def _room(starts: Offsets, entries: int) -> WordLists:
    size = entries + LANES
    return WordLists(np.empty_like(starts), np.empty(size, np.uint16), np.empty(size, np.int32))


def _trimmed(lists: WordLists) -> WordLists:
    end = int(lists.starts[-1]) + LANES
    lists.topics[end - LANES : end] = lists.counts[end - LANES : end] = 0
    return WordLists(lists.starts, lists.topics[:end].copy(), lists.counts[:end].copy())


@jit
def _count(word_starts: Offsets, topics: Topics, counts: Ints, out: WordLists) -> None:
    end = np.uint64(0)
    for word in range(len(word_starts) - 1):
        out.starts[word] = first = end
        for topic in topics[word_starts[word] : word_starts[word + 1]]:
            end = _enter(out, end, counts, topic, 1)
        _close(out, first, end, counts)
    out.starts[-1] = end


@jit
def _add(first: WordLists, second: WordLists, counts: Ints, out: WordLists) -> None:
    end = np.uint64(0)
    for word in range(len(out.starts) - 1):
        out.starts[word] = begin = end
        for lists in (first, second):
            for entry in range(lists.starts[word], lists.starts[word + 1]):
                end = _enter(out, end, counts, lists.topics[entry], lists.counts[entry])
        _close(out, begin, end, counts)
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
def _enter(out: WordLists, end: np.uint64, counts: Ints, topic: int, count: int) -> np.uint64:
    """A topic is written past the list's end in any case, which spares a branch."""
    out.topics[end], is_new = topic, counts[topic] == 0
    counts[topic] += count
    return end + np.uint64(is_new)


@inline
def _close(out: WordLists, first: np.uint64, end: np.uint64, counts: Ints) -> None:
    for entry in range(first, end):
        out.counts[entry], counts[out.topics[entry]] = counts[out.topics[entry]], 0
