"""Tiny, empty, repeated and lopsided input gives a small valid model."""

import json
import warnings

import numpy as np
import pytest

import topicgrove as tg
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.models.naming.trees import warn_if_degenerate

pytestmark = pytest.mark.filterwarnings(
    "ignore::topicgrove.TopicgroveWarning", "error::RuntimeWarning"
)

TINY = dict.fromkeys(["alpha", "gamma", "omega", "mode_masses"], 1e-8)
TWO_KINDS = ["cat dog pet"] * 10 + ["car bus road"] * 10
CASES = {
    "one document": (["red car"], {}),
    "one word": (["red"], {"depth": 8}),
    "two documents": (["red car", "blue sea"], {"depth": 2}),
    "30 identical": (["red car"] * 30, {}),
    "empty documents": (["cat", "", "the", "dog"], {}),
    "mostly empty": (["cat dog"] + [""] * 70, {}),
    "100,000 of one word": ([["a"] * 100_000], {}),
    "tiny priors": ([["a", "b"]] * 3, TINY),
    "tiny priors, two modes": ({"x": [["a", "b"]] * 3, "y": [["c"], [], ["c", "d"]]}, TINY),
    "modes that never meet": ({"x": ["cat dog", "cat", "", ""], "y": ["", "", "sea", "sky"]}, {}),
    "weights of zero": (TWO_KINDS, {"mode_weights": 0}),
    "finest": (TWO_KINDS, {"detail": 100}),
    "coarsest": (TWO_KINDS, {"detail": 0.01}),
}


@pytest.mark.parametrize("preset", [None, "paper"])
@pytest.mark.parametrize(("X", "settings"), CASES.values(), ids=list(CASES))
def test_a_valid_model_with_a_row_for_each_item(X, settings, preset, tmp_path):
    model = tg.HSymCorrLDA(preset=preset, n_chains=2, max_iter=3, **settings).fit(X)
    shares = model.transform(X)
    assert len(shares) == len(X["x"] if isinstance(X, dict) else X)
    for level in model.paths_.T:
        np.testing.assert_allclose(shares[:, np.unique(level)].sum(axis=1), 1)
    assert [list(placed.path) for placed in model.place()] == model.paths_.tolist()
    json.dumps([model.info(), model.history_, model.score(X), str(model.tree_)], allow_nan=False)
    model.save(tmp_path / "m.grove")
    np.testing.assert_array_equal(tg.load(tmp_path / "m.grove").transform(X), shares)


def test_paths_agree_with_place_where_leaves_tie():
    texts = ["cat dog", "sea sky", "car bus", "oak elm"] * 5 + ["", "cat sea car oak"]
    for seed in range(12):
        model = tg.HSymCorrLDA(n_chains=1, max_iter=3, random_state=seed).fit(texts)
        assert [list(placed.path) for placed in model.place()] == model.paths_.tolist()


def test_identical_documents_share_a_path_and_the_user_is_told():
    with pytest.warns(tg.TopicgroveWarning, match="degenerate: all items share one path"):
        model = tg.HSymCorrLDA().fit(["red car"] * 30)
    assert len(model.tree_) == model.depth


def test_unknown_words_get_the_priors_answer_and_change_nothing():
    model = tg.HSymCorrLDA(depth=2, n_chains=1).fit(TWO_KINDS + TWO_KINDS[:10])
    before, new = model.transform(TWO_KINDS), ["zebra quark", "", "bus zebra"]
    assert [placed.informed for placed in model.place(new)] == [False, False, True]
    shares = model.transform(new)
    np.testing.assert_allclose(shares[:2], [[1, 2 / 3, 1 / 3]] * 2)
    assert shares[2].argsort()[-2] == model.paths_[10, 1]
    np.testing.assert_array_equal(model.transform(TWO_KINDS), before)


def tree_of(leaves_by_branch, items_per_leaf=2):
    branches = np.repeat(np.arange(len(leaves_by_branch)), leaves_by_branch) + 1
    leaves = np.arange(len(branches)) + branches.max() + 1
    return np.repeat(np.column_stack([0 * leaves, branches, leaves]), items_per_leaf, axis=0)


@pytest.mark.parametrize(
    ("paths", "flaw"),
    [
        (tree_of([1]), "all items share one path"),
        (tree_of([4]), "its root has one child"),
        (tree_of([2] * 90), "its root has 90 children"),
        (tree_of([3, 3], 1), "most items have a leaf to themselves"),
    ],
)
def test_each_kind_of_degenerate_tree_is_named(paths, flaw):
    with pytest.warns(tg.TopicgroveWarning, match=f"photos.csv is degenerate: {flaw}"):
        warn_if_degenerate("photos.csv", Taxonomy.from_paths(paths))


def test_a_sound_tree_brings_no_warning(planted):
    with warnings.catch_warnings(action="error"):
        tg.HSymCorrLDA(depth=3, n_chains=1).fit(planted.counts)
