from dataclasses import replace

import numpy as np
import pytest
from features.samples import items, words

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.fitting import fit_features
from topicgrove.storage.collection import collection_from, collection_state, fingerprint
from topicgrove.storage.container import read_grove, write_grove

VECTORS = VectorMode(np.float32([[0.5, -1], [0, 0]]))
TAGS = words(["a", "b"], "tags")


def fit(collection):
    return fit_features(collection, seed=0, n_jobs=1)


def test_later_items_without_vectors_get_a_warning_and_empty_rows():
    featurizer, _ = fit(items(tags=TAGS, clip=VECTORS))
    with pytest.warns(tg.TopicgroveWarning, match="--embedding FILE"):
        later = featurizer.apply(items(tags=TAGS), n_jobs=1)
    assert later.modes["clip"].vectors.tolist() == [[0, 0], [0, 0]]


@pytest.mark.filterwarnings("error")
def test_unnamed_vectors_fill_the_only_mode_if_their_width_fits():
    featurizer, _ = fit(items(tags=TAGS, clip=VECTORS))
    later = featurizer.apply(items(embedding=VECTORS), n_jobs=1)
    assert later.modes["clip"].vectors.tolist() == VECTORS.vectors.tolist()
    with pytest.raises(tg.InputError, match=r"width 3, but .* width 2"):
        featurizer.apply(items(clip=VectorMode(np.ones((2, 3), np.float32))), n_jobs=1)
    with pytest.raises(tg.InputError, match="these are vectors"):
        featurizer.apply(items(tags=VECTORS, clip=VECTORS), n_jobs=1)


@pytest.mark.parametrize(
    ("value", "stored"), [(0.25, "float16"), (0.1, "float32"), (1e9, "float32")]
)
def test_vectors_are_stored_in_the_smallest_exact_type(tmp_path, value, stored):
    mode = VectorMode(np.float32([[value, 1], [0, 0]]), "owner/clip")
    featurizer, fitted = fit(items(clip=mode))
    state = collection_state(fitted)
    assert state["modes"][0]["vectors"].dtype == stored
    write_grove(tmp_path / "m.grove", {"items": state, "featurizer": featurizer.to_state()})
    loaded = read_grove(tmp_path / "m.grove")
    again = collection_from(loaded.section("items"))
    assert again.modes["clip"].vectors.tobytes() == mode.vectors.tobytes()
    assert fingerprint(again) == fingerprint(fitted) != fingerprint(items(clip=VECTORS))
    featurizer = Featurizer.from_state(loaded.section("featurizer"))
    assert featurizer.matches(again)
    assert not featurizer.matches(items(clip=replace(mode, encoder="owner/other")))


@pytest.mark.parametrize("damaged", [np.float16([[np.inf], [0]]), np.float32([[1]]), [[1], [1]]])
def test_damaged_vectors_are_refused(tmp_path, damaged):
    state = collection_state(items(clip=VECTORS))
    state["modes"][0]["vectors"] = damaged
    write_grove(tmp_path / "m.grove", state)
    with pytest.raises(tg.InputError, match=r"modes\[0\]\.vectors"):
        collection_from(read_grove(tmp_path / "m.grove"))


def test_another_commit_of_the_encoder_gets_a_warning(tmp_path, recwarn):
    mode = VectorMode(VECTORS.vectors, "owner/clip", revision="abc")
    write_grove(tmp_path / "f", fit(items(clip=mode))[0].to_state())
    featurizer = Featurizer.from_state(read_grove(tmp_path / "f"))
    featurizer.apply(items(clip=mode), n_jobs=1)
    assert not recwarn
    with pytest.warns(tg.TopicgroveWarning, match="commit abc of owner/clip.* has def"):
        featurizer.apply(items(clip=replace(mode, revision="def")), n_jobs=1)
