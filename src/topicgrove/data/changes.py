"""What a sync did to an item."""

from dataclasses import dataclass

from topicgrove.data.answers import FlatRecord


@dataclass(frozen=True)
class Change(FlatRecord):
    """All fields are for users."""

    id: str
    change: str  # "added", "removed", "moved" or "changed".
    previous: str | None = None  # The id that a moved item had.
