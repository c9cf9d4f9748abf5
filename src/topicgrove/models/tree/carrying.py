"""Carry a posterior over to some of its items, in any order, whose words may have changed."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.models.tree.posterior import TreePosterior
from topicgrove.models.tree.state import Ids, Sample
from topicgrove.numerics.blocks import row_blocks, row_sums


def carried(
    old: TreePosterior, items: Collection, rows: NDArray[np.integer]
) -> tuple[TreePosterior, Ids]:
    """Return the posterior in which each item has an old row's paths, and its nodes' old ids.

    The first chain takes the paths that people see. A token keeps its level, and one that is new to
    its item lies at the leaf. A vocabulary may have grown at its end, and so may the list of modes.
    """
    depth, samples, nodes = old.paths.shape[1], [], []
    levels = _levels(old, items, rows)
    for chain, sample in enumerate(old.samples):
        ids, paths = np.unique((sample.paths if chain else old.paths)[rows], return_inverse=True)
        samples.append(Sample(paths.reshape(-1, depth).astype(np.int32), levels[chain]))
        nodes.append(ids.astype(np.int64))
    return replace(old, items=items, samples=samples, paths=samples[0].paths), nodes[0]


def _levels(old: TreePosterior, items: Collection, rows: NDArray[np.integer]) -> NDArray[np.uint8]:
    """Return chains × tokens."""
    now = _side_by_side(items, items)
    before = _side_by_side(old.items, items)
    lengths, old_lengths = row_sums(now), row_sums(before)
    ends, old_starts = lengths.cumsum(), old_lengths.cumsum() - old_lengths
    levels = np.full((len(old.samples), lengths.sum()), old.paths.shape[1] - 1, np.uint8)
    for block in row_blocks(lengths):
        part, known = now[block], before[rows[block]]
        if not (part.nnz and known.nnz):
            continue
        cells, old_cells = _cells(part), _cells(known)
        entries = np.searchsorted(old_cells, cells).clip(max=len(old_cells) - 1)
        shared = np.minimum(part.data, known.data[entries]) * (old_cells[entries] == cells)
        # Where each entry's tokens begin, among the new ones and among all old ones.
        targets = ends[block][0] - lengths[block][0] + part.data.cumsum() - part.data
        own = old_lengths[rows[block]]
        shifts = np.repeat(old_starts[rows[block]] - (own.cumsum() - own), np.diff(known.indptr))
        sources = (known.data.cumsum() - known.data + shifts)[entries]
        ranks = np.arange(shared.sum()) - np.repeat(shared.cumsum() - shared, shared)
        targets, sources = (np.repeat(starts, shared) + ranks for starts in (targets, sources))
        for chain, sample in enumerate(old.samples):
            levels[chain, targets] = sample.levels[sources]
    return levels


def _side_by_side(items: Collection, like: Collection) -> csr_array:
    """Return items × the words of all modes of `like`, which is the order of a sample's tokens."""
    parts = [csr_array((len(items), 0), dtype=np.int32)]
    for name, mode in like.token_modes.items():
        shape = (len(items), len(mode.vocabulary))
        own = (
            items.token_modes[name].counts
            if name in items.modes
            else csr_array(shape, dtype=np.int32)
        )
        parts.append(csr_array((own.data, own.indices, own.indptr), shape))
    return hstack(parts, format="csr").sorted_indices()


def _cells(counts: csr_array) -> Ids:
    return (
        np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)) * counts.shape[1]
        + counts.indices
    )
