import pytest

import topicgrove as tg
from topicgrove.models.tree.simulate import ModeShape, simulate


@pytest.fixture(scope="session")
def planted():
    """Six branches with three leaves each, seen through a long mode and a short one."""
    return simulate(270, (6, 3), {"visual": ModeShape(150, 60), "tags": ModeShape(60, 10)})


@pytest.fixture(scope="session")
def fitted(planted):
    """Shared between tests, so none may change it."""
    return tg.HSymCorrLDA(depth=3, n_chains=2).fit(planted.counts)
