"""A toy harmonium against sums over all its states."""

from dataclasses import replace

import numpy as np
import pytest
from reference.harmoniums import GRID, joint
from scipy import stats
from scipy.sparse import csr_array
from scipy.special import softmax

from topicgrove.models.harmonium import learning
from topicgrove.models.harmonium.network import MAX_NORM, Network
from topicgrove.models.harmonium.simulate import simulate
from topicgrove.models.harmonium.wings import Visible, Wing

TRIALS, STEP = 3, GRID[1] - GRID[0]


def wing(kind, trials, *arrays):
    return Wing(kind, trials, *(np.array(each, np.float32) for each in arrays))


def toy(coupling=1.0):
    weights = coupling * np.array([[0.6, -0.2], [0.3, 0.5]])
    return Network(
        [
            wing("binomial", TRIALS, weights, [-1, -0.4], [0.8, 1.2]),
            wing("gaussian", 1, [[0.5, 0.3]], [0.2], [0.1]),
        ]
    )


def enumerated(network):
    return joint(*((w.weights, w.bias, w.centre) for w in network.wings), TRIALS)


def shown(states, *present):
    parts = csr_array(states[:, :2].astype(np.float32)), states[:, 2:].astype(np.float32)
    flags = present or (True, True)
    return [Visible(p * f, np.full(len(states), f)) for p, f in zip(parts, flags, strict=True)]


def test_the_hidden_means_are_the_posteriors():
    states, chances, means = enumerated(toy())
    likely = chances > 1e-6
    np.testing.assert_allclose(toy().hidden(shown(states[likely])), means[likely], atol=1e-3)


@pytest.mark.parametrize(("coupling", "error"), [(0, 1e-4), (0.3, 0.02)])
def test_the_evidence_is_the_log_probability(coupling, error):
    network = toy(coupling)
    states, chances, _ = enumerated(network)
    likely = chances > 1e-6
    found, _ = network.evidence(shown(states[likely]), [True, True])
    np.testing.assert_allclose(found, np.log(chances[likely] / STEP), atol=error)
    words, _ = network.evidence(shown(states[:: len(GRID)]), [True, False])
    np.testing.assert_allclose(words, np.log(chances.reshape(-1, len(GRID)).sum(1)), atol=error)


def test_a_missing_wing_is_inferred():
    states, chances, means = enumerated(toy())
    by_z, sums = (
        a.reshape(-1, len(GRID), *a.shape[1:]).sum(0) for a in (chances, chances[:, None] * means)
    )
    rows = [38, 52]
    exact, pictures = (sums / by_z[:, None])[rows], shown(states[rows], False, True)
    error = np.abs(toy().hidden(pictures) - exact).max()
    assert error < 0.15 < np.abs(toy().drive(pictures) - exact).max()


@pytest.mark.parametrize(("coupling", "agrees"), [(1.0, True), (0.8, False)])
def test_gibbs_chains_reach_the_distribution(coupling, agrees):
    _, chances, _ = enumerated(toy())
    words, _ = simulate(toy(coupling), 20_000, sweeps=40)
    seen = np.bincount(words.toarray().astype(int) @ [TRIALS + 1, 1])
    p = stats.chisquare(seen, 20_000 * chances.reshape(len(seen), -1).sum(axis=1)).pvalue
    assert p > 0.01 if agrees else p < 1e-6


def test_contrastive_divergence_rests_at_the_truth_and_leads_back_to_it():
    data = shown(np.column_stack([(v := simulate(toy(), 100_000, sweeps=30))[0].toarray(), v[1]]))

    def slope(network):
        return learning.gradients(network.wings, data, np.random.default_rng(1))[0][0] / 100_000

    assert np.abs(slope(toy())).max() < 0.02
    assert slope(toy(0.5))[0, 0] > 0.05
    assert slope(toy(1.4))[0, 0] < -0.05


def labelled(kind):
    weights = np.random.default_rng(0).normal(size=(3, 2))
    return replace(toy(), labels=wing(kind, 1, weights, [0.1, -0.3, 0.4], [0.5, 0.3, 0.2]))


def test_a_choice_of_label_is_exact():
    network, drive = labelled("choice"), np.array([[0.4, -1.0]])
    hidden, labels = np.array(np.meshgrid(GRID, GRID)).reshape(2, -1).T, network.labels
    pulls = drive + (np.eye(3) - labels.centre) @ labels.weights
    exact = np.exp(labels.bias[:, None] + pulls @ hidden.T - (hidden**2).sum(1) / 2).sum(axis=1)
    np.testing.assert_allclose(softmax(network.label_field(drive))[0], exact / exact.sum(), 1e-4)


@pytest.mark.parametrize("kind", ["choice", "binomial"])
def test_the_labels_gradients_match_differences(kind):
    network, random = labelled(kind), np.random.default_rng(0)
    modes = shown(np.column_stack([random.integers(4, size=(6, 2)), random.normal(size=6)]))
    truth = Visible(csr_array(np.eye(3, dtype=np.float32)[[0, 1, 2, 2, 1, 2]]), np.ones(6, bool))
    wings = [*network.wings, network.labels]

    def total():
        field = network.label_field(network.drive(modes))
        return network.labels.log_probability(truth.rows, field).sum()

    found = learning.label_gradients(wings, [*modes, truth])
    for array, gradient in zip([a for w in wings for a in (w.weights, w.bias)], found, strict=True):
        for at in np.ndindex(array.shape):
            values = []
            for shift in (0.01, -0.02, 0.01):
                array[at] += shift
                values.append(total())
            expected = (values[0] - values[1]) / 0.02
            assert np.broadcast_to(gradient, array.shape)[at] == pytest.approx(expected, abs=0.02)


def test_the_norm_of_all_gaussian_wings_together_is_cut():
    wings = [wing("gaussian", 1, [[0.8, 0], [0, 0.1]], [0, 0], [0, 0]) for _ in range(2)]
    learning.clip_norm(wings)
    values = np.linalg.svd(np.vstack([each.weights for each in wings]), compute_uv=False)
    np.testing.assert_allclose(values, [MAX_NORM, 0.1 * 2**0.5], 1e-5)


def test_turning_the_topics_keeps_the_distribution():
    states, chances, _ = enumerated(toy())
    turned = learning.pointed(toy(), shown(states[chances > 1e-3]))
    assert not np.allclose(turned.wings[0].weights, toy().wings[0].weights, atol=0.05)
    np.testing.assert_allclose(enumerated(turned)[1], chances, atol=1e-5)
