import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist

from topicgrove.numerics import nearest
from topicgrove.numerics.projection import fit_projection


def cloud(width):
    random = np.random.default_rng(0)
    return (random.normal(size=(200, width)) * 0.6 ** np.arange(width) + 2).astype(np.float32)


def test_narrow_vectors_give_their_principal_components():
    rows = cloud(8)
    points = fit_projection(rows, 3)(rows)
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    ratios = pdist(points) / pdist(left[:, :3] * values[:3])
    assert ratios == pytest.approx(ratios[0], rel=1e-3)
    assert points.mean(axis=0) == pytest.approx(0, abs=1e-5)


def test_the_length_of_an_embedding_plays_no_part():
    rows = cloud(40)
    projection = fit_projection(rows, 5)
    assert projection(rows * np.arange(1, 201)[:, None]) == pytest.approx(
        projection(rows), abs=1e-4
    )


@pytest.mark.parametrize("form", [np.float32, csr_array])
def test_absent_rows_shape_nothing_and_have_no_direction(form):
    rows = np.random.default_rng(0).poisson(3, (30, 6)).astype(np.float32)
    padded = form(np.vstack([np.zeros((10, 6)), rows]))
    directions = fit_projection(padded, 4).directions(padded)
    assert not directions[:10].any()
    assert directions[10:] == pytest.approx(fit_projection(form(rows), 4).directions(form(rows)))
    assert np.linalg.norm(directions[10:], axis=1) == pytest.approx(1)


def test_blocks_find_the_neighbours_that_a_full_sort_does(monkeypatch):
    monkeypatch.setattr(nearest, "BLOCK_CELLS", 1000)
    queries, points = np.split(np.random.default_rng(0).normal(size=(123, 5)), [23])
    columns, products = nearest.nearest_points(queries, points, 4)
    exact = queries @ points.T
    assert np.array_equal(np.sort(columns), np.sort(np.argsort(exact)[:, -4:]))
    assert products == pytest.approx(np.take_along_axis(exact, columns, axis=1))
