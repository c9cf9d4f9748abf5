"""Chains and inference against enumeration, under counts so large that φ is fixed."""

from dataclasses import replace

import numpy as np
import pytest
from flat.bench import bags, coupling, fits, random_model, swept
from reference.flat import Token, next_topic, posterior, word_chances
from reference.frequencies import LEVEL

from topicgrove.models.flat.inference import read_items
from topicgrove.models.flat_sampler.table import padded

WORDS = {
    "lda": (1, None, [0, 0, 1, 2]),
    "first pivot": (2, 0, [0, 1, 3, 3, 4]),
    "second pivot": (2, 1, [0, 0, 2, 3, 5]),
    "symmetric": (2, None, [0, 1, 3, 5]),
    "three modes": (3, None, [0, 4, 8]),
    "one of three lacks": (3, None, [0, 1, 7]),
    "a borrower lacks": (3, 2, [0, 1, 6, 7]),
    "the pivot lacks": (3, 1, [0, 1, 6, 7]),
}
EXACT_WITHOUT_FEEDBACK = ("lda", "the pivot lacks")


def case(name, feedback):
    n_modes, pivot, words = WORDS[name]
    model = random_model(n_modes, 3, scale=10**6, pivot=pivot, feedback=feedback)
    modes = [model.modes[word] for word in words]
    pairs = zip(modes, words, strict=True)
    return model, tuple(Token(m, word, 0, pivot if pivot in modes else m) for m, word in pairs)


def p_value(model, item):
    return fits(swept(model, item, 4000, sweeps=60)[0], posterior(model, item))


@pytest.mark.parametrize("name", WORDS)
def test_the_chain_has_the_posteriors_frequencies(name):
    assert p_value(*case(name, feedback=name not in EXACT_WITHOUT_FEEDBACK)) > LEVEL


@pytest.mark.parametrize("name", ["first pivot", "symmetric", "one of three lacks"])
def test_the_papers_equations_are_rejected(name):
    assert p_value(*case(name, feedback=False)) < LEVEL


def read(model, item):
    tokens = [Token(mode, word) for word, mode in enumerate(model.modes)]
    phi = padded(np.array([word_chances(model, token, counted=False) for token in tokens]))
    shares, scores = read_items(bags(model, item), phi, model.alpha, coupling(model))
    return shares[0], scores[0]


@pytest.mark.parametrize(
    ("name", "error"),
    [("lda", 0.02), ("the pivot lacks", 0.02), ("symmetric", 0.12), ("one of three lacks", 0.12)],
)
def test_inference_is_close_to_the_posterior_mean(name, error):
    """Like the paper's equations it leaves out feedback, which counts most among few tokens."""
    model, item = case(name, feedback=False)
    model = replace(model, counts=(model.counts / 10**6) ** 2 * 10**6)  # Words that say more.
    shares, moved = read(model, item)[0], []
    for mode in {token.mode for token in item}:
        exact = next_topic(model, item, mode)
        np.testing.assert_allclose(shares[mode], exact, atol=error)
        prior = model.alpha[mode] / model.alpha[mode].sum()
        moved.append(np.abs(exact - prior).max())
    assert max(moved) > error, "the prior alone would pass"


@pytest.mark.parametrize("name", ["first pivot", "second pivot"])
def test_inference_reads_the_pivot_alone_and_lends_its_topics(name):
    model, item = case(name, feedback=False)
    shares, leading = read(model, item)[0], tuple(t for t in item if t.mode == model.pivot)
    for mode in range(2):
        np.testing.assert_allclose(shares[mode], next_topic(model, leading, mode), atol=0.02)


@pytest.mark.parametrize(("length", "error"), [(1, 1e-5), (4, 0.2)])
def test_inference_scores_each_token_given_the_others(length, error):
    """A little too kindly, since the others' expected counts have seen the token."""
    model, item = case("lda", feedback=False)
    item = item[:length]
    chances = [
        next_topic(model, item[:at] + item[at + 1 :], 0) @ word_chances(model, token)
        for at, token in enumerate(item)
    ]
    assert read(model, item)[1] == pytest.approx(np.log(chances).sum(), abs=error)


@pytest.mark.parametrize("name", WORDS)
@pytest.mark.parametrize("prior", [1e-9, 1e9])
def test_inference_at_the_limits_of_the_priors(name, prior):
    model, item = case(name, feedback=False)
    model = replace(model, alpha=model.alpha * prior, eta=[1e-9] * len(model.eta), omega=prior)
    model.counts[::2, 1:] = 0
    shares, score = read(model, item)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-6)
    assert shares.min() >= 0
    assert -np.inf < score <= 0
