import pytest
from research.corpora import speeches

import topicgrove as tg


@pytest.fixture(scope="session")
def passages():
    return tg.read(speeches(), passages=40)


@pytest.fixture(scope="session")
def model(passages):
    return tg.LDA(3, max_iter=40).fit(passages)
