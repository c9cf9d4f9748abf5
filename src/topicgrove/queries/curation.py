"""How well each fitted item suits its topic, and its words its picture."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from topicgrove.data.collection import Collection
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import unit_rows
from topicgrove.numerics.scratch import scratch
from topicgrove.queries.predictor import Predictor
from topicgrove.queries.space import Space
from topicgrove.training.executor import threads

Scores = NDArray[np.float32]

_BLOCK = 1024  # Items.
_NATS = 4  # Spreads the usual agreements between 0 and 1.
_EXAMPLES = 24  # Of a topic in a list.
_LEAST_PROPORTION = 0.03


def typicality(space: Space, paths: NDArray[np.int32]) -> Scores:
    """Items × levels: the cosine with the mean of the topic's other items, averaged over the modes
    that the item has. An item that is alone takes its score from the level above."""
    items = space.fitted
    totals, counted = np.zeros((2, *paths.shape), np.float32)
    for name, mode in items.modes.items():
        points = space.points(items, [name])
        lengths = np.square(points).sum(axis=1)
        for level, topics in enumerate(paths.T):
            sums = (
                csr_array((np.ones(len(items), np.float32), (topics, np.arange(len(items)))))
                @ points
            )
            along = np.einsum("ij,ij->i", points, sums[topics])
            rest = np.square(sums).sum(axis=1)[topics] - 2 * along + lengths
            # Coordinates are centred, so a topic that holds the whole mode has no direction.
            sizes = np.bincount(topics, mode.present)[topics]
            has_company = mode.present & (sizes > 1) & (sizes < mode.present.sum())
            totals[:, level] += has_company * (along - lengths) / np.sqrt(np.maximum(rest, 1e-6))
            counted[:, level] += has_company
    scores = np.where(counted > 0, totals / np.maximum(counted, 1), np.nan).clip(-1, 1)
    # At the root, take the item's first branch.
    scores[:, 0] = np.where(np.isnan(scores[:, 1]) & items.informed, 0, scores[:, 1])
    for level in range(1, paths.shape[1]):
        scores[:, level] = np.where(
            np.isnan(scores[:, level]), scores[:, level - 1], scores[:, level]
        )
    return scores.astype(np.float32)


def typicality_by_sample(
    space: Space, known: NDArray[np.int32], items: Collection, paths: NDArray[np.int32], n_jobs: int
) -> Scores:
    """Return the same for many items, with the topics' means of the space's sample, whose paths are
    `known`. It goes through the items once, in blocks."""
    directions, scores = {}, scratch(paths.shape, np.float32)
    for name in items.modes:
        owners = np.repeat(np.arange(len(known)), known.shape[1])
        members = csr_array(
            (np.ones(known.size, np.float32), (known.ravel(), owners)),
            (paths.max() + 1, len(known)),
        )
        directions[name] = unit_rows(members @ space.points(space.fitted, [name]))

    def score(first: int) -> None:
        rows = np.arange(first, min(first + _BLOCK, len(items)))
        totals, counted = (
            np.zeros((len(rows), paths.shape[1] - 1), np.float32),
            np.zeros((len(rows), 1)),
        )
        for name, mode in items.modes.items():
            points = space.projection(name).directions((own := mode.take(rows)).rows)
            totals += np.vecdot(points[:, None], directions[name][paths[rows, 1:]])
            counted[:, 0] += own.present
        scores[rows] = np.where(counted > 0, totals / counted.clip(1), np.nan).clip(-1, 1)[
            :, [0, *range(totals.shape[1])]
        ]

    with threads(n_jobs) as executor:
        list(executor.map(score, range(0, len(items), _BLOCK)))
    return scores


def agreement(predictor: Predictor, items: Collection, mode: str | None) -> Scores:
    """How much likelier an item's set of words is given its picture than by their frequencies.

    The log of that ratio is squeezed into (0, 1), so a half means that the picture says nothing
    for or against them. NaN without a picture or without words.
    """
    scores = np.full(len(items), np.nan, np.float32)
    looks = items.without([name for name, each in items.modes.items() if each.readable])
    if mode is None or not len(rows := np.flatnonzero(looks.informed & items.modes[mode].present)):
        return scores
    target, words = predictor.target(mode), items.token_modes[mode].counts[rows]
    reading = predictor.read(looks.take(rows), target, blend=True)
    shared = target.truth.sum(axis=0) > 1  # No other picture can speak for a word of one item.
    for part, grid in reading.grids(np.arange(len(target.names))):
        chances, usual = grid.clip(1e-6, 0.99), target.frequencies
        ratios = np.where(words[part].toarray() > 0, chances / usual, (1 - chances) / (1 - usual))
        scores[rows[part]] = expit(np.log(ratios[:, shared]).sum(axis=1) / _NATS)
    return scores


def similar_items(space: Space, items: Collection, top: int) -> list[list[int]]:
    points = space.points(items, list(items.modes))
    found, cosines = nearest_points(points, points, min(top + 1, len(items)))
    order = np.argsort(-cosines, axis=1, kind="stable")
    found, cosines = np.take_along_axis(found, order, 1), np.take_along_axis(cosines, order, 1)
    return [
        near[(near != row) & (cosines[row] > 0)][:top].tolist() for row, near in enumerate(found)
    ]


def sample_items(leaves: NDArray[np.int32], fit: Scores, size: int) -> NDArray[np.intp]:
    """A twentieth are the items that fit worst, a quarter each leaf's best, and the rest random."""
    if len(leaves) <= size:
        return np.arange(len(leaves))
    order = np.lexsort((-fit, leaves))
    ranks = np.arange(len(order)) - np.searchsorted(leaves[order], leaves[order])
    best = order[np.argsort(ranks, kind="stable")][: max(size // 4, (ranks == 0).sum())]
    return _sample(best, fit, size)


def sample_mixtures(
    proportions: Scores, fit: Scores, size: int
) -> tuple[NDArray[np.intp], csr_array]:
    """The like for a list, where a topic's best have most of it; and the sample's proportions,
    without the small ones of other items."""
    count = min(_EXAMPLES, max(1, size // 2 // proportions.shape[1]))
    best = np.array([np.argsort(-column, kind="stable")[:count].copy() for column in proportions.T])
    rows = _sample(best.ravel(), fit, size)
    sample = proportions[rows]
    kept = (sample >= _LEAST_PROPORTION) | np.transpose([np.isin(rows, each) for each in best])
    kept[np.arange(len(kept)), sample.argmax(axis=1)] = True
    return rows, csr_array(sample * kept)


def _sample(best: NDArray[np.intp], fit: Scores, size: int) -> NDArray[np.intp]:
    priority = np.random.default_rng(0).random(len(fit))
    priority[np.argsort(fit, kind="stable")[: size // 20]] = -1
    priority[best] = -2
    return np.sort(np.argsort(priority, kind="stable")[:size])
