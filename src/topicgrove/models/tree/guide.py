"""Guided trees: the heading under which each item belongs, and first paths that follow them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit
from sklearn.preprocessing import normalize

from topicgrove.data.collection import Collection
from topicgrove.data.guide import Guide, lineage
from topicgrove.features.seeds import OWN_WORD, picture_scores, seed_words, tag_modes
from topicgrove.models.tree.start import Clusters, members
from topicgrove.models.tree.state import Ids
from topicgrove.numerics.projection import Points

Grid = NDArray[np.floating]  # Items × headings.

NO_HEADING, UNMATCHED = -1, -2  # The second is outside the sample of a large collection.
_BANDWIDTH = 0.15  # In the cosine of two leaves.
_OWN_SHARE = 0.1  # Of an item's score. The leaves around it give the rest.
_SILENT_VOTE = 0.07  # Of an untagged item against all headings, where a tagged one has 1.
_TAGGED_SHARE = 0.5  # Of the tagged items around an item, for it to follow them.
_PEAK_SHARE = 0.3  # Of the highest rate at which a heading's words occur anywhere.
_OWN_MENTION = 0.5  # What a word in the item's own text adds to that share, in a heading's rank.
_PICTURE_SCALE = 10  # Turns a difference of cosines into one of those shares.
_PLAIN_ODDS = 1.8  # At which a picture shows a heading, whatever the pictures around it do.
_ROUNDS, _NEARNESS = 5, 1.0  # Of moving items toward the headings that have their like.
_FEWEST_ITEMS = 3  # That support a heading, unless one is tagged with it.
_CODE_WIDTH, _CODE_LENGTH = 16, 12.0


class Assignment(NamedTuple):
    headings: Ids  # [item]: its deepest heading, NO_HEADING or UNMATCHED.
    is_sure: NDArray[np.bool_]  # [item]: whether its own tags or picture say so. It then stays.


def assign(guide: Guide, items: Collection, clusters: Clusters, n_levels: int) -> Assignment:
    """Give each item the heading that suits it and the items around it best, if any claims it.

    A tag is the owner's own word, so it outweighs all else. Words in a text and the look of a
    picture are weak evidence one by one, so they are averaged over similar leaves. A heading below
    `n_levels` passes its items up.
    """
    tagged = _tagged(guide, items)
    ranks, odds, is_evident = _weigh(guide, items, clusters, tagged)
    is_supported = tagged.any(axis=0) | ((odds > 0).sum(axis=0) >= _FEWEST_ITEMS)
    odds[:, ~is_supported] = ranks[:, ~is_supported] = -np.inf
    # A guide that claims most items is meant to cover all, so it gets the doubtful ones too.
    coverage = (odds > 0).any(axis=1).mean()
    claims = odds > -logit(np.clip(coverage, 0.5, 0.9))
    headings = _descend(guide, ranks, claims, n_levels)
    for _ in range(_ROUNDS):
        nearness = _NEARNESS * _cosines_with_headings(clusters, headings, len(guide))
        headings = _descend(guide, ranks + nearness, claims, n_levels)
    is_evident = _of_subtrees(guide, is_evident)[np.arange(len(items)), headings]
    return Assignment(headings, is_evident & (headings != NO_HEADING))


def _weigh(
    guide: Guide, items: Collection, clusters: Clusters, tagged: Grid
) -> tuple[Grid, Grid, NDArray[np.bool_]]:
    """Return three grids of items × headings: a rank among the headings, the log odds that the
    heading applies at all, and whether the item's own tags or picture show it."""
    around, nobody = _smoother(clusters), np.zeros(len(items), bool)
    has_tags = np.any([nobody, *(mode.present for mode in tag_modes(items).values())], axis=0)
    rates = around(np.sign(tagged), has_tags)
    ranks, odds, is_evident = rates + 1000 * tagged, 3 * _odds(rates / _TAGGED_SHARE), tagged > 0
    odds[np.ix_(has_tags, [heading.exact for heading in guide])] = -np.inf
    if (mentions := _mentions(guide, items)) is not None:
        rates = around(mentions, ~nobody) - mentions.mean(axis=0)
        rates *= (mentions.sum(axis=0) >= _FEWEST_ITEMS) / np.maximum(rates.max(axis=0), 1e-9)
        ranks, odds = (
            ranks + rates + _OWN_MENTION * mentions,
            np.maximum(odds, _odds(rates / _PEAK_SHARE)),
        )
    if pictures := picture_scores(guide, items):
        present, looks, own = pictures
        shown = around(own, present)
        ranks += _PICTURE_SCALE * around(looks, present)
        odds = np.maximum(
            odds, np.maximum(np.where(present[:, None], shown, -np.inf), own - _PLAIN_ODDS)
        )
        is_evident |= (odds > 0) & (own > 0)
    return ranks, np.where(tagged, np.inf, odds), is_evident


def _odds(ratios: Grid) -> Grid:
    """Turn a rate, as a multiple of its threshold, into log odds."""
    return np.log(np.maximum(ratios, 1e-9))


def guided_paths(
    guide: Guide, headings: Ids, depth: int, subtree: Callable[[Ids, int], Ids]
) -> Ids:
    """Return items × levels of node ids, where each heading with items is a node.

    `subtree(rows, levels)` clusters the items that go no deeper in the guide, below a root.
    """
    places = np.zeros((len(headings), depth), np.int64)
    for heading in np.unique(headings).tolist():
        rows, above = np.flatnonzero(headings == heading), lineage(guide, heading)
        places[rows, 1 : 1 + len(above)] = above
        if below := depth - 1 - len(above):
            places[rows, -below:] = len(guide) + subtree(rows, below + 1)[:, 1:]
    paths = np.zeros_like(places)
    for level in range(1, depth):
        keys = paths[:, level - 1] * (places.max() + 1) + places[:, level]
        paths[:, level] = paths[:, level - 1].max() + 1 + np.unique(keys, return_inverse=True)[1]
    return paths


