"""Draw a collection from SymCorrLDA, Corr-LDA or LDA, for tests and benchmarks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.numerics.arrays import Doubles


class Planted(NamedTuple):
    counts: dict[str, csr_array]
    topics: dict[str, Doubles]  # By mode: topics × words.
    proportions: Doubles  # Items × topics: the shares of all their tokens.
    pivots: Doubles  # Items × modes: π.


def simulate(
    n_items: int,
    n_topics: int,
    modes: Mapping[str, tuple[int, int]],
    *,
    pivot: str | None = None,
    alpha: float | Doubles = 0.1,
    omega: float = 1.0,
    seed: int = 0,
) -> Planted:
    """Draw items. `modes` gives each one's number of words and its tokens in an item."""
    random, names = np.random.default_rng(seed), list(modes)
    topics = {name: random.dirichlet([0.05] * modes[name][0], n_topics) for name in names}
    counts = {name: np.zeros((n_items, modes[name][0]), np.int32) for name in names}
    used, pivots = np.zeros((n_items, n_topics)), np.zeros((n_items, len(names)))
    for item in range(n_items):
        pivots[item] = pi = (
            random.dirichlet([omega] * len(names))
            if pivot is None
            else np.equal(names, pivot) * 1.0
        )
        flags = [random.multinomial(modes[name][1], pi) for name in names]
        thetas = random.dirichlet(np.broadcast_to(alpha, n_topics), len(names))
        own = [random.multinomial(flags[at][at], theta) for at, theta in enumerate(thetas)]
        for at, name in enumerate(names):
            drawn = own[at].copy()
            for lender in set(range(len(names))) - {at}:
                shares = own[lender] / own[lender].sum() if own[lender].any() else thetas[at]
                drawn += random.multinomial(flags[at][lender], shares)
            counts[name][item] = random.multinomial(drawn, topics[name]).sum(axis=0)
            used[item] += drawn
    matrices = {name: csr_array(matrix) for name, matrix in counts.items()}
    return Planted(matrices, topics, used / used.sum(axis=1, keepdims=True), pivots)
