"""Draw a collection from GM-LDA or from Corr-LDA with Gaussian regions, for tests."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.numerics.arrays import Doubles


class Planted(NamedTuple):
    regions: Doubles  # [item, region, coordinate]
    counts: csr_array
    means: Doubles  # [topic, coordinate]
    topics: Doubles  # [topic, word]
    proportions: Doubles  # [item, topic]: the shares of its regions.


def simulate(
    n_items: int, n_topics: int, *, led: bool, n_regions: int = 6, n_tokens: int = 8, seed: int = 0
) -> Planted:
    """Draw regions and words. With `led`, the words take their topics from the regions."""
    random = np.random.default_rng(seed)
    means, topics = random.normal(0, 4, (n_topics, 5)), random.dirichlet([0.1] * 40, n_topics)
    thetas = random.dirichlet([0.3] * n_topics, n_items)
    drawn = np.array([random.choice(n_topics, n_regions, p=theta) for theta in thetas])
    shares = np.eye(n_topics)[drawn].mean(axis=1)
    counts = random.multinomial(n_tokens, (shares if led else thetas) @ topics)
    return Planted(random.normal(means[drawn]), csr_array(counts), means, topics, shares)
