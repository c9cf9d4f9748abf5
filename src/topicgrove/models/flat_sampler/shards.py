"""Cut the tokens into shards, and sweep one.

Only the word lists tie items together, and those are frozen during a sweep. A token's random
numbers follow from its position among all tokens. So the cuts change no draw.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.models.flat_sampler.counts import word_lists
from topicgrove.models.flat_sampler.coupled import TALLIES, sweep_coupled
from topicgrove.models.flat_sampler.single import sweep_single
from topicgrove.models.flat_sampler.state import (
    SYMMETRIC,
    Assignments,
    Coupling,
    Frozen,
    Scratch,
    Shard,
    WordLists,
)
from topicgrove.models.flat_sampler.table import side_by_side
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.blocks import row_sums
from topicgrove.numerics.lanes import LANES
from topicgrove.numerics.random import whole_numbers
from topicgrove.training.spill import spilled

FEWEST_TOKENS = 20_000  # In a shard that is worth a thread.
MOST_TOKENS = 1_000_000  # In a shard, so that Ctrl-C need not wait long.


class Swept(NamedTuple):
    state: Assignments
    lists: WordLists
    scores: Doubles  # [item]


def cut_shards(bags: Sequence[csr_array], n_jobs: int) -> Sequence[Shard]:
    ends = np.append(0, np.cumsum(sum(map(row_sums, bags))))
    count = min(n_jobs * -(-ends[-1] // (n_jobs * MOST_TOKENS)), -(-ends[-1] // FEWEST_TOKENS))
    cuts = np.searchsorted(ends, np.linspace(0, ends[-1], count + 1)[1:-1])
    shards = (
        _shard([bag[first:last] for bag in bags], int(ends[first]))
        for first, last in pairwise(np.unique([0, *cuts, len(ends) - 1]))
    )
    return spilled(shards, ends[-1])


def start(shard: Shard, n_modes: int, n_topics: int, pivot: int, origin: np.uint64) -> Assignments:
    """Draw random topics. A token follows the pivot if its item has one, else its own mode."""
    topics = np.empty(len(shard.words), np.uint16)
    whole_numbers(origin, shard.first_token, n_topics, topics)
    if n_modes == 1:
        return Assignments(topics, np.empty(0, np.uint8))
    lengths = np.diff(shard.starts).reshape(-1, n_modes)
    follows = (lengths[:, [pivot]] > 0) & (pivot != SYMMETRIC)
    flags = np.where(follows, pivot, np.arange(n_modes)).astype(np.uint8)
    return Assignments(topics, np.repeat(flags, lengths.ravel()))


def follow_seeds(shard: Shard, state: Assignments, seeds: csr_array) -> None:
    """Move every second token of an item into the topic whose seed words it has most of.

    From a random start, another topic could take a subject before a few seed words attract it.
    """
    tokens = (np.ones(len(shard.words), np.int32), shard.words, shard.starts)
    hits = csr_array(tokens, (len(shard.starts) - 1, seeds.shape[0])) @ seeds.sign()
    best = np.where(np.diff(hits.indptr), hits.argmax(axis=1).ravel(), -1)
    topics = np.repeat(best, np.diff(shard.starts))
    moved = (topics >= 0) & ((shard.first_token + np.arange(len(topics))) % 2 == 0)
    state.topics[moved] = topics[moved]


def sweep_shard(
    shard: Shard,
    state: Assignments,
    model: Frozen,
    coupling: Coupling,
    origin: np.uint64,
    shared: bool = False,
) -> Swept:
    """Sweep one shard, as a pure function. `shared` says that other threads read the model too."""
    n_modes, width = model.alpha.shape
    state = Assignments(state.topics.copy(), state.flags.copy())
    if shared:
        model = model._replace(lists=_near(model.lists, len(shard.words)))
    scratch = Scratch._make(
        [
            *np.zeros((4, n_modes, width), np.float32),
            np.zeros((n_modes, LANES), np.float32),
            np.zeros((TALLIES, n_modes)),
        ]
    )
    scores = np.empty((len(shard.starts) - 1) // n_modes)
    if n_modes == 1:
        sweep_single(shard, state.topics, model, origin, scratch, scores)
    else:
        sweep_coupled(shard, state, model, coupling, origin, scratch, scores)
    return Swept(state, word_lists(shard, state.topics, width), scores)


def own_counts(shard: Shard, state: Assignments, n_modes: int, width: int) -> csr_array:
    """Return (item × modes + mode) × topics: the tokens that follow their own mode."""
    n_rows = len(shard.starts) - 1
    owned = np.ones(len(state.topics), np.int32)
    if n_modes > 1:
        owned *= state.flags == np.repeat(np.arange(n_rows) % n_modes, np.diff(shard.starts))
    counts = csr_array((owned, state.topics, shard.starts), (n_rows, width)).tocsc()
    counts.sum_duplicates()  # The transposition has sorted them, in linear time.
    counts.eliminate_zeros()
    return counts


def _near(lists: WordLists, n_tokens: int) -> WordLists:
    """Return a copy in this core's cache. On a Xeon, two threads that jump about in the same lists
    lose almost a tenth of their speed. Lists far longer than the shard would not repay it."""
    if len(lists.topics) > 4 * n_tokens:
        return lists
    return WordLists(lists.starts.copy(), lists.topics.copy(), lists.counts.copy(), lists.full)


def _shard(bags: Sequence[csr_array], first_token: int) -> Shard:
    counts, entries = side_by_side(bags)
    words = np.repeat(counts.indices, counts.data)
    starts = np.cumsum(np.append(0, counts.data))[entries]
    tokens = (np.ones(len(words), bool), words, np.arange(len(words) + 1))
    by_word = csr_array(tokens, (len(words), counts.shape[1])).tocsc()
    arrays = (words, starts, by_word.indices, by_word.indptr)
    return Shard._make([first_token, *(array.astype(np.uint32) for array in arrays)])
