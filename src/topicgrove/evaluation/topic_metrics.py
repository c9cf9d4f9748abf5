"""Scores of the topics themselves. `topics` is always topics × words, such as `components_`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csc_array, issparse
from sklearn.metrics.pairwise import cosine_similarity

from topicgrove.errors import InputError
from topicgrove.evaluation.metrics import checked_topics, top_words
from topicgrove.readers.matrices import checked_counts


def coherence(topics: ArrayLike, counts: Any, *, top: int = 10) -> NDArray[np.float64]:
    """Each topic's mean NPMI over the pairs of its top words, by the items (rows of `counts`) that
    hold them: −1 if never together, 0 if independent, 1 if always together."""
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
    """The share of different words among all topics' top words."""
    words = top_words(checked_topics(topics), top)
    return len(np.unique(words)) / words.size


def exclusivity(topics: ArrayLike, *, top: int = 10) -> NDArray[np.float64]:
    """Each topic's mean share of its top words' probability in all topics: 1 if they are its own,
    and 1/K if all K topics have them alike."""
    matrix = checked_topics(topics)
    shares = matrix / np.maximum(matrix.sum(axis=0), 1e-300)
    return np.take_along_axis(shares, top_words(matrix, top), axis=1).mean(axis=1)


def stability(topics: Any, others: Sequence[Any]) -> NDArray[np.float64]:
    """Each topic's mean cosine with its match in each of the other fits, such as of other seeds.

    The Hungarian method matches topics one to one, and a topic that is left over scores 0.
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
