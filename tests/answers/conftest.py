import numpy as np
import pytest
from answers.albums import album

import topicgrove as tg


@pytest.fixture(scope="session")
def old():
    return album(800)[0].take(np.arange(500))


@pytest.fixture(scope="session")
def new():
    return album(800)[0].take(np.arange(500, 800))


@pytest.fixture(scope="session")
def model(old):
    """Shared between tests, so none may change it."""
    return tg.HSymCorrLDA(depth=3, n_chains=2, max_iter=10).fit(old)
