"""Count what the items in and below each node of a tree have."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.numerics.blocks import row_blocks

Paths = NDArray[np.int32]  # Items × levels of node ids, with the root 0 first.


def node_parents(paths: Paths) -> NDArray[np.int32]:
    """Return each node's parent. The root is its own."""
    parents = np.zeros(paths.max() + 1, np.int32)
    parents[paths[:, 1:]] = paths[:, :-1]
    return parents


def node_levels(paths: Paths) -> NDArray[np.int32]:
    levels = np.zeros(paths.max() + 1, np.int32)
    levels[paths] = np.arange(paths.shape[1])
    return levels


def node_members(paths: Paths, n_nodes: int | None = None) -> csr_array:
    """Return nodes × items, in int32, or a product would copy the counts into the wider type."""
    items = np.repeat(np.arange(len(paths), dtype=np.int32), paths.shape[1])
    cells = (paths.astype(np.int32).ravel(), items)
    return csr_array((np.ones_like(items), cells), (n_nodes or paths.max() + 1, len(paths)))


def count_having(counts: csr_array, paths: Paths) -> csr_array:
    """Return nodes × words: how many of the node's items have the word."""
    n_nodes = paths.max() + 1
    having = csr_array((n_nodes, counts.shape[1]), dtype=np.int32)
    for rows in row_blocks(np.diff(counts.indptr)):
        having += node_members(paths[rows], n_nodes) @ counts[rows].sign().astype(np.int32)
    having.sort_indices()
    return having


def count_items(paths: Paths, chosen: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.intp]:
    """Return how many of the chosen items each node has."""
    return np.bincount(paths[chosen].ravel(), minlength=paths.max() + 1)
