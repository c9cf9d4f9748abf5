"""Repeat a model's step until it stops gaining, with progress and a history."""

from collections.abc import Callable, Sequence
from statistics import fmean
from time import perf_counter
from typing import TypeVar

from topicgrove import progress

State = TypeVar("State")
Record = dict[str, float]

WINDOW = 10  # Sweeps whose mean log likelihood is compared with that of the sweeps before.


def train(
    step: Callable[[State, int], tuple[State, Record]], state: State, *, max_iter: int, tol: float
) -> tuple[State, list[Record]]:
    """Call `step(state, sweep)` for sweep = 1, 2, … and return the last state and the records.

    The records alone decide when to stop; their `seconds` play no part in that.
    """
    history: list[Record] = []
    with progress.task("Sampling", max_iter) as advance:
        while len(history) < max_iter and not has_converged(history, tol):
            began = perf_counter()
            state, record = step(state, len(history) + 1)
            history.append({"seconds": perf_counter() - began, **record})
            advance(1)
    return state, history


def has_converged(history: Sequence[Record], tol: float) -> bool:
    """Whether the last window's log likelihood is less than `tol` (relative) above the previous."""
    if tol <= 0 or len(history) < 2 * WINDOW:
        return False
    values = [record["log_likelihood"] for record in history[-2 * WINDOW :]]
    before, now = fmean(values[:WINDOW]), fmean(values[WINDOW:])
    return now - before <= tol * abs(before)
