"""The vector modes' part in the sampler, against dense Gaussians."""

import itertools

import numpy as np
import pytest
from models.test_posterior import chances_of, events
from models.workbench import (
    Bench,
    exposed,
    make_problem,
    random_paths,
    reference_items,
    reference_model,
    start,
    sweeps,
)
from reference import gaussians, trees
from reference.frequencies import LEVEL, chain_visits
from scipy import stats
from scipy.special import softmax

from topicgrove.models.tree.gaussian import node_means, sum_points
from topicgrove.models.tree.vectors import draw_new_means, score_point

SPREADS = np.array([[0, 0], [3, 1], [1, 4.0]])
WHOLE = np.array([[2, 1], [2.5, -1], [-0.5, 1.5]])
GAPPED = np.array([[2, 1], [2.5, np.nan], [np.nan, 2.5]])
WORDS = {"words": [[1, 0], [0, 1], [1, 0]]}
SETTINGS = {"mode_masses": 0.4, "gamma": [0.6, 1.2]}
SWEEPS = 1600


def agreement(counts, points, **faults):
    problem = make_problem(counts, **{"points": points, "spreads": SPREADS} | SETTINGS | faults)
    model = reference_model(problem)
    levellings = [
        list(trees.every_levelling([row.index(1)], 3)) for row in counts.get("words", [])
    ] or [[()]] * 3
    states = [
        list(map(trees.Item, paths, tokens))
        for paths in trees.every_tree(3, 3)
        for tokens in itertools.product(*levellings)
    ]
    joint = [
        trees.log_joint(model, state)
        + gaussians.log_marginal([item.path for item in state], points, SPREADS)
        for state in states
    ]
    visited = list(sweeps(problem, start(problem), 20 + SWEEPS))[20:]
    seen = [events(reference_items(problem, chain)) for chain in visited]
    return chain_visits(seen, chances_of(states, softmax(joint), events))


@pytest.mark.parametrize(
    ("counts", "points"),
    [({}, WHOLE), ({}, GAPPED), (WORDS, GAPPED)],
    ids=["whole", "gaps", "words"],
)
def test_paths_follow_the_enumerated_posterior(counts, points):
    assert agreement(counts, points) > LEVEL


def test_the_same_test_rejects_spreads_of_the_wrong_levels():
    assert agreement({}, WHOLE, spreads=SPREADS[[0, 2, 1]]) < LEVEL


def bench_for(point, spreads, branches=(5, 4)):
    points = np.random.default_rng(0).normal(0, 2, (120, len(point)))
    points[0] = point
    problem = make_problem({}, points=points, spreads=spreads)
    return Bench(problem, start(problem, random_paths(120, branches)))


@pytest.mark.parametrize(("width", "scale"), [(1, 1), (7, 1), (128, 1e4)])
def test_a_point_scores_its_density_at_each_leaf_and_new_branch(width, scale):
    random = np.random.default_rng(width)
    point = random.normal(0, 2, width).astype(np.float32)
    point[2::3] = np.nan
    spreads = random.uniform(0.1, 3, (3, width)) * [[0], [scale], [scale]]
    bench = bench_for(point, spreads)
    table = bench.table
    exposed(score_point)(point, table, bench.priors, bench.scratch)
    for level in range(3):
        columns = slice(table.starts[level], table.ends[level])
        deviation = np.sqrt(1 + spreads[level + 1 :].sum(axis=0))
        naive = stats.norm.logpdf(point, table.means[:, columns].T, deviation)
        naive = np.nansum(naive + np.log(2 * np.pi) / 2, axis=1)
        assert bench.scratch.fits[columns] == pytest.approx(naive, rel=1e-5, abs=1e-4)


def assert_drawn_from(draws, mean, covariance):
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    bound = 5 / len(draws) ** 0.5
    assert np.abs(white.mean(axis=1)).max() < bound
    assert np.abs(np.cov(white) - np.eye(len(mean))).max() < bound * 2**0.5


def test_a_new_branch_draws_its_means_given_the_point():
    point = np.float32([3, np.nan])
    bench = bench_for(point, SPREADS)
    path, draws = np.int64([0, *bench.table.ends[1:]]), []
    for _ in range(4000):
        exposed(draw_new_means)(point, path, bench.table, bench.priors, bench.stream)
        draws.append(bench.table.means[:, path[1:]])
    for component in range(2):
        values, spreads = point[[component]], SPREADS[:, component]
        exact = gaussians.posterior([(0, 1), (0, 1, 2)], [(0, 1, 2)], values, spreads)
        assert_drawn_from(np.array(draws)[:, component], *exact)


def test_node_means_are_those_of_the_dense_posterior():
    random, paths = np.random.default_rng(0), random_paths(14, (2, 2, 2)) * 3
    points, spreads = random.normal(1, 2, (14, 2)), np.vstack([SPREADS, [0.5, 0.2]])
    points[paths[:, -1] == paths[0, -1], 1] = np.nan
    routes = {path[level]: path[: level + 1] for path in paths.tolist() for level in range(4)}
    ids = np.array(sorted(routes))
    nodes = [routes[node] for node in ids]
    parents, levels = np.array([(node[-2:][0], len(node) - 1) for node in nodes]).T
    moments = [sum_points(points[half::2], paths[half::2, -1]) for half in (0, 1)]
    means = node_means(ids, parents, levels, moments, spreads)
    draws = np.array(
        [node_means(ids, parents, levels, moments, spreads, random) for _ in range(2000)]
    )
    assert not draws[:, 0].any()
    for component in range(2):
        exact = gaussians.posterior(nodes[1:], paths, points[:, component], spreads[:, component])
        assert means[1:, component] == pytest.approx(exact[0])
        assert_drawn_from(draws[:, 1:, component], *exact)
