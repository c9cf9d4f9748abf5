"""What every tree estimator promises its caller."""

import _thread
import copy
import itertools
import json
import signal
import threading
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

import topicgrove as tg
from topicgrove.estimators.registry import create
from topicgrove.models import registry
from topicgrove.models.tree import chains

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")

QUICK = {"depth": 3, "n_chains": 2, "max_iter": 3}


@pytest.fixture(params=[m.name for m in registry.MODELS.values() if m.family == "tree"])
def model(request):
    return create(request.param, **QUICK)


def rows(counts, chosen):
    return {name: matrix[chosen] for name, matrix in counts.items()}


def test_paths_placements_probabilities_and_tree_agree(model, planted):
    shares, paths = model.fit_transform(planted.counts), model.paths_
    for placed in (model.place(), model.place(planted.counts)):
        assert [list(each.path) for each in placed] == paths.tolist()
        assert [each.probability for each in placed] == pytest.approx(
            shares[np.arange(len(paths)), paths[:, -1]]
        )
    assert shares.shape[1] == len(model.tree_) == len(model.get_feature_names_out())
    np.testing.assert_allclose(shares[:, 0], 1)
    for topic in model.tree_:
        members = paths[paths[:, topic.level] == topic.id]
        assert topic.size == len(members) > 0
        assert topic.level == 0 or set(members[:, topic.level - 1]) == {topic.parent}
        if children := [child.id for child in model.tree_.children(topic.id)]:
            np.testing.assert_allclose(shares[:, children].sum(axis=1), shares[:, topic.id])


def test_one_seed_gives_one_file_with_any_number_of_threads(planted, tmp_path, monkeypatch):
    monkeypatch.setattr(chains, "SHARD_TOKENS", 1)
    counts = rows(planted.counts, np.arange(800) % len(planted.paths))
    assert len(chains.cut_shards(list(counts.values()), np.empty((800, 0)))[0]) > 1

    def saved(**settings):
        model = tg.HSymCorrLDA(**QUICK, **settings).fit(counts)
        for record in model.history_:
            record["seconds"] = 0
        model.save(tmp_path / "m.grove")
        return model.history_, (tmp_path / "m.grove").read_bytes()

    first = saved(n_jobs=1)
    assert saved(n_jobs=2) == first == saved(n_jobs=3)
    assert saved(random_state=1)[0] != first[0]


def test_an_unseeded_fit_can_be_repeated_from_its_info(planted):
    model = tg.HSymCorrLDA(**QUICK, random_state=np.random.RandomState(3)).fit(planted.counts)
    again = tg.HSymCorrLDA(**QUICK, random_state=model.info()["settings"]["random_state"])
    assert again.fit(planted.counts).score(planted.counts) == model.score(planted.counts)


def test_it_stops_by_itself_unless_tol_is_zero(planted):
    model = tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=50)
    assert 0 < len(model.fit(planted.counts).history_) < 50
    history = model.set_params(tol=0).fit(planted.counts).history_
    assert len(history) == 50
    assert all({"seconds", "log_likelihood", "nodes"} <= record.keys() for record in history)
    json.dumps([history, model.info()], allow_nan=False)


def test_the_papers_preset_fills_in_only_what_was_not_given(planted):
    model = tg.HSymCorrLDA(preset="paper", max_iter=1, mode_weights={"tags": 2, "visual": 1})
    settings = model.fit(planted.counts).info()["settings"]
    assert (settings["sampler"], settings["start"]) == ("serial", "sequential")
    assert (settings["alpha"], settings["gamma"], settings["omega"]) == ([0.1] * 4, [1] * 3, 1)
    assert settings["mode_masses"] == {"visual": 1000, "tags": 1000}
    assert settings["mode_weights"] == {"visual": 1, "tags": 2}
    assert (settings["n_chains"], len(model.history_)) == (1, 1)


