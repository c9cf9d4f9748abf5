"""How many threads decode a video, for callers that have a number of jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MOST = 16  # FFmpeg advises against more.
decoding_threads = ContextVar("decoding_threads", default=0)  # 0 lets FFmpeg use all cores.


@contextmanager
def decoding_jobs(n_jobs: object) -> Iterator[None]:
    """Limit the threads within a block. Anything but a positive number changes nothing."""
    jobs = n_jobs if isinstance(n_jobs, int) and n_jobs > 0 else decoding_threads.get()
    token = decoding_threads.set(min(jobs, _MOST))
    try:
        yield
    finally:
        decoding_threads.reset(token)
