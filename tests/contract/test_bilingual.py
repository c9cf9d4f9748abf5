"""What the models that read bitext promise their caller."""

import json
import random
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from contract.test_model_file import editable, fields, mutated
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import topicgrove as tg
from topicgrove.estimators.registry import create
from topicgrove.models import registry
from topicgrove.models.alignment import passes
from topicgrove.models.alignment.simulate import simulate
from topicgrove.storage import container

pytestmark = pytest.mark.filterwarnings(
    "ignore::topicgrove.TopicgroveWarning", "error::RuntimeWarning"
)

BITEXT = simulate(12).bitext
NAMES = registry.models_with(registry.Trait.BITEXT)


@pytest.fixture(params=NAMES)
def model(request):
    return create(request.param, n_components=2)


def answers(model, X):
    links = model.align(X)
    return list(links.lines()), links.probabilities.tolist(), model.transform(X).tolist()


def test_nothing_answers_before_a_fit(model, tmp_path):
    for call in [model.align, model.transform, model.score, model.place, model.gloss]:
        with pytest.raises(NotFittedError):
            call(["a ||| b"])
    for call in [model.save, model.report, model.translations]:
        with pytest.raises(NotFittedError):
            call(tmp_path / "m")


def test_one_seed_gives_one_result_on_any_threads(model, monkeypatch):
    monkeypatch.setattr(passes, "_CALL_CELLS", 500)
    first, *others = (
        answers(clone(model).set_params(n_jobs=n).fit(BITEXT), BITEXT) for n in (1, 2, 3)
    )
    assert others == [first, first]
    assert list(model.fit_align(BITEXT).lines()) == first[0]
    assert model.fit_transform(BITEXT).tolist() == first[2]


def test_a_pair_reads_the_same_alone_and_in_a_batch(model):
    pairs = ["s1 newer s31 ||| t31 newest t1", "newest s2 ||| t2 newer", " ||| t3", "s55 ||| t55"]
    lines, _, together = answers(model.fit(BITEXT), pairs)
    for pair, line, row in zip(pairs, lines, together, strict=True):
        alone = answers(model, [pair])
        assert alone[0] == [line]
        np.testing.assert_allclose(alone[2][0], row, atol=1e-5)


@pytest.mark.parametrize(
    "X",
    [
        ["a ||| b"],
        ["a b ||| c d"] * 30,
        ["a ||| ", "1 ||| 2", "", "a " * 1001 + "||| b"],
        ["a " * 1000 + "|||" + " b" * 1000],
    ],
    ids=["one word", "identical", "gaps", "the longest"],
)
@pytest.mark.parametrize("n_topics", [1, 20])
def test_small_input_gives_a_line_for_each_pair_and_strict_json(model, X, n_topics, tmp_path):
    found = answers(model.set_params(n_components=n_topics).fit(X), X)
    assert len(found[0]) == len(X)
    np.testing.assert_allclose(np.sum(found[2], axis=1), 1)
    json.dumps([found, model.info(), model.history_, model.score(X)], allow_nan=False)
    model.report(tmp_path / "m.html")
    model.save(tmp_path / "m.grove")
    assert answers(tg.load(tmp_path / "m.grove"), X) == found


def test_a_loaded_model_saves_as_the_fitted_one(model, tmp_path):
    model.fit(BITEXT).rename(0, "mine").save(tmp_path / "first.grove")
    loaded = tg.load(tmp_path / "first.grove")
    assert (loaded.info(), loaded.place(), list(loaded.topics_)) == (
        model.info(),
        model.place(),
        list(model.topics_),
    )
    loaded.save(tmp_path / "second.grove")
    assert (tmp_path / "second.grove").read_bytes() == (tmp_path / "first.grove").read_bytes()


def test_any_changed_field_gives_answers_or_a_refusal(monkeypatch, tmp_path):
    states, dice, outcomes = [], random.Random(0), set()
    monkeypatch.setattr(
        "topicgrove.estimators.base.write_grove", lambda path, state: states.append(editable(state))
    )
    tg.HMBiTAM(2).fit(simulate(2, pairs=2).bitext).save("unused")
    for *outer, key in list(fields(states[0]))[1:]:
        holder = reduce(getitem, outer, states[0])
        sound, holder[key] = holder[key], mutated(holder[key], dice)
        container.write_grove(tmp_path / "m.grove", states[0])
        holder[key] = sound
        try:
            loaded = tg.load(tmp_path / "m.grove")
            json.dumps([loaded.info(), answers(loaded, ["s1 x ||| y t1"])], allow_nan=False)
            outcomes.add("answers")
        except tg.InputError:
            outcomes.add("refusal")
    assert outcomes == {"answers", "refusal"}
