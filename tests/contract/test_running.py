"""Every model shows progress and stops at Ctrl-C, and those that keep checkpoints resume."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
from contract.roster import OF_ITEMS, quick, themed_texts

import topicgrove as tg
from topicgrove import progress
from topicgrove.estimators.base import index_of
from topicgrove.estimators.registry import create
from topicgrove.models import registry
from topicgrove.models.alignment.simulate import simulate
from topicgrove.storage.container import read_grove, write_grove

pytestmark = pytest.mark.filterwarnings("ignore::topicgrove.TopicgroveWarning")

LOOPS = {"Sampling", "Learning", "Linking"}
SVD = "Finding the leading directions"  # LSI's one step.
RESUMING = registry.models_with(registry.Trait.CHECKPOINTS)
WORDS = {"text": themed_texts(), "title": [text[:7] for text in themed_texts()]}
VECTORS = WORDS | {"v": np.random.default_rng(0).normal(np.arange(60)[:, None] % 3, 1, (60, 4))}


@pytest.fixture(autouse=True)
def _usual_handler():
    """A background job inherits an ignored Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def with_input(name, **settings):
    if name in OF_ITEMS:
        return quick(name, **settings), WORDS
    return create(name, **settings), simulate(4).bitext


def interrupted(monkeypatch, fit):
    """Sends Ctrl-C after the second step of the fit's loop. Returns the steps that it took."""
    steps, task = [], progress.task

    @contextmanager
    def watched(title, total=None):
        def count(done):
            steps.extend([title] * done)
            if len(steps) == 2:
                signal.raise_signal(signal.SIGINT)

        with task(title, total) as advance:
            if title == SVD:
                count(2)
            yield count if title in LOOPS else advance

    with monkeypatch.context() as patch:
        patch.setattr(progress, "task", watched)
        with pytest.raises(KeyboardInterrupt):
            fit()
    return len(steps)


@pytest.mark.parametrize("name", registry.MODELS)
def test_progress_goes_to_standard_error_as_verbose_says(name, capsys):
    model, X = with_input(name, max_iter=3)
    model.set_params(verbose=True).fit(X)
    out, err = capsys.readouterr()
    assert not out
    assert {*LOOPS, SVD} & set(err.splitlines())
    model.set_params(verbose=False).fit(X)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", registry.MODELS)
def test_ctrl_c_stops_a_fit_and_leaves_the_model_as_it_was(name, monkeypatch):
    model, X = with_input(name, max_iter=3)
    before = model.fit(X).transform(X)
    model.set_params(max_iter=1000, tol=0, random_state=1)
    assert interrupted(monkeypatch, lambda: model.fit(X)) == 2
    np.testing.assert_array_equal(model.transform(X), before)


@pytest.mark.parametrize(
    ("name", "X"),
    [*((name, WORDS) for name in RESUMING), ("corr-lda", VECTORS), ("gm-lda", VECTORS)],
)
def test_a_resumed_fit_equals_one_that_never_stopped(name, X, monkeypatch, tmp_path, capsys):
    whole, path = quick(name, max_iter=5, tol=0).fit(X), tmp_path / "checkpoint"
    model = quick(name, max_iter=5, tol=0)
    interrupted(monkeypatch, lambda: model.fit(X, checkpoint=path))
    model.set_params(verbose=True).fit(X, checkpoint=path, resume=True)
    assert "Going on after sweep 2" in capsys.readouterr().err
    np.testing.assert_equal(
        index_of(model).model.to_state()["fitted"], index_of(whole).model.to_state()["fitted"]
    )


@pytest.mark.parametrize("name", [name for name in OF_ITEMS if name not in RESUMING])
def test_another_model_refuses_a_checkpoint_and_names_those_that_take_one(name, tmp_path):
    assert "n_chains" not in quick(name).get_params()
    with pytest.raises(tg.InputError, match=f"^{name} keeps no checkpoint.*hlda.*pam"):
        quick(name).fit(WORDS, checkpoint=tmp_path / "checkpoint")


def test_a_checkpoint_from_before_a_setting_existed_resumes_with_its_default(tmp_path):
    path = tmp_path / "checkpoint"
    quick("lda", max_iter=2).fit_transform(WORDS, checkpoint=path, checkpoint_every=0)
    state = read_grove(path).to_state()
    del state["settings"]["eta"]
    write_grove(path, state)
    model = quick("lda", max_iter=2)
    with pytest.raises(tg.InputError, match=r"eta was auto and is 0\.5"):
        quick("lda", max_iter=2, eta=0.5).fit(WORDS, checkpoint=path, resume=True)
    assert len(model.fit(WORDS, checkpoint=path, resume=True).history_) == 2
