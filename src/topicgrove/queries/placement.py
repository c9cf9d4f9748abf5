"""Read items in a tree as people see it: under its topics' ids, and after their edits.

The model learns from edits by example. An item goes where the moved items among its nearest
neighbours went, and within a leaf that was split it joins its nearest item.
"""

from collections.abc import Iterator
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.replay import moved_rows
from topicgrove.data.taxonomy import Ids
from topicgrove.models.protocols import TreeTopicModel
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.nearest import largest, product_blocks
from topicgrove.queries.index import Index
from topicgrove.queries.space import by_modes

NOBODY = -1
_NEIGHBOURS, _TEMPERATURE = 20, 0.1
_LEAST_VOTE = 0.15  # A person moves only some of the items that belong together.
_SAME = 0.9999
_LEAST_SHOWN, _LEAST_SUMMED = 0.02, 0.002  # Of a leaf in a mixture.


def likeliest(index: Index, items: Collection, top: int) -> tuple[Ids, Doubles]:
    """Return items × ranks of leaves, and their probabilities. A fitted item's own is first."""
    found, chances = [], []
    for probabilities, leaves, own in _read(index, items):
        order = np.argsort(-(probabilities + 2 * (leaves == own[:, None])), axis=1, kind="stable")
        found.append(leaves[order[:, :top]])
        chances.append(np.take_along_axis(probabilities, order[:, :top], axis=1))
    return np.concatenate(found), np.concatenate(chances)


def pass_probabilities(index: Index, items: Collection) -> Doubles:
    """Return items × topics: the probability that the item's path passes through the topic."""
    above = index.outline.taxonomy.subtrees.T.tocsr()
    return np.minimum(
        np.vstack([each @ above[leaves] for each, leaves, _ in _read(index, items)]), 1
    )


def mixtures(index: Index, items: Collection, rows: NDArray[np.intp] | None = None) -> csr_array:
    """Return items × topics: shares of the leaves. `rows` says which fitted items these are."""
    tree, outline = _tree(index), index.outline
    shares = tree.mixtures(items, _LEAST_SHOWN if rows is None else _LEAST_SUMMED).tocoo()
    rows = np.arange(len(items)) if items is index.items else rows
    if rows is None:
        nodes = np.concatenate([paths[each.argmax(axis=1), -1] for each, paths in tree.read(items)])
        own = _leaves_of(index, nodes, exemplars(index, items, nodes))
    else:
        nodes, own = tree.paths[rows, -1], outline.leaves[rows]
    usual = outline.destinations[index.model.topic_ids[shares.col]]
    leaves = np.where(shares.col == nodes[shares.row], own[shares.row], usual)
    return csr_array((shares.data, (shares.row, leaves)), (len(items), index.n_topics))


def also_in(index: Index, rows: NDArray[np.intp]) -> csr_array:
    """Return these fitted items × topics: their large shares of shown topics off their paths."""
    shares = index.outline.visible.outside_shares(
        rows, mixtures(index, index.items.take(rows), rows)
    )
    shares.data *= index.outline.shown[shares.indices]
    shares.eliminate_zeros()
    return shares


