"""The curator's list, shares by group, names and the survey."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import topicgrove as tg
from topicgrove.data.curation import Share
from topicgrove.data.periods import periods
from topicgrove.explorer import report
from topicgrove.queries.curation import sample_items, typicality
from topicgrove.queries.space import Space


def fit(items):
    return tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=5).fit(items)


def test_agreement_finds_swapped_tags(old):
    source = np.arange(len(old))
    source[:40] = np.roll(source[:40], 1)
    wrong = np.array(old.labels)[source] != np.array(old.labels)
    model = fit(replace(old, modes={**old.modes, "tags": old.modes["tags"].take(source)}))
    scores = {item.id: item.agreement for item in model.list_items()}
    known = [row for row, id in enumerate(old.ids) if scores[id] is not None]
    assert roc_auc_score(wrong[known], [-scores[old.ids[row]] for row in known]) > 0.9
    ordered = [item.agreement for item in model.list_items(sort="agreement")]
    assert ordered == sorted(ordered[: len(known)]) + [None] * (len(old) - len(known))


def test_words_that_no_other_item_has_do_not_lower_agreement():
    tags = [["sea", "sand"][row % 2] + f" own{row}a own{row}b own{row}c" for row in range(30)]
    looks = np.eye(20)[np.arange(30) % 2] + np.random.default_rng(0).normal(0, 0.05, (30, 20))
    model = fit({"text": tags, "look": looks})
    assert len(model.items_.modes["text"].vocabulary) > 90
    assert min(item.agreement for item in model.list_items()) > 0.5


def test_typicality_is_the_cosine_with_the_other_items(model):
    space, paths = Space(model.items_), model.paths_
    scores = typicality(space, paths)
    for row in range(0, 100, 7):
        for level in (1, 2):
            others = (paths[:, level] == paths[row, level]) & (np.arange(len(paths)) != row)
            cosines = []
            for name, mode in model.items_.modes.items():
                points = space.points(model.items_, [name])
                mean = points[others].mean(axis=0)
                cosines += [points[row] @ mean / np.linalg.norm(mean)] * int(mode.present[row])
            assert scores[row, level] == pytest.approx(np.mean(cosines), abs=1e-4)


def test_a_topic_that_holds_every_item_makes_none_a_misfit(model):
    paths = np.tile(np.arange(3, dtype=np.int32), (len(model.items_), 1))
    assert (typicality(Space(model.items_), paths) == 0).all()


def test_a_topics_items_are_its_own_with_the_most_typical_first(model):
    leaf = model.tree_[int(model.paths_[0, -1])]
    listed = model.list_items(leaf.id)
    assert len(listed) == leaf.size
    assert {item.path[-1] for item in listed} == {leaf.id}
    assert [item.fit for item in listed] == sorted((item.fit for item in listed), reverse=True)
    assert model.list_items(leaf.id, sort="fit")[0].id == listed[-1].id
    assert len(model.list_items(leaf.parent)) == model.tree_[leaf.parent].size
    with pytest.raises(tg.InputError, match="topic's id is 9999"):
        model.list_items(9999)


def test_without_pictures_there_is_no_agreement_to_sort_by(old):
    model = fit(replace(old, modes={"tags": old.modes["tags"]}))
    assert {item.agreement for item in model.list_items()} == {None}
    with pytest.raises(tg.InputError, match="--sort fit"):
        model.list_items(sort="agreement")


def test_shares_count_the_paths_and_have_binomial_intervals(old):
    years = tuple(["2001", "2005"][row % 2] for row in range(len(old)))
    model = fit(replace(old, times=years))
    shares = model.topic_shares("time")
    assert {(share.group, share.position) for share in shares} == {("2001", 2001), ("2005", 2005)}
    for share in shares:
        expected = np.mean(model.paths_[np.array(years) == share.group, 1] == share.topic)
        assert share.share == pytest.approx(expected)
        error = 1.96 * np.sqrt(expected * (1 - expected) / share.items)
        assert (share.low, share.high) == pytest.approx(
            (expected - error, expected + error), abs=0.012
        )
    with pytest.raises(tg.InputError, match="Did you mean 'label'"):
        model.topic_shares("lable")


@pytest.mark.parametrize(
    ("times", "names"),
    [
        (["2024-05-31T10:00", None, "2024:06:01 08:00:00"], ["2024-05-31", None, "2024-06-01"]),
        (["20240131", "2024-11-02"], ["2024-01", "2024-11"]),
        (["2020-01", "2024-12"], ["2020 Q1", "2024 Q4"]),
        (["2001", "2001-03-04"], ["2001", "2001"]),
        (["2001.0", "2002.0"], ["2001", "2002"]),
        (["20240531120000", "202406011200"], ["2024-05-31", "2024-06-01"]),
        (["1901", "2024"], ["1900–1904", "2020–2024"]),
        (["1700000000", "1700086400000"], ["2023-11-14", "2023-11-15"]),
    ],
)
def test_periods_suit_the_span(times, names):
    assert [period and period[1] for period in periods(times, str)] == names


@pytest.mark.parametrize("time", ["last summer", "2024-13-01", "03/04/2024", "nan", "123456"])
def test_an_unreadable_time_is_named(time):
    with pytest.raises(tg.InputError, match="item 1: cannot read the time"):
        periods(["2024", time], lambda row: f"item {row}")
    with pytest.warns(tg.TopicgroveWarning, match="cannot read the time"):
        assert periods(["2024", time, "2024"], str)[1] is None


def test_a_new_name_shows_everywhere_and_is_kept(model, tmp_path):
    leaf = int(model.paths_[0, -1])
    copy.deepcopy(model).rename(leaf, " <b>Ours</b> ").save(tmp_path / "m.grove")
    loaded = tg.load(tmp_path / "m.grove")
    assert loaded.tree_[leaf].name == loaded.list_items(leaf)[0].name == "<b>Ours</b>"
    assert "&lt;b&gt;Ours" in loaded._repr_mimebundle_()["text/html"]
    assert "<b>Ours" not in loaded.tree_._repr_html_()
    with pytest.raises(tg.InputError, match="1 to 200 characters"):
        loaded.rename(leaf, " ")


def test_a_large_survey_samples_every_leaf_and_the_worst(model, monkeypatch):
    monkeypatch.setattr(report, "MAX_ITEMS", 100)
    survey = model.survey()
    assert len(survey.items) == len(survey.similar) == len(survey.suggestions) == 100
    assert survey.topics.root.size == 500
    assert set(survey.paths[:, -1]) == set(model.paths_[:, -1])
    assert model.list_items(sort="fit")[0].id in survey.items.ids
    labels = survey.items.labels
    assert (
        np.mean([labels[row] == labels[near[0]] for row, near in enumerate(survey.similar)]) > 0.9
    )
    assert all(row not in near for row, near in enumerate(survey.similar))
    assert len(sample_items(np.zeros(5, np.int32), np.zeros(5, np.float32), 100)) == 5


@pytest.mark.parametrize("root", ["nowhere", "~no-such-user/photos", "x" * 5000], ids=len)
def test_a_root_that_is_no_folder_is_refused(model, root):
    with pytest.raises(tg.InputError, match="is no folder"):
        model.survey(root=root)


def test_every_panel_of_shares_has_a_scale():
    shares = [Share("a", None, 5, topic, "x", 0.2, 0.1, 0.3) for topic in range(5)]
    assert all(axes.get_xticklabels() for axes in tg.plot_shares(shares).axes)


def test_moved_pictures_keep_their_place_below_the_new_root(tmp_path):
    items = tg.Collection(("a", "b", "c"), {}, ("/old/x/a.jpg", "/old/y/b.jpg", "c.jpg"))
    moved = items.moved(tmp_path)
    assert (moved.root, moved.pictures) == (tmp_path, ("x/a.jpg", "y/b.jpg", "c.jpg"))
