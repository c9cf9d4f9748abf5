"""Fits that have several shards, chains and modes, and what must be equal between two of them."""

from functools import cache

import numpy as np

from topicgrove.estimators import registry
from topicgrove.estimators.base import index_of
from topicgrove.models.tree.simulate import ModeShape, simulate, simulate_vectors

SETTINGS = {
    "h-symcorr-lda": {"depth": 3, "max_iter": 8, "gamma": 1.0},
    "symcorr-lda": {"n_components": 4, "max_iter": 25},
    "lda": {"n_components": 4, "max_iter": 125},  # It learns its priors after 100 and 120.
    "pam": {"n_components": 4, "n_supers": 2, "start_iter": 3, "max_iter": 12},
}


@cache
def data(name):
    """The tree needs 800,000 tokens for its four shards."""
    is_tree = name.startswith("h-")
    modes = {"a": ModeShape(60, 1000 if is_tree else 55), "b": ModeShape(30, 4)}
    planted = simulate(800, (2, 2), modes)
    return planted.counts | ({"v": simulate_vectors(planted.paths, 3, [4, 2])} if is_tree else {})


def create(name, **settings):
    n_chains = 1 if name == "lda" else 2
    return registry.create(name, **{**SETTINGS[name], "n_chains": n_chains, "tol": 0, **settings})


def essence(model):
    history = [{k: v for k, v in record.items() if k != "seconds"} for record in model.history_]
    return index_of(model).model.to_state()["fitted"], history


@cache
def _on_threads(name):
    return essence(create(name, n_jobs=1).fit(data(name)))


def assert_as_on_threads(name, model):
    np.testing.assert_equal(essence(model), _on_threads(name))
