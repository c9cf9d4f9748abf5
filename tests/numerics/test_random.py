"""The kernels' random draws against SciPy's distributions."""

import numba
import numpy as np
import pytest
from reference.frequencies import LEVEL, same_distribution
from scipy import stats

from topicgrove.numerics import random

N = 20_000


def draws(kernel, *arguments):
    stream = random.stream_for(0)
    return np.array([kernel(stream, *arguments) for _ in range(N)])


def test_a_stream_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [random.bits_at(np.uint64(1234567), i) for i in (1, 2, 3)] == published


def test_reserved_runs_follow_one_another():
    stream = random.stream_for(0)
    first, second = (np.uint64(random.reserve(stream, 5)) for _ in range(2))
    assert random.bits_at(first, 5) == random.bits_at(second, 0)


def test_each_key_has_its_own_stream():
    keys = list(np.ndindex(3, 3, 3, 3))
    assert len({random.stream_for(*key)[0] for key in keys * 2}) == len(keys)


@pytest.mark.parametrize(("kernel", "law"), [(random.uniform, "uniform"), (random.normal, "norm")])
def test_uniform_and_normal(kernel, law):
    values = draws(kernel)
    assert stats.kstest(values, law).pvalue > LEVEL
    assert stats.pearsonr(values[1:], values[:-1]).pvalue > LEVEL


def test_two_uniforms_are_independent_and_never_0_or_1():
    pair_at = numba.njit(lambda i: random.two_uniforms(random.bits_at(np.uint64(1), i)))
    cells, *_ = np.histogram2d(*np.transpose([pair_at(i) for i in range(N)]), 10, [(0, 1)] * 2)
    assert stats.chisquare(cells.ravel()).pvalue > LEVEL
    for bits in (0, 2**64 - 1):
        assert all(0 < value < 1 for value in random.two_uniforms(np.uint64(bits)))


@pytest.mark.parametrize("shape", [0.02, 0.5, 1.0, 3.7, 1e9])
def test_gamma(shape):
    values = draws(random.gamma, shape)
    assert stats.kstest(values, stats.gamma(shape).cdf).pvalue > LEVEL
    assert stats.kstest(values, stats.gamma(shape * 1.15).cdf).pvalue < LEVEL


def dirichlet_draws(parameters):
    stream, values = random.stream_for(0), np.tile(parameters, (N, 1))
    for row in values:
        random.dirichlet(stream, row)
    return values


def test_dirichlet():
    parameters = np.array([0.3, 2.0, 11.0])
    for share, own in zip(dirichlet_draws(parameters).T, parameters, strict=True):
        assert stats.kstest(share, stats.beta(own, parameters.sum() - own).cdf).pvalue > LEVEL


def test_a_dirichlet_with_tiny_parameters_gives_positive_shares():
    values = dirichlet_draws([1e-9] * 3)
    assert values.min() > 0
    np.testing.assert_allclose(values.sum(axis=1), 1)


@pytest.mark.parametrize(("trials", "chance"), [(1, 0.5), (7, 0.9), (300, 0.02), (300, 0.6)])
def test_binomial(trials, chance):
    values, generator = draws(random.binomial, trials, chance), np.random.default_rng(0)
    assert same_distribution(values, generator.binomial(trials, chance, N)) > LEVEL
    assert same_distribution(values, generator.binomial(trials, chance * 0.9, N)) < LEVEL


@pytest.mark.parametrize(
    ("trials", "chance", "only"), [(0, 0.5, 0), (9, 0.0, 0), (9, 1.0, 9), (9, 1 - 2**-53, 9)]
)
def test_a_certain_binomial(trials, chance, only):
    assert set(draws(random.binomial, trials, chance)) == {only}


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_categorical(scale):
    weights = np.array([0, 3, 0, 1, 0.1, 6, 0])
    found = np.bincount(draws(random.categorical, weights * scale), minlength=len(weights))
    possible = weights > 0
    assert not found[~possible].any()
    assert stats.chisquare(found[possible], N * weights[possible] / weights.sum()).pvalue > LEVEL
