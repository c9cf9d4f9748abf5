"""Hold Ctrl-C back while a step changes its state, so that a checkpoint finds that whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class Impatience(KeyboardInterrupt):
    """A second Ctrl-C, which may have left the state half changed."""


@dataclass
class _Gate:
    is_open: bool = False
    is_pending: bool = False


_gate: _Gate | None = None  # Signals reach the main thread alone.


@contextmanager
def deferred() -> Iterator[None]:
    """Hold a first Ctrl-C back until `interruptible`, or until this block ends."""
    global _gate
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (is_usual and _is_main()):
        yield
        return
    _gate = gate = _Gate()

    def handle(*_: object) -> None:
        was_pending, gate.is_pending = gate.is_pending, True  # A finaliser may swallow the error.
        if gate.is_open:
            raise KeyboardInterrupt
        if was_pending:
            raise Impatience

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        _gate = None
    if gate.is_pending:
        raise KeyboardInterrupt


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C end the long part of a step, before which the step must change nothing."""
    if (gate := _gate) is None or not _is_main():
        yield
        return
    gate.is_open = True
    try:
        if gate.is_pending:
            raise KeyboardInterrupt
        yield
    finally:
        gate.is_open = False


def raise_if_pending() -> None:
    """Raise a held-back Ctrl-C, for a step that waits in code which it must not break into."""
    with interruptible():
        pass


def _is_main() -> bool:
    return threading.current_thread() is threading.main_thread()
