"""Files of every released format open, whole, and give the answers that they first gave.

Never write these files again to make a test pass: users have files like them.
"""

import json
import shutil

import numpy as np
import pytest
from released.questions import FOLDERS, answers, counts

import topicgrove as tg
from topicgrove.estimators.registry import create
from topicgrove.models import registry
from topicgrove.numerics import scratch
from topicgrove.storage.container import read_grove

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")

STORED, CHECKPOINTS = (
    [path for folder in FOLDERS for path in sorted(folder.glob(f"*.{kind}"))]
    for kind in ("grove", "checkpoint")
)


def differences(old, new, place=""):
    """A later release may say more, but not less."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from differences(old[key], new.get(key, "<missing>"), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for at, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{at}]")
    elif new != (pytest.approx(old, rel=1e-3, abs=1e-3) if isinstance(old, float) else old):
        yield f"{place} was {old!r:.80} and is {new!r:.80}"


def contents(path):
    with np.load(path) as archive:

        def with_arrays(entry):
            return archive[entry["$array"]].tolist() if "$array" in entry else entry

        return json.loads(archive["manifest.json"], object_hook=with_arrays)["state"]


def test_every_model_has_a_stored_file():
    assert {path.stem for path in STORED} >= set(registry.MODELS)
    assert {path.stem for path in CHECKPOINTS} >= set(
        registry.models_with(registry.Trait.CHECKPOINTS)
    )


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_answers_as_it_did_and_loses_nothing_in_a_save(path, tmp_path, monkeypatch):
    if path.stem.endswith(".large"):
        monkeypatch.setattr(scratch, "LARGE_ITEMS", 10)
    model = tg.load(path)
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert not list(differences(expected, answers(model)))
    model.save(tmp_path / "again.grove")
    assert not list(
        differences(expected | {"info": {}}, answers(tg.load(tmp_path / "again.grove")))
    )
    old, new = contents(path), contents(tmp_path / "again.grove")
    if "folder" in old:  # The folder is new, and the log at the file's end has been taken in.
        del old["folder"], old["fitted"]["names"], old["topics"]
        del new["edits"][len(old["edits"]) :]
    assert not list(differences(old, new))


def test_a_changed_or_lost_answer_is_noticed():
    old = {"a": [1.0, "x"], "b": 2, "c": [1]}
    assert not list(differences(old, {"a": [1.0001, "x"], "b": 2, "c": [1], "more": 0}))
    assert len(list(differences(old, {"a": [1.01, "y"], "c": []}))) == 4


@pytest.mark.parametrize("path", CHECKPOINTS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_checkpoint_resumes(path, tmp_path):
    saved = read_grove(path)
    settings = saved.value("settings")
    settings["random_state"] = settings.pop("seed")
    model = create(settings.pop("model"), **settings)
    model.fit(counts(), checkpoint=shutil.copy(path, tmp_path), resume=True)
    assert model.history_ == saved.value("history")
    even, odd = (model.transform(counts())[first::2].mean(axis=0) for first in (0, 1))
    assert abs(even - odd).max() > 0.1  # It still tells the two themes apart.
