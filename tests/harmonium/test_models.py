"""The harmoniums and LSI, as users meet them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.linalg import subspace_angles

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.models.harmonium.network import Network
from topicgrove.models.harmonium.simulate import simulate
from topicgrove.models.harmonium.wings import Wing
from topicgrove.readers.memory import as_collection

THEMES = {"cat": "fur paw", "lion": "fur mane", "bus": "road fuel", "car": "road tyre"}
QUICK = {"max_iter": 60, "learning_rate": 0.03}
KINDS = {
    "divergence": lambda: tg.Harmonium(6, **QUICK),
    "mean field": lambda: tg.Harmonium(6, method="mean-field", **QUICK),
    "hierarchical": lambda: tg.HierarchicalHarmonium(6, **QUICK),
    "family": lambda: tg.HarmoniumFamily(2, max_iter=5),
    "lsi": lambda: tg.LSI(5),
}


def photos(seed, count=240, scale=1.0):
    random, kinds = np.random.default_rng(seed), np.arange(count) % 4
    centres = np.hstack([2 * np.eye(4), 3 * np.repeat(np.eye(2), 2, axis=0)])
    vectors = scale * (centres[kinds] + 0.4 * random.normal(size=(count, 6)))
    labels = tuple(list(THEMES)[kind] for kind in kinds)
    tags = [THEMES[label].split() for label in labels]
    return replace(as_collection({"tags": tags, "look": vectors}), labels=labels)


@cache
def fitted(kind):
    return KINDS[kind]().fit(photos(0))


@pytest.mark.parametrize("blend", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_tags_labels_and_search_from_the_picture_alone(kind, blend):
    model, new = fitted(kind), photos(1, 40).without(["tags"])
    suggested = [
        {w for w, _ in each.suggestions} for each in model.annotate(new, top=2, blend=blend)
    ]
    assert suggested == [set(THEMES[label].split()) for label in new.labels]
    assert tuple(each.label for each in model.classify(new, blend=blend)) == new.labels
    hits = model.search("mane", within=new, top=10, collapse=False, blend=blend)
    assert {new.labels[new.ids.index(hit.id)] for hit in hits} == {"lion"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_keeps_its_labels_and_vectors(kind, tmp_path):
    fitted(kind).save(tmp_path / "m.grove")
    loaded, new = tg.load(tmp_path / "m.grove"), photos(1, 8)
    assert loaded.classify(new, blend=False) == fitted(kind).classify(new, blend=False)
    assert list(loaded.topics_) == list(fitted(kind).topics_)


@pytest.mark.parametrize(
    ("method", "angle"), [("contrastive-divergence", 0.2), ("mean-field", 0.6)]
)
def test_it_recovers_planted_weights(method, angle):
    """Mean field is biased. Random weights are about 1.3 off."""
    weights = np.kron(np.eye(2), np.full((6, 1), 0.6)).astype(np.float32)
    planted = Wing("binomial", 1, weights, np.zeros(12, np.float32), np.full(12, 0.5, np.float32))
    [counts] = simulate(Network([planted]), 2000, sweeps=30)
    model = tg.Harmonium(2, method=method, max_iter=15, learning_rate=0.03).fit(counts.astype(int))
    assert subspace_angles(model.components_.T, weights).max() < angle


def test_the_scale_of_the_vectors_does_not_matter():
    huge = KINDS["divergence"]().fit(photos(0, scale=2.0**40))
    expected = fitted("divergence").transform(photos(1, 8))
    np.testing.assert_allclose(huge.transform(photos(1, 8, 2.0**40)), expected, atol=1e-3)


@pytest.mark.parametrize("model", [tg.Harmonium, tg.HarmoniumFamily, tg.HierarchicalHarmonium])
def test_wild_settings_cannot_make_it_diverge(model):
    wild = model(8, learning_rate=1, weight_decay=0, vector_scale=10, max_iter=30).fit(
        photos(0, 80)
    )
    for network in index_of(wild).model.posterior.networks:
        assert np.linalg.norm(network.wings[1].weights, 2) < 1
    for hidden in ([], ["tags"], ["look"]):
        assert np.isfinite(wild.transform(photos(1, 8, 1e30).without(hidden))).all()


@pytest.mark.parametrize("model", [tg.Harmonium, tg.HierarchicalHarmonium])
def test_a_picture_alone_is_read_beside_long_texts(model):
    random, kinds = np.random.default_rng(0), np.arange(300) % 5
    words = random.multinomial(1000, random.dirichlet([0.1] * 200, 5)[kinds])
    vectors = random.normal(size=(5, 40))[kinds] + random.normal(size=(300, 40))
    items = replace(as_collection({"words": words, "look": vectors}), labels=tuple(map(str, kinds)))
    new = items.take(slice(250, None)).without(["words"])
    found = model(max_iter=60).fit(items.take(slice(250))).classify(new, blend=False)
    assert np.mean([each.label for each in found] == np.array(new.labels)) > 0.9


def test_each_class_has_its_own_sub_topics():
    topics = fitted("family").topics_
    assert [topic.label for topic in topics] == sorted(2 * list(THEMES))
    for topic in topics:
        assert topic.name.startswith(f"{topic.label}: ")
        assert topic.top["tags"][0][0] in THEMES[topic.label]


def test_the_family_trusts_a_wing_of_noise_less():
    items = photos(0)
    noise = as_collection({"noise": np.random.default_rng(0).normal(size=(240, 30))}).modes
    model = KINDS["family"]().fit(replace(items, modes={"tags": items.modes["tags"], **noise}))
    assert index_of(model).model.posterior.lone_trust[1] < 0.3 < 0.9 < model.info()["trust"]["tags"]


def test_related_classes_are_close_on_the_map():
    cosines = fitted("hierarchical").class_relations_
    assert cosines["cat"]["lion"] > max(cosines["cat"]["bus"], cosines["cat"]["car"])
    order = [
        t.get_text()
        for t in tg.plot_classes(fitted("hierarchical").topics_).axes[0].get_yticklabels()
    ]
    assert {frozenset(order[:2]), frozenset(order[2:])} == {
        frozenset({"cat", "lion"}),
        frozenset({"bus", "car"}),
    }
    with pytest.raises(tg.InputError, match="hierarchical harmonium"):
        tg.plot_classes(fitted("family").topics_)


@pytest.mark.parametrize("kind", ["hierarchical", "family"])
def test_an_item_may_have_several_labels_or_none(kind):
    items = photos(0)
    y = [[label, "animal" if "fur" in THEMES[label] else "vehicle"] for label in items.labels]
    y[:9] = [None] * 9
    (model := KINDS[kind]()).fit_transform(items, y)
    cat = model.classify(photos(1, 4), blend=False)[0]
    assert {label for label, p in cat.probabilities.items() if p > 0.4} == {"cat", "animal"}
    assert sum(cat.probabilities.values()) > 1.2


def test_missing_or_misshapen_labels_are_reported():
    with pytest.warns(tg.TopicgroveWarning, match="has no labels"):
        tg.HarmoniumFamily(max_iter=1).fit(["red car", "blue sea"])
    with pytest.raises(tg.InputError, match="each of the 2 items"):
        tg.HarmoniumFamily().fit(["red car", "blue sea"], ["a"])
    with pytest.raises(tg.InputError, match="1,001 different labels"):
        tg.HierarchicalHarmonium().fit(["red car"] * 1001, range(1001))


def test_lsi_is_the_svd_of_weighted_counts():
    counts = np.random.default_rng(0).poisson(0.7, (30, 8))
    rows = np.sqrt(counts) * (1 + np.log((1 + counts.any(1).sum()) / (1 + (counts > 0).sum(0))))
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    found = tg.LSI(3).fit_transform(counts)
    np.testing.assert_allclose(np.abs(found), np.abs(left * values)[:, :3], atol=1e-5)


def test_lsi_warns_of_topics_past_the_rank():
    with pytest.warns(tg.TopicgroveWarning, match="only 2 directions"):
        assert not tg.LSI(3).fit_transform(["red car", "blue sea"])[:, 2].any()


def test_compare_scores_labels_and_tags_but_no_likelihood():
    models = [("harmonium", {"n_components": 6, **QUICK})]
    items = replace(photos(0), columns={"split": ("train",) * 200 + ("test",) * 40})
    frequency, neighbours, row = tg.compare(
        items, models, test={"split": "test"}, seeds=1, runs=False
    )
    assert row.scores["log_likelihood"] is None
    assert row.scores["mean_average_precision"].mean > 0.95
    assert row.scores["accuracy"].mean == neighbours.scores["accuracy"].mean == 1
    assert frequency.scores["accuracy"].mean < 0.4
    with pytest.raises(tg.InputError, match="gives a token no probability"):
        tg.evaluation.perplexity(fitted("lsi"), photos(1))
