"""What a model whose topics are a list says of them."""

import copy
import pickle

import numpy as np
import pytest
from answers.albums import THEMES

import topicgrove as tg
from topicgrove.explorer import report
from topicgrove.models.flat.mixture import FlatMixture

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")


@pytest.fixture(scope="module")
def flat(old):
    return tg.LDA(8, alpha=0.1, n_chains=1, max_iter=60).fit(old)


def test_topics_agree_with_transform(flat):
    shares, topics = flat.transform(flat.items_), flat.topics_
    assert [(t.id, t.parent, t.level) for t in topics] == [(i, None, 0) for i in range(8)]
    assert [t.size for t in topics] == np.bincount(shares.argmax(axis=1), minlength=8).tolist()
    assert [t.share for t in topics] == pytest.approx(shares.mean(axis=0))
    likeliest = [t.top["tags"][0][1] for t in topics]
    assert likeliest == pytest.approx(flat.components_.max(axis=1), rel=1e-4)
    assert len({t.name.split(", ")[0] for t in topics} & set(THEMES)) >= 6
    assert [item.topics for item in flat.place()] == shares.tolist()


def test_names_differ_where_topics_do_not():
    model = tg.LDA(12, n_chains=1, max_iter=5).fit(["red car"] * 3)
    names = [topic.name for topic in model.topics_]
    assert len(set(names)) == 12
    assert any("like " in name for name in names)


def test_the_items_are_read_once_and_not_by_a_fit(monkeypatch):
    calls, read = [], FlatMixture.proportions
    monkeypatch.setattr(FlatMixture, "proportions", lambda *args: calls.append(1) or read(*args))
    model = tg.LDA(2, n_chains=1, max_iter=5).fit(["red car", "blue sea"]).rename(0, "mine")
    assert not calls
    assert model.topics_[0].name == model.rename(1, "yours").topics_[0].name == "mine"
    assert len(calls) == 1
    assert "_mixed" not in vars(pickle.loads(pickle.dumps(model)))
    assert sum(topic.size for topic in model.fit(["a b", "c d", "e f"]).topics_) == 3


def test_vectors_inform_the_neighbours_alone(flat, new):
    looks = new.take(np.arange(5)).without(["tags"])
    assert not any(item.informed for item in flat.place(looks))
    assert not any(item.informed for item in flat.annotate(looks, blend=False))
    assert all(item.informed for item in flat.annotate(looks))


def test_a_topics_items_come_by_proportion(flat):
    shares = dict(zip(flat.items_.ids, flat.transform(flat.items_)[:, 2], strict=True))
    listed = [shares[item.id] for item in flat.list_items(2)]
    assert len(listed) == flat.topics_[2].size
    assert np.diff(listed).max() < 1e-6


def test_shares_are_mean_proportions_with_their_standard_error(flat):
    rows = flat.transform(flat.items_)[np.array(flat.items_.labels) == "beach"]
    found = [share for share in flat.topic_shares("label") if share.group == "beach"]
    assert [share.share for share in found] == pytest.approx(rows.mean(axis=0), rel=1e-5)
    widths = 2 * 1.96 * rows.std(axis=0) / len(rows) ** 0.5
    assert [share.high - share.low for share in found] == pytest.approx(widths, rel=0.2)
    with pytest.raises(tg.InputError, match="no levels"):
        flat.topic_shares("label", level=1)


def test_a_sample_keeps_each_topics_best(flat, monkeypatch):
    monkeypatch.setattr(report, "MAX_ITEMS", 40)
    survey = flat.survey()
    assert survey.mixtures.shape == (40, 8)
    best = flat.transform(flat.items_).max(axis=0)
    assert survey.mixtures.toarray().max(axis=0) == pytest.approx(best)


def test_a_name_stays_text_in_a_notebook(flat):
    shown = copy.copy(flat).rename(1, "<b>mine")._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;mine" in shown
    assert flat.topics_[1].name != "<b>mine"