def exemplars(
    index: Index,
    items: Collection,
    nodes: NDArray[np.integer],
    ignored: NDArray[np.intp] | None = None,
) -> NDArray[np.intp]:
    """Return the fitted item that each item follows through the edits, or NOBODY.

    `nodes` are the items' leaves in the posterior. The `ignored` fitted items have no say.
    """
    edits, outline, found = index.provenance.edits, index.outline, np.full(len(items), NOBODY)
    is_moved, is_split, is_silent = np.zeros((3, len(index.items)), bool)
    is_moved[moved_rows(edits, ["move"])] = is_split[moved_rows(edits, ["split"])] = True
    if not (is_moved.any() or is_split.any()):
        return found
    is_silent[moved_rows(edits, ["move"], "followed")] = True  # Or followers would draw followers.
    is_silent &= ~is_moved
    is_silent[[] if ignored is None else ignored] = True
    homes = outline.destinations[index.model.topic_ids]
    stayers = np.where(is_split & ~is_moved, homes[_tree(index).paths[:, -1]], NOBODY)
    known, space = np.union1d(index.reference_rows, np.flatnonzero(is_moved)), index.predictor.space
    fitted = index.items.take(known) if index.is_large else index.items
    for modes, rows in by_modes(items):
        queries = space.points(items.take(rows), modes)
        for part, cosines in product_blocks(queries, space.points(fitted, modes)):
            cosines[:, is_silent[known]] = -2
            is_near = stayers[known] == homes[nodes[rows[part]], None]
            nearest = np.where(
                is_near.any(axis=1), np.where(is_near, cosines, -3).argmax(axis=1), NOBODY
            )
            voted = _by_vote(cosines, is_moved[known], outline.leaves[known]) if modes else NOBODY
            chosen = np.where(voted == NOBODY, nearest, voted)
            found[rows[part]] = np.where(chosen == NOBODY, NOBODY, known[chosen])
    return found


def _by_vote(
    cosines: NDArray[np.floating], is_moved: NDArray[np.bool_], leaves: Ids
) -> NDArray[np.intp]:
    """Return a moved neighbour for each row that has enough, from the leaf that has most."""
    near, values = largest(cosines, min(_NEIGHBOURS, cosines.shape[1]))
    best = values.max(axis=1, keepdims=True)
    weights = np.exp((values - best) / _TEMPERATURE) * ((best < _SAME) | (values >= _SAME))
    votes = weights * is_moved[near] / weights.sum(axis=1, keepdims=True)
    agreeing = np.einsum("ijk,ik->ij", leaves[near][:, :, None] == leaves[near][:, None], votes)
    chosen = near[np.arange(len(near)), (is_moved[near] * (agreeing + 1e-3 * votes)).argmax(axis=1)]
    return np.where(votes.sum(axis=1) >= _LEAST_VOTE, chosen, NOBODY)


def _read(index: Index, items: Collection) -> Iterator[tuple[Doubles, Ids, Ids]]:
    """Yield batches of items × leaves of probabilities, those leaves, and each item's own leaf."""
    outline, tree, first = index.outline, _tree(index), 0
    is_moved = np.zeros(len(index.items) + 1, bool)  # The last is NOBODY.
    for part in ("moved", "followed"):
        is_moved[moved_rows(index.provenance.edits, ["move"], part)] = True
    for probabilities, paths in tree.read(items):
        rows, first = np.arange(first, first + len(probabilities)), first + len(probabilities)
        if items is index.items:
            nodes, models = tree.paths[rows, -1], rows
        else:
            nodes = paths[probabilities.argmax(axis=1), -1]
            models = exemplars(index, items.take(rows), nodes)
        own, usual = (
            _leaves_of(index, nodes, models),
            outline.destinations[index.model.topic_ids[paths[:, -1]]],
        )
        leaves = np.array(
            [*dict.fromkeys([*usual.tolist(), *np.unique(outline.leaves).tolist()])], np.int32
        )
        columns = np.zeros(index.n_topics, np.intp)
        columns[leaves] = np.arange(len(leaves))
        is_own = (paths[:, -1] == nodes[:, None]) | is_moved[models, None]
        targets = np.where(is_own, columns[own, None], columns[usual])
        cells = (np.arange(len(rows))[:, None] * len(leaves) + targets).ravel()
        merged = np.bincount(cells, probabilities.ravel(), len(rows) * len(leaves))
        yield np.minimum(merged, 1).reshape(len(rows), -1), leaves, own


def _leaves_of(index: Index, nodes: NDArray[np.integer], models: NDArray[np.intp]) -> Ids:
    usual = index.outline.destinations[index.model.topic_ids[nodes]]
    return np.where(models == NOBODY, usual, index.outline.leaves[models])


def _tree(index: Index) -> TreeTopicModel:
    return cast(TreeTopicModel, index.model.posterior)
