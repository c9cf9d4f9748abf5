"""BLAS and OpenMP on one thread, since their sums vary with their threads."""

import sys
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


def one_thread() -> Any:
    """Return a context in which BLAS and OpenMP use one thread."""
    return libraries().limit(limits=1)


def libraries() -> ThreadpoolController:
    return _found(len(sys.modules))


@lru_cache(maxsize=1)
def _found(n_modules: int) -> ThreadpoolController:
    """Find the libraries. That takes longer than a small fit, and only imports change them."""
    return ThreadpoolController()
