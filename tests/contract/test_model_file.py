"""A damaged model file gives a working model or our own error, and nothing else."""

import copy
import json
import random
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from contract.leads import LEADS

import topicgrove as tg
from topicgrove.storage import container

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")

READ_BY_THE_BASE_CLASS = ("versions", "history", "items", "featurizer", "index", "topics")


@pytest.fixture
def state(fitted, monkeypatch):
    """A private copy of what `save` hands to the container, as it would be read back."""
    states = []
    monkeypatch.setattr(
        "topicgrove.estimators.base.write_grove", lambda path, state: states.append(state)
    )
    fitted.save("unused")
    return editable(states[0])


def editable(value):
    if isinstance(value, dict):
        return {key: editable(entry) for key, entry in value.items()}
    return list(map(editable, value)) if isinstance(value, list | tuple) else copy.copy(value)


def fields(value, path=()):
    """The path of every value, with the first two entries of a list standing for all."""
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from fields(value[key], (*path, key))


def mutated(value, dice):
    if isinstance(value, np.ndarray) and value.size and dice.random() < 0.9:
        if dice.random() < 0.3:
            return dice.choice([value[1:], value[:0], value[::-1], value.T, value[None], 0 * value])
        whole = value.dtype.kind in "iu"
        extremes = [0, 1, 7, np.iinfo(value.dtype).max] if whole else [0, -1, 1e-38, 3e38, np.nan]
        value = value.copy()
        value.flat[dice.randrange(value.size)] = dice.choice(extremes)
        return value
    if isinstance(value, list) and value and dice.random() < 0.7:
        return dice.choice([value[1:], value[::-1], value + copy.deepcopy(value[:1])])
    return dice.choice([None, True, -1, 0, 2, 2**31, 10**30, 1e-300, 1e300, "", "text", [], {}])


def test_a_loaded_model_answers_and_saves_as_the_fitted_one(name, fitted, tmp_path):
    blend = name in LEADS  # Neighbours come from the items, whatever the model.
    fitted.save(tmp_path / "first.grove")
    loaded = tg.load(tmp_path / "first.grove")
    assert type(loaded) is type(fitted)
    for question in [
        lambda m: (m.get_params(), m.info(), m.history_, m.place()),
        lambda m: (m.annotate(blend=blend), m.search("cat", blend=blend)),
        lambda m: (m.transform(m.items_).tolist(), m.score(m.items_)),
    ]:
        assert question(loaded) == question(fitted)
    loaded.save(tmp_path / "second.grove")
    assert (tmp_path / "second.grove").read_bytes() == (tmp_path / "first.grove").read_bytes()


def test_half_a_file_is_refused(fitted, run, tmp_path):
    path = tmp_path / "m.grove"
    fitted.save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    done = run("topics", path)
    assert (done.status, "m.grove is damaged" in done.err) == (2, True)


def test_a_file_from_a_later_version_is_refused(fitted, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(container, "FORMAT_VERSION", container.FORMAT_VERSION + 1)
        fitted.save(tmp_path / "m.grove")
    with pytest.raises(tg.InputError, match="later version"):
        tg.load(tmp_path / "m.grove")


def ask_everything(model):
    """What a file holds for queries is checked when a query first takes it."""
    model.list_items()
    model.near_duplicates()
    model.search(like=model.items_.ids[0])
    return [model.annotate(mode=mode) for mode in model.items_.word_modes]


def test_any_index_out_of_range_is_refused(state, tmp_path):
    arrays = (reduce(getitem, path, state) for path in fields(state) if "utf8" not in path)
    whole = [a for a in arrays if isinstance(a, np.ndarray) and a.dtype.kind in "iu" and a.size]
    assert len(whole) > 3
    for array in whole:
        sound, array.flat[0] = array.flat[0], np.iinfo(array.dtype).max
        container.write_grove(tmp_path / "m.grove", state)
        with pytest.raises(tg.InputError, match=r"m\.grove is damaged"):
            ask_everything(tg.load(tmp_path / "m.grove"))
        array.flat[0] = sound


def test_any_changed_field_gives_answers_or_a_refusal(name, state, tmp_path):
    dice, outcomes = random.Random(0), set()
    parts = [part for part in state if name in LEADS or part not in READ_BY_THE_BASE_CLASS]
    for *outer, key in [path for part in parts for path in fields(state[part], (part,))]:
        holder = reduce(getitem, outer, state)
        sound, holder[key] = holder[key], mutated(holder[key], dice)
        container.write_grove(tmp_path / "m.grove", state)
        holder[key] = sound
        try:
            model = tg.load(tmp_path / "m.grove")
            answers = model.transform({"text": ["cat bus", ""]}).tolist()
            json.dumps([model.info(), answers], allow_nan=False)
            if outer and outer[0] in ("index", "topics"):
                ask_everything(model)
            outcomes.add("answers")
        except tg.InputError:
            outcomes.add("refusal")
    assert outcomes == {"answers", "refusal"}
