"""Whole fits: against a serial sampler and planted topics, on any shards, and when they stop."""

import numpy as np
import pytest
from reference.flat import Model, Token, serial_counts
from scipy.optimize import linear_sum_assignment, minimize
from scipy.sparse import csc_array, csr_array
from scipy.special import gammaln

from topicgrove.estimators.base import index_of
from topicgrove.estimators.flat import LDA, CorrLDA, SymCorrLDA
from topicgrove.models.fitted import fit_model
from topicgrove.models.flat.simulate import simulate
from topicgrove.models.flat_sampler import chains, shards
from topicgrove.models.flat_sampler.priors import Histogram, learn_asymmetric, learn_symmetric
from topicgrove.models.registry import MODELS
from topicgrove.readers.memory import as_collection
from topicgrove.training.loop import Callback, has_converged
from topicgrove.training.run import Run

THREE = {"a": (60, 40), "b": (40, 20), "c": (30, 8)}  # Words, and tokens in an item.


def matched(found, planted):
    """The found topic for each planted one, and the total variation distances between them."""
    distances = np.abs(planted[:, None] - found).sum(axis=2) / 2
    pairs = linear_sum_assignment(distances)
    return pairs[1], distances[pairs]


def topics_of(model, planted):
    """Found and planted topics, with the modes side by side so that they must agree on numbers."""
    assert model.components_.shape[1] == sum(t.shape[1] for t in planted.topics.values())
    found = [
        index_of(model).model.posterior.topic_words(mode).T for mode in model.items_.token_modes
    ]
    return np.hstack(found) / len(found), np.hstack(list(planted.topics.values())) / len(found)


@pytest.mark.parametrize(
    ("model", "modes", "pivot"),
    [
        (LDA(4), {"a": (60, 50)}, "a"),
        (LDA(4), THREE, "a"),
        (CorrLDA(4, pivot="a"), THREE, "a"),
        (CorrLDA(4, pivot="b", feedback=True), THREE, "b"),
        (SymCorrLDA(4), THREE, None),
        (SymCorrLDA(4, feedback=True), THREE, None),
    ],
    ids=["lda", "merged", "corr", "corr with feedback", "symmetric", "symmetric with feedback"],
)
def test_planted_topics_are_recovered(model, modes, pivot):
    planted = simulate(200, 4, modes, pivot=pivot, alpha=0.3)
    model.set_params(max_iter=150, tol=0).fit(planted.counts)
    order, distances = matched(*topics_of(model, planted))
    assert distances.max() < 0.15  # Two planted topics are about 0.9 apart.
    shares = model.transform(planted.counts)[:, order]
    assert np.abs(shares - planted.proportions).mean() < 0.06


def test_a_planted_asymmetric_alpha_is_recovered():
    alpha = np.array([0.8, 0.4, 0.2, 0.1])
    planted = simulate(400, 4, {"a": (300, 60)}, alpha=alpha)
    model = LDA(4, max_iter=300, tol=0).fit(planted.counts)
    order, (table,) = matched(*topics_of(model, planted))[0], index_of(model).model.posterior.tables
    np.testing.assert_allclose(table.alpha[0, order], alpha, rtol=0.25)


def test_each_mode_learns_its_own_eta():
    random, topics = np.random.default_rng(0), np.arange(300) % 5
    counts = {
        name: csr_array(random.multinomial(40, random.dirichlet([eta] * 200, 5)[topics]))
        for name, eta in {"sharp": 0.03, "broad": 0.4}.items()
    }
    learned = CorrLDA(5, pivot="sharp", max_iter=200, tol=0).fit(counts).info()["settings"]["eta"]
    assert learned == pytest.approx({"sharp": 0.03, "broad": 0.4}, rel=0.3)


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_fixed_point_is_the_mode_of_the_priors_posterior(symmetric):
    random, usual = np.random.default_rng(0), 0.2
    draws = random.multinomial(random.integers(0, 30, 40), random.dirichlet([1, 0.3, 0.1], 40))
    draws = np.column_stack([draws, np.zeros(40, int)])  # An outcome that never came up.

    def loss(logs):
        free = np.exp(logs)
        prior = np.broadcast_to(free, 4)
        rises = gammaln(prior.sum() + draws.sum(axis=1)) - gammaln(prior.sum())
        fit = (gammaln(draws + prior) - gammaln(prior)).sum() - rises.sum()
        return -fit - (logs - free / usual).sum()

    halves = [Histogram.of(csc_array(half)) for half in np.split(draws, 2)]
    found = usual if symmetric else np.full(4, usual)
    best = np.exp(minimize(loss, np.log(np.atleast_1d(found))).x)
    for _ in range(20):
        if symmetric:
            found = learn_symmetric(draws[draws > 0], draws.sum(axis=1), 4, found, usual)
        else:
            found = learn_asymmetric(halves[0].plus(halves[1]), found, usual)
    np.testing.assert_allclose(found, best, rtol=1e-3)


