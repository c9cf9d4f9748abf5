"""Scores of a whole tree against coarse and fine labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import adjusted_mutual_info_score

from topicgrove.errors import InputError
from topicgrove.evaluation.metrics import is_missing

Codes = NDArray[np.integer]


class HierarchyScores(NamedTuple):
    top_ami: float
    fine_ami: float
    kinship: float
    coarse_purity: float
    fine_purity: float


def hierarchy_scores(tree: Any, coarse: Sequence[Any], fine: Sequence[Any]) -> HierarchyScores:
    """Compare a tree with two levels of labels. Items that lack either label are left out.

    Each score can be raised alone by a worse tree, so read them together.

    Parameters
    ----------
    tree : a fitted tree, or ndarray of shape (n_items, n_levels)
        As in `paths_`, node ids go from the root down, and a short path repeats its leaf.
    coarse, fine : sequence of length n_items
        Each item's broad class, such as "animals", and its narrow one, such as "tigers".

    Returns
    -------
    top_ami, fine_ami : float
        The adjusted mutual information of the root's children with the coarse labels, and of the
        best level with the fine ones.
    kinship : float
        The chance that an item shares more of its path with a cousin than with a stranger. A cousin
        has its coarse label and another fine one, and a stranger has another coarse label. Ties
        count half, so a flat or a random tree gets 0.5. It is NaN if no item has both.
    coarse_purity, fine_purity : float
        Dendrogram purity: over the pairs of items with one label, that label's mean share of the
        lowest node that holds both. More levels tend to raise it.

    References
    ----------
    Heller and Ghahramani (2005). Bayesian hierarchical clustering.

    Examples
    --------
    >>> paths = [[0, 1, 3], [0, 1, 4], [0, 2, 5], [0, 2, 6]] * 2
    >>> hierarchy_scores(paths, ["cat", "cat", "car", "car"] * 2, [1, 2, 3, 4] * 2).kinship
    1.0
    """
    paths = np.asarray(getattr(tree, "paths_", tree))
    if paths.ndim != 2 or paths.shape[1] < 2 or paths.dtype.kind not in "iu":
        raise InputError("Give a fitted tree, or its paths as whole numbers: items × levels.")
    if not len(paths) == len(coarse) == len(fine):
        raise InputError(
            f"The tree has {len(paths):,} items, with {len(coarse):,} coarse and {len(fine):,} "
            "fine labels. Give one of each for every item, or None."
        )
    pairs = list(zip(coarse, fine, strict=True))
    rows = [row for row, pair in enumerate(pairs) if not any(map(is_missing, pair))]
    if len(rows) < 2:
        raise InputError("Fewer than two items have both a coarse and a fine label.")
    broad, narrow = (_codes([str(pairs[row][side]) for row in rows]) for side in (0, 1))
    levels = [_codes(nodes) for nodes in paths[rows].T]
    return HierarchyScores(
        top_ami=float(adjusted_mutual_info_score(broad, levels[1])),
        fine_ami=float(max(adjusted_mutual_info_score(narrow, nodes) for nodes in levels[1:])),
        kinship=_kinship(levels, broad, narrow),
        coarse_purity=_purity(levels, broad),
        fine_purity=_purity(levels, narrow),
    )


def _kinship(levels: list[Codes], coarse: Codes, fine: Codes) -> float:
    everyone, relatives = _meetings(levels), _meetings(levels, coarse)
    cousins = relatives - _meetings(levels, _pairs(coarse, fine))
    strangers = everyone - relatives
    met_higher = strangers.cumsum(axis=1) - strangers
    wins = np.einsum("il,il->i", cousins, met_higher + strangers / 2)
    contests = cousins.sum(axis=1) * strangers.sum(axis=1)
    return float(np.mean(wins[contests > 0] / contests[contests > 0])) if contests.any() else np.nan


def _purity(levels: list[Codes], labels: Codes) -> float:
    shares = [_group_sizes(_pairs(nodes, labels)) / _group_sizes(nodes) for nodes in levels]
    pairs = _meetings(levels, labels)
    return float(np.average(np.column_stack(shares), weights=pairs)) if pairs.any() else np.nan


def _meetings(levels: list[Codes], labels: Codes | None = None) -> NDArray[np.int64]:
    """Return items × levels: with how many others, of its label, an item last shares a node."""
    sizes = [_group_sizes(nodes if labels is None else _pairs(nodes, labels)) for nodes in levels]
    return np.column_stack(sizes) - np.column_stack([*sizes[1:], np.ones_like(sizes[0])])


def _group_sizes(codes: Codes) -> NDArray[np.int64]:
    return np.bincount(codes)[codes]


def _pairs(first: Codes, second: Codes) -> Codes:
    return _codes(first * (second.max() + 1) + second)


def _codes(values: Any) -> Codes:
    return np.unique(values, return_inverse=True)[1]
