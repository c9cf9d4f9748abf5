"""The E-step over many documents, in batches that depend on the data alone."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from topicgrove.models.flat_sampler.table import padded
from topicgrove.models.logistic_normal.posterior import VECTORS, settle
from topicgrove.models.logistic_normal.state import (
    LEAST_PROBABILITY,
    Documents,
    Parameters,
    Posteriors,
    Priors,
    Scratch,
)
from topicgrove.models.logistic_normal.words import log_likelihoods
from topicgrove.numerics.arrays import Doubles, Floats, Ints
from topicgrove.training.executor import Executor

MAX_STEPS = 100
SETTLED = 0.01  # The most that any entry of γ may still move in a step.
BATCH_WORK = 3e7  # Multiplications in one step of a batch.


class Expectations(NamedTuple):
    means: Doubles  # [document, topic]
    variances: Doubles
    steps: Ints
    spreads: Doubles  # [row, topic, topic]: the sum of the covariances of that row's documents.
    tangent: bool

    def proportions(self) -> Doubles:
        """Return the quadratic inference's mode. The tangent one's mean, which lies below its mode,
        goes with its variance, as in its bound."""
        return softmax(self.means + self.variances * (self.tangent / 2), axis=1)

    def shares(self) -> Floats:
        return padded(np.maximum(self.proportions(), LEAST_PROBABILITY))


def read_documents(
    counts: csr_array,
    rows: Ints,
    model: Parameters,
    tangent: bool,
    executor: Executor,
    start: Doubles | None = None,
    max_steps: int = MAX_STEPS,
    shifts: Doubles | float = 0.0,
) -> Expectations:
    """Run the E-step. `rows` says which row of the model each document is read with, and
    `shifts` what its covariates add to that row's mean."""
    n_topics, width = model.means.shape[1], model.topics.shape[2]
    expected = model.means[rows] + shifts
    means = (expected if start is None else start).copy()
    variances, steps = np.zeros_like(means), np.zeros(len(rows), np.int32)
    spreads, precisions = np.zeros_like(model.covariances), np.linalg.inv(model.covariances)
    work = np.diff(counts.indptr) * 2.0 * width + n_topics**3 / 12 + 3000
    batches = []
    for row in np.unique(rows):
        own = np.flatnonzero(rows == row)
        batches += np.split(own, np.flatnonzero(np.diff(work[own].cumsum() // BATCH_WORK)) + 1)

    def read(batch: np.ndarray) -> Posteriors:
        row, square = rows[batch[0]], (n_topics, n_topics)
        out = Posteriors(means[batch], variances[batch], steps[batch], np.zeros(square))
        scratch = Scratch(
            np.zeros(square),
            np.zeros(square),
            np.zeros((VECTORS, n_topics)),
            np.zeros((2, width), np.float32),
        )
        prior = Priors(expected[batch], precisions[row])
        documents = as_documents(counts[batch])
        settle(documents, model.topics[row], prior, tangent, max_steps, SETTLED, out, scratch)
        return out

    for batch, out in zip(batches, executor.map(read, batches), strict=True):
        means[batch], variances[batch], steps[batch] = out.means, out.variances, out.steps
        spreads[rows[batch[0]]] += out.spread
    return Expectations(means, variances, steps, spreads, tangent)


def score_documents(counts: csr_array, rows: Ints, shares: Floats, topics: Floats) -> Doubles:
    """Return each document's log probability of these counts, under given proportions."""
    scores = np.empty(len(rows))
    log_likelihoods(as_documents(counts), rows, shares, topics, scores)
    return scores


def as_documents(counts: csr_array) -> Documents:
    starts, words = counts.indptr.astype(np.int32), counts.indices.astype(np.int32)
    return Documents(starts, words, counts.data.astype(np.float32))
