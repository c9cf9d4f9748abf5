"""Scores of predictions (hidden tokens, labels and tags), and of the topics themselves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csc_array, csr_array, issparse
from sklearn import metrics
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from topicgrove.data.collection import Collection
from topicgrove.data.modes import map_words
from topicgrove.errors import InputError
from topicgrove.estimators.base import index_of
from topicgrove.estimators.trees import TreeEstimator
from topicgrove.evaluation.splits import HeldOut, checked_seed, hide_half, token_mode
from topicgrove.models import checks
from topicgrove.models.protocols import Mixture
from topicgrove.readers.matrices import checked_counts
from topicgrove.readers.memory import as_collection

_CELLS = 2**23  # Of the largest dense block.
_LEAST = 1e-30  # A token that a model rules out costs much, but not all.
_EM_STEPS, _PSEUDO_COUNT = 100, 0.1


class Agreement(NamedTuple):
    nmi: float
    ami: float


class TagScores(NamedTuple):
    precision: float
    recall: float
    f1: float


def held_out_log_likelihood(model: Any, held_out: HeldOut, *, merged: bool = False) -> float:
    """Return the mean log probability of a hidden token, given what is seen of its item.

    It is a probability among the words of the mode; with `merged`, a model that has one vocabulary
    for all modes also pays for the choice of the mode. Words that the model lacks are not scored.
    """
    if not isinstance(held_out, HeldOut):
        raise InputError(f"`held_out` is {held_out!r:.60}. Give what `hide_tokens` returns.")
    index = index_of(model)
    seen, mode = index.featurise(held_out.seen), held_out.mode
    if not isinstance(mixture := index.model.posterior, Mixture):
        raise InputError(
            f"{index.model.entry.name} gives a token no probability. Score its tags and labels, "
            "as `compare` does, or fit a tree or a model such as lda."
        )
    hidden = map_words(held_out.hidden, token_mode(seen, mode).vocabulary)
    return mixture_log_likelihood(mixture, seen, mode, hidden, merged=merged)


def mixture_log_likelihood(
    mixture: Mixture, seen: Collection, mode: str, hidden: csr_array, *, merged: bool = False
) -> float:
    """The same for featurised items and their hidden counts."""
    if not hidden.nnz:
        raise InputError(
            f"{seen.source}, mode {mode!r}: no hidden token is left to score. "
            "Give more items, or hide a larger share."
        )
    score = float(item_log_likelihoods(mixture, seen, mode, hidden).sum() / hidden.sum())
    return score + merging_loss(mixture, seen, mode, hidden) if merged else score


def item_log_likelihoods(
    mixture: Mixture, seen: Collection, mode: str, hidden: csr_array, cells: int = _CELLS
) -> NDArray[np.float64]:
    """For each item with hidden tokens, the sum of their log probabilities."""
    seen, hidden = with_hidden(seen, hidden)
    weights, by_word = mixture.weights(seen, mode), hidden.tocsc()
    if 8 * weights.nnz > np.prod(weights.shape):
        weights = weights.toarray()
    words, step, chances = np.unique(hidden.indices), max(1, cells // max(weights.shape)), []
    for first in range(0, len(words), step):
        some = words[first : first + step]
        chances.append((weights @ mixture.words(mode, some).T)[by_word[:, some].tocoo().coords])
    return summed_logs(np.concatenate(chances), by_word.tocoo())


def merging_loss(mixture: Mixture, seen: Collection, mode: str, hidden: csr_array) -> float:
    """What the mean gains (below 0) where a token also competes with the other modes' words."""
    seen, hidden = with_hidden(seen, hidden)
    return float(np.average(np.log(mixture.mode_share(seen, mode)), weights=hidden.sum(axis=1)))


def with_hidden(seen: Collection, hidden: csr_array) -> tuple[Collection, csr_array]:
    """Both, without the items that have no hidden token."""
    rows = np.flatnonzero(np.diff(hidden.indptr))
    return seen.take(rows), hidden[rows]


def summed_logs(chances: NDArray[np.floating], cells: coo_array) -> NDArray[np.float64]:
    """By item, given the probability of each of these counts' entries."""
    logs = np.log(np.maximum(chances, _LEAST), dtype=np.float64)
    return np.bincount(cells.row, cells.data * logs).astype(np.float64)


def perplexity(
    model: Any, X: Any, *, mode: str | None = None, seen: int | None = None, random_state: int = 0
) -> float:
    """Return a model's perplexity on new items, by document completion.

    The model reads every second token in its own way, and is scored on the rest. With `seen`, it
    reads only so many of its half, drawn at random.
    """
    seed = checked_seed(random_state)
    index = index_of(model)
    held_out = hide_half(index.featurise(X), index.model.word_mode(mode), seen=seen, seed=seed)
    return float(np.exp(-held_out_log_likelihood(model, held_out)))


