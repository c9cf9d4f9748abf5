"""BLAS and OpenMP on one thread, since their sums vary with their threads."""

import sys
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> Any:
    """A context manager."""
    return libraries().limit(limits=1)


def libraries() -> ThreadpoolController:
    return _found(len(sys.modules))


@lru_cache(maxsize=1)
def _found(n_modules: int) -> ThreadpoolController:
    """The search takes longer than a small fit, and only an import changes what it finds."""
    return ThreadpoolController()
