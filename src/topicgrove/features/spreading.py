"""Describe pictures on a cluster's workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def spread_over(client: Any) -> Iterator[None]:
    """Within this block, passes over pictures use this Dask client, unless it is None."""
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
