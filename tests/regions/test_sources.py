"""Regions from pictures, and from a user's arrays."""

import numpy as np
import pytest
from features.samples import photos
from PIL import Image

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.estimators.flat import GMLDA
from topicgrove.features import extract
from topicgrove.features.patches import Regions


def test_a_region_has_the_colour_and_texture_of_its_cell():
    pixels = np.zeros((150, 150, 3), np.uint8)
    pixels[:30, 120:, 0] = 255
    pixels[125:, :25][:, ::4] = 255
    [cells] = Regions().describe([pixels])
    assert cells.any(axis=1).all()  # Black is not missing.
    assert cells[:, 1].argmax() == 4
    assert cells[:, 6].argmax() == 20
    assert cells[20, 6] > 2 * int(cells[20, 7])


def test_gm_lda_cuts_pictures_into_regions_also_after_a_load(tmp_path, monkeypatch):
    collection = photos(tmp_path, 9)
    Image.new("RGB", (1, 5000), "red").save(tmp_path / "8.png")
    GMLDA(2).fit(collection.take(range(6))).save(tmp_path / "m.grove")
    model = tg.load(tmp_path / "m.grove")
    assert {name: mode.regions for name, mode in model.items_.modes.items()} == {"regions": 25}
    shares = model.transform(collection)
    assert shares[:8].argmax(axis=1).tolist() in ([0, 1] * 4, [1, 0] * 4)
    assert {hit.id for hit in model.search(like=tmp_path / "7.png", top=1)} < {
        "1.png",
        "3.png",
        "5.png",
    }
    monkeypatch.delattr(extract, "decode")  # The cache has them all.
    np.testing.assert_array_equal(model.transform(collection), shares)


def test_an_array_of_items_by_regions_by_width(tmp_path):
    (tmp_path / "t.csv").write_text("tags\n" + "sea\nsky\n" * 3)
    regions = np.random.default_rng(0).normal(size=(6, 4, 3))
    regions[0, 2:] = regions[1] = np.nan
    np.save(tmp_path / "r.npy", regions)
    model = tg.CorrLDA(2).fit(tg.read(tmp_path / "t.csv", embedding=tmp_path / "r.npy"))
    assert index_of(model).model.posterior.chains[0].gaussians[0].sizes.sum() == pytest.approx(
        24 - 6
    )

    def read(array):
        return model.transform(tg.read(tmp_path / "t.csv", embedding=array, like=model))

    np.testing.assert_array_equal(read(regions), model.transform(None))
    with pytest.raises(tg.InputError, match=r"has 2 regions, but .* 4"):
        read(np.ones((6, 2, 6)))
    with pytest.raises(tg.InputError, match="257 regions"):
        read(np.ones((6, 257, 1)))
    regions[2, 1, 1] = np.inf
    with pytest.raises(tg.InputError, match="row 2: the vector holds inf at position 4"):
        read(regions)
