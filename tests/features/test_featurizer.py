from dataclasses import replace

import numpy as np
import pytest
from features.samples import dense, items, matrix, photos, words

from topicgrove import InputError, TopicgroveWarning
from topicgrove.data.options import ReadOptions
from topicgrove.features.featurizer import Featurizer
from topicgrove.features.fitting import fit_features
from topicgrove.storage.container import read_grove, write_grove


def fit(collection):
    return fit_features(collection, seed=0, n_jobs=1)


def reloaded(state, folder):
    write_grove(folder / "m.grove", state)
    return Featurizer.from_state(read_grove(folder / "m.grove"))


def test_new_items_get_exactly_the_fitted_modes(tmp_path):
    modes = {"text": words(["the cat", "dog"]), "tags": words(["x", "y"], "tags")}
    featurizer, result = fit(photos(tmp_path, 2, modes))
    new = featurizer.apply(items(other=words(["z"]), text=words(["dog dog the emu"])), n_jobs=1)
    assert list(new.modes) == list(result.modes) == ["text", "tags", "sift", "color"]
    assert dense(new) == {
        "text": [[0, 2]],
        "tags": [[0, 0]],
        "sift": [[0] * 16],
        "color": [[0] * 16],
    }
    for name, mode in new.modes.items():
        assert (mode.kind, mode.vocabulary) == (
            result.modes[name].kind,
            result.modes[name].vocabulary,
        )
        assert mode.counts.dtype == mode.counts.indptr.dtype == np.int32


def test_items_with_none_of_the_fitted_modes_draw_a_warning():
    featurizer, _ = fit(items(text=words(["cat"])))
    with pytest.warns(TopicgroveWarning, match="has 'tags', but the model knows only 'text'"):
        assert dense(featurizer.apply(items(tags=words(["cat"])), n_jobs=1)) == {"text": [[0]]}


def test_a_mode_without_tokens_is_dropped():
    with pytest.warns(TopicgroveWarning, match="'tags': no item has it"):
        featurizer, result = fit(items(text=words(["cat"]), tags=matrix([[0]])))
    assert list(result.modes) == list(featurizer.modes) == ["text"]


def test_nothing_to_fit_names_the_cause():
    with pytest.raises(InputError, match=r"items\.csv leaves nothing.*fewer than 3 items"):
        fit(items(ReadOptions().updated(min_df=3), text=words(["cat", "dog"])))


@pytest.mark.parametrize(
    ("fitted", "later"), [(None, None), (("a", "b"), None), (None, ("a", "b", "c"))]
)
def test_counts_without_a_vocabulary_need_the_same_width(fitted, later):
    featurizer, _ = fit(items(m=matrix([[1, 2]], fitted)))
    same_width = items(m=matrix([[3, 4]], later and later[:2]))
    assert dense(featurizer.apply(same_width, n_jobs=1)) == {"m": [[3, 4]]}
    with pytest.raises(InputError, match="has 3 columns, but the model was fitted on 2"):
        featurizer.apply(items(m=matrix([[1, 2, 3]], later)), n_jobs=1)


def test_counts_with_vocabularies_are_matched_by_word():
    featurizer, _ = fit(items(m=matrix([[1, 2]], ("a", "b"))))
    new = featurizer.apply(items(m=matrix([[7, 8, 9]], ("b", "c", "a"))), n_jobs=1)
    assert dense(new) == {"m": [[9, 7]]}


def test_pruned_counts_still_take_the_original_width(tmp_path):
    collection = items(ReadOptions().updated(min_df=2), m=matrix([[1, 2, 3], [0, 4, 5]]))
    featurizer, result = fit(collection)
    featurizer = reloaded(featurizer.to_state(), tmp_path)
    for given in collection, result:
        assert dense(featurizer.apply(given, n_jobs=1)) == {"m": [[2, 3], [4, 5]]}


def test_a_saved_featurizer_gives_the_same_words(tmp_path):
    collection = photos(tmp_path, 3, {"tags": words(["a", "b", ""], "tags")}, grid=20, scale=12)
    featurizer, result = fit(collection)
    later = replace(collection, options=ReadOptions(), cache=False)
    assert dense(reloaded(featurizer.to_state(), tmp_path).apply(later, n_jobs=1)) == dense(result)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("codebook", np.zeros((16, 128), np.uint8)),
        ("codebook", np.zeros((17, 6), np.uint8)),
        ("name", "shape"),
        ("kind", "tags"),
        ("vocabulary", ["0"] * 16),
        ("width", 3),
        ("grid", 0),
        ("modes", []),
    ],
)
def test_a_damaged_state_is_refused(tmp_path, field, value):
    state = fit(photos(tmp_path, 2, features=("color",)))[0].to_state()
    (state if field in state else state["modes"][0])[field] = value
    with pytest.raises(InputError, match="is damaged"):
        reloaded(state, tmp_path)