def topic_perplexity(topics: ArrayLike, counts: Any, scored: Any = None) -> float:
    """Return the completion perplexity of any library's topics × words on new items × words.

    An item's proportions come from 100 EM steps with a pseudo-count of 0.1, so only the topics
    are compared. With `scored`, all of `counts` is read, and these other counts are scored.
    """
    by_word = np.ascontiguousarray(checked_topics(topics).T)
    if scored is None:
        held_out = hide_half(as_collection({"words": checked_counts(counts, "counts")}), "words")
        counts, scored = held_out.seen.token_modes["words"].counts, held_out.hidden.counts
    seen, hidden = checked_counts(counts, "counts"), checked_counts(scored, "scored")
    if seen.shape != hidden.shape or seen.shape[1] != len(by_word) or not hidden.nnz:
        raise InputError(
            f"The counts have {seen.shape[1]:,} words, and {hidden.sum():,} tokens to score. Give "
            f"items of two tokens or more, in the {len(by_word):,} words of the topics."
        )
    total = 0.0
    for row in np.flatnonzero(np.diff(hidden.indptr)):
        read, rest = (slice(*matrix.indptr[row : row + 2]) for matrix in (seen, hidden))
        words, shares = by_word[seen.indices[read]], np.ones(by_word.shape[1])
        for _ in range(_EM_STEPS):  # A step does not depend on the sum of the shares.
            shares = shares * (seen.data[read] / (words @ shares + _LEAST) @ words) + _PSEUDO_COUNT
        chances = by_word[hidden.indices[rest]] @ shares / shares.sum()
        total += hidden.data[rest] @ np.log(np.maximum(chances, _LEAST))
    return float(np.exp(-total / hidden.sum()))


def checked_topics(topics: ArrayLike) -> NDArray[np.float64]:
    """Topics × words, with rows that sum to 1."""
    matrix = _matrix(topics, "The topics", "topics × words, such as `components_`")
    if not (np.isfinite(matrix) & (matrix >= 0)).all():
        raise InputError("The topics must be a matrix of topics × words, with no negative weight.")
    return normalize(matrix, "l1")


def label_agreement(model: Any, labels: Sequence[Any] | None = None) -> list[Agreement]:
    """Compare the fitted items' labels with their topics. Items without a label are left out.

    Returns
    -------
    list of (nmi, ami)
        One for each level of a tree below the root, or one for the likeliest topics of a list.
    """
    labels = model.items_.labels if labels is None else labels
    given = enumerate(() if labels is None else labels)
    rows = [row for row, label in given if not is_missing(label)]
    if labels is None or not rows or len(labels) != len(model.items_):
        raise InputError(
            f"{model.items_.source} needs a label, or None, for each fitted item. Give --label COL."
        )
    known = np.array([str(label) for label in labels])[rows]
    if isinstance(model, TreeEstimator):
        levels = list(model.paths_.T[1:])
    else:
        levels = [model.transform(model.items_).argmax(axis=1)]
    return [agreement_of(known, level[rows]) for level in levels]


def agreement_of(labels: Any, clusters: NDArray[np.integer]) -> Agreement:
    nmi = metrics.normalized_mutual_info_score(labels, clusters)
    return Agreement(float(nmi), float(metrics.adjusted_mutual_info_score(labels, clusters)))


def top_words(scores: NDArray[np.floating], top: int) -> NDArray[np.intp]:
    """For each row, the columns of its highest scores, the highest first."""
    return np.argsort(-scores, axis=1, kind="stable")[:, : checks.whole("top", top, 1, 10**9)]


def top_tags(scores: NDArray[np.floating], top: int) -> NDArray[np.bool_]:
    """Items × tags: which are among an item's `top` highest scores."""
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, top_words(scores, top), True, axis=1)
    return chosen