def heading_mode(assignment: Assignment, seed: int) -> Points:
    """Return the sure items' headings as a Gaussian mode, which keeps those items together.

    Each heading is a point in a random direction, too far from any other for a sweep to cross.
    """
    random = np.random.default_rng(seed)
    codes = normalize(random.standard_normal((assignment.headings.max() + 3, _CODE_WIDTH)))
    points = _CODE_LENGTH * codes[assignment.headings]
    return np.where(assignment.is_sure[:, None], points, np.nan).astype(np.float32)


def heading_nodes(guide: Guide, headings: Ids, paths: NDArray[np.integer]) -> dict[int, int]:
    """Return the node on these paths in which most of each heading's items ended."""
    nodes: dict[int, int] = {}
    paths, headings = paths[headings != UNMATCHED], headings[headings != UNMATCHED]
    below = _of_subtrees(guide, np.eye(len(guide) + 1, len(guide), dtype=bool))
    for at, heading in enumerate(guide):
        level, is_inside = len(lineage(guide, at)), below[headings, at]
        if heading.parent >= 0 and level < paths.shape[1]:
            is_inside &= paths[:, level - 1] == nodes.get(heading.parent, -1)
        if is_inside.any():
            node = int(np.bincount(paths[is_inside, level]).argmax())
            if 2 * (paths[is_inside, level] == node).sum() > (paths[:, level] == node).sum():
                nodes[at] = node
    return nodes


def _tagged(guide: Guide, items: Collection) -> Grid:
    """Return items × headings: 2 where the item has one of the heading's own tags.

    For a hyponym it is a little over 1, and more so where the heading has few.
    """
    hits = np.zeros((len(items), len(guide)), np.float32)
    for name, mode in tag_modes(items).items():
        words = seed_words(guide, name, mode, items)
        breadth = np.maximum(np.diff(words.indptr), 1)
        for chosen, value in [(words, 1 + 0.9 / breadth), (words == OWN_WORD, 2)]:
            np.maximum(hits, ((mode.counts @ chosen.T).toarray() > 0) * value, out=hits)
    for at, heading in enumerate(guide):
        if heading.exact and heading.parent >= 0:  # Two keywords may end in the same word.
            hits[:, at] *= hits[:, heading.parent] > 0
    return hits


def _mentions(guide: Guide, items: Collection) -> Grid | None:
    """Return items × headings: the root of how many of its words the item's texts have."""
    tags = tag_modes(items)
    modes = {name: items.token_modes[name] for name in items.word_modes if name not in tags}
    if not modes or guide[0].exact:
        return None
    found = (
        m.counts.sign() @ seed_words(guide, name, m, items).sign().T for name, m in modes.items()
    )
    return np.sqrt(sum(each.toarray() for each in found), dtype=np.float32)


def _smoother(clusters: Clusters) -> Callable[[Grid, NDArray[np.bool_]], Grid]:
    """Return a function that averages items × columns over the items of similar leaves.

    Its second argument says which items have values. Where few do, the mean shrinks toward 0.
    """
    centres, by_leaf = clusters.centres(), members(clusters.leaves)
    kernel = np.exp((centres @ centres.T - 1) / _BANDWIDTH)

    def around(values: Grid, present: NDArray[np.bool_]) -> Grid:
        votes = kernel @ (by_leaf @ np.where(present, 1, _SILENT_VOTE))
        means = kernel @ (by_leaf @ values) / (votes + 0.5)[:, None]
        own = _OWN_SHARE * present[:, None].astype(np.float32)
        return own * values + (1 - own) * means[clusters.leaves]

    return around


def _cosines_with_headings(clusters: Clusters, headings: Ids, n_headings: int) -> Points:
    """Return items × headings: how near the item's leaf lies to the mean of the heading's items."""
    centres, rows = clusters.centres(), np.flatnonzero(headings != NO_HEADING)
    cells = (headings[rows], clusters.leaves[rows])
    counts = csr_array((np.ones(len(rows), np.float32), cells), (n_headings, len(centres)))
    return (centres @ normalize(counts @ centres).T)[clusters.leaves]


def _of_subtrees(guide: Guide, values: NDArray) -> NDArray:
    """Return rows × headings, with the largest value of each heading and those below it."""
    values = values.copy()
    for at in range(len(guide) - 1, -1, -1):
        if (parent := guide[at].parent) >= 0:
            values[:, parent] = np.maximum(values[:, parent], values[:, at])
    return values


def _descend(guide: Guide, ranks: Grid, claims: NDArray[np.bool_], n_levels: int) -> Ids:
    """Move each item down to its best subheading, for as long as any subheading claims it."""
    ranks, claims = _of_subtrees(guide, ranks), _of_subtrees(guide, claims)
    parents, headings = np.array([h.parent for h in guide]), np.full(len(ranks), NO_HEADING)
    for parent in np.unique(parents).tolist():
        if len(lineage(guide, parent)) < n_levels:
            children = np.flatnonzero(parents == parent)
            rows = np.flatnonzero((headings == parent) & claims[:, children].any(axis=1))
            headings[rows] = children[ranks[np.ix_(rows, children)].argmax(axis=1)]
    return headings
