"""Run pure functions on threads, with results in the order of their arguments.

A step hands `Executor.sweep` the shards and one `Call` for each chain, and gets back opaque states
with the results. On threads those states are the arrays, and on a cluster they are futures.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from topicgrove import progress
from topicgrove.numerics import blas
from topicgrove.training.folding import Block, Fold, fold_here
from topicgrove.training.interrupts import interruptible

T = TypeVar("T")

_worker = threading.local()


Work = Callable[[int, Any, Any], tuple[Any, Any]]  # (index, shard, state) → (state, result)


class Call(NamedTuple):
    """One chain's sweep of all shards. Its functions are pure, and can be pickled."""

    states: Any  # One for each shard, or what the executor returned for them.
    work: Work
    combine: Callable[[list[Any]], Any]  # Makes one result of adjacent ones, before they travel.


class Executor(Protocol):
    """Threads or a cluster. Only an executor can look inside the states that it returns."""

    width: int  # The shards that it can sweep at once.

    @property
    def map(self) -> Callable[..., Iterable[Any]]:
        """A `map` for any work but sweeps. It runs on this machine's threads."""

    def sweep(self, shards: Sequence[Any], calls: Sequence[Call]) -> list[tuple[Any, list[Any]]]:
        """Return each call's new states, and results that cover the shards in order. Ctrl-C may end
        it, so a step calls it once, before it changes anything."""

    def look(self, shards: Sequence[Any], states: Any, function: Callable[..., T]) -> list[T]:
        """Return `function(shard, state)` for each shard."""

    def fetch(self, shards: Sequence[Any], states: Any) -> Sequence[Any]: ...

    def fold(self, fold: Fold, blocks: Iterable[Block]) -> Any:
        """Return the sum over the blocks."""


@dataclass
class Local:
    map: Callable[..., Iterable[Any]] = map
    width: int = 1

    def sweep(self, shards: Sequence[Any], calls: Sequence[Call]) -> list[tuple[Any, list[Any]]]:
        jobs = [(call, at) for call in calls for at in range(len(shards))]

        def run(call: Call, at: int) -> tuple[Any, Any]:
            return call.work(at, shards[at], call.states[at])

        with interruptible():
            done = list(self.map(run, *zip(*jobs, strict=True)))
        parts = (done[first : first + len(shards)] for first in range(0, len(done), len(shards)))
        return [(tuple(s for s, _ in part), [result for _, result in part]) for part in parts]

    def look(self, shards: Sequence[Any], states: Any, function: Callable[..., T]) -> list[T]:
        return list(self.map(lambda at: function(shards[at], states[at]), range(len(shards))))

    def fetch(self, shards: Sequence[Any], states: Any) -> Sequence[Any]:
        return states

    def fold(self, fold: Fold, blocks: Iterable[Block]) -> Any:
        return fold_here(fold, blocks, self.map, self.width)


def count_jobs(n_jobs: int | None) -> int:
    """Count the threads. As in scikit-learn, None is one, -1 all cores and -2 all but one."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + n_jobs)


@contextmanager
def threads(n_jobs: int) -> Iterator[Executor]:
    """Open a pool in which BLAS and OpenMP use one thread each, since their sums vary with threads.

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
            yield Local(pool.map, n_jobs)
        except KeyboardInterrupt:
            progress.note("Stopping. If a kernel is being compiled, that takes a moment.")
            raise
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def stop_if_cancelled() -> None:
    """Call this between kernels, which cannot be interrupted."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError
