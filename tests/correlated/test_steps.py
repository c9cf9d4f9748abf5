"""The E-step, the M-step and the smoother, each against plain algebra."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import optimize
from scipy.sparse import csr_array
from scipy.special import logsumexp, softmax

from topicgrove.models.flat_sampler.table import padded
from topicgrove.models.logistic_normal import inference, updates
from topicgrove.models.logistic_normal.state import Parameters
from topicgrove.models.logistic_normal.walks import smooth, smooth_series
from topicgrove.models.logistic_normal.words import count_topics


def case(n_topics, length):
    random = np.random.default_rng(n_topics)
    topics = random.dirichlet([0.3] * 30, n_topics).T + 1e-6
    root = random.normal(size=(n_topics, 2 * n_topics))
    counts = random.multinomial(length, topics[:, :2].mean(axis=1) / topics[:, :2].mean(1).sum())
    return counts, topics, random.normal(size=n_topics), root @ root.T / n_topics


def read(counts, topics, mean, covariance, tangent, monkeypatch):
    monkeypatch.setattr(inference, "SETTLED", 1e-6)
    model = Parameters(padded(topics)[None], mean[None], covariance[None])
    with ThreadPoolExecutor(1) as pool:
        rows = np.zeros(1, np.int32)
        return inference.read_documents(csr_array([counts]), rows, model, tangent, pool, None, 3000)


SIZES = pytest.mark.parametrize(("n_topics", "length"), [(2, 1), (5, 40), (20, 300), (5, 0)])


@SIZES
def test_quadratic_inference_finds_the_mode_and_its_curvature(n_topics, length, monkeypatch):
    counts, topics, mean, covariance = given = case(n_topics, length)
    precision = np.linalg.inv(covariance)

    def loss(gamma):
        prior = (gamma - mean) @ precision @ (gamma - mean) / 2
        return prior - counts @ np.log(topics @ softmax(gamma))

    found, mode = read(*given, False, monkeypatch), optimize.minimize(loss, mean).x
    np.testing.assert_allclose(found.means[0], mode, atol=2e-3)
    g = softmax(mode)
    expected = np.linalg.inv(precision + length * (np.diag(g) - np.outer(g, g)))
    np.testing.assert_allclose(found.spreads[0], expected, atol=2e-3)
    np.testing.assert_allclose(found.variances[0], np.diag(found.spreads[0]))


@SIZES
def test_tangent_inference_maximises_its_bound(n_topics, length, monkeypatch):
    counts, topics, mean, covariance = given = case(n_topics, length)
    precision = np.linalg.inv(covariance)

    def loss(point):
        gamma, nu = point[:n_topics], np.exp(point[n_topics:])
        prior = (gamma - mean) @ precision @ (gamma - mean) + np.diag(precision) @ nu
        words = counts @ np.log(topics @ np.exp(gamma)) - length * logsumexp(gamma + nu / 2)
        return (prior - np.log(nu).sum()) / 2 - words

    found, best = read(*given, True, monkeypatch), optimize.minimize(loss, [*mean, *0 * mean]).x
    np.testing.assert_allclose(found.means[0], best[:n_topics], atol=3e-3)
    np.testing.assert_allclose(found.variances[0], np.exp(best[n_topics:]), rtol=3e-3)


def test_expected_counts_leave_each_token_out_of_its_topics():
    random = np.random.default_rng(0)
    counts, shares = random.poisson(1, (6, 4)), random.dirichlet([1] * 18, 6)
    topics, sizes = random.dirichlet([1] * 4, (2, 18)).transpose(0, 2, 1), np.arange(18) + 9.0
    epochs, expected = np.int32([0, 1] * 3), np.zeros((2, 4, 18))
    for item, word in zip(*counts.nonzero(), strict=True):
        beta = topics[epochs[item], word]
        own = shares[item] * beta / (shares[item] @ beta)
        weights = shares[item] * np.maximum(beta - own / sizes, 0.05 * beta)
        expected[epochs[item], word] += counts[item, word] * weights / weights.sum()
    out, stack = np.zeros((2, 4, 32), np.float32), np.stack(list(map(padded, topics)))
    by_word, own = inference.as_documents(csr_array(counts.T)), padded(1 / sizes[None])[0]
    count_topics(by_word, 0, epochs, padded(shares), stack, own, own.copy(), out)
    np.testing.assert_allclose(out[..., :18], expected, rtol=1e-4)


def test_the_smoother_gives_the_exact_posterior_of_a_walk():
    values, precision = np.array([1.0, 5, -2, 3]), np.array([2.0, 0, 0.5, 4])
    steps, differences = np.array([0.1, 2, 0.5]), np.diff(np.eye(4), axis=0)
    covariance = np.linalg.inv(np.diag(precision) + differences.T / steps @ differences)
    means, variances = smooth(precision * values, precision, steps)
    np.testing.assert_allclose(means, covariance @ (precision * values))
    np.testing.assert_allclose(variances, np.diag(covariance))


def test_a_series_is_smoothed_only_as_far_as_it_is_noise():
    noise, ramp = np.random.default_rng(0).normal(size=30), np.arange(30) * 10.0
    means, _ = smooth_series(np.column_stack([noise, ramp]), np.ones((30, 2)), np.ones(29))
    assert means[:, 0].std() < 0.3
    np.testing.assert_allclose(means[:, 1], ramp, atol=0.2)


@pytest.mark.parametrize("variance", [0, 1e4])
def test_words_are_pooled_without_drift_and_apart_with_much(variance):
    counts = np.float32([[0, 0], [900, 100], [300, 700]])[..., None]
    topics = np.full((2, 2, 1), 0.5, np.float32)
    for _ in range(3):
        topics = updates.walking_topics(counts, topics, 1e-6, np.array([variance]))
    np.testing.assert_allclose(topics[:, 0, 0], [0.9, 0.3] if variance else 0.6, rtol=1e-3)
