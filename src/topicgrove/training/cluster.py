"""Sweep shards on Dask's workers. Shards and their states stay there, and calls come and go.

Dask could rebuild a lost state only by replaying the whole fit. So the client keeps a copy of the
states from some sweeps ago, and the calls since. When a worker is lost, the shards are dealt anew
and those calls are replayed, which gives the same states.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from topicgrove import __version__, progress
from topicgrove.errors import InputError
from topicgrove.training.executor import Call, Executor, Work
from topicgrove.training.folding import Block, Fold, fold_there
from topicgrove.training.interrupts import deferred, raise_if_pending
from topicgrove.training.worker import as_task

T = TypeVar("T")

_MOST_CALLS = 20  # Before the states are copied again.
_MOST_LOSSES = 5  # In a row.
_PATIENCE = 60  # Seconds without any worker.
CONNECT_SECONDS = 10
_POLL = 0.5


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """Yield a client for an address. A given client stays open, and None stays None."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. In a clone of topicgrove, run `pip install ".[cluster]"`.'
        ) from None
    if isinstance(scheduler, Client):
        yield _checked(scheduler)
        return
    cure = "Give an address such as tcp://10.0.0.5:8786, or in Python a Dask client."
    if not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"The scheduler is {scheduler!r:.60}. {cure}")
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach the scheduler {scheduler!r:.80} ({error}). {cure}"
        ) from None
    log = logging.getLogger("distributed.client")  # It prints tracebacks of a lost scheduler.
    was_disabled, log.disabled = log.disabled, True
    try:
        with client:
            yield _checked(client)
    finally:
        log.disabled = was_disabled


def _checked(client: Any) -> Any:
    def installed() -> str:  # Sent by value, since a worker may lack the package.
        try:
            return __import__("topicgrove").__version__
        except ImportError:
            return "none"

    _threads_of(client)
    for address, found in client.run(installed, on_error="ignore").items():
        if found != __version__:
            raise InputError(
                f"The worker {address} has topicgrove {found}, and this is {__version__}. "
                "Install the same version on every worker."
            )
    return client


class _NoClusterError(ConnectionError):
    pass


def _threads_of(client: Any, waits: bool = True) -> list[str]:
    """Return a worker's address for each of its threads."""
    deadline = time.monotonic() + _PATIENCE * waits
    if not (workers := client.nthreads()) and waits:
        progress.note("Waiting for a worker to join the scheduler.")
    while not workers:
        if time.monotonic() >= deadline:
            raise _NoClusterError(f"The scheduler has had no worker for {_PATIENCE} seconds.")
        raise_if_pending()
        time.sleep(_POLL)
        workers = client.nthreads()
    return [address for address in sorted(workers) for _ in range(workers[address])]


class _Parcel:
    """An opaque wrapper, since Dask would look inside a tuple, a list or a dataclass."""

    def __init__(self, content: Any, results: Any = None) -> None:
        self.content, self.results = content, results


@dataclass(eq=False)
class _Held:
    """One chain's states: `calls` applied to `copy`. `futures` hold them, if `deal` is current."""

    copy: Sequence[Any]
    calls: list[Work] = field(default_factory=list)
    deal: int = 0
    futures: list[Any] = field(default_factory=list)  # [hand]


@dataclass(frozen=True)
class _Hand:
    """The shards of one thread of one worker."""

    address: str
    indices: range
    shards: list[Any]  # Futures.


class _WorkerLostError(Exception):
    pass


