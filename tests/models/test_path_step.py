"""The path kernels against the reference, which multiplies one token after another."""

import numpy as np
import pytest
from models.workbench import (
    Bench,
    make_problem,
    random_paths,
    reference_items,
    reference_model,
    start,
)
from reference import trees
from reference.frequencies import LEVEL, same_distribution
from scipy.special import logsumexp


def three_modes(n_items, tokens=1.0):
    """Items that repeat words, and some that lack a mode or all of them."""
    random = np.random.default_rng(0)
    shapes = {"sift": (12, 0.9), "tags": (7, 0.3), "text": (5, 0.5)}
    counts = {
        name: random.poisson(rate * tokens, (n_items, words))
        for name, (words, rate) in shapes.items()
    }
    counts["tags"][1] = 0
    for matrix in counts.values():
        matrix[2] = 0
    return counts


def expected_scores(problem, chain, item):
    items = reference_items(problem, chain)
    tokens = items.pop(item).tokens
    return trees.path_scores(reference_model(problem), items, tokens)


CASES = {
    "plain": ((3, 2), 1, {}),
    "one level": ((5,), 1, {}),
    "deepest": ((2, 1, 1, 2, 1, 1, 2), 1, {}),
    "more nodes than lanes": ((18, 3), 1, {}),
    "a γ for each level": ((2, 2, 2), 1, {"gamma": [0.01, 30, 0.5]}),
    "weights": ((3, 2), 1, {"mode_weights": {"sift": 0.1, "tags": 3, "text": 0}}),
    "masses": ((3, 2), 1, {"mode_masses": {"sift": 300, "tags": 0.05, "text": 7}}),
    "least priors": ((3, 2), 1, {"mode_masses": 1e-9, "gamma": 1e-100}),
    "greatest priors": ((3, 2), 1, {"mode_masses": 1e9, "gamma": 1e9}),
    "long items": ((3, 2), 25, {"mode_weights": 0.05}),
}


@pytest.mark.parametrize(("branches", "tokens", "settings"), CASES.values(), ids=list(CASES))
def test_paths_get_the_probabilities_of_the_reference(branches, tokens, settings):
    problem = make_problem(three_modes(50, tokens), depth=len(branches) + 1, **settings)
    chain = start(problem, random_paths(50, branches))
    for item in range(6):
        scores = expected_scores(problem, chain, item)
        total = logsumexp(list(scores.values()))
        chances, log_total = Bench(problem, chain, item).weigh_paths()
        assert chances.keys() <= scores.keys()
        assert log_total == pytest.approx(total, rel=1e-5, abs=1e-4)
        assert [chances.get(path, 0) for path in scores] == pytest.approx(
            np.exp(np.array(list(scores.values())) - total), rel=1e-3, abs=1e-8
        )


@pytest.mark.parametrize("mass", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize("row", [[1, 0, 0, 0], [2, 2, 2, 1], [9, 4, 8, 6], [10_000, 1, 0, 7]])
def test_node_scores_hold_from_empty_nodes_to_the_greatest_counts(row, mass):
    problem = make_problem({"words": [row] * 5}, depth=2, mode_masses=mass)
    chain = start(problem, [[0, leaf] for leaf in range(1, 6)])
    [item, *_], model = reference_items(problem, chain), reference_model(problem)
    bench = Bench(problem, chain)
    bench.set_tokens([token._replace(level=1) for token in item.tokens])
    most = 2**31 - 1
    nodes = [[0, 0, 0, 0], [most, 0, 0, 0], [0, 0, most, 0], [most // 4] * 4, [1, 0, 2, 10**6]]
    columns = bench.table.starts[1] + np.arange(5)
    bench.table.counts[:, columns] = np.transpose(nodes)
    bench.table.totals[0, columns] = np.sum(nodes, axis=1)
    words = [token.word for token in item.tokens]
    expected = [
        trees.log_urn(words, dict(enumerate(node)), model.beta, sum(node) + model.mass[0])
        for node in nodes
    ]
    assert bench.node_scores()[columns] == pytest.approx(expected, rel=1e-6, abs=2e-7 * len(words))


@pytest.mark.parametrize(
    ("spare", "open_levels"), [([0, 5], {2}), ([5, 0], set()), ([0, 0], set())]
)
def test_a_full_level_opens_no_node(spare, open_levels):
    problem = make_problem(three_modes(30), mode_weights=0.1)
    chances, _ = Bench(problem, start(problem, random_paths(30, (2, 2))), spare=spare).weigh_paths()
    assert {path.index(trees.NEW) for path in chances if trees.NEW in path} == open_levels


@pytest.mark.parametrize("own", [[0, 1, 4], [0, 1, 7], [0, 3, 7]], ids=["shared", "leaf", "branch"])
def test_paths_are_drawn_by_their_probabilities(own):
    problem = make_problem(three_modes(6), mode_weights=0.2)
    chain = start(problem, [own, [0, 1, 4], [0, 1, 4], [0, 1, 5], [0, 2, 6], [0, 2, 6]])
    scores = expected_scores(problem, chain, 0)
    chances = np.exp(list(scores.values()))
    expected = np.random.default_rng(0).choice(len(scores), 20_000, p=chances / chances.sum())
    bench = Bench(problem, chain)
    bench.weigh_paths()
    drawn = [list(scores).index(bench.draw_path()) for _ in range(4000)]
    assert same_distribution(drawn, expected.tolist()) > LEVEL
