"""PAM's sampler against the enumerated posterior, and planted super-topics."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from flat.bench import bags, frozen, random_model
from reference.flat import Token
from reference.frequencies import LEVEL
from scipy import stats
from scipy.special import gammaln

import topicgrove as tg
from topicgrove.models.flat.pachinko.fitting import sweep_shard
from topicgrove.models.flat.pachinko.model import Layers
from topicgrove.models.flat_sampler import shards
from topicgrove.models.flat_sampler.state import Assignments
from topicgrove.numerics.random import stream_for

LAYERS = Layers(np.array([0.4, 0.9]), np.array([[0.8, 0.2], [0.3, 1.5]]))
WORDS, COPIES = (0, 1, 2), 20_000


def log_polya(alpha, counts):
    gains = (gammaln(alpha + counts) - gammaln(alpha)).sum(axis=-1)
    return (gains + gammaln(alpha.sum(axis=-1)) - gammaln((alpha + counts).sum(axis=-1))).sum()


@pytest.mark.parametrize(
    "claimed", [LAYERS, LAYERS._replace(root=LAYERS.root * 1.5)], ids=["", "wrong"]
)
def test_the_chain_has_the_posteriors_frequencies(claimed):
    model = random_model(1, 2, scale=10**6)
    (shard,) = shards.cut_shards(bags(model, [Token(0, word, 0) for word in WORDS], COPIES), 1)
    state = Assignments(np.zeros(3 * COPIES, np.uint16), np.zeros(3 * COPIES, np.uint8))
    for sweep in range(15):
        state = sweep_shard(shard, state, frozen(model), LAYERS, stream_for(sweep)[0]).state
    seen = Counter(map(tuple, (2 * state.flags + state.topics).reshape(-1, 3).tolist()))
    phi, states, weights = (
        model.counts / model.counts.sum(axis=0),
        list(product(range(4), repeat=3)),
        [],
    )
    for cells in states:
        counts = np.bincount(cells, minlength=4).reshape(2, 2)
        prior = log_polya(claimed.root, counts.sum(axis=1)) + log_polya(claimed.supers, counts)
        weights.append(np.exp(prior) * phi[WORDS, np.array(cells) % 2].prod())
    expected = COPIES * np.array(weights) / sum(weights)
    p_value = stats.chisquare([seen[cells] for cells in states], expected).pvalue
    assert (p_value > LEVEL) == (claimed is LAYERS)


@pytest.fixture(scope="module")
def grouped():
    """Six topics of five words each. An item takes mostly the first three, or the last three."""
    random = np.random.default_rng(0)
    shares = random.dirichlet([0.1] * 2, 400)[..., None] * random.dirichlet([0.7] * 3, (400, 2))
    return random.multinomial(80, np.repeat(shares.reshape(400, 6), 5, axis=1) / 5)


def test_planted_super_topics(grouped):
    model = tg.PAM(6, n_supers=2, max_iter=50).fit(grouped)
    planted = model.components_.reshape(6, 6, 5).sum(axis=2)
    assert sorted(planted.argmax(axis=1)) == list(range(6))
    assert planted.max(axis=1).min() > 0.9
    pairs = {(topic.supers[0][0], planted[topic.id].argmax() // 3) for topic in model.topics_}
    assert pairs in ({(0, 0), (1, 1)}, {(0, 1), (1, 0)})
    # One word makes its topic's siblings likelier than the other three.
    shares = model.transform([np.eye(30, dtype=int)[0]])[0][planted.argmax(axis=0)]
    assert shares[1:3].min() > 2 * shares[3:].max()


def test_shards_change_nothing(grouped, monkeypatch):
    monkeypatch.setattr(shards, "FEWEST_TOKENS", 100)
    one, three = (tg.PAM(6, max_iter=12, n_jobs=n).fit(grouped) for n in (1, 3))
    np.testing.assert_array_equal(one.super_components_, three.super_components_)
    np.testing.assert_array_equal(one.components_, three.components_)
