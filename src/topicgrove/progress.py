"""Progress bars and notes on standard error. They are silent outside a `shown()` block."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from rich.console import Console

Listener = Callable[[str, int, int | None], None]  # Gets a task, its finished steps and all.

_console: ContextVar["Console | None"] = ContextVar("console", default=None)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reported(listener: Listener) -> Iterator[None]:
    """Tell a listener of all tasks in a block, in place of showing them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def shown(wanted: bool | Literal["auto"] = True) -> Iterator[None]:
    """Show or hide progress in a block. "auto" shows it on a terminal, or if it is shown now."""
    from rich.console import Console

    console = _console.get() or Console(stderr=True, markup=False, emoji=False, highlight=False)
    if wanted == "auto":
        wanted = _console.get() is not None or console.is_terminal
    token = _console.set(console if wanted else None)
    try:
        yield
    finally:
        _console.reset(token)


def note(message: str) -> None:
    """Print one line, if progress is shown."""
    if console := _console.get():
        console.print(message, soft_wrap=True)


def noter() -> Callable[[str], None]:
    """`note` as it works here and now, for other threads to call."""
    context = copy_context()
    return lambda message: context.run(note, message)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar with the time left. Yields a function, safe in any thread, that adds finished steps.

    Where standard error is no terminal, the description is printed once instead.
    """
    if listener := _listener.get():
        listener(description, done := 0, total)

        def advance(steps: int) -> None:
            nonlocal done
            listener(description, done := done + steps, total)

        yield advance
        return
    console = _console.get()
    if console is None or not (console.is_terminal or console.is_jupyter):
        note(description)
        yield lambda steps: None
        return

    from rich import progress

    columns: list[progress.ProgressColumn | str] = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
    ]
    if total is not None:
        columns += [progress.MofNCompleteColumn(), progress.TimeRemainingColumn(), "left"]
    with progress.Progress(*columns, console=console, transient=True) as bar:
        row = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(row, steps)
