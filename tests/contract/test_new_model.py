"""One folder and one line in the registry make a model that every command takes."""

import sys
from pathlib import Path

import pytest
from contract.roster import flags, themed_texts

import topicgrove.models
from topicgrove.models.registry import MODELS, ModelEntry


@pytest.fixture
def unigrams(monkeypatch):
    folders = [*topicgrove.models.__path__, str(Path(__file__).parent)]
    monkeypatch.setattr(topicgrove.models, "__path__", folders)
    entry = ModelEntry("unigrams", "Unigrams", "example", "One topic for each item.")
    monkeypatch.setitem(MODELS, entry.name, entry)
    yield
    for module in ("example", "example.estimators"):
        del sys.modules[f"topicgrove.models.{module}"]


def test_the_example_works_with_every_command(unigrams, run, table, tmp_path):
    labels = ["pets", "cars", "coast"] * 20
    source, model = table(text=themed_texts(), label=labels), tmp_path / "m.grove"
    assert run("fit", source, "-o", model, *flags("unigrams")).status == 0
    assert "unigrams" in run("models").out
    assert len(run("topics", model, "--json").records) == 4
    assert [item["label"] for item in run("classify", model, source, "--json").records] == labels
    for command, *rest in [
        ["transform", source],
        ["annotate", source],
        ["search", "cat"],
        ["items"],
        ["info"],
        ["rename", 0, "mine"],
        ["report", "-o", tmp_path / "m.html"],
    ]:
        done = run(command, model, *rest)
        assert done.status == 0, done.err
    done = run("compare", source, *flags("unigrams"), "--seeds", 1)
    assert (done.status, "unigrams" in done.out) == (0, True)
