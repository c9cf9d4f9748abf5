"""Give a fitted model's topics their links and their trends."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from topicgrove.data.relations import Links, Moment, RelatedTopic
from topicgrove.data.topics import TopicList
from topicgrove.models.bags import merged_counts
from topicgrove.models.logistic_normal.mixture import CorrelatedMixture
from topicgrove.models.logistic_normal.walks import smooth_series
from topicgrove.models.naming.lists import likeliest_words
from topicgrove.numerics.arrays import Doubles

_TOP_WORDS = 10


def related(
    topics: TopicList,
    fitted: CorrelatedMixture,
    read: Callable[[], NDArray[np.float32]],
    threshold: float,
) -> TopicList:
    """Add links and trends to the topics. `read` gives the items' proportions, for trends."""
    links = [_links(covariance, threshold) for covariance in fitted.model.covariances]
    trends: list[list[Moment]] = [[] for _ in topics]
    if epochs := list(zip(fitted.epochs.names, fitted.epochs.numbers, strict=True)):
        proportions = read()
        rows = fitted.epochs.rows(fitted.items) * (np.diff(merged_counts(fitted.items).indptr) > 0)
        parts = [proportions[rows == row] for row in range(1, len(epochs) + 1)]
        units, unit_rows = _by_document(proportions, rows, fitted.items.documents)
        own = [units[unit_rows == row] for row in range(1, len(epochs) + 1)]
        bands = _bands(own, units, fitted.epochs.times)
        for row, (epoch, part, band) in enumerate(zip(epochs, parts, bands, strict=True), 1):
            words = {
                name: likeliest_words(mode, fitted.topic_words(name, row), _TOP_WORDS)
                for name, mode in fitted.items.token_modes.items()
                if mode.readable
            }
            for at, (share, low, high) in enumerate(band.tolist()):
                top = {name: lists[at] for name, lists in words.items()}
                trends[at].append(Moment(*epoch, len(part), share, low, high, top, links[row][at]))
    each = (RelatedTopic(**vars(t), links=links[0][t.id], trend=trends[t.id]) for t in topics)
    return TopicList(each, topics.mode)


def _by_document(
    proportions: NDArray, rows: NDArray, documents: list[str] | None
) -> tuple[NDArray, NDArray]:
    """A document's passages are not independent, so they count as their mean."""
    if documents is None:
        return proportions, rows
    owners = np.unique(documents, return_inverse=True)[1]
    sums, own_rows = (
        np.zeros((owners.max() + 1, proportions.shape[1])),
        np.zeros(owners.max() + 1, int),
    )
    np.add.at(sums, owners, proportions)
    np.maximum.at(own_rows, owners, rows)
    return sums / np.bincount(owners)[:, None], own_rows


def _links(covariance: Doubles, threshold: float) -> list[Links]:
    result = []
    for row in partial_correlations(covariance):
        order = np.argsort(-np.abs(row), kind="stable").tolist()
        result.append([(at, float(row[at])) for at in order if abs(row[at]) > max(threshold, 1e-6)])
    return result


def _bands(parts: list[NDArray[np.float32]], everything: NDArray, times: Doubles) -> Doubles:
    """Return epochs × topics × (share, low, high): the items' mean proportions, as a random walk.

    The walk is of their square roots, whose noise hardly depends on their size.
    """
    overall = everything.mean(axis=0, dtype=np.float64) + 1e-12
    means = np.array([p.mean(axis=0, dtype=np.float64) if len(p) else overall for p in parts])
    sizes = np.maximum(list(map(len, parts)), 1e-6)[:, None]
    noise = (everything.var(axis=0, dtype=np.float64) / (4 * overall) + 1e-12) / sizes
    roots, variances = smooth_series(np.sqrt(means), noise, np.diff(times))
    spread = np.sqrt(variances)[..., None] * ndtri([0.5, 0.025, 0.975])
    return np.clip(roots[..., None] + spread, 0, 1) ** 2


def partial_correlations(covariance: Doubles) -> Doubles:
    """Return each two topics' correlation given all the others, with zeros on the diagonal."""
    precision = np.linalg.inv(covariance)
    scale = np.sqrt(np.diag(precision))
    result = -(precision + precision.T) / 2 / np.outer(scale, scale)
    np.fill_diagonal(result, 0)
    return result
