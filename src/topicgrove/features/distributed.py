"""Describe pictures on a cluster's workers, each of which does what a thread does.

The codebooks are learned where the fit runs, and go to each worker once a pass. Each worker loads
an encoder once, and checks int8 on its own processor. A lost worker's tasks run again elsewhere.
After Ctrl-C, a worker finishes the task that it has begun.
"""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from topicgrove.data.text import printable
from topicgrove.errors import InputError
from topicgrove.features.extract import BATCH, Describer, Descriptors, describe_files
from topicgrove.readers.locations import Pictures, picture_exists
from topicgrove.storage.cache import DiskCache

T = TypeVar("T")

MOST_BATCHES = 32  # In one task. Each task opens its archive anew, but cannot be stopped midway.
TASKS_PER_THREAD = 4  # In flight.

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def spread_over(client: Any) -> Iterator[None]:
    """Within this block, passes over pictures use this Dask client, unless it is None."""
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)


def current_client() -> Any:
    return _client.get()


@dataclass(frozen=True)
class _Job(Generic[T]):
    """The arguments that all tasks of a pass share."""

    describers: Sequence[Describer]
    keep: Callable[[list[Descriptors]], T]
    cached: bool


class _Failure(NamedTuple):
    reason: str
    exists: bool  # For the worker.


def describe_on_workers(
    client: Any,
    paths: Sequence[Path],
    describers: Sequence[Describer],
    keep: Callable[[list[Descriptors]], T],
    refuse: Callable[[int, str], None],
    *,
    cached: bool,
    advance: Callable[[int], None],
) -> dict[int, T]:
    """Run `describe_files` on workers, in the same batches. `keep` and describers are pickled."""
    if not paths:
        return {}
    order, window = Pictures(paths).order, _window(client)
    size = BATCH * min(max(len(paths) // (BATCH * window), 1), MOST_BATCHES)
    # As a task's result, the job reaches each worker once and, unlike scattered data, outlives any.
    job = client.submit(pickle.loads, pickle.dumps(_Job(describers, keep, cached)), pure=False)
    results: dict[int, T] = {}
    pending: deque[tuple[list[int], Any]] = deque()

    def collect(leave: int) -> None:
        while len(pending) > leave:
            positions, future = pending[0]
            kept, failures = _result(future, paths[positions[0]])
            pending.popleft()
            results.update({positions[at]: result for at, result in kept.items()})
            for at, failure in failures.items():
                if not failure.exists:
                    _check_absent(paths[positions[at]])
                refuse(positions[at], failure.reason)
            advance(len(positions))

    try:
        for start in range(0, len(order), size):
            positions = order[start : start + size]
            names = [os.fspath(paths[at].absolute()) for at in positions]
            is_late = start + window * size >= len(order)
            pending.append((positions, client.submit(_describe, job, names, is_late, pure=False)))
            window = _window(client)  # Workers may come and go.
            collect(leave=window - 1)
        collect(leave=0)
    finally:
        client.cancel([*(future for _, future in pending), job])
    return dict(sorted(results.items()))


def _window(client: Any) -> int:
    return TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)


def _result(future: Any, first: Path) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        raise InputError(
            f"One worker after another died on the pictures from {printable(str(first))} on. "
            "See the workers' logs, and give them more memory."
        ) from None


def _check_absent(path: Path) -> None:
    if picture_exists(Path(), str(path)):
        raise InputError(
            f"{printable(str(path.absolute()))} exists here, but a worker cannot see it. Put the "
            "pictures on a path that all workers share, or leave out --scheduler."
        )


def _describe(
    job: _Job[T], names: list[str], is_late: bool
) -> tuple[dict[int, T], dict[int, _Failure]]:
    """Describe one task's pictures. Tasks late in a pass trim their worker's cache."""
    cache = _worker_cache() if job.cached else None
    failures = {}

    def refuse(at: int, reason: str) -> None:
        failures[at] = _Failure(reason, picture_exists(Path(), names[at]))

    paths = list(map(Path, names))
    kept = describe_files(
        paths, job.describers, job.keep, refuse, cache=cache, n_jobs=1, advance=lambda steps: None
    )
    if cache and is_late:
        cache.trim()
    return kept, failures


@lru_cache(maxsize=1)
def _worker_cache() -> DiskCache | None:
    """Return the worker's cache. All tasks share it, since it counts what was written."""
    return DiskCache.from_environment()
