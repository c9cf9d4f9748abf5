"""The periods of time that have parameters of their own."""

import shlex
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.periods import LENGTHS, choose_length, periods, readable_periods
from topicgrove.errors import warn
from topicgrove.numerics.arrays import Doubles, Ints


@dataclass(frozen=True)
class Epochs:
    """The periods that hold fitted items. A static model has none."""

    length: str = "year"
    numbers: tuple[int, ...] = ()  # On the axis of time, where empty periods leave gaps.
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, items: Collection, length: str) -> Self:
        times = items.times or ()
        if not any(times):
            warn(
                f"{items.source} has no times, so its topics cannot change. Name their column "
                "with --time (in Python, `tg.read(…, time=COL)`)."
            )
            return cls()
        length = choose_length(times, _place(items)) if length == "auto" else length
        found = periods(times, _place(items), length)
        if undated := found.count(None):
            warn(f"{undated:,} of {len(items):,} items have no time. They count for all times.")
        numbers, names = zip(*sorted(set(filter(None, found))), strict=True)
        if len(numbers) == 1:
            warn(
                f"All of {items.source} is in {names[0]}, so its topics cannot change. "
                + _parting(times)
            )
        return cls(length, numbers, names)

    @property
    def times(self) -> Doubles:
        """Each epoch's place in time, from 0 to 1."""
        numbers = np.array(self.numbers, float)
        return (numbers - numbers[:1]) / max(np.ptp(numbers), 1) if len(numbers) else numbers

    def rows(self, items: Collection) -> Ints:
        """Return each item's row of the parameters: 0 without a readable time, else its nearest
        epoch's.

        A random walk's forecast is its last value, so later items are read with the last epoch.
        """
        if not self.numbers or not any(items.times or ()):
            return np.zeros(len(items), np.int32)
        found = readable_periods(items.times or (), self.length)
        numbers = np.array(self.numbers)
        nearest = np.searchsorted((numbers[1:] + numbers[:-1]) / 2, [(p or (0,))[0] for p in found])
        return np.where([p is None for p in found], 0, nearest + 1).astype(np.int32)

    def note_unread(self, items: Collection, rows: Ints, told: Container[str | None]) -> None:
        """Warn of times that `rows` could not read, but for those that the fit has `told` of."""
        pairs = enumerate(items.times or ()) if self.numbers else ()
        if unread := [(at, time) for at, time in pairs if time and not (rows[at] or time in told)]:
            at, time = unread[0]
            warn(
                f"{_place(items)(at)}: cannot read the time {time!r:.60} ({len(unread):,} such in "
                "all), so it is read with all times together. Write a year, a date with the year "
                "first such as 2024-05-31, or a Unix timestamp."
            )


def _parting(times: Sequence[str | None]) -> str:
    """Return how to get several epochs."""
    for length in reversed(LENGTHS):
        if len(set(readable_periods(times, length)) - {None}) > 1:
            return f"Give a shorter epoch: --set {shlex.quote(f'epoch_length={length}')}."
    return "Give --time a column whose dates differ."


def _place(items: Collection) -> Callable[[int], str]:
    return lambda row: f"{items.source}, item {items.ids[row]!r}"
