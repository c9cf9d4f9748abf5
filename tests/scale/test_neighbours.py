from dataclasses import replace

import numpy as np
import pytest
from answers.albums import album
from scipy.sparse import eye_array
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.answers import duplicates, neighbours
from topicgrove.numerics import graph, nearest

pytest.importorskip("usearch")


def unit(count, seed=0, width=32):
    return normalize(np.random.default_rng(seed).standard_normal((count, width), np.float32))


def searched(index, queries, k):
    _, found, cosines = zip(*index.search(queries, k), strict=True)
    return np.vstack(found), np.vstack(cosines)


@pytest.fixture(scope="module")
def items():
    return replace(album(800)[0], ids=tuple(map(str, range(800))))


@pytest.fixture(scope="module")
def model(items):
    return tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=3).fit(items.take(np.arange(700)))


def test_the_graph_finds_the_usable_neighbours_that_are_not_barred():
    points, usable = unit(2000), np.arange(2000) % 4 > 0
    points[5] = 0
    asked = points[:300], points, usable, eye_array(300, 2000, dtype=bool, format="csr")
    exact = neighbours.find_neighbours(*asked).votes.toarray()
    found = neighbours.find_neighbours(*asked, graph.Graph(points, usable)).votes.toarray()
    assert (found[exact > 0] > 0).mean() > 0.97
    assert not found[:, ~usable].any()
    assert not found.diagonal().any()
    assert not found[5].any()
    assert not found[:, 5].any()


def test_a_graph_answers_alike_each_time_alone_and_in_a_batch():
    points, queries = unit(1500, width=128), unit(300, 1, width=128)
    together = searched(graph.Graph(points), queries, 10)
    other = graph.Graph(points)
    for row in range(299, 0, -7):
        for alone, batch in zip(searched(other, queries[[row]], 10), together, strict=True):
            assert np.array_equal(alone[0], batch[row])


def test_a_graph_of_few_points_or_none():
    points = unit(3)
    for count in (0, 1, 3):
        _, cosines = searched(graph.Graph(points, np.arange(3) < count), points, 5)
        assert ((cosines > graph.MISSING).sum(axis=1) == count).all()


@pytest.mark.parametrize("most_exact", [100, 10_000])
def test_crowds_of_copies_are_grouped_by_few_links(model, monkeypatch, most_exact):
    base = unit(300)
    near = normalize(base[:20] + 0.1 * unit(20, 1))
    copies = np.repeat([base[0], near[0]], 600, axis=0)
    points = np.random.default_rng(0).permutation(np.vstack([base, near, copies, 0 * near]))
    finder, listed, joined = duplicates.Duplicates(model._predictor().space), [], duplicates._joined
    finder._threshold = 0.95

    def count(groups, first, second):
        listed.append(len(first))
        return joined(groups, first, second)

    monkeypatch.setattr(duplicates, "_joined", count)
    monkeypatch.setattr(graph, "MOST_EXACT", most_exact)
    monkeypatch.setattr(nearest, "_BLOCK_CELLS", 1)
    expected = connected_components(points @ points.T > 0.95, directed=False)[1]
    assert np.array_equal(finder.groups(points), expected)
    assert sum(listed) < 40 * len(points)


def test_the_fitted_items_decide_and_the_graph_answers_as_exact_search(model, items, monkeypatch):
    built = []
    monkeypatch.setattr(neighbours, "Graph", lambda *a: built.append(1) or graph.Graph(*a))
    # Fitted items under other numbers must still be known as themselves.
    asked = replace(items.take(np.arange(680, 720)), ids=tuple(map(str, range(40))))

    def scores(most_exact, batch):
        monkeypatch.setattr(graph, "MOST_EXACT", most_exact)
        model._predictor()._graphs.clear()
        return [[score for _, score in item.suggestions] for item in model.annotate(batch)]

    exact = scores(700, asked)
    assert not built
    alone = scores(699, asked.take([3]))
    assert built
    found = scores(699, asked)
    assert np.allclose(found, exact, atol=0.01)
    assert np.allclose(alone[0], found[3], atol=1e-5)


def test_without_usearch_a_large_collection_is_searched_exactly(monkeypatch):
    monkeypatch.setattr(graph, "MOST_EXACT", 10)
    assert graph.is_large(unit(11))
    monkeypatch.setattr(graph, "find_spec", lambda name: None)
    with pytest.warns(tg.TopicgroveWarning, match="pip install usearch"):
        assert neighbours.graph_if_large(unit(11), np.ones(11, bool)) is None