@pytest.mark.parametrize(
    ("model", "n_modes", "pivot"),
    [(LDA(), 1, 0), (CorrLDA(pivot="a"), 2, 0), (SymCorrLDA(), 2, None)],
)
def test_frozen_counts_give_the_serial_samplers_topics(model, n_modes, pivot):
    modes = dict.fromkeys("ab"[:n_modes], (6, 16 // n_modes))
    random, themes = np.random.default_rng(0), np.arange(30) % 2
    phi = np.array([[8, 6, 3, 2, 1, 0], [0, 1, 2, 3, 6, 8]]) / 20
    counts = {name: random.multinomial(tokens, phi[themes]) for name, (_, tokens) in modes.items()}
    items = [
        [
            Token(word // 6, word, theme, word // 6 if pivot is None else pivot)
            for word in np.repeat(np.arange(len(row)), row).tolist()
        ]
        for row, theme in zip(np.hstack(list(counts.values())), themes.tolist(), strict=True)
    ]
    of_word, alpha = np.repeat(range(n_modes), 6), np.full((n_modes, 2), 0.5)
    serial = Model(np.zeros((6 * n_modes, 2)), of_word, alpha, [0.5] * n_modes, 1.0, pivot)
    expected = serial_counts(serial, items, 30, random).T

    def distance(**settings):
        model.set_params(n_components=2, max_iter=200, tol=0, **settings)
        model.fit({name: csr_array(matrix) for name, matrix in counts.items()})
        found = index_of(model).model.posterior.tables[0].counts.T
        return matched(*(t / t.sum(axis=1, keepdims=True) for t in (found, expected)))[1].max()

    assert distance(alpha=0.5, eta=0.5) < 0.04 < distance(alpha=20, eta=50)


def test_the_two_pivots_give_different_models():
    """Each mode has its own two groups of items, and only the pivot's become topics."""
    random, phi = np.random.default_rng(0), np.repeat(np.eye(2), 5, axis=1) / 5
    groups = {"a": np.arange(80) % 2, "b": np.arange(80) // 40}
    counts = {name: csr_array(random.multinomial(20, phi[group])) for name, group in groups.items()}
    for pivot, other in ["ab", "ba"]:
        found = CorrLDA(2, pivot=pivot, max_iter=60).fit(counts).transform(counts).argmax(axis=1)
        assert abs(np.corrcoef(found, groups[pivot])[0, 1]) > 0.99
        assert abs(np.corrcoef(found, groups[other])[0, 1]) < 0.1


@pytest.mark.parametrize(
    "model", [LDA(), CorrLDA(pivot="b"), SymCorrLDA(), SymCorrLDA(feedback=True)], ids=repr
)
def test_one_result_for_any_shards_and_threads(model, monkeypatch):
    counts = {name: c.toarray() for name, c in simulate(30, 4, THREE).counts.items()}
    counts["b"][::4] = counts["c"][::3] = 0
    counts = {name: csr_array(matrix) for name, matrix in counts.items()}
    sweeps = chains.FIRST_LEARNING + chains.LEARNING_GAP + 2
    model.set_params(n_components=20, max_iter=sweeps, tol=0, n_chains=2)
    monkeypatch.setattr(shards, "FEWEST_TOKENS", 1)
    results, cuts = [], set()
    for n_jobs, most in [(1, 10**6), (2, 10**6), (1, 300), (3, 400)]:
        monkeypatch.setattr(shards, "MOST_TOKENS", most)
        cuts.add(len(shards.cut_shards(list(counts.values()), n_jobs)))
        model.set_params(n_jobs=n_jobs).fit(counts)
        tables = [
            array.tobytes() for table in index_of(model).model.posterior.tables for array in table
        ]
        results.append((tables, [record["log_likelihood"] for record in model.history_]))
    assert len(cuts) > 2
    table = index_of(model).model.posterior.tables[0]
    assert len(set(table.alpha[1 % len(table.eta)])) > 1
    assert all(result == results[0] for result in results)


def test_it_stops_at_the_first_window_that_gains_less_than_tol():
    counts = simulate(50, 3, {"a": (40, 30)}).counts
    history = LDA(3, max_iter=1000, tol=1e-3).fit(counts).history_
    assert has_converged(history, 1e-3, chains.WINDOW)
    assert not has_converged(history[:-1], 1e-3, chains.WINDOW)
    sweeps = len(history) + 5
    assert len(LDA(3, max_iter=sweeps, tol=0).fit(counts).history_) == sweeps


def test_a_callback_sees_the_model_so_far_and_can_end_the_fit():
    counts, seen = simulate(30, 3, THREE).counts, {}

    def is_done(sweep, mixture):
        seen[sweep] = mixture
        return sweep == 12

    model, run = SymCorrLDA(3, alpha=0.1, eta=0.1), Run(0, 1, Callback(4, is_done))
    watched = fit_model(MODELS["symcorr-lda"], as_collection(counts), model.get_params(), run)
    assert (list(seen), len(watched.provenance.history)) == ([4, 8, 12], 12)
    for sweep, mixture in seen.items():
        plain = SymCorrLDA(3, alpha=0.1, eta=0.1, max_iter=sweep).fit(counts)
        np.testing.assert_array_equal(mixture.components.T, plain.components_)


@pytest.mark.parametrize("model", [LDA(4), CorrLDA(4), SymCorrLDA(4)], ids=repr)
def test_without_leaves_each_word_the_tokens_of_the_other_items(model):
    mixture = index_of(
        model.set_params(max_iter=60).fit(simulate(40, 4, THREE).counts)
    ).model.posterior
    counts = np.hstack([mode.counts.toarray() for mode in mixture.items.token_modes.values()])
    before, rows = mixture.tables[0].counts.copy(), np.arange(30)
    left = mixture.without(rows).tables[0].counts
    assert (counts[30:].sum(axis=0) == 0).any()
    np.testing.assert_allclose(left.sum(axis=1), counts[30:].sum(axis=0), atol=0.01)
    assert left.min() >= 0
    np.testing.assert_array_equal(mixture.tables[0].counts, before)