def tag_scores(truth: Any, scores: Any, *, top: int | None = None) -> TagScores:
    """Score suggested tags against the true ones. Both have the shape (n_items, n_tags).

    An item's suggestions are its `top` highest scores, or else all above 0. A tag that is never
    suggested has precision 0, and one that no item has plays no part in recall.

    Returns
    -------
    precision, recall, f1 : float
        The first two are averaged over tags, and the last is their harmonic mean.
    """
    truth, scores = _with_truth(truth, scores)
    suggested = scores if top is None else top_tags(scores, top)
    # scikit-learn would read a lone column as two classes, so an unscored one is added.
    padded = (np.pad(matrix > 0, ((0, 0), (0, 1))) for matrix in (truth, suggested))
    precisions, recalls, _, has = metrics.precision_recall_fscore_support(
        *padded, labels=np.arange(truth.shape[1]), zero_division=0
    )
    precision, recall = float(precisions.mean()), float(recalls[has > 0].mean())
    return TagScores(precision, recall, 2 * precision * recall / (precision + recall or 1))


def mean_average_precision(truth: Any, scores: Any) -> float:
    """Rank the items for each tag that any has. Both have the shape (n_items, n_tags)."""
    truth, scores = _with_truth(truth, scores)
    tags = np.flatnonzero(truth.any(axis=0))
    each = [metrics.average_precision_score(truth[:, tag], scores[:, tag]) for tag in tags]
    return float(np.mean(each))


def _with_truth(*matrices: Any) -> tuple[NDArray[np.bool_], NDArray]:
    truth, other = (_matrix(each, "Each argument", "items × tags") for each in matrices)
    if truth.shape != other.shape or not (truth > 0).any():
        raise InputError(
            f"The matrices have the shapes {truth.shape} and {other.shape}. Give both as "
            "items × tags, with at least one true tag."
        )
    return truth > 0, other


def _matrix(given: Any, name: str, axes: str) -> NDArray[np.float64]:
    try:
        matrix = np.asarray(given.toarray() if issparse(given) else given, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size or np.isnan(matrix).any():
        raise InputError(f"{name} must be a matrix of numbers, without NaN. Give {axes}.")
    return matrix


def is_missing(label: Any) -> bool:
    """Return whether a label is None, or NaN as in a data frame."""
    return label is None or (isinstance(label, float | np.floating) and bool(np.isnan(label)))


def coherence(topics: ArrayLike, counts: Any, *, top: int = 10) -> NDArray[np.float64]:
    """Measure how often the top words of `topics` × words share a row of `counts`, items × words.

    Returns
    -------
    ndarray of shape (n_topics,)
        The mean NPMI of the pairs: −1 if never together, 0 if independent, 1 if always together.
    """
    matrix, counts = checked_topics(topics), checked_counts(counts, "counts", fractions=True)
    has = csc_array(counts > 0, dtype=np.float64)
    if has.shape[1] != matrix.shape[1] or min(has.shape[1], top) < 2:
        raise InputError(
            f"The topics have {matrix.shape[1]:,} words and the counts {has.shape[1]:,}. "
            "Give the same words in both, and at least two top words."
        )
    scores = []
    for words in top_words(matrix, top):
        together = (has[:, words].T @ has[:, words]).toarray() / has.shape[0]
        first, second = np.triu_indices(len(words), 1)
        joint, alone = together[first, second], together.diagonal()
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
        scores.append(np.select([joint == 0, joint == 1], [-1, 1], npmi).mean())
    return np.array(scores)


def diversity(topics: ArrayLike, *, top: int = 25) -> float:
    """Return the share of different words among the top words of all `topics` × words."""
    words = top_words(checked_topics(topics), top)
    return len(np.unique(words)) / words.size


def exclusivity(topics: ArrayLike, *, top: int = 10) -> NDArray[np.float64]:
    """Measure each topic's share of its top words' probability in all `topics` × words.

    Returns
    -------
    ndarray of shape (n_topics,)
        The mean share: 1 if the words are its own, and 1/K if all K topics have them alike.
    """
    matrix = checked_topics(topics)
    shares = matrix / np.maximum(matrix.sum(axis=0), 1e-300)
    return np.take_along_axis(shares, top_words(matrix, top), axis=1).mean(axis=1)


def stability(topics: Any, others: Sequence[Any]) -> NDArray[np.float64]:
    """Match `topics` × words one to one with those of other fits, by the Hungarian method.

    Returns
    -------
    ndarray of shape (n_topics,)
        The mean cosine with the topic's match in each fit. A topic that is left over scores 0.
    """
    first, *rest = (each if issparse(each) else checked_topics(each) for each in (topics, *others))
    if not rest or any(each.shape[1] != first.shape[1] for each in rest):
        raise InputError("Stability needs a list of one or more other fits, with the same words.")
    total = np.zeros(first.shape[0])
    for other in rest:
        cosines = cosine_similarity(first, other)
        rows, columns = linear_sum_assignment(cosines, maximize=True)
        total[rows] += cosines[rows, columns]
    return np.minimum(total / len(rest), 1)
