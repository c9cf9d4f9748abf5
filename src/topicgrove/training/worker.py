"""How a task runs on one of Dask's workers."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from topicgrove.numerics.blas import one_thread

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # Parameters of glibc's `mallopt`.


@contextmanager
def as_task() -> Iterator[None]:
    """Use one thread of BLAS, and keep freed memory until the task ends.

    Dask tells glibc to hand all freed memory back at once. Every temporary array then has its pages
    mapped anew, which doubles the time of our tasks.
    """
    usual = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    mallopt = usual.isdigit() and os.name == "posix" and getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt:
        mallopt(_TRIM_THRESHOLD, 2**28)
        mallopt(_MMAP_THRESHOLD, 2**25)
    try:
        with one_thread():
            yield
    finally:
        if mallopt:
            mallopt(_TRIM_THRESHOLD, int(usual))
            mallopt(_MMAP_THRESHOLD, 2**17)


def import_ahead(client: Any, module: str) -> None:
    """Let the workers import a module while they wait for their first tasks."""
    from distributed import fire_and_forget

    for address in client.nthreads():
        task = client.submit(_import, module, workers=address, allow_other_workers=True, pure=False)
        fire_and_forget(task)


def _import(module: str) -> None:
    import_module(module)
