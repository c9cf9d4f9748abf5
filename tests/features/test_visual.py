import weakref
from dataclasses import replace

import numpy as np
import pytest
from features.samples import dense, photos, words
from PIL import Image

from topicgrove import InputError, TopicgroveWarning
from topicgrove.features import patches, visual
from topicgrove.features.fitting import fit_features


def fit(collection, seed=0, n_jobs=2):
    return fit_features(collection, seed=seed, n_jobs=n_jobs)


@pytest.fixture
def small_sample(monkeypatch):
    """Makes a small collection outgrow the codebooks' sample."""
    monkeypatch.setattr(visual, "SAMPLE_PICTURES", 6)


@pytest.mark.usefixtures("small_sample")
def test_like_pictures_share_words_and_each_is_decoded_once(tmp_path, decoded):
    _, result = fit(replace(photos(tmp_path, 20), cache=False))
    assert list(result.modes) == ["sift", "color"]
    assert len(decoded) == len(set(decoded)) == 20
    for mode in result.modes.values():
        counts = mode.counts.toarray()
        assert counts.shape == (20, 16)
        assert (counts.sum(axis=1) == 144).all()
        assert counts[::2].sum(axis=0) @ counts[1::2].sum(axis=0) == 0


@pytest.mark.usefixtures("small_sample")
def test_the_seed_alone_decides_the_result(tmp_path):
    collection = replace(photos(tmp_path, 20, grid=20), cache=False)
    one, two, three = (dense(fit(collection, n_jobs=n_jobs)[1]) for n_jobs in (1, 2, 3))
    assert one == two == three != dense(fit(collection, seed=1)[1])


@pytest.mark.usefixtures("small_sample")
def test_an_item_gets_the_same_words_alone_and_in_the_fit(tmp_path):
    collection = replace(photos(tmp_path, 10, grid=16, scale=24), cache=False)
    featurizer, result = fit(collection)
    later = replace(collection, options=collection.options.updated(grid=None, features=()))
    for row in range(10):
        assert dense(featurizer.apply(later.take([row]), n_jobs=1)) == dense(result.take([row]))


@pytest.mark.usefixtures("small_sample")
def test_descriptors_are_not_all_held_at_once(tmp_path, monkeypatch):
    made, alive = [], []
    describe = patches.Color.describe

    def watched(self, pictures):
        described = describe(self, pictures)
        made.extend(map(weakref.ref, described))
        alive.append(sum(reference() is not None for reference in made))
        return described

    monkeypatch.setattr(patches.Color, "describe", watched)
    fit(photos(tmp_path, 60, features=("color",)), n_jobs=1)
    assert len(made) == 60
    assert max(alive) <= 20


def test_many_pictures_need_few_open_files(tmp_path):
    resource = pytest.importorskip("resource")
    collection = photos(tmp_path, 1, features=("color",)).take([0] * 300)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        _, result = fit(replace(collection, strict=True))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert result.modes["color"].present.all()


@pytest.mark.filterwarnings("error")
def test_one_blank_pixel_gives_one_word(tmp_path):
    collection = photos(tmp_path, 1, codebook_size=None)
    Image.new("RGB", (1, 1), "red").save(tmp_path / "0.png")
    assert dense(fit(collection)[1]) == {"sift": [[144]], "color": [[144]]}


def test_unreadable_pictures_are_named_and_their_items_kept(tmp_path):
    collection = photos(tmp_path, 5, {"tags": words(["a"] * 5, "tags")})
    (tmp_path / "1.png").write_text("not a picture")
    collection = replace(collection, pictures=("0.png", "1.png", None, "gone.png", "4.png"))
    with pytest.warns(TopicgroveWarning, match=r"2 of 4 .*1\.png \(not a.*gone\.png \(no such"):
        _, result = fit(collection)
    assert result.modes["sift"].present.tolist() == [True, False, False, False, True]
    assert result.modes["tags"].present.all()
    with pytest.raises(InputError, match=r"photos\.csv, item '1\.png'.*--strict"):
        fit(replace(collection.take([0, 1]), strict=True))


@pytest.mark.usefixtures("small_sample")
def test_the_sample_passes_over_unreadable_pictures(tmp_path):
    collection = photos(tmp_path, 1).take([0] * 200)
    collection = replace(collection, pictures=("0.png", *["gone.png"] * 199))
    with pytest.warns(TopicgroveWarning, match="and 189 more"):
        assert np.flatnonzero(fit(collection)[1].modes["sift"].present).tolist() == [0]


def test_without_a_readable_picture_the_other_modes_remain(tmp_path):
    collection = replace(photos(tmp_path, 1, {"tags": words(["a"])}), pictures=("gone.png",))
    with pytest.warns(TopicgroveWarning) as caught:
        assert list(fit(collection)[1].modes) == ["tags"]
    assert "'sift': no picture could be read" in str(caught[-1].message)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ("colour",)}, "Did you mean 'color'"),
        ({"grid": 0}, "--grid is 0"),
        ({"scale": 2.5}, "--scale is 2.5"),
        ({"codebook_size": 10**6}, "--codebook-size"),
    ],
)
def test_bad_options_are_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        fit(photos(tmp_path, 1, **options))


def test_a_column_is_not_overwritten_by_visual_words(tmp_path):
    with pytest.raises(InputError, match="mode called 'color'"):
        fit(photos(tmp_path, 1, {"color": words(["red"], "tags")}))


def test_visual_modes_are_reused_with_their_codebooks(tmp_path, decoded):
    collection = replace(photos(tmp_path, 4, grid=16), cache=False)
    _, result = fit(collection)
    featurizer, again = fit(result, seed=5)
    assert dense(again) == dense(featurizer.apply(result, n_jobs=1)) == dense(result)
    assert len(decoded) == 4
    assert dense(featurizer.apply(collection, n_jobs=1)) == dense(result)


def test_another_codebooks_words_are_not_mistaken_for_ours(tmp_path):
    collection = photos(tmp_path, 4)
    featurizer, ours = fit(collection)
    _, theirs = fit(collection, seed=1)
    assert dense(featurizer.apply(theirs, n_jobs=1)) == dense(ours) != dense(theirs)
    with pytest.raises(InputError, match="not the visual words"):
        featurizer.apply(replace(theirs, pictures=None), n_jobs=1)


def test_visual_words_without_a_codebook_cannot_describe_pictures(tmp_path):
    collection = photos(tmp_path, 2, features=("color",))
    first, result = fit(collection)
    bare = replace(result, modes={"color": replace(result.modes["color"], codebook=None)})
    with pytest.warns(TopicgroveWarning, match="pictures are ignored"):
        fit(bare)[0].apply(collection, n_jobs=1)
    assert first.apply(bare, n_jobs=1).modes["color"].codebook is not None
