"""The thread pool: order, pinned libraries, and leaving it early."""

import threading
from concurrent.futures import CancelledError

import pytest
import sklearn.cluster  # noqa: F401  (loads BLAS and OpenMP)
from threadpoolctl import threadpool_info, threadpool_limits

from topicgrove.training.executor import count_jobs, stop_if_cancelled, threads

PATIENCE = 60  # Seconds after which a test fails rather than hangs.


def test_results_keep_their_order_when_later_work_ends_first():
    second_done = threading.Event()

    def work(number):
        if number == 1:
            assert second_done.wait(PATIENCE)
        second_done.set()
        return number

    with threads(2) as executor:
        assert list(executor.map(work, [1, 2])) == [1, 2]


def test_libraries_use_one_thread_inside_and_get_theirs_back():
    def in_use(_=None):
        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = in_use()
        with threads(2) as executor:
            assert [in_use(), *executor.map(in_use, range(4))] == [{1}] * 5
        assert in_use() == before


def test_ctrl_c_ends_running_work_and_drops_waiting_work():
    begun, started, ended = threading.Event(), [], []

    def work(number):
        started.append(number)
        begun.set()
        try:
            for _ in range(PATIENCE * 100):
                stop_if_cancelled()
                threading.Event().wait(0.01)
        except CancelledError:
            ended.append(number)

    def interrupted():
        with threads(1) as executor:
            executor.map(work, range(5))
            begun.wait(PATIENCE)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert started == ended == [0]
    with threads(1) as executor:
        assert list(executor.map(lambda _: stop_if_cancelled(), [0])) == [None]


def test_jobs_count_as_in_scikit_learn(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(6)), raising=False)
    assert [count_jobs(n) for n in (3, 9, -1, -2, -50, None)] == [3, 9, 6, 5, 1, 1]
