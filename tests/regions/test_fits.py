from dataclasses import replace

import numpy as np
import pytest
from features.samples import items, matrix
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.estimators.base import index_of
from topicgrove.estimators.flat import GMLDA
from topicgrove.models.flat.regions import observations
from topicgrove.models.flat.regions.simulate import simulate
from topicgrove.storage.container import write_grove

both = pytest.mark.parametrize("estimator", [GMLDA, tg.CorrLDA])


def collection(planted):
    n_items, n_regions, _ = planted.regions.shape
    parts = VectorMode(planted.regions.reshape(n_items, -1).astype(np.float32), regions=n_regions)
    return items(words=matrix(planted.counts.toarray()), parts=parts)


def patchy():
    """Two modes of vectors and one of words, which items lack in every combination."""
    planted, random = simulate(64, 3, led=True), np.random.default_rng(0)
    has = (np.arange(64)[:, None] >> np.arange(3) & 1).T[..., None]
    whole = planted.proportions @ random.normal(size=(3, 40)) + random.normal(0, 0.1, (64, 40))
    return items(
        whole=VectorMode((whole * has[0]).astype(np.float32)),
        words=matrix(planted.counts.toarray() * has[1]),
        parts=VectorMode((planted.regions.reshape(64, -1) * has[2]).astype(np.float32), regions=6),
    )


@both
def test_planted_topics_are_recovered(estimator):
    planted = simulate(400, 4, led=estimator is tg.CorrLDA)
    data = collection(planted)
    model = estimator(4, max_iter=15, tol=0).fit(data)
    gaps = abs(planted.topics[:, None] - model.components_).sum(axis=2) / 2
    order = linear_sum_assignment(gaps)[1]
    assert gaps[np.arange(4), order].max() < 0.12
    means = index_of(model).model.posterior.scalings["parts"](planted.means)
    assert (
        abs(index_of(model).model.posterior.chains[0].gaussians[0].means[order] - means).max() < 0.1
    )
    expected = (
        planted.proportions if estimator is tg.CorrLDA else (6 * planted.proportions + 0.25) / 7
    )
    assert abs(model.transform(data.without(["words"]))[:, order] - expected).mean() < 0.005
    scores = [record["log_likelihood"] for record in model.history_]
    assert scores[-1] > scores[0] + 100
    assert np.diff(scores).min() > -1e-4 * abs(scores[-1])


@both
def test_threads_batches_and_files_change_nothing(estimator, tmp_path, monkeypatch):
    monkeypatch.setattr(observations, "BATCH_ITEMS", 20)
    data = patchy()
    model, other = (estimator(3, max_iter=3, n_chains=2, n_jobs=n).fit(data) for n in (1, 3))
    shares = model.transform(data)
    np.testing.assert_array_equal(other.transform(data), shares)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    alone = np.vstack([model.transform(data.take([row])) for row in range(8)])
    np.testing.assert_allclose(alone, shares[:8], atol=1e-5)
    assert [item.informed for item in model.place()][:8] == [False] + [True] * 7
    model.save(tmp_path / "m.grove")
    loaded = tg.load(tmp_path / "m.grove")
    np.testing.assert_array_equal(loaded.transform(data), shares)
    assert loaded.info() == model.info()


@both
@pytest.mark.parametrize("width", [1, 40])
def test_the_scale_of_vectors_does_not_matter(estimator, width):
    vectors = np.random.default_rng(0).normal(size=(30, width))
    small, large = (estimator(3, max_iter=3).fit({"v": vectors * s}) for s in (2.0**-30, 2.0**60))
    np.testing.assert_allclose(small.transform(None), large.transform(None), atol=1e-3)
    assert np.isfinite(small.transform({"v": vectors * 1e37})).all()
    assert len(small.topics_) == 3


@both
@pytest.mark.parametrize("shape", [(1, 3), (1, 40), (5, 3), (5, 40)])
def test_items_that_are_all_alike(estimator, shape):
    model = estimator(8, alpha=1e-8, max_iter=3).fit({"v": np.full(shape, 0.3)})
    np.testing.assert_allclose(model.transform({"v": -np.ones(shape)}).sum(axis=1), 1)


@both
@pytest.mark.parametrize("n_tags", [0, 1, 20])
def test_without_telling_words_wide_vectors_keep_their_topics_apart(estimator, n_tags):
    random, groups = np.random.default_rng(0), np.arange(300) % 6
    vectors = 0.5 * random.normal(size=(6, 150))[groups] + random.normal(size=(300, 150))
    tags = {"tags": [[f"t{n}"] for n in random.integers(n_tags, size=300)]} if n_tags else {}
    found = estimator(6, max_iter=20, tol=0).fit({"v": vectors, **tags}).transform(None)
    assert adjusted_rand_score(groups, found.argmax(axis=1)) > 0.7
    assert found.max(axis=1).mean() > 0.22


def test_the_pivot_decides_between_tokens_and_regions():
    data = patchy()
    assert tg.CorrLDA(2, max_iter=1).fit(data).info()["settings"]["pivot"] == "parts"
    named = tg.CorrLDA(2, pivot="whole", max_iter=1).fit(data)
    assert named.info()["settings"]["pivot"] == "whole"
    visual = replace(
        data, modes={**data.modes, "words": replace(data.modes["words"], kind="visual")}
    )
    with pytest.warns(tg.TopicgroveWarning, match="in tokens alone"):
        assert tg.CorrLDA(2, max_iter=1).fit(visual).info()["settings"]["pivot"] == "words"
    with pytest.raises(tg.InputError, match="Did you mean 'parts'"):
        tg.CorrLDA(pivot="part").fit(data)


def test_without_some_items_their_sums_are_gone():
    data = collection(simulate(100, 3, led=True))
    [chain] = index_of(tg.CorrLDA(3).fit(data)).model.posterior.without(np.arange(30)).chains
    assert chain.gaussians[0].sizes.sum() == pytest.approx(70 * 6)
    left = data.modes["words"].counts[30:].sum(axis=0)
    np.testing.assert_allclose(chain.table.counts.sum(axis=1), left, atol=1e-2)


DAMAGE = {
    "pivot": lambda state: state.update(pivot="words"),
    "scalings": lambda state: state["scalings"].pop(),
    "axes": lambda state: state["scalings"].reverse(),
    "chains": lambda state: state["chains"].clear(),
    "gaussians": lambda state: state["chains"][0]["gaussians"].pop(),
    "sums": lambda state: state["chains"][0]["gaussians"].reverse(),
    "usual": lambda state: state["chains"][0]["gaussians"][0]["usual"].fill(0),
    "sizes": lambda state: state["chains"][0]["gaussians"][0]["sizes"].fill(-1),
    "squares": lambda state: state["chains"][0]["gaussians"][0]["squares"].fill(np.nan),
}


@pytest.mark.parametrize("field", DAMAGE)
def test_a_damaged_file_is_refused(field, tmp_path, monkeypatch):
    def write(path, state):
        DAMAGE[field](state["fitted"])
        write_grove(path, state)

    monkeypatch.setattr("topicgrove.estimators.base.write_grove", write)
    tg.CorrLDA(3, max_iter=1).fit(patchy()).save(tmp_path / "m.grove")
    with pytest.raises(tg.InputError, match=f"damaged: fitted.*{field}"):
        tg.load(tmp_path / "m.grove")
