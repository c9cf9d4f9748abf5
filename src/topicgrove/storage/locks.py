"""Make writers take turns, across processes. The system frees the lock of one that is killed."""

import hashlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from topicgrove import progress
from topicgrove.data.text import printable
from topicgrove.storage.paths import StrPath, resolved

_PATIENCE = 1.0  # Seconds, before the user is told of the wait.

_held: set[tuple[int, Path]] = set()  # With the thread that holds each.


def file_lock(path: StrPath) -> AbstractContextManager[bool]:
    """Hold this from reading a file to writing it back, however long that takes."""
    target = resolved(path)
    digest = hashlib.sha256(os.fsencode(target.name.casefold())).hexdigest()[:16]
    return _lock(target.with_name(f".topicgrove-{digest}.lock"), target)


def folder_lock(folder: Path) -> AbstractContextManager[bool]:
    """Hold this briefly, while files in the folder are replaced. No lock is taken inside it."""
    return _lock(folder / ".topicgrove.lock", folder)


@contextmanager
def _lock(path: Path, subject: Path) -> Iterator[bool]:
    """Yield whether the lock was taken here. A thread that holds it already goes straight on."""
    from filelock import FileLock, Timeout

    if (key := (threading.get_ident(), path)) in _held:
        yield False
        return
    lock = FileLock(path, mode=0o666)  # A library may have several users.
    try:
        lock.acquire(timeout=_PATIENCE)
    except Timeout:
        progress.note(f"Waiting for another command, which is changing {printable(str(subject))}.")
        lock.acquire()
    try:
        _held.add(key)
        with _exiting_on_sigterm():
            yield True
    finally:
        _held.discard(key)
        # No file is left among the photos. A waiter sees that its file is gone, and opens anew.
        with suppress(OSError):
            path.unlink()
        lock.release()


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Let `finally` blocks clean up where SIGTERM would end the process at once."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