def test_siblings_have_different_names_even_with_the_same_tags(planted, fitted):
    same = {"visual": planted.counts["visual"], "tags": [["sky", "sea"]] * len(planted.paths)}
    items = tg.HSymCorrLDA(**QUICK).fit(same).items_
    pictures = replace(items.modes["visual"], kind="visual")
    alike = tg.HSymCorrLDA(**QUICK).fit(replace(items, modes={**items.modes, "visual": pictures}))
    for tree in (fitted.tree_, alike.tree_):
        names = Counter((topic.parent, frozenset(topic.name.split(", "))) for topic in tree)
        assert len(names) == len(tree) > 10
        assert all(topic.name for topic in tree)


def test_a_fit_changes_neither_its_settings_nor_its_input(model, planted):
    model.set_params(alpha=[1, 2, 3], mode_masses=5)
    settings, counts = copy.deepcopy((model.get_params(), planted.counts))
    model.fit(counts)
    assert model.get_params() == clone(model).get_params() == settings
    assert not any((counts[name] != planted.counts[name]).nnz for name in counts)
    assert not hasattr(clone(model), "history_")


def test_only_the_symmetric_tree_has_omega_and_only_h_corr_lda_a_pivot():
    shared = tg.HLDA().get_params()
    assert tg.HSymCorrLDA().get_params() == shared | {"omega": 1}
    assert tg.HCorrLDA().get_params() == shared | {"pivot": "auto"}
    marked = {name: object() for name in [*shared, "pivot"]}
    assert tg.HCorrLDA(**marked).get_params() == marked


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "depth": [1, 9, 3.0, True, "4"],
        "detail": [0, np.nan, np.inf, None],
        "preset": ["papers", []],
        "max_iter": [-1, 2.5],
        "tol": [-0.1, "low"],
        "n_chains": [0, 1000],
        "mode_weights": [-1, {"tags": np.nan}, {"tag": 1}, {0: 1}, [1, 1]],
        "mode_masses": [0, {"tags": 1e30}],
        "alpha": [0, [1, 1], [1, 1, 1, -1], {1, 2, 3, 4}, np.array(-1), np.ones((4, 1)), "high"],
        "gamma": [0, [1, 1, 1, 1]],
        "omega": [0, None],
        "sampler": ["gibbs"],
        "start": ["random"],
        "pivot": ["tag", 0, None],
        "n_jobs": [0, 1.5],
        "random_state": [-1, 2**32, "a"],
        "verbose": ["yes"],
    }.items(),
)
def test_a_bad_setting_is_refused_by_name(planted, name, values):
    estimator = tg.HSymCorrLDA if name == "omega" else tg.HCorrLDA
    for value in values:
        with pytest.raises(tg.InputError, match=f"^{name}"):
            estimator(**{name: value}).fit(planted.counts)


def test_misspelt_names_get_a_suggestion():
    with pytest.raises(tg.InputError, match="Did you mean 'hlda'"):
        create("hdla")
    with pytest.raises(tg.InputError, match="Did you mean 'depth'"):
        create("hlda", dept=3)


def test_ctrl_c_leaves_the_earlier_fit_and_no_threads(planted, monkeypatch, request):
    # A job in the background starts with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    model = tg.HSymCorrLDA(**QUICK).fit(planted.counts)
    before, calls, real = model.transform(planted.counts), itertools.count(), chains.sweep_shard

    def interrupting(*arguments):
        if next(calls) == 9:
            _thread.interrupt_main()
        return real(*arguments)

    monkeypatch.setattr(chains, "sweep_shard", interrupting)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_iter=1000, tol=0).fit(rows(planted.counts, slice(100)))
    assert next(calls) < 20
    assert not [thread for thread in threading.enumerate() if "topicgrove" in thread.name]
    assert (len(model.history_), len(model.items_)) == (3, len(planted.paths))
    np.testing.assert_array_equal(model.transform(planted.counts), before)
