"""A mixture of unigrams: each item has one topic, which gives all its words."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from topicgrove.data.collection import Collection
from topicgrove.models import checks
from topicgrove.models.bags import mode_span, token_bags
from topicgrove.models.listing import Listing
from topicgrove.training.loop import train


def merged(items):
    [counts] = token_bags(items, merged=True).values()
    return counts


@dataclass(frozen=True, eq=False)
class Topics:
    """A `listing.Listed`, for the topics, and an `answers.mixture.Mixture`, for the answers."""

    items: Collection
    phi: np.ndarray  # [word, topic]

    def logs(self, items):
        return merged(items) @ np.log(self.phi)

    def proportions(self, items, n_jobs=1):
        return softmax(self.logs(items), axis=1)

    def topic_words(self, mode):
        block = self.phi[mode_span(self.items, mode)]
        return (block / block.sum(axis=0)).astype(np.float32)

    def weights(self, items, mode=None):
        return csr_array(self.proportions(items))

    def words(self, mode, words):
        return self.topic_words(mode)[words]

    def mode_share(self, items, mode):
        return self.proportions(items) @ self.phi[mode_span(self.items, mode)].sum(axis=0)

    def without(self, rows):
        return self


class Unigrams(Listing):
    _name = "unigrams"

    def __init__(
        self,
        n_components="auto",
        *,
        max_iter="auto",
        tol="auto",
        n_jobs=-1,
        random_state=0,
        verbose="auto",
    ):
        self._take(locals())

    def score(self, X, y=None):
        items = self._featurised(X)
        return float(logsumexp(self._fitted.logs(items), axis=1).mean())

    def _learn(self, items, run):
        self._check_vectors(items)
        given = checks.filled(self.get_params(), {"n_components": 20, "max_iter": 50, "tol": 1e-4})
        settings = {
            "n_components": checks.topics(given["n_components"], 1000),
            "max_iter": checks.whole("max_iter", given["max_iter"], 1, 10**6),
            "tol": checks.number("tol", given["tol"], 0, 1),
        }
        counts, n_topics = merged(items), settings["n_components"]

        def estimate(shares):
            expected = counts.T @ shares + 0.1
            return Topics(items, expected / expected.sum(axis=0))

        def step(topics, sweep):
            logs = topics.logs(items)
            record = {"log_likelihood": float(logsumexp(logs, axis=1).sum())}
            return estimate(softmax(logs, axis=1)), record

        start = estimate(np.random.default_rng(run.seed).dirichlet([1] * n_topics, len(items)))
        topics, history = train(
            step, start, max_iter=settings["max_iter"], tol=settings["tol"], title="Learning"
        )
        self._keep(topics, n_topics, settings | {"random_state": run.seed})
        return history

    def _learned_state(self):
        return {"phi": self._fitted.phi}

    def _learned_from(self, fitted, n_topics):
        shape = (merged(self.items_).shape[1], n_topics)
        return Topics(self.items_, fitted.array("phi", np.float64, shape, 1e-300, 1))
