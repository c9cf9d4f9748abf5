"""Clusters of documents, from which topics start."""

import numpy as np
from scipy.sparse import csr_array

from topicgrove.numerics.arrays import Ints
from topicgrove.numerics.blas import one_thread

_SAMPLE = 20_000  # Documents that the directions and the centres are learned from.
_WIDTH, _MOST_WIDTH = 6, 100  # Directions for each cluster, and in all.


def cluster_documents(counts: csr_array, n_clusters: int, seed: int) -> Ints:
    """Return each document's cluster, by k-means on the leading directions of tf-idf."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    n_documents, n_words = counts.shape
    holders = np.bincount(counts.indices, minlength=n_words)
    weights = (holders > min(n_documents // 50, 4)) * np.log((n_documents + 1) / (holders + 0.5))
    rows = normalize(counts.astype(np.float32).log1p() * weights.astype(np.float32)).tocsr()
    sample = np.random.default_rng(seed).permutation(n_documents)[:_SAMPLE]
    width = min(_WIDTH * n_clusters, _MOST_WIDTH, len(sample), n_words)
    with one_thread():  # Sums in another order could change a cluster.
        points = normalize(rows @ randomized_svd(rows[sample], width, random_state=seed)[2].T)
        n_distinct = len(np.unique(points[sample].round(4), axis=0))
        tries = min(max(100 // n_clusters, 1), 10)
        means = KMeans(min(n_clusters, n_distinct), n_init=tries, random_state=seed)
        return means.fit(points[sample]).predict(points)