class Cluster:
    """An `Executor` for one set of shards. `map` runs here, on the local threads."""

    def __init__(self, client: Any, local: Executor) -> None:
        self._client, self._local, self.map = client, local, local.map
        self.width = len(_threads_of(client))
        self._hands: list[_Hand] = []
        self._deal = 0
        self._is_sweeping = False  # Only then may Ctrl-C end a wait, or a wait for workers begin.

    def sweep(self, shards: Sequence[Any], calls: Sequence[Call]) -> list[tuple[Any, list[Any]]]:
        inputs = [self._held(call.states) for call in calls]

        def attempt() -> list[tuple[Any, list[Any]]]:
            if len(inputs[0].calls) >= _MOST_CALLS:
                for held in inputs:
                    self._copy(held)
                if len(self._hands) < min(len(_threads_of(self._client)), len(shards)):
                    self._deal_out(shards)  # Workers have joined, and now nothing is replayed.
            started = []
            for held, call in zip(inputs, calls, strict=True):
                futures = self._submit(_sweep, self._placed(held), call.work, call.combine)
                after = _Held(held.copy, [*held.calls, call.work], self._deal, futures)
                started.append((after, self._each(_results, futures)))
            return [(after, self._gather(results)) for after, results in started]

        self._is_sweeping = True
        try:
            raise_if_pending()
            return self._surviving(shards, attempt)
        finally:
            self._is_sweeping = False

    def look(self, shards: Sequence[Any], states: Any, function: Callable[..., T]) -> list[T]:
        held = self._held(states)
        try:
            parts = self._surviving(
                shards, lambda: self._gather(self._submit(_look, self._placed(held), function))
            )
        except _NoClusterError:
            return self._local.look(shards, self._replayed(shards, held), function)
        return [result for part in parts for result in part]

    def fetch(self, shards: Sequence[Any], states: Any) -> Sequence[Any]:
        held = self._held(states)
        try:
            if held.calls:
                self._surviving(shards, lambda: self._copy(held))
        except _NoClusterError:
            return self._replayed(shards, held)
        return held.copy

    def fold(self, fold: Fold, blocks: Iterable[Block]) -> Any:
        def wait(future: Any) -> Any:
            while True:
                try:
                    return future.result(_POLL if not future.done() else None).content
                except TimeoutError:
                    _threads_of(self._client)
                except CancelledError:
                    raise _NoClusterError("The scheduler is gone.") from None

        return fold_there(fold, blocks, self._client, self.width, wait)

    def _replayed(self, shards: Sequence[Any], held: _Held) -> Sequence[Any]:
        def replay(work: Work, at: int) -> Any:
            return work(at, shards[at], held.copy[at])[0]

        if held.calls:
            progress.note(
                f"The cluster is gone, so {len(held.calls)} sweeps are repeated here to save them."
            )
        while held.calls:
            copy = list(self.map(partial(replay, held.calls[0]), range(len(shards))))
            held.copy, held.calls = copy, held.calls[1:]
        return held.copy

    def release(self) -> None:
        self._hands = []

    @staticmethod
    def _held(states: Any) -> _Held:
        return states if isinstance(states, _Held) else _Held(states)

    def _surviving(self, shards: Sequence[Any], attempt: Callable[[], T]) -> T:
        from distributed import KilledWorker

        for _ in range(_MOST_LOSSES):
            if self._client.status != "running":
                raise _NoClusterError("The scheduler is gone.")
            try:
                with deferred():  # Dask's finalisers would swallow Ctrl-C, or leave data behind.
                    if not self._hands:
                        self._deal_out(shards)
                    return attempt()
            except _NoClusterError:
                raise
            except (_WorkerLostError, CancelledError, KilledWorker, OSError):
                progress.note("A worker was lost. Its work is done again.")
                self._hands = []
                time.sleep(_POLL)
        raise _NoClusterError(f"Workers were lost {_MOST_LOSSES} times in a row. See their logs.")

    def _deal_out(self, shards: Sequence[Any]) -> None:
        addresses = _threads_of(self._client, waits=self._is_sweeping)
        count = min(len(addresses), len(shards))
        cuts = np.arange(count + 1) * len(shards) // count
        self._deal += 1
        self._hands = [
            _Hand(address, indices, [self._send(shards[at], address) for at in indices])
            for hand in range(count)
            for address in [addresses[hand * len(addresses) // count]]
            for indices in [range(cuts[hand], cuts[hand + 1])]
        ]

    def _placed(self, held: _Held) -> list[Any]:
        if held.deal != self._deal:
            futures = [
                self._send([held.copy[at] for at in hand.indices], hand.address)
                for hand in self._hands
            ]
            for work in held.calls:
                futures = self._submit(_sweep, futures, work, None)
            held.deal, held.futures = self._deal, futures
        return held.futures

    def _copy(self, held: _Held) -> None:
        held.copy = [state for part in self._gather(self._placed(held)) for state in part]
        held.calls = []

    def _send(self, content: Any, address: str) -> Any:
        self._heed_ctrl_c()
        try:
            return self._client.scatter(_Parcel(content), address, hash=False, timeout=2 * _POLL)
        except Exception:  # Dask has many ways to say that the worker has gone.
            self._check_workers([address])
            raise

    def _submit(self, task: Callable[..., _Parcel], states: list[Any], *call: Any) -> list[Any]:
        sent = self._send(call, self._hands[0].address)
        return [
            self._client.submit(
                task, sent, hand.indices.start, own, *hand.shards, workers=hand.address, pure=False
            )
            for hand, own in zip(self._hands, states, strict=True)
        ]

    def _each(self, task: Callable[[_Parcel], _Parcel], futures: list[Any]) -> list[Any]:
        pairs = zip(self._hands, futures, strict=True)
        return [self._client.submit(task, f, workers=h.address, pure=False) for h, f in pairs]

    def _gather(self, futures: list[Any]) -> list[Any]:
        contents = []
        for future in futures:
            while True:
                self._heed_ctrl_c()
                try:
                    contents.append(future.result(_POLL if not future.done() else None).content)
                    break
                except TimeoutError:
                    self._check_workers(hand.address for hand in self._hands)
        return contents

    def _heed_ctrl_c(self) -> None:
        if self._is_sweeping:
            raise_if_pending()

    def _check_workers(self, addresses: Iterable[str]) -> None:
        if not self._client.nthreads().keys() >= set(addresses):
            raise _WorkerLostError


def _sweep(call: _Parcel, first: int, states: _Parcel, *shards: _Parcel) -> _Parcel:
    (work, combine), pairs = call.content, zip(shards, states.content, strict=True)
    with as_task():
        swept = [work(at, shard.content, state) for at, (shard, state) in enumerate(pairs, first)]
        return _Parcel([state for state, _ in swept], combine and combine([r for _, r in swept]))


def _results(swept: _Parcel) -> _Parcel:
    return _Parcel(swept.results)


def _look(call: _Parcel, first: int, states: _Parcel, *shards: _Parcel) -> _Parcel:
    pairs = zip(shards, states.content, strict=True)
    return _Parcel([call.content[0](shard.content, state) for shard, state in pairs])
