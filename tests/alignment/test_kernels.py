"""Link probabilities against a list of all alignments."""

from collections import Counter

import numpy as np
import pytest
from reference.alignments import enumerate_links, translation

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.models.alignment import passes, positions
from topicgrove.models.alignment.lexicon import ends
from topicgrove.models.alignment.state import JUMPS, REACH

PAIRS = [
    "maison bleue ||| blue house",
    "maisonnette de paris ||| small house of paris",
    "fleur bleue ||| blue flower",
    "fleurs de paris ||| flowers of paris",
    "une fleur ||| a flower",
] * 3


def jump_weights(jumps, n):
    tail = jumps[-1] / max((n - REACH) * (n - REACH - 1) / max(n, REACH), 3)
    return lambda width: jumps[REACH + width] if abs(width) <= REACH else tail


@pytest.mark.parametrize("is_chain", [False, True])
@pytest.mark.parametrize(("n", "rows"), [(1, 1), (3, 4), (15, 2), (16, 2), (35, 2)])
def test_positions_match_a_list_of_all_alignments(n, rows, is_chain):
    random, trellis, width = np.random.default_rng(n), passes._trellis(40), (n + 16) // 16 * 16
    emissions, jumps = random.random((rows, n)) ** 3, random.dirichlet([1] * JUMPS).astype("f4")
    trellis.empty[:rows] = empty = 0.1 * random.random(rows)
    trellis.shared[: rows * width].reshape(rows, width)[:, 1 : n + 1] = emissions
    if is_chain:
        log = positions.chained(trellis, trellis.shared, n, rows, 0.75, jumps, True)
    else:
        log = positions.independent(trellis, trellis.shared, n, rows, 0.75)
    links, expected = enumerate_links(emissions, empty, 0.75, is_chain and jump_weights(jumps, n))
    found = trellis.posterior[: rows * width].reshape(rows, width)[:, 1 : n + 1]
    np.testing.assert_allclose(found, links, atol=2e-5)
    assert log == pytest.approx(expected, abs=1e-4)
    assert trellis.tally.sum() == pytest.approx(links.sum() * is_chain, abs=1e-4)


@pytest.mark.parametrize("model", [tg.BiTAM(), tg.HMBiTAM()], ids=["Model 1", "HMM"])
def test_one_topic_aligns_as_model_1_and_the_hmm_do(model):
    lexicon = index_of(model.fit(PAIRS)).fitted.lexicon
    words, sides = (
        lexicon.words.all,
        (["fleurs", "de", "paris"], ["paris", "house", "of", "flower"]),
    )
    links = {
        (words[s], words[t]): c
        for s, t, c in zip(*ends(lexicon.pairs), lexicon.counts, strict=True)
    }
    both, logs = [], []
    for direction, name in enumerate(["target", "source"]):
        given, drawn = sides[:: -1 if direction else 1]
        own = {key[:: -1 if direction else 1]: count for key, count in links.items()}
        tokens = Counter(
            word for line in PAIRS for word in line.split("|||")[1 - direction].split()
        )
        span = lexicon.words.span(name)
        unlinked = dict(zip(words[span], lexicon.unlinked[span], strict=True))
        mass = 0.1 * sum(unlinked.values()) + 1
        empty = [unlinked[word] + mass * tokens[word] / tokens.total() for word in drawn]
        emissions = np.array([[translation(own, tokens, g, d) for g in given] for d in drawn])
        jump = isinstance(model, tg.HMBiTAM) and jump_weights(lexicon.jumps[direction], len(given))
        found, log = enumerate_links(emissions, np.array(empty) / 4 / (11 * mass - 10), 0.75, jump)
        both.append(found)
        logs.append(log)
    reading = model._read([sides])
    np.testing.assert_allclose(
        reading.beliefs.links.reshape(3, 4), (both[0].T + both[1]) / 2, atol=1e-4
    )
    assert model.score([sides]) == pytest.approx(logs[0] / 4, abs=1e-4)


@pytest.mark.parametrize("n_topics", [1, 2])
def test_the_probabilities_of_all_targets_of_one_length_sum_to_at_most_one(n_topics):
    """The free count of a like spelling is spent only where there is one."""
    model = tg.HMBiTAM(n_topics).fit(PAIRS * 10)
    words = index_of(model).fitted.lexicon.words.target
    pairs = [("fleur de paris", f"{first} {second}") for first in words for second in words]
    total = np.exp(model._read(pairs, scores=True).beliefs.log_likelihoods[:, 0]).sum()
    assert 0.93 < total <= 1.0001
