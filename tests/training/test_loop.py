"""The training loop and its stopping rule."""

import pytest

from topicgrove.training.loop import WINDOW, Callback, train


def run(likelihood, max_iter=100, tol=1e-3):
    def step(seen, sweep):
        return [*seen, sweep], {"log_likelihood": likelihood(sweep)}

    return train(step, [], max_iter=max_iter, tol=tol)


def test_every_sweep_gets_the_last_state_and_leaves_a_record():
    seen, history = run(lambda sweep: -1 / sweep, max_iter=3)
    assert seen == [1, 2, 3]
    assert [record["log_likelihood"] for record in history] == [-1, -1 / 2, -1 / 3]
    assert all(record.keys() == {"seconds", "log_likelihood"} for record in history)


@pytest.mark.parametrize(
    ("likelihood", "sweeps"),
    [
        (lambda sweep: -1000, 2 * WINDOW),
        (lambda sweep: 0, 2 * WINDOW),
        (lambda sweep: -1000 - sweep, 2 * WINDOW),
        (lambda sweep: -1000 + 50 * (-1) ** sweep, 2 * WINDOW),
        (lambda sweep: -1000 + 0.9 * sweep / WINDOW, 2 * WINDOW),
        (lambda sweep: -1000 + 1.1 * sweep / WINDOW, 100),
        (lambda sweep: -1000 + 20 * min(sweep, 30), 29 + 2 * WINDOW),
    ],
    ids=["flat", "zero", "falling", "noisy", "just under tol", "just over tol", "levelling off"],
)
def test_it_stops_when_a_window_gains_less_than_tol(likelihood, sweeps):
    assert len(run(likelihood)[1]) == sweeps


@pytest.mark.parametrize("max_iter", [0, 50])
def test_a_tol_of_zero_runs_every_sweep(max_iter):
    assert len(run(lambda sweep: -1000, max_iter, tol=0)[1]) == max_iter


@pytest.mark.parametrize(("last", "looks"), [(6, [3, 6]), (None, [3, 6, 9])])
def test_a_callback_looks_after_every_few_sweeps_and_may_end_the_run(last, looks):
    seen = []

    def step(total, sweep):
        return total + 1, {"log_likelihood": 0}

    def is_done(sweep, text):
        seen.append((sweep, text))
        return sweep == last

    total, history = train(
        step, 100, max_iter=10, tol=0, callback=Callback(3, is_done).through(str)
    )
    assert seen == [(sweep, str(100 + sweep)) for sweep in looks]
    assert total - 100 == len(history) == (last or 10)
