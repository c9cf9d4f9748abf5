"""One family, one estimator and one line in the registry make a model that every command takes."""

import sys
from pathlib import Path

import pytest
from contract.roster import flags, themed_texts

import topicgrove.estimators
import topicgrove.models
from topicgrove.models.registry import MODELS, ModelEntry, Trait


@pytest.fixture
def unigrams(monkeypatch):
    folders = [*topicgrove.models.__path__, str(Path(__file__).parent)]
    monkeypatch.setattr(topicgrove.models, "__path__", folders)
    folders = [*topicgrove.estimators.__path__, str(Path(__file__).parent / "example")]
    monkeypatch.setattr(topicgrove.estimators, "__path__", folders)
    traits = Trait.ITEMS | Trait.LIST | Trait.MERGES_MODES
    entry = ModelEntry("unigrams", "unigrams.Unigrams", "example", traits, "One topic an item.")
    monkeypatch.setitem(MODELS, entry.name, entry)
    yield
    for module in ("models.example", "models.example.model", "estimators.unigrams"):
        del sys.modules[f"topicgrove.{module}"]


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
