import pickle
from dataclasses import replace

import numpy as np
import pytest
from answers.albums import TAGS, album, grid

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.queries import predictor

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")

ALL = {"top": len(TAGS)}
BLENDS = pytest.mark.parametrize("blend", [True, False])


def test_every_tag_but_the_items_own_is_suggested_best_first(model, new):
    found = model.annotate(new, **ALL)
    assert [item.id for item in found] == list(new.ids)
    assert np.array_equal(np.isnan(grid(found)), new.modes["tags"].counts.toarray() > 0)
    for item, short in zip(found, model.annotate(new, top=2), strict=True):
        assert item.suggestions == sorted(item.suggestions, key=lambda pair: -pair[1])
        assert short.suggestions == item.suggestions[:2]


@BLENDS
def test_scores_are_the_planted_probabilities(model, new, blend):
    scores = grid(model.annotate(new, ignore="tags", blend=blend, **ALL))
    truth = album(800)[1][500:]
    for chance in np.unique(truth):
        assert abs(scores[truth == chance].mean() - chance) < min(0.1, 0.01 + chance / 4)
    assert np.abs(scores - truth).mean() < 0.04


@BLENDS
@pytest.mark.parametrize("copies", [1, 3])
def test_vectors_that_say_nothing_give_no_confidence(old, new, blend, copies):
    """A calibration that saw an item's own tags, or those of its copies, would be sure of them."""
    noise = np.random.default_rng(0).normal(size=(450, 48)).astype(np.float32)
    items = old.take(np.arange(150))
    items = replace(
        items, modes={**items.modes, "look": replace(old.modes["look"], vectors=noise[:150])}
    )
    items = items.take(np.repeat(np.arange(150), copies))
    items = replace(items, ids=old.ids[: len(items)])
    model = tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=5).fit(items)
    scores = grid(model.annotate({"look": noise[150:]}, blend=blend, **ALL))
    usual = items.modes["tags"].counts.mean(axis=0)
    assert np.abs(scores - usual).mean() < 0.04


def test_filters_choose_among_the_same_scores(model, new):
    full = grid(model.annotate(new, **ALL))
    sure = grid(model.annotate(new, min_score=0.3, **ALL))
    assert np.array_equal(~np.isnan(sure), full >= 0.3)
    for filters, wanted in [
        ({"only_tags": "Sky, new york"}, ["sky", "new york"]),
        ({"skip_tags": ["sky", "beach"]}, set(TAGS) - {"sky", "beach"}),
        ({"only_tags": ["sky", "beach"], "skip_tags": "sky"}, ["beach"]),
    ]:
        expected = np.where([tag in wanted for tag in TAGS], full, np.nan)
        found = grid(model.annotate(new, **filters, **ALL))
        assert found == pytest.approx(expected, abs=1e-6, nan_ok=True)
    with pytest.warns(UserWarning, match="'beech'.*'beach'"):
        model.annotate(new, skip_tags="beech")


def test_an_ignored_mode_is_a_missing_one(model, new):
    hidden = grid(model.annotate(new, ignore=["tags"], **ALL))
    assert hidden == pytest.approx(grid(model.annotate({"look": new.modes["look"].vectors}, **ALL)))


@BLENDS
@pytest.mark.parametrize("ignore", [(), "tags", "look"])
def test_an_item_alone_is_as_in_a_batch(model, new, blend, ignore):
    def ask(items):
        return grid(model.annotate(items, blend=blend, ignore=ignore, **ALL))

    alone = np.vstack([ask(new.take([row])) for row in range(12)])
    assert alone == pytest.approx(ask(new)[:12], abs=1e-5, nan_ok=True)


def test_a_row_of_a_matrix_is_as_in_a_batch_though_its_id_changes(old):
    data = {name: mode.rows[:200] for name, mode in old.modes.items()}
    model = tg.HSymCorrLDA(depth=3, n_chains=1, max_iter=2).fit(data)
    for row, item in enumerate(model.annotate(data)[:6]):
        [alone] = model.annotate({name: rows[[row]] for name, rows in data.items()})
        assert dict(alone.suggestions) == pytest.approx(dict(item.suggestions), abs=1e-5)


def test_without_the_blend_no_neighbour_is_asked(model, new, monkeypatch):
    monkeypatch.setattr(predictor, "find_neighbours", None)
    assert model.annotate(new, blend=False)[0].suggestions
    with pytest.raises(TypeError):
        model.annotate(new)


def test_a_fitted_item_is_not_its_own_neighbour_but_its_copy_has_it_for_one(model, old):
    answers = index_of(model).predictor
    for ids, is_own in [(old.ids, True), (tuple(f"copy of {id}" for id in old.ids), False)]:
        items = replace(model.items_, ids=ids).without(["tags"])
        [group] = answers.read(items, answers.target("tags"), True).groups
        for weights in group.neighbours:
            own = weights.diagonal()[old.modes["tags"].present]
            assert not own.any() if is_own else own.min() > 0.3


@pytest.mark.parametrize("kind", [tg.HLDA, tg.HCorrLDA])
def test_the_other_trees_suggest_too(kind, old, new):
    tags = old.modes["tags"]
    other = replace(tags, vocabulary=tuple(f"word{n}" for n in range(18)), kind="counts")
    items = replace(old, modes={"other": other.take(np.arange(500)[::-1]), **old.modes})
    model = kind(depth=3, n_chains=1, max_iter=5).fit(items)
    scores = grid(model.annotate(new, ignore="tags", blend=False, **ALL))
    assert np.abs(scores - album(800)[1][500:]).mean() < 0.06


def test_an_empty_item_gets_the_prior_and_is_marked(model, new, old):
    [item] = model.annotate(new.take([0]), ignore=["tags", "look"], **ALL)
    assert not item.informed
    assert grid([item])[0] == pytest.approx(old.modes["tags"].counts.mean(axis=0), rel=0.3)


@pytest.mark.parametrize("texts", [["cat dog"], ["cat dog"] * 30, ["cat", "", "the", "dog"]])
def test_tiny_models_answer(texts):
    model = tg.HLDA(n_chains=1, max_iter=2).fit(texts)
    found = model.annotate(["cat", "", "unheard"])
    assert [item.informed for item in found] == [True, False, False]
    assert [word for word, _ in found[0].suggestions] == ["dog"]
    assert all(0 < score <= 1 for item in found for _, score in item.suggestions)
    assert model.search("cat")[0].id == "0"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mode": "tag"}, "'tags'"),
        ({"mode": "look"}, "modes: tags"),
        ({"ignore": "lock"}, "'look'"),
        ({"top": 0}, "top"),
        ({"min_score": 2}, "min_score"),
        ({"only_tags": "sky", "skip_tags": "sky"}, "leave no word"),
    ],
)
def test_bad_requests_are_refused(model, given, message):
    with pytest.raises(tg.InputError, match=message):
        model.annotate(**given)


def test_answers_follow_a_new_fit_and_survive_a_pickle(model, new):
    expected = model.annotate(new)
    other = pickle.loads(pickle.dumps(model))
    assert other.annotate(new) == expected
    other.search("sky")
    assert {hit.id for hit in other.fit(new).search("sky")} <= set(new.ids)
