"""A mixture of unigrams: each item has one topic, which gives all its words."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from topicgrove.data.collection import Collection
from topicgrove.models import checks
from topicgrove.models.bags import check_tokens, mode_span, token_bags
from topicgrove.models.protocols import Fit, FlatTopicModel, ModelFamily
from topicgrove.training.loop import train


def merged(items):
    [counts] = token_bags(items, merged=True).values()
    return counts


@dataclass(frozen=True, eq=False)
class Unigrams(FlatTopicModel):
    items: Collection
    phi: np.ndarray  # [word, topic]

    @property
    def n_topics(self):
        return self.phi.shape[1]

    @property
    def components(self):
        return self.phi

    def logs(self, items):
        return merged(items) @ np.log(self.phi)

    def transform(self, items, n_jobs=1):
        return softmax(self.logs(items), axis=1)

    def score(self, items, n_jobs=1):
        return logsumexp(self.logs(items), axis=1)

    def topic_words(self, mode):
        block = self.phi[mode_span(self.items, mode)]
        return (block / block.sum(axis=0)).astype(np.float32)

    def to_state(self):
        return {"phi": self.phi}

    # These four make it a `Mixture`, which can annotate, search and classify.

    def weights(self, items, mode=None):
        return csr_array(self.transform(items))

    def words(self, mode, words):
        return self.topic_words(mode)[words]

    def mode_share(self, items, mode):
        return self.transform(items) @ self.phi[mode_span(self.items, mode)].sum(axis=0)

    def without(self, rows):
        return self


class Family(ModelFamily):
    def check(self, params):
        given = checks.filled(params, {"n_components": 20, "max_iter": 50, "tol": 1e-4})
        return {
            "n_components": checks.topics(given["n_components"], 1000),
            "max_iter": checks.whole("max_iter", given["max_iter"], 1, 10**6),
            "tol": checks.number("tol", given["tol"], 0, 1),
        }

    def fit(self, items, params, run):
        check_tokens(items, self.entry.name)
        settings, counts = self.check(params), merged(items)

        def estimate(shares):
            expected = counts.T @ shares + 0.1
            return Unigrams(items, expected / expected.sum(axis=0))

        def step(model, sweep):
            record = {"log_likelihood": float(model.score(items).sum())}
            return estimate(model.transform(items)), record

        random = np.random.default_rng(run.seed)
        start = estimate(random.dirichlet([1] * settings["n_components"], len(items)))
        model, history = train(step, start, max_iter=settings["max_iter"], tol=settings["tol"])
        return Fit(model, settings, history)

    def from_state(self, state, items, n_topics):
        shape = (merged(items).shape[1], n_topics)
        return Unigrams(items, state.array("phi", np.float64, shape, 1e-300, 1))
