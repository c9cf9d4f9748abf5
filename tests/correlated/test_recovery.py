"""The three models find what was planted."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.models.logistic_normal import fitting, inference
from topicgrove.models.logistic_normal.simulate import simulate
from topicgrove.readers.memory import as_collection

YEARS = (2000, 2001, 2002, 2005, 2009)


def matched(model, topics):
    return linear_sum_assignment(np.abs(topics[:, None] - model.components_).sum(axis=2))[1]


@pytest.fixture(scope="module")
def planted():
    return simulate(1000, 8, 200, 100)


def test_the_graph_and_its_signs(planted):
    model = tg.SparseCTM(8, start_iter=80).fit(planted.counts)
    order = matched(model, planted.topics)
    assert np.abs(model.components_[order] - planted.topics).sum(axis=1).max() < 0.3
    found = {(t.id, other, value > 0) for t in model.topics_ for other, value in t.links}
    true = {(order[a], order[b], value > 0) for (a, b), value in planted.edges.items()}
    true |= {(b, a, sign) for a, b, sign in true}
    assert 2 * len(found & true) / (len(found) + len(true)) > 0.8


def test_a_higher_penalty_leaves_fewer_edges(planted):
    def edges(penalty):
        model = tg.SparseCTM(8, penalty=penalty, threshold=0, start_iter=30, max_iter=3)
        return sum(len(topic.links) for topic in model.fit(planted.counts[:300]).topics_) // 2

    assert 28 == edges(0) > edges(0.1) > edges(0.9) == 0


@pytest.mark.parametrize("inference", ["quadratic", "tangent"])
def test_proportions(planted, inference):
    model = tg.CTM(8, inference=inference, start_iter=60, max_iter=5)
    found = model.fit_transform(planted.counts)[:, matched(model, planted.topics)]
    assert np.abs(found - planted.proportions).sum(axis=1).mean() < 0.3


def test_held_out_tokens_stop_the_fit(planted):
    assert 6 <= len(tg.CTM(8, start_iter=60, max_iter=200).fit(planted.counts).history_) < 100


def test_threads_change_nothing_across_many_batches(planted, monkeypatch):
    monkeypatch.setattr(inference, "BATCH_WORK", 1e5)
    monkeypatch.setattr(fitting, "BATCH_WORK", 1e4)
    model, counts = tg.CTM(8, start_iter=5, max_iter=2), planted.counts[:300]
    one, three = (model.set_params(n_jobs=n).fit_transform(counts) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def dated(counts, years):
    return replace(as_collection(csr_array(counts)), times=tuple(y and str(y) for y in years))


@pytest.fixture(scope="module")
def changing():
    """Words 0 to 9 are a topic that grows from a fifth to three fifths, while its first word gives
    way to its second. Words 10 to 19 are the rest."""
    random, years = np.random.default_rng(0), np.repeat(YEARS, 80)
    counts = []
    for age in (years - 2000) / 9:
        share = random.beta(0.2 + 0.4 * age, 0.8 - 0.4 * age)
        rising = np.array([0.18 - 0.16 * age, 0.02 + 0.16 * age, *[0.1] * 8])
        counts.append(random.multinomial(60, [*share * rising, *[(1 - share) / 10] * 10]))
    model = tg.DynamicCTM(2, start_iter=40).fit(dated(counts, years))
    return model, model.topics_[int(model.components_[:, 2].argmax())]


def test_a_trend_over_uneven_epochs(changing):
    trend = changing[1].trend
    assert [(m.epoch, m.position, m.items) for m in trend] == [(str(y), y, 80) for y in YEARS]
    for moment in trend:
        assert moment.low - 0.02 < 0.2 + 0.4 * (moment.position - 2000) / 9 < moment.high + 0.02
        assert moment.low < moment.share < moment.high < moment.low + 0.2


def test_drifting_words(changing):
    first, *_, last = (dict(moment.top["words"]) for moment in changing[1].trend)
    assert first["0"] > 0.14 > 0.06 > last["0"]
    assert last["1"] > 0.14 > 0.06 > first["1"]


def test_a_new_item_is_read_with_its_epoch_or_the_last(changing):
    model, topic = changing
    shares = model.transform(dated(np.zeros((6, 20), int), [1990, 2000, 2006, 2005, 2009, 2030]))
    np.testing.assert_array_equal(shares[::2], shares[1::2])
    assert shares[0, topic.id] < shares[2, topic.id] < shares[4, topic.id]
    late = [[0, 9, *[0] * 18]]
    assert model.score(dated(late, [2030])) > model.score(late) > model.score(dated(late, [2000]))


@pytest.mark.parametrize("others", [[], [2000, 2009]])
def test_a_new_item_with_an_unreadable_time_is_read_as_undated(changing, others):
    model, counts = changing[0], np.eye(1 + len(others), 20, dtype=int)
    with pytest.warns(tg.TopicgroveWarning, match="'spring' .* all times together"):
        shares = model.transform(dated(counts, ["spring", *others]))
    np.testing.assert_array_equal(shares[0], model.transform(counts[:1])[0])


def test_a_fitted_items_unreadable_time_is_told_of_by_the_fit_alone():
    items = dated(np.eye(4, dtype=int), ["spring", 2001, 2001, 2005])
    with pytest.warns(tg.TopicgroveWarning) as told:
        model = tg.DynamicCTM(2, start_iter=5).fit(items)
    assert "cannot read the time 'spring'" in str(told[0].message)
    with warnings.catch_warnings(action="error"):
        np.testing.assert_array_equal(model.transform(items.take([0])), model.transform(items)[:1])


def test_epochs_survive_the_file(changing, run, tmp_path):
    changing[0].save(tmp_path / "m.grove")
    assert list(tg.load(tmp_path / "m.grove").topics_) == list(changing[0].topics_)
    topic = run("topics", tmp_path / "m.grove", "--json").records[0]
    assert [moment["epoch"] for moment in topic["trend"]] == list(map(str, YEARS))


@pytest.mark.parametrize(
    ("times", "settings", "message", "epochs"),
    [
        ([None] * 4, {}, "has no times", None),
        ([2001, None, 2001, 2005], {}, "1 of 4 items have no time", ["2001", "2005"]),
        ([2001, 2001, 2001, 2005], {"epoch_length": "10 years"}, "is in 2000–2009", ["2000–2009"]),
        ([2001, 2001, 2001, 2002], {"epoch_length": "5 years"}, "epoch_length=year", ["2000–2004"]),
        (
            ["2001-05-01", "2001-05-02"] * 2,
            {"epoch_length": "month"},
            "epoch_length=day",
            ["2001-05"],
        ),
        ([2001] * 4, {}, "a column whose dates differ", ["2001"]),
    ],
)
def test_doubtful_times_get_a_warning(times, settings, message, epochs):
    with pytest.warns(tg.TopicgroveWarning, match=message):
        model = tg.DynamicCTM(2, start_iter=5, **settings).fit(dated(np.eye(4, dtype=int), times))
    assert model.info().get("epochs") == epochs
    assert np.isfinite(model.transform(model.items_)).all()


@pytest.mark.parametrize(
    "setting",
    [{"n_components": 501}, {"inference": "laplace"}, {"epoch_length": "week"}, {"penalty": -1}],
    ids=str,
)
def test_a_bad_setting_is_refused_by_name(setting):
    with pytest.raises(tg.InputError, match=next(iter(setting))):
        tg.DynamicCTM(**setting).fit(["a b"])
