import numpy as np
import pytest
from scipy.sparse import csr_array

from topicgrove.numerics import blocks


@pytest.mark.parametrize("block", [1, 7, 1000])
@pytest.mark.parametrize("rate", [0, 0.2, 2])
def test_sums_in_blocks_are_the_whole_sums(block, rate, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK", block)
    dense = np.random.default_rng(0).poisson(rate, (30, 5)).clip(0, 3) * 2**29
    counts = csr_array(dense, dtype=np.int32)
    assert blocks.row_sums(counts).tolist() == dense.sum(axis=1).tolist()
    assert blocks.column_sums(counts).tolist() == dense.sum(axis=0).tolist()
