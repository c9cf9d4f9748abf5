"""How many threads decode a video, for callers that have a number of jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MOST = 16  # FFmpeg advises against more.
_threads = ContextVar("decoding_threads", default=0)


def decoding_threads() -> int:
    """0 lets FFmpeg use all cores."""
    return _threads.get()


@contextmanager
def decoding_jobs(n_jobs: object) -> Iterator[None]:
    """Limit the threads within a block. Anything but a positive number changes nothing."""
    wanted = min(n_jobs, _MOST) if isinstance(n_jobs, int) and n_jobs > 0 else _threads.get()
    token = _threads.set(wanted)
    try:
        yield
    finally:
        _threads.reset(token)
