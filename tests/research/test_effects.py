"""Regression on the topics, against statsmodels and against the textbook's formulas."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from research.corpora import speeches, topic_of
from scipy.linalg import fractional_matrix_power

import topicgrove as tg
from topicgrove.numerics.regression import Regression

formulas = pytest.importorskip("statsmodels.formula.api")


def test_with_fixed_shares_it_is_statsmodels_least_squares():
    frame = speeches(60).drop(columns="speaker")
    model = tg.LDA(3, max_iter=20).fit(frame)
    frame["share"] = model.transform(frame)[:, 1]
    theirs = formulas.ols("share ~ party * year", frame).fit(cov_type="HC2")
    with pytest.warns(tg.TopicgroveWarning, match="where year is 0"):
        ours = model.effects("party * year", fixed=True).select(ids=[1])
    assert [each.term for each in ours] == list(theirs.params.index)
    assert [each.estimate for each in ours] == pytest.approx(list(theirs.params), rel=1e-4)
    assert [each.error for each in ours] == pytest.approx(list(theirs.bse), rel=1e-4)
    unsure, sure = (model.effects("party", fixed=fixed) for fixed in (False, True))
    assert all(a.error > b.error for a, b in zip(unsure, sure, strict=True))


def test_passages_are_clustered_by_document_and_corrected_for_many_topics(model):
    from statsmodels.stats.multitest import multipletests

    frame, ours = model.table().to_frame(), model.effects("party", fixed=True).select("party")
    frame["share"] = frame.iloc[:, -3]
    groups = {"groups": frame["document"].factorize()[0]}
    theirs = formulas.ols("share ~ party", frame).fit(cov_type="cluster", cov_kwds=groups)
    assert ours[0].error == pytest.approx(theirs.bse.iloc[1], rel=0.02)
    assert [e.q for e in ours] == pytest.approx(
        multipletests([e.p for e in ours], method="fdr_bh")[1]
    )
    war, school = (ours[topic_of(model, word)] for word in ("war", "school"))
    assert war.low < 0.4 < war.high
    assert war.q < 0.001 < 0.05 < school.p


def test_errors_and_degrees_of_freedom_are_bell_and_mccaffreys():
    random = np.random.default_rng(0)
    clusters = np.repeat(np.arange(7), [1, 2, 3, 9, 4, 1, 20])
    X = np.column_stack([np.ones(40), clusters % 2, random.normal(size=40)])
    y, contrast = random.normal(size=(40, 1)), np.array([0, 1, 0.5])
    weights, rest = X @ np.linalg.solve(X.T @ X, contrast), np.eye(40) - X @ np.linalg.pinv(X)
    masks = (clusters == each for each in range(7))
    G = np.array(
        [rest[:, m] @ fractional_matrix_power(rest[m][:, m], -0.5) @ weights[m] for m in masks]
    )
    found, values = (
        Regression(X, y, clusters, pools=False).estimate(contrast),
        np.linalg.eigvalsh(G @ G.T),
    )
    assert found.errors[0] == pytest.approx(np.linalg.norm(G @ y))
    assert found.freedom == pytest.approx(values.sum() ** 2 / np.square(values).sum())


def test_a_small_group_without_a_rare_topic_is_no_discovery():
    X = np.column_stack([np.ones(1000), np.arange(1000) < 50])
    y = (np.random.default_rng(0).random((1000, 400)) < 0.02).astype(float)
    plain, pooled = (
        np.mean(Regression(X, y, np.arange(1000), pools=pools).estimate([0, 1]).p_values() < 0.05)
        for pools in (False, True)
    )
    assert pooled < 0.05 < 0.25 < plain


def test_odd_columns_are_noted_and_lines_run_over_time():
    frame = speeches().drop(columns="speaker")
    frame["code"], frame["side"] = np.arange(40) % 3, ["NA", *["a", "b", "b"] * 13]
    frame["score"] = ["?", *np.arange(39) % 5]
    frame["printed"] = [f"{1990 + at * 7 % 40}-03-01" for at in range(40)]
    model = tg.LDA(3, max_iter=20).fit(frame)
    for column, words in [("side", "'NA' counts as a category"), ("score", "which is no number")]:
        with pytest.warns(tg.TopicgroveWarning, match=words):
            model.effects(column)
    assert len(model.effects("printed")) == 2 * 3
    lines = model.effects("C(code) + `age at speech`:code + cr(year, df=3)").predictions
    assert {(each.variable, each.group) for each in lines} == {
        ("year", f"code = {code}") for code in range(3)
    }


def test_a_coin_for_each_speech_is_seldom_significant(passages):
    model, random = tg.LDA(3, max_iter=20).fit(passages), np.random.default_rng(0)
    owners, significant, apart = np.unique(passages.documents, return_inverse=True)[1], [], []
    for _ in range(100):
        coins = tuple(random.choice(["heads", "tails"], 40)[owners].tolist())
        model.items_ = replace(model.items_, columns={"coin": coins})
        significant += [each.p < 0.05 for each in model.effects("coin").select("coin")]
        shares = model.topic_shares("coin")
        apart += [
            a.low > b.high or b.low > a.high for a, b in zip(shares[:3], shares[3:], strict=True)
        ]
    assert 0.01 < np.mean(significant) < 0.1
    assert np.mean(apart) < 0.03


def test_paragraphs_cut_by_hand_get_a_hint_and_a_lone_cluster_no_interval():
    frame = speeches(8).rename(columns={"id": "speech"})
    frame = frame.assign(text=frame.text.str.split("\n\n")).explode("text", ignore_index=True)
    model = tg.HLDA(depth=2, max_iter=3).fit(frame[["speech", "party", "text"]])
    with pytest.warns(tg.TopicgroveWarning, match="without --cluster speech"):
        narrow = model.effects("party")
    assert sum(e.error for e in model.effects("party", cluster="speech")) > sum(
        e.error for e in narrow
    )
    with pytest.warns(tg.TopicgroveWarning, match="alone decides"):
        assert {each.p for each in model.effects("party", cluster="party")} == {None}


@pytest.mark.parametrize(
    ("formula", "complaint"),
    [
        ("open('made', 'w')", "not allowed"),
        ("{__import__('os').mkdir('made')}", "not allowed"),
        ("I(year.__class__)", "not allowed"),
        ("C(party, Treatment(open('made', 'w')))", "no plain value"),
        ("bs(year, **{'df': 5})", "power"),
        ("I(year ** 9 ** 9)", "power"),
        ("bs(year, df=100000)", "degrees of freedom"),
        ("np.log(year)", "not allowed"),
        ("share ~ party", "left side"),
        ("party +", "Cannot use"),
        ("partty", "Did you mean 'party'"),
        ("bs(party, df=4)", "'party' holds text"),
        ("log(year - 1950)", "not finite"),
        ("party + speaker", "cannot be told apart"),
        ("document * speaker", "limits"),
    ],
)
def test_a_bad_formula_is_refused_and_runs_nothing(
    model, formula, complaint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(tg.InputError, match=complaint):
        model.effects(formula)
    assert not list(tmp_path.iterdir())


def test_missing_numbers_dates_and_reference_levels():
    frame = speeches().drop(columns="speaker").rename(columns={"year": "date"})
    frame["date"] = frame.date.astype(str) + "-07-02"
    frame["age at speech"] = ["NA", *map(str, np.random.default_rng(0).uniform(40, 70, 39))]
    model = tg.LDA(3, max_iter=20).fit(frame)
    with pytest.warns(tg.TopicgroveWarning, match="1 of 40 items lack"):
        found = model.effects("date + log(`age at speech`) + C(party, Treatment('hawk'))")
    assert found.select("party", [topic_of(model, "war")])[0].estimate < -0.2
    assert min(each.value for each in found.predictions) == pytest.approx(1951.5, abs=0.01)


def test_plots_show_differences_or_lines_and_take_axes(model):
    found = model.effects("party + bs(year, df=4)")
    lines = tg.plot_effects(found, ids=[2, 0], size=(5, 2))
    assert ([len(axes.lines) for axes in lines.axes], lines.get_figwidth()) == ([2, 2], 5)
    assert lines.axes[0].get_title("left").startswith("#2")
    dove, hawk = (
        line.get_ydata()
        for line in tg.plot_effects(found, ids=[topic_of(model, "war")]).axes[0].lines
    )
    assert hawk.mean() > dove.mean() + 0.2
    own = Figure()
    left, middle, right = own.subplots(1, 3)
    assert tg.plot_effects(found, term="party", ax=left) is own
    tg.plot_shares(model.topic_shares("year"), ids=[1], ax=middle)
    tg.plot_topics(model.topics_, ids=[1], ax=right)
    assert [axes.get_xlabel()[:6] for axes in own.axes] == ["differ", "period", "probab"]
    with pytest.raises(tg.InputError, match="needs 3 panels"):
        tg.plot_effects(found, ax=left)


def test_prevalence_shifts_the_prior_of_fitted_and_new_items(tmp_path):
    model = tg.CTM(3, prevalence="party + year").fit(speeches(60))
    model.save(tmp_path / "m.grove")
    model, war = tg.load(tmp_path / "m.grove"), topic_of(model, "war")
    assert model.prevalence_["party[T.hawk]"].argmax() == war
    new = speeches(3).assign(text="", party=["dove", "hawk", "owl"], year=2500)
    with pytest.warns(tg.TopicgroveWarning, match="1 items lack party or year"):
        dove, hawk, unknown = model.transform(new)[:, war]
    assert dove < unknown < hawk
