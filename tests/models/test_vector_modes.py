"""Estimators with vector modes: recovery, threads, the file, and leaving items out."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from models.test_recovery import by_level
from models.test_stored import with_cell
from models.workbench import make_problem, random_paths, reference_items, start, sweeps

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.models.tree import chains
from topicgrove.models.tree.simulate import simulate_vectors
from topicgrove.models.tree.state import Sample
from topicgrove.storage.container import write_grove

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")


@pytest.fixture(scope="module")
def vectors(planted):
    return simulate_vectors(planted.paths, 40, [3, 1])


@pytest.fixture(scope="module")
def mixed(planted, vectors):
    gapped = vectors.copy()
    gapped[::5] = np.nan
    return {**planted.counts, "look": gapped}


@pytest.fixture(scope="module")
def model(mixed):
    return tg.HSymCorrLDA(depth=3, n_chains=2, max_iter=5).fit(mixed)


@pytest.mark.parametrize(("width", "scale"), [(40, 1), (16, 1e-12), (16, 1e12)])
def test_vectors_alone_recover_every_level(planted, width, scale):
    vectors = simulate_vectors(planted.paths, width, [12, 3]) * scale
    found = tg.HSymCorrLDA(depth=3, n_chains=1).fit({"look": vectors + 1e-13}).paths_
    assert min(by_level(planted.paths, found)) > 0.85


def test_sampling_repairs_a_tree_from_vectors_alone(planted, vectors):
    paths = planted.paths.copy()
    paths[::3] = random_paths(len(paths), (6, 3), seed=1)[::3]
    assert max(by_level(planted.paths, paths)) < 0.6
    spreads = np.outer([0, 3, 1], np.ones(40))
    problem = make_problem({}, points=vectors, spreads=spreads, gamma=1e-6, n_shards=2)
    *_, chain = sweeps(problem, start(problem, paths), 20)
    found = np.array([item.path for item in reference_items(problem, chain)])
    assert min(by_level(planted.paths, found)) > 0.95


def test_items_without_a_vector_are_placed_by_their_words(planted, model):
    assert min(by_level(planted.paths[::5], model.paths_[::5])) > 0.8


def test_threads_give_one_result(monkeypatch):
    monkeypatch.setattr(chains, "SHARD_TOKENS", 100)
    data = {"look": simulate_vectors(random_paths(800, (4, 3)), 8, [1, 1])}
    scores = [
        tg.HSymCorrLDA(depth=3, n_chains=2, max_iter=4, n_jobs=jobs, random_state=seed)
        .fit(data)
        .score(data)
        for jobs, seed in [(1, 0), (3, 0), (1, 1)]
    ]
    assert scores[0] == scores[1] != scores[2]


@pytest.mark.parametrize("count", [1, 2, 30])
@pytest.mark.parametrize("width", [1, 40])
def test_identical_vectors_give_a_valid_model(count, width):
    data = {"look": np.full((count, width), 0.5)}
    model = tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=2).fit(data)
    assert model.transform(data).sum(axis=1) == pytest.approx(3)
    assert np.isfinite(model.score({"look": np.full((1, width), -7.5)}))


def test_vectors_of_another_width_are_refused(model, vectors):
    with pytest.raises(tg.InputError, match=r"39.*40|40.*39"):
        model.transform({"look": vectors[:, 1:]})


def test_a_loaded_model_answers_as_the_fitted_one(model, mixed, tmp_path):
    model.save(tmp_path / "m.grove")
    loaded = tg.load(tmp_path / "m.grove")
    for question in [
        lambda m: (m.info(), m.place(mixed), m.score(mixed)),
        lambda m: m.annotate({"look": mixed["look"][:9]}),
    ]:
        assert question(loaded) == question(model)


DAMAGE = {
    "name": [lambda _: "other"],
    "axes": [with_cell((0, 0), np.nan), lambda axes: axes[1:], lambda axes: axes[:, :0]],
    "centre": [with_cell(0, np.inf), lambda centre: centre[1:]],
    "spreads": [with_cell((1, 0), -1), with_cell((1, 0), np.nan), lambda spreads: spreads[1:]],
    "weight": [lambda _: -1, lambda _: 1e300],
    "vector_modes": [lambda _: [], lambda modes: modes * 2],
}


@pytest.mark.parametrize("key", DAMAGE)
def test_a_damaged_vector_mode_is_refused(model, key, monkeypatch, tmp_path):
    states, path = [], tmp_path / "m.grove"
    monkeypatch.setattr(
        "topicgrove.estimators.base.write_grove", lambda path, state: states.append(state)
    )
    model.save("unused")
    for change in [*DAMAGE[key], lambda _: None, lambda _: "text"]:
        state = copy.deepcopy(states[0])
        holder = state["fitted"] if key == "vector_modes" else state["fitted"]["vector_modes"][0]
        holder[key] = change(holder[key])
        write_grove(path, state)
        with pytest.raises(tg.InputError, match=r"m\.grove is damaged"):
            tg.load(path)


@pytest.mark.parametrize("kind", [tg.HSymCorrLDA, tg.HLDA])
def test_a_posterior_without_some_items_is_that_of_the_others(kind, mixed):
    posterior = index_of(kind(depth=3, n_chains=2, max_iter=2).fit(mixed)).model.posterior
    items, words = posterior.items, np.arange(20)
    kept = np.arange(len(items)) % 3 > 0
    for sample in posterior.samples:  # Leaves stand in the order of their first items.
        kept[np.unique(sample.paths[:, -1], return_index=True)[1]] = True
    tokens = np.repeat(kept, sum(mode.counts.sum(axis=1) for mode in items.token_modes.values()))
    samples = [Sample(sample.paths[kept], sample.levels[tokens]) for sample in posterior.samples]
    recount = replace(posterior, items=items.take(kept), samples=samples)
    before = posterior.words("tags", words)
    rest = posterior.without(np.flatnonzero(~kept))
    assert rest.words("tags", words) == pytest.approx(recount.words("tags", words), rel=1e-4)
    assert rest.score(items) == pytest.approx(recount.score(items))
    assert np.abs(rest.words("tags", words) - before).max() > 0.005
    assert np.array_equal(posterior.words("tags", words), before)


def test_place_ranks_the_likeliest_leaves(model, vectors):
    blurred = {"look": (vectors[:20] + vectors[20:40]) / 2}
    leaves = np.unique(model.paths_[:, -1])
    for placed, row in zip(model.place(blurred, top=3), model.transform(blurred), strict=True):
        paths, chances = zip((placed.path, placed.probability), *placed.alternatives, strict=True)
        assert chances == pytest.approx(np.sort(row[leaves])[:-4:-1])
        assert chances == pytest.approx(row[[path[-1] for path in paths]])


def test_a_word_takes_its_topic_from_its_context():
    themes = ["river reed bank", "money loan bank", "moon star comet", "oak elm ash", "tea cup pot"]
    model = tg.HLDA(depth=2, n_chains=1).fit([theme.split() * 3 for theme in themes * 12])
    new = [["river", "reed", "bank"], ["loan", "money", "bank"], []]
    found = [{word.word: word.topic for word in words} for words in model.word_topics(new)]
    assert [set(words) for words in found] == [set(words) for words in new]
    assert found[0]["bank"] == model.paths_[0, 1] != model.paths_[1, 1] == found[1]["bank"]
