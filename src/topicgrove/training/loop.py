"""Repeat a model's step until it stops gaining, with progress and a history."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from statistics import fmean
from time import perf_counter
from typing import Any, Generic, TypeVar

from topicgrove import progress
from topicgrove.training.checkpoints import Checkpoints
from topicgrove.training.interrupts import Impatience, deferred

State = TypeVar("State")
Seen = TypeVar("Seen", contravariant=True)
Record = dict[str, float]

WINDOW = 10  # Sweeps whose mean log likelihood is compared with that of the sweeps before.


@dataclass(frozen=True)
class Callback(Generic[Seen]):
    """Looks at a fit after every so many sweeps, and ends it by returning True."""

    every: int
    is_done: Callable[[int, Seen], bool]  # Of the sweep's number and the state.

    def through(self, convert: Callable[[State], Seen]) -> "Callback[State]":
        """Return the same callback for a state that first has to be converted."""
        return Callback(self.every, lambda sweep, state: self.is_done(sweep, convert(state)))


@dataclass(frozen=True)
class Keep(Generic[Seen]):
    """How a fit's state goes into its checkpoints."""

    checkpoints: Checkpoints
    to_state: Callable[[Seen], Mapping[str, Any]]


def train(
    step: Callable[[State, int], tuple[State, Record]],
    state: State,
    *,
    max_iter: int,
    tol: float,
    window: int = WINDOW,
    callback: Callback[State] | None = None,
    keep: Keep[State] | None = None,
    title: str = "Sampling",
) -> tuple[State, list[Record]]:
    """Call `step(state, sweep)` for sweep = 1, 2, … and return the last state and the records.

    The records and `callback` alone decide when to stop; the `seconds` play no part in that. With
    `keep`, the state is saved at intervals and at Ctrl-C, and the count goes on from a saved one.
    """
    history: list[Record] = keep.checkpoints.history() if keep else []

    def save() -> bool:
        return keep is not None and keep.checkpoints.write(history, keep.to_state(state))

    try:
        with progress.task(title, max_iter) as advance, deferred() if keep else nullcontext():
            advance(len(history))
            while len(history) < max_iter and not has_converged(history, tol, window):
                began = perf_counter()
                state, record = step(state, len(history) + 1)
                history.append({"seconds": perf_counter() - began, **record})
                advance(1)
                if keep and keep.checkpoints.is_due():
                    save()
                if (
                    callback
                    and len(history) % callback.every == 0
                    and callback.is_done(len(history), state)
                ):
                    break
    except (KeyboardInterrupt, ConnectionError) as stop:  # A cluster is lost in `sweep` alone.
        if keep and not isinstance(stop, Impatience) and save():
            progress.note(f"{keep.checkpoints.path} holds {len(history):,} sweeps, for --resume.")
        raise
    if keep and keep.checkpoints.is_kept():  # What follows a long fit is long too.
        save()
    return state, history


def has_converged(history: Sequence[Record], tol: float, window: int = WINDOW) -> bool:
    """Return whether the last window's log likelihood gained at most `tol`, relatively."""
    if tol <= 0 or len(history) < 2 * window:
        return False
    values = [record["log_likelihood"] for record in history[-2 * window :]]
    before, now = fmean(values[:window]), fmean(values[window:])
    return now - before <= tol * abs(before)
