"""The model that the server shows. Its file is the truth, and is read again whenever it changes."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

from topicgrove.data.edits import Edit
from topicgrove.errors import InputError
from topicgrove.library.stored_topics import log_entries
from topicgrove.queries.index import Index
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import FORMAT_VERSION, append_edits, read_grove
from topicgrove.storage.inputs import protect_model
from topicgrove.storage.locks import file_lock
from topicgrove.training.executor import count_jobs

T = TypeVar("T")

_MOST_RESULTS = 32


class Session:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self._index: Index | None = None
        self._version: str | None = None
        # What follows from the fitted model alone, and what follows from its edits too.
        self._lasting: dict[Hashable, Future[Any]] = {}
        self._passing: dict[Hashable, Future[Any]] = {}

    @property
    def version(self) -> str | None:
        """A name for the state of the file, or None before there is one."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"

    def index_if_any(self) -> Index | None:
        """Return the index, of which a caller without the lock may use only the items."""
        if (version := self.version) == self._version:
            return self._index
        with self._lock:
            if (version := self.version) not in (None, self._version):
                protect_model(self.path)
                index = Index.from_state(read_grove(self.path, lazy=True))
                index.n_jobs = count_jobs(-1)
                self._index, self._version, self._lasting, self._passing = index, version, {}, {}
            return self._index

    def index(self) -> Index:
        if (index := self.index_if_any()) is None:
            raise InputError("The first topics are not ready yet. Wait a moment.")
        return index

    @contextmanager
    def reading(self) -> Iterator[Index]:
        """Yield the index, which no edit changes meanwhile."""
        with self._lock:
            yield self.index()

    def result(self, key: Hashable, work: Callable[[Index], T], lasts: bool = False) -> T:
        """Return what slow work makes of the model, and keep it until the next edit or, if it
        `lasts`, the next sync. The work gets a copy of the index, so other requests go on."""
        with self.reading() as index:
            results = self._lasting if lasts else self._passing
            if is_new := key not in results:
                results[key], own = Future(), copy(index).succeed(index)
            future = results[key]
        if is_new:
            try:
                future.set_result(work(own))
            except Exception as error:
                del results[key]
                future.set_exception(error)
        return future.result()

    def recent(self, key: Hashable, work: Callable[[], T]) -> T:
        """Return what quick work makes, and keep a few such results until the next edit. The
        caller is `reading`."""
        if key not in self._passing:
            future = Future[T]()
            future.set_result(work())
            self._passing[key] = future
            if len(self._passing) > _MOST_RESULTS:
                del self._passing[next(iter(self._passing))]
        return self._passing[key].result()

    def forget_files(self) -> None:
        """Drop the results that depend on the photos' files, after those were changed."""
        with self._lock:
            self._lasting = {}

    def edit(self, change: Callable[[Index], Sequence[Edit]]) -> Sequence[Edit]:
        """Store the log of edits that `change` returns, and return it once it is on disk."""
        check_output(self.path, is_model=True)
        with file_lock(self.path), self.reading() as index:
            before, after = index.provenance.edits, tuple(change(index))
            is_current = index.provenance.file_format == FORMAT_VERSION
            if is_current and append_edits(self.path, log_entries(before, after)):
                index.set_edits(after)
                self._version, self._passing = self.version, {}
            else:
                from topicgrove.estimators.base import index_of
                from topicgrove.estimators.registry import editing

                with editing(self.path) as model:
                    index_of(model).set_edits(after)
            return after
