from dataclasses import replace

import numpy as np
import pytest
from answers.albums import album

import topicgrove as tg
from topicgrove.evaluation import splits
from topicgrove.evaluation.runs import Runs, data_key
from topicgrove.features.fitting import fit_features
from topicgrove.readers.memory import as_collection


def test_splits_keep_near_duplicates_together():
    items = album(60)[0].take([*range(60), *range(30)])
    groups = splits.duplicate_groups(items)
    folds = splits.fold_splits(groups, 3, 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(90))
    draws = [splits.random_split(groups, 0.2, seed) for seed in (0, 0, 1)]
    for train, test in folds + draws:
        assert sorted([*train, *test]) == list(range(90))
        assert set(items.take(train).ids).isdisjoint(items.take(test).ids)
    assert [len(fold.test) for fold in folds] == [30, 30, 30]
    assert abs(len(draws[0].test) - 18) <= 1
    assert draws[0].test.tolist() == draws[1].test.tolist() != draws[2].test.tolist()
    with pytest.raises(tg.InputError, match="more items"):
        splits.fold_splits(np.array([0, 0, 1]), 3, 0)


def test_a_column_keeps_validation_rows_out_of_both_sides():
    items = replace(album(4)[0], columns={"split": ("train", "val", "test", "train")})
    train, test = splits.column_split(items, "split", "test", 0)
    assert (sorted(train), list(test)) == ([0, 3], [2])
    assert sorted(splits.column_split(items, "split", "train", 0).train) == [1, 2]


def test_hidden_words_do_not_come_back_from_the_text():
    items = as_collection(["apple pear plum fig lime kiwi"] * 40)
    items = replace(items, options=items.options.updated(phrases=True))
    seen, _, hidden = splits.hide_tokens(items, "text", 0.3)
    assert (seen.modes["text"].counts + hidden.counts != items.modes["text"].counts).nnz == 0
    assert 50 < hidden.counts.sum() < 95
    assert splits.featurise(seen).modes["text"].counts.sum() == 240 - hidden.counts.sum()
    assert seen.snippets is None


def test_few_seen_tokens_come_from_the_seen_half():
    items = as_collection(np.array([[1] * 10, [0] * 9 + [3]]))
    whole, few = splits.hide_half(items, "words"), splits.hide_half(items, "words", seen=3)
    assert (whole.hidden.counts != few.hidden.counts).nnz == 0
    read = few.seen.modes["words"].counts.toarray()
    assert read.sum(axis=1).tolist() == [3, 2]
    assert (read <= whole.seen.modes["words"].counts.toarray()).all()


def test_a_fit_of_a_part_keeps_the_fixed_words():
    items = as_collection(["apple pear", "pear plum", "plum fig", "fig apple", "kiwi"])
    items = splits.featurise(replace(items, options=items.options.updated(min_df=2)))
    part = fit_features(splits.fix_words(items).take([0, 1]), seed=0, n_jobs=1)[1]
    assert sorted(part.modes["text"].vocabulary) == ["apple", "fig", "pear", "plum"]


@pytest.mark.parametrize(
    "damage", [lambda t: t[:-9], lambda t: "[]", lambda t: t.replace("7", "8")]
)
def test_a_run_is_kept_unless_damaged(tmp_path, damage):
    assert Runs(tmp_path).result({"a": 1}, lambda: np.array([7])) == [7]
    assert Runs(tmp_path).result({"a": 1}, lambda: "again") == [7]
    [file] = tmp_path.iterdir()
    assert Runs(tmp_path).result({"a": 2}, lambda: "other") == "other"
    file.write_text(damage(file.read_text()))
    assert Runs(tmp_path).result({"a": 1}, lambda: "again") == "again"


def test_other_labels_are_other_data():
    items = album(8)[0]
    assert data_key(items) != data_key(replace(items, labels=("a",) * 8))
