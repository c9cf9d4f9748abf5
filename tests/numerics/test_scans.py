"""Operations across lanes against NumPy."""

import numba
import numpy as np
import pytest

from topicgrove.numerics import scans
from topicgrove.numerics.lanes import LANES, load, store


@numba.njit
def look_up(indices, at, table, length, value, out):
    store(out[0], 0, scans.gather(indices, at, table, length))
    store(out[1], 0, scans.matches(indices, at, value))


@numba.njit
def scan(values, limit, index, out):
    vector = load(values, 0)
    store(out[0], 0, scans.running_sums(vector))
    store(out[1], 0, scans.at_least_zero(vector))
    return scans.first_reaching(vector, limit), scans.lane(vector, index)


@pytest.mark.parametrize("length", [0, 1, 7, 15, 16, 17, 10_000])
def test_gather_and_matches_read_unsigned_indices_from_any_offset(length):
    indices = np.random.default_rng(0).integers(2**16, size=LANES + 3).astype(np.uint16)
    indices[[2, 3, 9, -1]] = 2**16 - 1
    table, out = np.arange(1, 2**16 + 1, dtype=np.float32), np.empty((2, LANES), np.float32)
    look_up(indices, 3, table, length, 2**16 - 1, out)
    np.testing.assert_array_equal(out[0], table[indices[3:]] * (np.arange(LANES) < length))
    assert np.flatnonzero(out[1] == 1).tolist() == np.flatnonzero(out[1]).tolist() == [0, 6, 15]


def test_sums_clipping_and_single_lanes():
    values = np.random.default_rng(0).integers(-1000, 1000, LANES).astype(np.float32)
    out = np.empty((2, LANES), np.float32)
    assert [scan(values, 0.0, index, out)[1] for index in range(LANES)] == values.tolist()
    np.testing.assert_array_equal(out, [np.cumsum(values), np.maximum(values, 0)])


@pytest.mark.parametrize(
    ("limit", "expected"), [(-1, 0), (0, 0), (0.5, 2), (3, 6), (7, 14), (8, 15), (np.nan, 15)]
)
def test_first_reaching_takes_the_first_of_equals_or_else_the_last(limit, expected):
    values = (np.arange(LANES) // 2).astype(np.float32)
    assert scan(values, float(limit), 0, np.empty((2, LANES), np.float32))[0] == expected
