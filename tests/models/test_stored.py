"""A tree model's way through a .grove file, and the refusal of damaged ones."""

import copy
from functools import reduce
from operator import getitem

import numpy as np
import pytest

import topicgrove as tg
from topicgrove.estimators.registry import create
from topicgrove.models import registry
from topicgrove.storage.container import write_grove

pytestmark = pytest.mark.filterwarnings("ignore:The tree of")


@pytest.mark.parametrize("name", [m.name for m in registry.MODELS.values() if m.family == "tree"])
def test_a_loaded_model_answers_and_saves_as_the_fitted_one(name, planted, tmp_path):
    settings = {"depth": 3, "n_chains": 2, "max_iter": 2, "alpha": [5, 6, 7]}
    model = create(name, **settings).fit(planted.counts)
    model.save(tmp_path / "first.grove")
    loaded = tg.load(tmp_path / "first.grove")
    assert type(loaded) is type(model)
    for question in [
        lambda m: (m.get_params(), m.info(), m.history_, list(m.tree_), m.place()),
        lambda m: (m.paths_.tolist(), m.transform(planted.counts).tolist()),
        lambda m: m.score(planted.counts),
    ]:
        assert question(loaded) == question(model)
    loaded.save(tmp_path / "second.grove")
    assert (tmp_path / "second.grove").read_bytes() == (tmp_path / "first.grove").read_bytes()


@pytest.fixture
def state(fitted, monkeypatch):
    """A private copy of what `save` hands to the container."""
    states = []
    monkeypatch.setattr(
        "topicgrove.estimators.base.write_grove", lambda path, state: states.append(state)
    )
    fitted.save("unused")
    return copy.deepcopy(states[0])


def with_cell(index, value):
    def change(array):
        array[index] = value(array) if callable(value) else value
        return array

    return change


def under_another_parent(paths):
    return paths[paths[:, 1] != paths[0, 1]][0, 1]


def with_leaves_swapped(paths):
    """Still a tree, but another."""
    first, second = paths[0, -1], paths[paths[:, 1] != paths[0, 1]][0, -1]
    return np.where(paths == first, second, np.where(paths == second, first, paths))


TREE_DAMAGE = [
    with_cell((0, 2), -1),
    with_cell((0, 2), 2**31 - 1),
    with_cell((0, 2), 0),
    with_cell((0, 0), 1),
    with_cell((0, 1), under_another_parent),
    with_cell((0, 2), lambda paths: paths[0, 1]),
    lambda paths: paths * 2,
    lambda paths: paths[1:],
    lambda paths: paths[:, :1],
    lambda paths: paths[:, :0],
    lambda paths: paths.astype(np.int64),
]
DAMAGE = {
    "fitted.paths": [*TREE_DAMAGE, with_leaves_swapped],
    "fitted.chains.0.seats": [*TREE_DAMAGE, with_leaves_swapped],
    "fitted.chains.1.seats": TREE_DAMAGE,
    "fitted.chains.1.levels": [with_cell(5, 3), lambda levels: levels[1:]],
    "fitted.chains": [lambda chains: [], lambda chains: chains * 40],
    "fitted.names": [lambda names: names[1:], with_cell(0, 7)],
    "fitted.modes": [lambda modes: modes[1:], lambda modes: modes[::-1]],
    "fitted.modes.0.base": [with_cell(0, 0), with_cell(0, np.nan), lambda base: base[1:]],
    "fitted.modes.0.mass": [lambda _: 0, lambda _: 1e300],
    "fitted.modes.1.weight": [lambda _: -1, lambda _: 1e300],
    "fitted.settings": [lambda _: {"depth": np.zeros(1)}],
    "fitted": [lambda _: {}],
    "history": [lambda _: [{}]],
    "settings": [],
    "versions": [],
    "featurizer.modes": [lambda modes: modes[1:]],
}


@pytest.mark.parametrize("field", DAMAGE)
def test_a_damaged_field_is_refused(state, field, tmp_path):
    path = tmp_path / "m.grove"
    write_grove(path, state)
    tg.load(path)
    *outer, key = [int(part) if part.isdigit() else part for part in field.split(".")]
    holder = reduce(getitem, outer, state)
    sound = holder[key]
    for change in [*DAMAGE[field], lambda _: None, lambda _: "text"]:
        holder[key] = change(copy.deepcopy(sound))
        write_grove(path, state)
        with pytest.raises(tg.InputError, match=r"m\.grove is damaged"):
            tg.load(path)


@pytest.mark.parametrize(("name", "message"), [("hlda", "is damaged"), ("new", "later version")])
def test_a_file_of_another_model_is_refused(state, name, message, tmp_path):
    write_grove(tmp_path / "m.grove", state | {"model": name})
    with pytest.raises(tg.InputError, match=message):
        tg.load(tmp_path / "m.grove")
