"""Vector lanes against NumPy."""

import numba
import numpy as np
import pytest

from topicgrove.numerics.lanes import LANES, exponent_gap, load, log_ratio, mantissa, splat, store


@numba.njit
def arithmetic(whole, real, at, out):
    store(out, at, (2 * load(whole, at) - load(real, at)) / (splat(3) + load(real, at)) + 0.5)


@numba.njit
def logarithms(tops, bottoms, out):
    for at in range(0, len(out), LANES):
        above, below = load(tops, at), load(bottoms, at)
        twos = exponent_gap(above, below)
        store(out, at, log_ratio(mantissa(above), mantissa(below)) + twos * np.log(2))


def test_arithmetic_touches_its_own_lanes_only():
    whole, real = np.arange(-5, 25, dtype=np.int32), np.linspace(0, 9, 30, dtype=np.float32)
    out, expected = np.zeros(30, np.float32), np.zeros(30)
    arithmetic(whole, real, 3, out)
    expected[3 : 3 + LANES] = ((2 * whole - real) / (3 + real) + 0.5)[3 : 3 + LANES]
    np.testing.assert_allclose(out, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("decades", [0.4, 37])
def test_logarithms_have_the_precision_of_float32(decades):
    values = 10 ** np.random.default_rng(0).uniform(-decades, decades, (2, 1000 * LANES))
    above, below = values.astype(np.float32)
    out = np.empty_like(above)
    logarithms(above, below, out)
    np.testing.assert_allclose(out, np.log(above.astype(float) / below), rtol=2e-7, atol=3e-7)


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")
@pytest.mark.parametrize("at", [-1, 30 - LANES + 1])
def test_bounds_checks_cover_every_lane(at):
    with pytest.raises(IndexError):
        arithmetic(np.zeros(30, np.int32), np.zeros(30, np.float32), at, np.zeros(30, np.float32))
