"""A fit that is stopped, killed or short of disk loses nothing."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from scale.planted import SETTINGS, assert_as_on_threads, create, data, essence
from scipy.sparse import save_npz
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.models.flat_sampler import chains as flat
from topicgrove.models.tree import passes
from topicgrove.models.tree.simulate import ModeShape, simulate
from topicgrove.storage import container
from topicgrove.training import checkpoints, executor, spill

pytestmark = pytest.mark.filterwarnings("ignore:.*(degenerate|tokens alone)")


def interrupt(monkeypatch, owner, name, call):
    """Send Ctrl-C as this function is called for the so-manieth time."""
    calls, function = [], getattr(owner, name)

    def wrapper(*arguments):
        calls.append(1)
        if len(calls) == call:
            signal.raise_signal(signal.SIGINT)
        return function(*arguments)

    monkeypatch.setattr(owner, name, wrapper)


def stopped(name, path, monkeypatch, where=(executor.Local, "sweep", 8), **settings):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        interrupt(patch, *where)
        create(name, **settings).fit(data(name), checkpoint=path)
    return len(container.read_grove(path).sections("history"))


@pytest.fixture(autouse=True)
def _usual_handler():
    """A background job inherits an ignored Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", SETTINGS)
def test_ctrl_c_leaves_a_checkpoint_that_resumes_on_other_threads(name, tmp_path, monkeypatch):
    call = 110 if name == "lda" else 8
    done = stopped(name, tmp_path / "c", monkeypatch, (executor.Local, "sweep", call), n_jobs=2)
    before = container.read_grove(tmp_path / "c").value("history")
    model = create(name, n_jobs=3).fit(data(name), checkpoint=tmp_path / "c", resume=True)
    assert 0 < done < len(model.history_)
    assert model.history_[:done] == before
    assert_as_on_threads(name, model)


def test_ctrl_c_between_two_chains_merges_waits_for_the_sweeps_end(tmp_path, monkeypatch):
    assert stopped("symcorr-lda", tmp_path / "c", monkeypatch, (flat, "tally", 8)) == 3
    model = create("symcorr-lda").fit(data("symcorr-lda"), checkpoint=tmp_path / "c", resume=True)
    assert_as_on_threads("symcorr-lda", model)


def test_a_fit_without_a_seed_resumes_with_its_own(tmp_path, monkeypatch):
    stopped("pam", tmp_path / "c", monkeypatch, random_state=None)
    model = create("pam", random_state=None).fit(
        data("pam"), checkpoint=tmp_path / "c", resume=True
    )
    again = create("pam", random_state=model.info()["settings"]["random_state"]).fit(data("pam"))
    np.testing.assert_equal(essence(model), essence(again))


def test_other_settings_or_data_are_refused_by_name(tmp_path, monkeypatch):
    path, X = tmp_path / "c", data("lda")
    stopped("lda", path, monkeypatch)
    before, changed = path.read_bytes(), X["b"].copy()
    changed.data[0] += 1
    for model, given, message in [
        (create("lda", n_components=5), X, "n_components was 4 and is 5"),
        (create("lda", random_state=1), X, "seed was 0 and is 1"),
        (create("pam"), X, "model was lda and is pam"),
        (create("lda"), {k: v[:700] for k, v in X.items()}, "number of items was 800 and is 700"),
        (create("lda"), X | {"b": changed}, ": the hash of 'b' was"),
        (tg.LSI(), X, "lsi keeps no checkpoint"),
    ]:
        with pytest.raises(tg.InputError, match=message):
            model.fit(given, checkpoint=path, resume=True)
    monkeypatch.setattr(checkpoints, "WORTH_KEEPING", 0)
    with pytest.raises(tg.InputError, match="holds 7 sweeps of an earlier fit"):
        create("lda").fit(X, checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("h-symcorr-lda", "paths", 10**9), ("h-symcorr-lda", "flags", 5000), ("pam", "topics", 4)],
)
def test_a_changed_state_is_refused(name, key, value, tmp_path, monkeypatch):
    def write(path, state, compress):
        chain = state["checkpoint"]["chains"][0]
        (chain["shards"][0] if "shards" in chain else chain)[key].flat[1] = value
        container.write_grove(path, state)

    monkeypatch.setattr(checkpoints, "write_grove", write)
    stopped(name, tmp_path / "c", monkeypatch, (executor.Local, "sweep", 7))
    with pytest.raises(tg.InputError, match="is damaged"):
        create(name).fit(data(name), checkpoint=tmp_path / "c", resume=True)


def test_a_full_disk_leaves_the_last_good_checkpoint_and_the_fit_goes_on(tmp_path, monkeypatch):
    calls = []

    def fsync(descriptor):
        calls.append(1)
        if len(calls) > 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.warns(tg.TopicgroveWarning, match="No space left"):
        model = create("pam").fit(data("pam"), checkpoint=tmp_path / "c", checkpoint_every=0)
    assert_as_on_threads("pam", model)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
    assert len(container.read_grove(tmp_path / "c").sections("history")) == 3


def test_a_killed_command_resumes_to_the_same_model(run, tmp_path):
    save_npz(tmp_path / "a.npz", data("h-symcorr-lda")["a"])
    output, checkpoint = tmp_path / "m.grove", tmp_path / "m.grove.checkpoint"
    fit = ["fit", "--counts", f"a={tmp_path / 'a.npz'}", "--depth", "3", "--jobs", "1"]
    fit += ["--set", "max_iter=25", "--set", "tol=0", "--set", "n_chains=1"]
    command = [sys.executable, "-m", "topicgrove", *fit, "-o", output, "--checkpoint-every", "0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not checkpoint.exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not output.exists()
    done = run(*fit, "-o", output, "--resume")
    assert (done.status, "Going on after sweep" in done.err, checkpoint.exists()) == (
        0,
        True,
        False,
    )
    assert run(*fit, "-o", tmp_path / "whole.grove").status == 0
    np.testing.assert_equal(
        *(essence(tg.load(path)) for path in (output, tmp_path / "whole.grove"))
    )


@pytest.mark.parametrize("name", ["h-symcorr-lda", "symcorr-lda"])
def test_shards_in_a_file_give_the_same_model(name, monkeypatch):
    monkeypatch.setattr(spill, "MOST_HELD", 0)
    opened, load = [], spill.SpilledShards.__getitem__
    monkeypatch.setattr(spill.SpilledShards, "__getitem__", lambda *a: opened.append(1) or load(*a))
    assert_as_on_threads(name, create(name).fit(data(name)))
    assert opened


def test_a_start_from_a_sample_finds_the_planted_leaves(monkeypatch):
    monkeypatch.setattr(passes, "FEWEST_WITH_WORDS", 100)
    monkeypatch.setattr(passes, "FEWEST_WITH_VECTORS", 100)
    planted = simulate(1000, (3, 2), {"a": ModeShape(200, 200)}, alpha=100)
    model = tg.HSymCorrLDA(depth=3, detail=0.6, n_chains=2, max_iter=0).fit(planted.counts)
    for sample in index_of(model).model.posterior.samples:
        assert adjusted_mutual_info_score(planted.paths[:, -1], sample.paths[:, -1]) > 0.9
