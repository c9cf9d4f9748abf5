"""Move counts between the sparse tree that travels and the dense table that a shard works on."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.models.tree.state import Ids, Table, Tree
from topicgrove.numerics.arrays import Doubles, Ints
from topicgrove.numerics.jit import jit
from topicgrove.numerics.lanes import LANES


def open_table(tree: Tree, means: Doubles, spare: Ints, log_gamma: Doubles) -> tuple[Table, Ints]:
    """Return a table with `spare[level]` columns for new nodes, and the column of each of the
    nodes."""
    in_use = np.bincount(tree.levels, minlength=len(spare))
    widths = -(-(in_use + spare + 1) // LANES) * LANES
    starts, width = np.cumsum(widths) - widths, int(widths.sum())
    order = np.argsort(tree.levels, kind="stable")
    columns = np.empty(len(order), np.int32)
    columns[order] = np.arange(len(order)) + np.repeat(starts - np.cumsum(in_use) + in_use, in_use)

    sizes, parents = np.zeros(width, np.int32), np.zeros(width, np.int32)
    sizes[columns] = tree.sizes
    parents[columns] = columns[np.searchsorted(tree.ids, tree.parents)]
    totals = np.zeros((len(tree.totals), width), np.int32)
    totals[:, columns] = tree.totals
    with np.errstate(divide="ignore"):
        log_sizes = np.log(sizes)
    counts = _aligned_zeros(len(tree.word_starts) - 1, width)
    _scatter(tree, columns, counts)
    bounds = (
        bound.astype(np.int32) for bound in (starts, starts + in_use, starts + in_use + spare)
    )
    crowds = np.logaddexp(log_sizes, np.repeat(log_gamma, widths))
    centres = np.zeros((means.shape[1], width), np.float32)
    centres[:, columns] = means.T
    return Table(counts, totals, sizes, parents, log_sizes, crowds, centres, *bounds), columns


def close_table(table: Table, tree: Tree, columns: Ints, ids: Ids, n_tokens: int) -> Tree:
    """Return what a shard of `n_tokens` changed in `tree`. `ids` gives every column an id."""
    used = np.concatenate([np.arange(*span) for span in zip(table.starts, table.ends, strict=True)])
    used = used[np.argsort(ids[used])]  # The tree's own nodes come first, in their order.
    sizes, totals = table.sizes[used], np.ascontiguousarray(table.totals[:, used])
    sizes[: len(columns)] -= tree.sizes
    totals[:, : len(columns)] -= tree.totals
    positions = np.zeros(len(ids), np.int32)
    positions[used] = np.arange(len(used))
    levels = np.searchsorted(table.starts, used, side="right").astype(np.int32) - 1
    words = _empty_rows(len(table.counts), min(2 * n_tokens, table.counts.size))
    change = Tree(ids[used], ids[table.parents[used]], levels, sizes, totals, *words)
    return _trimmed(change, _gather(table, tree, columns, positions, change))


def add_trees(parts: Sequence[Tree], prune: bool = True) -> Tree:
    """Return the sum of a tree and changes to it, less the nodes that are left empty. A sum of
    changes alone must not be pruned."""
    every_id = np.concatenate([part.ids for part in parts])
    ids, first, inverse = np.unique(every_id, return_index=True, return_inverse=True)
    sizes = np.bincount(inverse, np.concatenate([part.sizes for part in parts])).astype(np.int32)
    totals = np.hstack([part.totals for part in parts])
    kept = np.flatnonzero(sizes) if prune else np.arange(len(ids))
    positions = np.full(len(ids), len(kept), np.int32)  # An empty node's changes cancel out.
    positions[kept] = np.arange(len(kept))
    offsets = np.cumsum([len(part.ids) for part in parts])
    result = Tree(
        ids[kept],
        np.concatenate([part.parents for part in parts])[first[kept]],
        np.concatenate([part.levels for part in parts])[first[kept]],
        sizes[kept],
        sum_columns(totals, inverse, len(ids))[:, kept].copy(),
        *_empty_rows(len(parts[0].word_starts) - 1, sum(len(p.word_nodes) for p in parts)),
    )
    # The kernel takes the parts end to end, since a tuple of each length would compile anew.
    entries = np.cumsum([0] + [len(part.word_nodes) for part in parts])
    node_offsets = np.concatenate([[0], offsets])
    n_entries = _add_rows(
        np.array([part.word_starts + entries[i] for i, part in enumerate(parts)]),
        np.concatenate([part.word_nodes for part in parts]),
        np.concatenate([part.word_counts for part in parts]),
        node_offsets,
        positions[inverse],
        np.zeros(len(kept) + 1, np.int32),
        result,
    )
    return _trimmed(result, n_entries)


def sum_columns(rows: Ints, groups: NDArray[np.integer], n_groups: int) -> Ints:
    sums = [np.bincount(groups, row, n_groups) for row in rows]
    return np.array(sums, np.int32).reshape(len(rows), n_groups)


def word_rows(words: csr_array) -> tuple[Ids, Ints, Ints]:
    """Return a matrix of words × nodes as the last three fields of a `Tree`."""
    return words.indptr.astype(np.int64), words.indices.astype(np.int32), words.data


def empty_tree(n_modes: int, n_words: int) -> Tree:
    """Return a root, with id 0, that holds nothing."""
    ids, zero = np.zeros(1, np.int64), np.zeros(1, np.int32)
    totals = np.zeros((n_modes, 1), np.int32)
    return _trimmed(Tree(ids, ids, zero, zero, totals, *_empty_rows(n_words, 0)), 0)


def _empty_rows(n_words: int, capacity: int) -> tuple[Ids, Ints, Ints]:
    # One more, since the kernels write each entry before they know whether it is kept.
    nodes, counts = np.empty(capacity + 1, np.int32), np.empty(capacity + 1, np.int32)
    return np.zeros(n_words + 1, np.int64), nodes, counts


def _trimmed(tree: Tree, n_entries: int) -> Tree:
    return tree._replace(
        word_nodes=tree.word_nodes[:n_entries], word_counts=tree.word_counts[:n_entries]
    )


def _aligned_zeros(*shape: int) -> Ints:
    """Return zeros in which every block of lanes is one cache line."""
    flat = np.zeros(math.prod(shape) + LANES, np.int32)
    skip = -(flat.ctypes.data // 4) % LANES
    return flat[skip : skip + math.prod(shape)].reshape(shape)


@jit
def _scatter(tree: Tree, columns: Ints, counts: Ints) -> None:
    for word in range(len(counts)):
        for entry in range(
            np.uint64(tree.word_starts[word]), np.uint64(tree.word_starts[word + 1])
        ):
            column = np.uint32(columns[np.uint32(tree.word_nodes[entry])])
            counts[word, column] = tree.word_counts[entry]


@jit
def _gather(table: Table, tree: Tree, columns: Ints, positions: Ints, change: Tree) -> int:
    """Write the table less the tree as sparse rows. The table is spent afterwards."""
    n = np.uint64(0)
    for word in range(len(table.counts)):
        row = table.counts[word]
        for entry in range(
            np.uint64(tree.word_starts[word]), np.uint64(tree.word_starts[word + 1])
        ):
            row[np.uint32(columns[np.uint32(tree.word_nodes[entry])])] -= tree.word_counts[entry]
        for level in range(len(table.starts)):
            for block in range(table.starts[level], table.ends[level], LANES):
                changed = 0
                for lane in range(LANES):
                    changed |= row[np.uint64(block + lane)]
                if changed:
                    for lane in range(LANES):
                        column = np.uint64(block + lane)
                        change.word_nodes[n], change.word_counts[n] = positions[column], row[column]
                        n += np.uint64(row[column] != 0)
        change.word_starts[word + 1] = n
    return int(n)


@jit
def _add_rows(
    starts: Ids, nodes: Ints, counts: Ints, offsets: Ids, positions: Ints, row: Ints, result: Tree
) -> int:
    """Sum each word's entries over the parts in `row`, then visit them again to write them out."""
    n = np.uint64(0)
    for word in range(starts.shape[1] - 1):
        for part in range(len(starts)):
            position = positions[offsets[part] :]
            for entry in range(np.uint64(starts[part, word]), np.uint64(starts[part, word + 1])):
                row[np.uint32(position[np.uint32(nodes[entry])])] += counts[entry]
        for part in range(len(starts)):
            position = positions[offsets[part] :]
            for entry in range(np.uint64(starts[part, word]), np.uint64(starts[part, word + 1])):
                node = np.uint32(position[np.uint32(nodes[entry])])
                result.word_nodes[n], result.word_counts[n] = node, row[node]
                n += np.uint64(row[node] != 0)
                row[node] = 0
        result.word_starts[word + 1] = n
    return int(n)
