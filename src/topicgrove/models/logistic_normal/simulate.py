"""Draw a corpus from a CTM with a planted graph, for tests and benchmarks."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from topicgrove.numerics.arrays import Doubles


class Planted(NamedTuple):
    counts: csr_array
    topics: Doubles  # Topics × words.
    proportions: Doubles
    covariance: Doubles
    edges: dict[tuple[int, int], float]  # The partial correlation of each pair that has one.


def simulate(
    n_items: int, n_topics: int, n_words: int, length: int, *, variance: float = 2, seed: int = 0
) -> Planted:
    """Draw items with correlated topics. Their graph has about as many edges as topics, at most
    three to a topic, a quarter negative."""
    random = np.random.default_rng(seed)
    precision, degrees = np.eye(n_topics), np.zeros(n_topics)
    edges: dict[tuple[int, int], float] = {}
    for first, second in random.permutation(np.column_stack(np.triu_indices(n_topics, 1))).tolist():
        if len(edges) < n_topics and max(degrees[first], degrees[second]) < 3:
            edges[first, second] = 0.3 if random.random() < 0.75 else -0.3
            precision[first, second] = precision[second, first] = -edges[first, second]
            degrees[[first, second]] += 1
    covariance = np.linalg.inv(precision).astype(np.float64)
    covariance *= variance / np.outer(*[np.sqrt(np.diag(covariance))] * 2)
    gamma = random.multivariate_normal(np.zeros(n_topics), covariance, n_items, method="cholesky")
    topics, proportions = random.dirichlet([0.05] * n_words, n_topics), softmax(gamma, axis=1)
    counts = csr_array(random.multinomial(length, proportions @ topics).astype(np.int32))
    return Planted(counts, topics, proportions, covariance, edges)
