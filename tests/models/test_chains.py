"""Shards, their merge, and the ids of nodes."""

import copy
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from models.workbench import (
    make_problem,
    random_paths,
    reference_items,
    start,
    sweeps,
    tree_counts,
)
from reference import trees

from topicgrove.models.tree import chains, sweep
from topicgrove.training import executor as executor_module
from topicgrove.training.executor import threads

N_ITEMS = 45


def counts():
    random = np.random.default_rng(0)
    made = {"a": random.poisson(0.8, (N_ITEMS, 15)), "b": random.poisson(0.3, (N_ITEMS, 6))}
    made["a"][::7], made["b"][::5], made["b"][:, 2] = 0, 0, 0
    return made


def check(problem, chain):
    """The tree is what a fresh count of the items gives, and the flags add up to the levels."""
    items, tree = reference_items(problem, chain), chain.tree
    assert tree_counts(tree) == trees.count(items)
    places = {
        (node, item.path[max(level - 1, 0)], level)
        for item in items
        for level, node in enumerate(item.path)
    }
    assert list(zip(tree.ids, tree.parents, tree.levels, strict=True)) == sorted(places)
    assert (tree.parents[1:] < tree.ids[1:]).all()
    for rows, state in zip(problem.rows, chain.states, strict=True):
        assert state.flags.min() >= 0
        tallies = state.flags.sum(axis=2)
        for i, row in enumerate(rows):
            for token in items[row].tokens:
                tallies[i, token.mode, token.level] -= 1
        assert not tallies.any()
    assert np.isfinite(chain.log_likelihood)


@pytest.mark.parametrize("n_shards", [1, 4, N_ITEMS])
def test_shards_hold_every_token_once_and_in_order(n_shards):
    problem = make_problem(counts(), n_shards=n_shards)
    joined = np.hstack(list(counts().values()))
    items = reference_items(problem, start(problem))
    for item, row in zip(items, joined, strict=True):
        words = np.repeat(np.arange(len(row)), row)
        assert [(t.mode, t.word) for t in item.tokens] == [(int(w >= 15), w) for w in words]


@pytest.mark.parametrize("sampler", ["blocked", "serial"])
@pytest.mark.parametrize("n_shards", [1, 2, 5, 35])
@pytest.mark.parametrize("planted", [True, False], ids=["planted", "sequential"])
def test_merged_counts_equal_a_fresh_count_and_no_id_returns(sampler, n_shards, planted):
    problem = make_problem(counts(), n_shards=n_shards, depth=4, gamma=3, sampler=sampler)
    first = start(problem, random_paths(N_ITEMS, (2, 3, 2)) if planted else None)
    alive, gone = set(first.tree.ids), set()
    for chain in sweeps(problem, first, 8):
        check(problem, chain)
        gone |= alive - set(chain.tree.ids)
        alive = set(chain.tree.ids)
        assert not alive & gone
    assert len(gone) > 20


@pytest.mark.parametrize("sampler", ["blocked", "serial"])
@pytest.mark.parametrize(
    "settings",
    [
        {"alpha": 1e-9, "omega": 1e-9, "mode_masses": 1e-9, "gamma": 1e-300},
        {"alpha": 1e9, "omega": 1e9, "mode_masses": 1e9, "gamma": 1e9, "mode_weights": 1000},
        {"alpha": 1e-9, "omega": 1e-9, "mode_weights": 0},
        {"alpha": 1e-9, "pivot": "b", "depth": 8},
        {"depth": 2},
    ],
)
def test_counts_stay_right_under_extreme_settings(sampler, settings):
    problem = make_problem(counts(), n_shards=2, sampler=sampler, **settings)
    for chain in sweeps(problem, start(problem), 5):
        check(problem, chain)


def test_paths_stay_while_only_levels_are_drawn():
    problem, paths = make_problem(counts(), n_shards=3), random_paths(N_ITEMS, (2, 3))
    first = start(problem, paths)
    check(problem, first)
    [chain] = sweeps(problem, first, 1, move=False)
    check(problem, chain)
    assert [list(item.path) for item in reference_items(problem, chain)] == paths.tolist()
    assert not np.array_equal(chain.states[0].levels, first.states[0].levels)


@pytest.mark.parametrize("n_shards", [1, 4])
def test_no_level_outgrows_its_limit(n_shards):
    problem = make_problem(counts(), n_shards=n_shards, max_nodes=8, gamma=1e9)
    widest = 0
    for chain in sweeps(problem, start(problem), 6):
        check(problem, chain)
        widest = max(widest, np.bincount(chain.tree.levels).max())
    assert widest == 8


def test_the_serial_sampler_lets_every_item_open_a_node():
    problem = make_problem(counts(), sampler="serial", gamma=1e9, mode_weights=0)
    [chain] = sweeps(problem, start(problem, [[0, 1, 2]] * N_ITEMS), 1)
    assert np.bincount(chain.tree.levels).tolist() == [1, N_ITEMS, N_ITEMS]


def test_a_sweep_is_a_pure_function_however_it_is_cut_into_calls(monkeypatch):
    problem = make_problem(counts(), n_shards=3)
    first = start(problem, random_paths(N_ITEMS, (2, 3)))
    before = copy.deepcopy((problem, first))
    [once] = sweeps(problem, first, 1)
    np.testing.assert_equal((problem, first), before)
    monkeypatch.setattr(sweep, "CELLS_PER_CALL", 1)
    [again] = sweeps(problem, first, 1)
    np.testing.assert_equal((again.tree, again.states), (once.tree, once.states))


def test_threads_do_not_change_chains_and_chains_differ():
    problem = make_problem(counts(), n_shards=5)
    first = start(problem, random_paths(N_ITEMS, (2, 3)))
    results = []
    for n_jobs in (1, 2, 3):
        with threads(n_jobs) as executor:
            pair = [first, first]
            for number in range(4):
                pair = chains.advance(problem, pair, number, executor)
            results.append(pair)
    np.testing.assert_equal(results[1:], [results[0]] * 2)
    assert results[0][0].log_likelihood != results[0][1].log_likelihood


def test_a_sample_is_in_the_order_of_the_collection():
    problem = make_problem(counts(), n_shards=4)
    *_, chain = sweeps(problem, start(problem), 2)
    sample, items = chains.to_sample(problem, chain), reference_items(problem, chain)
    assert chain.tree.ids[sample.paths].tolist() == [list(item.path) for item in items]
    assert sample.levels.tolist() == [token.level for item in items for token in item.tokens]


def test_a_running_sweep_ends_when_its_pool_is_left(monkeypatch):
    problem = make_problem(counts())
    begun, opened = threading.Event(), sweep.open_table

    def open_once_cancelled(*arguments):
        begun.set()
        executor_module._worker.cancelled.wait(60)
        return opened(*arguments)

    monkeypatch.setattr(sweep, "open_table", open_once_cancelled)
    with threads(1) as executor:
        outcome = executor.map(list, [sweeps(problem, start(problem), 1)])
        begun.wait(60)
    with pytest.raises(CancelledError):
        next(outcome)
