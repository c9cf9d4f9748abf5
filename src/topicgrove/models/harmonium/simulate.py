"""Items from a planted harmonium, for tests."""

import numpy as np

from topicgrove.models.harmonium.network import Network
from topicgrove.numerics.projection import Rows


def simulate(network: Network, n_items: int, *, sweeps: int = 100, seed: int = 0) -> list[Rows]:
    """Return each wing's values, from as many Gibbs chains as there are items."""
    random = np.random.default_rng(seed)
    hidden = np.zeros((n_items, network.n_hidden), np.float32)
    for _ in range(sweeps):
        hidden += random.standard_normal(hidden.shape, np.float32)
        values = [wing.draw(wing.mean(wing.field(hidden)), random) for wing in network.wings]
        hidden = np.sum([w.drive(v) for w, v in zip(network.wings, values, strict=True)], axis=0)
    return values
