import numpy as np
import pytest

from topicgrove.features.codebook import Codebook
from topicgrove.features.patches import Color, Sift, dense_sift


@pytest.mark.parametrize(("shape", "grid", "count"), [((128, 192), 10, 228), ((3, 500), 50, 10)])
def test_there_is_one_row_per_grid_point(shape, grid, count):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for describer in Sift(grid, 16), Color(grid):
        (rows,) = describer.describe([pixels])
        assert (rows.shape, rows.dtype) == ((count, *describer.row_type.shape), np.uint8)


@pytest.mark.parametrize("scale", [16, 32])
def test_scale_is_the_width_of_a_patch(scale):
    def sees_an_edge_at(distance):
        grey = np.zeros((129, 129), np.uint8)
        grey[:, 64 + round(distance) :] = 255
        return dense_sift(grey, 128, scale).any()

    assert sees_an_edge_at(0.5 * scale)
    assert not sees_an_edge_at(1.1 * scale)


def test_root_sift_has_unit_length():
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    (rows,) = Sift(10, 16).describe([pixels])
    assert np.linalg.norm(rows / 512, axis=1) == pytest.approx(1, abs=0.01)


def test_colour_cells_tell_hue_and_texture_apart():
    pixels = np.zeros((10, 40, 3), np.uint8)
    pixels[:, :10, 0] = pixels[:, 10:20, 1] = 200
    pixels[:, 20:30] = 119  # Half of the lightness, as is the mean of the black and white stripes.
    pixels[::2, 30:] = 255
    red, green, grey, striped = Color(10).describe([pixels])[0].astype(int)
    assert red[1] > grey[1] > green[1]
    assert striped[:3] == pytest.approx(grey[:3], abs=2)
    assert striped[3] > 100 > 2 > grey[3]


def test_nearest_is_exact_even_at_the_largest_values():
    rng = np.random.default_rng(0)
    centres, rows = (rng.integers(253, 256, (n, 128)).astype(np.uint8) for n in (40, 600))
    distances = np.square(rows[:, None].astype(int) - centres).sum(axis=2)
    assert Codebook(centres).nearest(rows).tolist() == distances.argmin(axis=1).tolist()


def test_a_codebook_finds_planted_centres():
    rng = np.random.default_rng(0)
    rows = rng.normal(np.repeat([[60], [180]], 500, axis=0), 8, (1000, 6)).round().astype(np.uint8)
    centres = Codebook.train(rows, 2, rng).centres
    assert np.abs(np.sort(centres, axis=0).astype(int) - [[60], [180]]).max() <= 1


def test_few_distinct_rows_give_a_small_codebook():
    rows = np.repeat(np.eye(3, dtype=np.uint8), 100, axis=0)
    assert len(Codebook.train(rows, 50, np.random.default_rng(0))) == 3
