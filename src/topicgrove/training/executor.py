"""Run pure functions on threads, with results in the order of their arguments."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from topicgrove.numerics import blas

T = TypeVar("T")

_worker = threading.local()


class Executor(Protocol):
    def map(self, function: Callable[..., T], /, *arguments: Iterable[Any]) -> Iterable[T]: ...


def count_jobs(n_jobs: int | None) -> int:
    """The number of threads. As in scikit-learn, -1 is all cores and -2 all but one."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


@contextmanager
def threads(n_jobs: int) -> Iterator[Executor]:
    """A pool in which BLAS and OpenMP use one thread each, since their sums vary with threads.

    Leaving the block, as Ctrl-C does, drops waiting work and ends running work at its next
    `stop_if_cancelled`.
    """
    cancelled = threading.Event()
    # Found once, here: listing the libraries while another thread imports one can deadlock.
    libraries = blas.libraries()
    openmp = libraries.select(user_api="openmp")

    def prepare() -> None:
        _worker.cancelled = cancelled
        openmp.limit(limits=1)  # OpenMP keeps this per thread.

    with libraries.limit(limits=1):
        pool = ThreadPoolExecutor(n_jobs, "topicgrove", prepare)
        try:
            yield pool
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def stop_if_cancelled() -> None:
    """Call this between kernels, which cannot be interrupted."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError
