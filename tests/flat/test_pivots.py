"""Each item's pivot shares, in the list and in the tree, on items drawn from the models."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import gammaln

import topicgrove as tg
from topicgrove.models.flat.simulate import simulate
from topicgrove.models.flat_sampler.pivots import pivot_shares
from topicgrove.models.tree import simulate as trees


def correlation(model, planted):
    some = {name: bag[:150] for name, bag in planted.counts.items()}
    found = [list(item.shares.values()) for item in model.pivot_shares(some)]
    assert np.sum(found, axis=1) == pytest.approx(1)
    return np.corrcoef(np.ravel(found), planted.pivots[:150].ravel())[0, 1]


def test_the_shares_are_the_mean_of_the_exact_posterior():
    phi = np.array([[0.8, 0.1], [0.2, 0.9], [0.7, 0.2], [0.3, 0.8]], np.float32)
    words, modes, alpha, omega = (
        [0, 1, 2, 2, 2],
        np.array([0, 0, 1, 1, 1]),
        np.full((2, 2), 0.3),
        0.5,
    )
    mean = np.zeros(2)
    for flags, topics in product(product([0, 1], repeat=5), repeat=2):
        flags, topics, own = np.array(flags), np.array(topics), np.zeros((2, 2))
        np.add.at(own, (modes, topics), flags == modes)
        counts, lengths = np.bincount(flags, minlength=2) + omega, own.sum(axis=1)
        borrowed = (own[flags, topics] / np.maximum(lengths[flags], 1))[flags != modes]
        logs = gammaln(counts).sum() + gammaln(own + alpha).sum() - gammaln(lengths + 0.6).sum()
        mean += np.exp(logs) * borrowed.prod() * phi[words, topics].prod() * counts
    bags = [csr_array([[1, 1]]), csr_array([[3, 0]])]
    [found] = pivot_shares(bags, phi, alpha, omega, sweeps=100_000)
    assert found == pytest.approx(mean / mean.sum(), abs=0.01)


def test_a_list_recovers_who_leads():
    shapes = dict.fromkeys("abc", (100, 15))
    planted = simulate(1000, 20, shapes, alpha=0.5, omega=0.1)
    model = tg.SymCorrLDA(20, alpha=0.5, omega=0.1, feedback=True, max_iter=150).fit(planted.counts)
    assert correlation(model, planted) > 0.08


def test_in_a_tree_an_item_reads_alone_as_in_a_batch_and_a_missing_mode_has_no_share():
    planted = trees.simulate(100, (2, 2), dict.fromkeys("ab", trees.ModeShape(50, 10)), alpha=1)
    model = tg.HSymCorrLDA(depth=3, max_iter=5).fit(planted.counts)
    batch = model.pivot_shares({name: bag[:20] for name, bag in planted.counts.items()})
    [alone] = model.pivot_shares({name: bag[7:8] for name, bag in planted.counts.items()})
    assert alone.shares == batch[7].shares != batch[8].shares
    [lacking] = model.pivot_shares({"a": planted.counts["a"][:1], "b": csr_array((1, 50))})
    assert lacking.shares == {"a": 1, "b": 0}


def test_the_command_prints_and_saves_them(run, tmp_path):
    items = {"text": ["sea sand", "snow ski"] * 10, "tags": [["beach"], ["alps"]] * 10}
    for name, model in {"both": tg.SymCorrLDA(2), "merged": tg.LDA(2)}.items():
        model.fit(items).save(tmp_path / f"{name}.grove")
    tg.SymCorrLDA(2).fit(items["text"]).save(tmp_path / "one.grove")
    table = tmp_path / "pivots.csv"
    [first, *_] = run(
        "transform", tmp_path / "both.grove", "--pivots", "--json", "-o", table
    ).records
    assert first["shares"] == pytest.approx({"text": 0.5, "tags": 0.5}, abs=0.25)
    assert table.read_text("utf-8-sig").splitlines()[0] == "id,pivot_text,pivot_tags"
    for name, cure in ("merged", "symcorr-lda"), ("one", "two or more modes"):
        result = run("transform", tmp_path / f"{name}.grove", "--pivots")
        assert (result.status, cure in result.err) == (2, True)
