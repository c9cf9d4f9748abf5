"""The arrays of the sampler. Words are numbered through all modes, one mode after another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.numerics.arrays import Doubles, Ints

Ids = NDArray[np.int64]
Words = NDArray[np.uint32]
Levels = NDArray[np.uint8]


class Priors(NamedTuple):
    """What the settings and the data fix before sampling."""

    base: NDArray[np.float32]  # [word]: sums to 1 in each mode; β = mass × base.
    mass: Doubles  # [mode]: λ.
    weights: Doubles  # [mode]: the power of a mode's likelihood in the path step.
    alpha: Doubles  # [level]
    omega: float
    log_gamma: Doubles  # [level]: for a new child of a node at that level.
    spreads: Doubles  # [level, component]: τ² of the vector modes.
    pivot: int  # The mode that all others borrow from, or -1 where each token chooses.
    serial: bool  # Whether levels are drawn by the paper's sampler.


class Shard(NamedTuple):
    """Some items' tokens, by item, then mode, then word. Sampling never changes it."""

    words: Words  # [token]
    bounds: Ids  # [item, mode + 1]: where each mode's tokens start, and the last one's end.
    points: NDArray[np.float32]  # [item, component]: the vector modes, at unit variance.


class Assignments(NamedTuple):
    """The latent variables of a shard."""

    paths: Ids  # [item, level]: node ids (columns inside a kernel); -1 before the first draw.
    levels: Levels  # [token]
    flags: (
        Ints  # [item, mode, pivot, level]: tokens of the mode that took the level from the pivot.
    )


class Sample(NamedTuple):
    """What a fit keeps of one chain. With the items, it determines every count."""

    paths: Ints  # [item, level]: nodes, numbered from 0.
    levels: Levels  # [token]: by item, then mode, then word.


def path_nodes(paths: NDArray[np.integer]) -> tuple[Ids, Ids, Ints, Ints]:
    """Return the ids, parents, levels and sizes of the nodes on these paths, as in a `Tree`."""
    ids, first, sizes = np.unique(paths, return_index=True, return_counts=True)
    levels = (first % paths.shape[1]).astype(np.int32)
    parents = paths.ravel()[first - (levels > 0)]
    return ids.astype(np.int64), parents.astype(np.int64), levels, sizes.astype(np.int32)


class Tree(NamedTuple):
    """Nodes with their counts, or a shard's changes to those counts: the two add up.

    Ids rise, and a parent's is below its children's. Word counts are compressed sparse rows,
    one per word.
    """

    ids: Ids  # [node]
    parents: Ids  # [node]: ids; the root is its own parent.
    levels: Ints  # [node]
    sizes: Ints  # [node]: items.
    totals: Ints  # [mode, node]: tokens.
    word_starts: Ids  # [word + 1]
    word_nodes: Ints  # [entry]: positions in `ids`.
    word_counts: Ints  # [entry]


class Moments(NamedTuple):
    """The points in some leaves."""

    ids: NDArray[np.integer]  # [leaf]
    counts: Doubles  # [leaf, component]
    sums: Doubles  # [leaf, component]


class Table(NamedTuple):
    """A shard's private, dense copy of the tree. A level's nodes are adjacent columns.

    Each level starts at a multiple of the lane count and ends in spare columns for new nodes. The
    column at `ends[level]` is always empty, so scoring it scores a new node.
    """

    counts: Ints  # [word, column]
    totals: Ints  # [mode, column]
    sizes: Ints  # [column]
    parents: Ints  # [column]
    log_sizes: Doubles  # [column]: log(size).
    log_crowds: Doubles  # [column]: log(size + γ).
    means: NDArray[np.float32]  # [component, column]
    starts: Ints  # [level]
    ends: Ints  # [level]: the end of the columns in use.
    limits: Ints  # [level]: how far `ends` may grow.


class Scratch(NamedTuple):
    """Working space for one item. "Token" runs over the longest mode of any item."""

    rows: NDArray[np.uint32]  # [level, token]: flat offsets of words' rows in `Table.counts`.
    values: NDArray[np.float32]  # [level + 4, token]
    picks: NDArray[np.uint8]  # [token]
    columns: NDArray[np.uint32]  # [level]
    tallies: Ints  # [level]
    node_scores: NDArray[np.float32]  # [column]
    fits: NDArray[np.float32]  # [column]
    precisions: NDArray[np.float32]  # [component]
    path_scores: Doubles  # [column]
    choices: Doubles  # [column]
    by_level: Doubles  # [2, level]
    by_mode: Doubles  # [mode]
    by_source: Doubles  # [mode, level]
