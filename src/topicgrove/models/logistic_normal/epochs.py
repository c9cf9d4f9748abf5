"""The periods of time that have parameters of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.periods import choose_length, periods
from topicgrove.errors import warn
from topicgrove.models.logistic_normal.state import Doubles, Ints


@dataclass(frozen=True)
class Epochs:
    """Only periods that hold fitted items. A static model has none."""

    length: str = "year"
    numbers: tuple[int, ...] = ()  # On the axis of time, where empty periods leave gaps.
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, items: Collection, length: str) -> Self:
        times = items.times or ()
        if not any(times):
            warn(
                f"{items.source} has no times, so its topics cannot change. Name their column "
                "with --time."
            )
            return cls()
        length = choose_length(times, _place(items)) if length == "auto" else length
        found = periods(times, _place(items), length)
        if undated := found.count(None):
            warn(f"{undated:,} of {len(items):,} items have no time. They count for all times.")
        numbers, names = zip(*sorted(set(filter(None, found))), strict=True)
        if len(numbers) == 1:
            warn(f"All of {items.source} is in {names[0]}. Give a shorter one: --set epoch=month.")
        return cls(length, numbers, names)

    @property
    def times(self) -> Doubles:
        """From 0 to 1."""
        numbers = np.array(self.numbers, float)
        return (numbers - numbers[:1]) / max(np.ptp(numbers), 1) if len(numbers) else numbers

    def rows(self, items: Collection) -> Ints:
        """Each item's row of the parameters: 0 without a time, and else its nearest epoch's.

        A random walk's forecast is its last value, so later items are read with the last epoch.
        """
        if not self.numbers or not any(items.times or ()):
            return np.zeros(len(items), np.int32)
        found = periods(items.times or (), _place(items), self.length)
        numbers = np.array(self.numbers)
        nearest = np.searchsorted((numbers[1:] + numbers[:-1]) / 2, [(p or (0,))[0] for p in found])
        return np.where([p is None for p in found], 0, nearest + 1).astype(np.int32)


def _place(items: Collection) -> Callable[[int], str]:
    return lambda row: f"{items.source}, item {items.ids[row]!r}"
