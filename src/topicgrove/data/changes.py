"""What a sync did to an item."""

from collections.abc import Iterator
from dataclasses import dataclass

from topicgrove.data.answers import Row


@dataclass(frozen=True)
class Change:
    """All fields are for users."""

    id: str
    change: str  # "added", "removed", "moved" or "changed".
    previous: str | None = None  # The id that a moved item had.

    def rows(self) -> Iterator[Row]:
        yield dict(vars(self))
