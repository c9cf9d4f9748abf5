from dataclasses import replace

import numpy as np
import pytest
from answers.albums import album
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.numerics import ivf
from topicgrove.queries import neighbours, predictor
from topicgrove.queries.duplicates import links


def unit(count, seed=0, width=32):
    return normalize(np.random.default_rng(seed).standard_normal((count, width), np.float32))


def clustered(count, seed=0, width=32):
    centres = unit(40, 99, width)[np.random.default_rng(seed).integers(40, size=count)]
    return normalize(centres + unit(count, seed, width))


def indexed(points, usable=True):
    return ivf.InvertedFile(points, ivf.assign_cells(points, usable))


def searched(index, queries, k):
    rows, found, cosines = map(np.concatenate, zip(*index.search(queries, k), strict=True))
    order = np.argsort(rows)
    return found[order], cosines[order]


@pytest.fixture(scope="module")
def items():
    return replace(album(800)[0], ids=tuple(map(str, range(800))))


@pytest.fixture(scope="module")
def model(items):
    return tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=3).fit(items.take(np.arange(700)))


def test_the_index_finds_the_usable_neighbours_that_are_not_barred():
    points, usable = clustered(12_000), np.arange(12_000) % 4 > 0
    points[5] = 0
    asked = points[:300], points, usable, eye_array(300, 12_000, dtype=bool, format="csr")
    exact = neighbours.find_neighbours(*asked).votes.toarray()
    found = neighbours.find_neighbours(*asked, indexed(points, usable)).votes.toarray()
    assert (exact[found > 0] > 0).mean() > 0.99
    assert exact[found > 0].sum() > 0.7 * exact.sum()
    assert not found[:, ~usable].any()
    assert not found.diagonal().any()
    assert not found[5].any()
    assert not found[:, 5].any()


def test_an_index_answers_alike_each_time_alone_and_in_a_batch():
    points, queries = unit(5000, width=128), unit(300, 1, width=128)
    found, cosines = searched(indexed(points), queries, 10)
    np.testing.assert_allclose(np.einsum("qd,qkd->qk", queries, points[found]), cosines, atol=1e-5)
    other = indexed(points)
    for row in range(299, 0, -7):
        assert set(searched(other, queries[[row]], 10)[0][0]) == set(found[row])


def test_an_index_of_few_points_or_none():
    points = unit(3)
    for count in (0, 1, 3):
        _, cosines = searched(indexed(points, np.arange(3) < count), points, 5)
        assert ((cosines > ivf.MISSING).sum(axis=1) == count).all()


def test_no_cell_is_large_and_many_centres_get_an_index_too(monkeypatch):
    monkeypatch.setattr(ivf, "MOST_EXACT", 20)
    points = np.vstack([clustered(6000), np.repeat(unit(1), 3000, axis=0)])
    cells = ivf.assign_cells(points)
    assert np.bincount(cells).max() < 500
    _, cosines = searched(ivf.InvertedFile(points, cells), points[::50], 1)
    assert (cosines > 0.9999).all()


@pytest.mark.parametrize("most_exact", [100, 10_000])
def test_crowds_of_copies_are_grouped_by_few_links(monkeypatch, most_exact):
    base = unit(300)
    near = normalize(base[:20] + 0.1 * unit(20, 1))
    copies = np.repeat([base[0], near[0]], 600, axis=0)
    points = np.random.default_rng(0).permutation(np.vstack([base, near, copies, 0 * near]))
    monkeypatch.setattr(ivf, "MOST_EXACT", most_exact)
    equal, firsts = links.equal_pairs(
        np.flatnonzero(points.any(axis=1)), (p.tobytes() for p in points if p.any())
    )
    found = links.Links.of((equal, 0), (links.near_pairs(points, firsts, 10, 0.95), 1))
    expected = connected_components(points @ points.T > 0.95, directed=False)[1]
    assert found.groups(len(points)).tolist() == expected.tolist()
    assert len(found.pairs) < 2 * len(points)


def test_the_fitted_items_decide_and_the_index_answers_as_exact_search(model, items, monkeypatch):
    built = []
    monkeypatch.setattr(neighbours, "INDEXED_NEIGHBOURS", neighbours.NEIGHBOURS)
    monkeypatch.setattr(
        predictor, "assign_cells", lambda *a: built.append(1) or ivf.assign_cells(*a)
    )
    # Fitted items under other numbers must still be known as themselves.
    asked = replace(items.take(np.arange(680, 720)), ids=tuple(map(str, range(40))))

    def scores(most_exact, batch):
        monkeypatch.setattr(ivf, "MOST_EXACT", most_exact)
        return [[score for _, score in item.suggestions] for item in model.annotate(batch)]

    exact = scores(700, asked)
    assert not built
    alone = scores(100, asked.take([3]))
    assert built
    found = scores(100, asked)
    assert np.allclose(found, exact, atol=0.01)
    assert np.allclose(alone[0], found[3], atol=1e-5)


def test_a_large_collection_with_numbers_for_ids_is_saved(items, monkeypatch, tmp_path):
    monkeypatch.setattr(ivf, "MOST_EXACT", 100)
    tg.LSI(3).fit(items).save(tmp_path / "m.grove")
    assert len(tg.load(tmp_path / "m.grove").annotate()) == len(items)


def test_a_query_keeps_its_neighbours_where_a_crowd_is_barred():
    points = np.vstack([np.repeat(unit(1), 200, axis=0), unit(500, 1)])
    barred = csr_array([np.arange(700) < 200])
    found = neighbours.find_neighbours(
        points[:1], points, np.ones(700, bool), barred, indexed(points)
    )
    assert found.votes.toarray()[0, 200:].sum() == pytest.approx(1)
