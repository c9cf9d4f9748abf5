"""What `list_items` and `topic_shares` return. All fields are for users."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from topicgrove.data.answers import FlatRecord, Row


@dataclass(frozen=True)
class ItemReport:
    """A fitted item and its leaf, which in a list is its largest topic and its whole path.

    A score is None where the item lacks what it takes.
    """

    id: str
    path: tuple[int, ...]
    name: str  # Of the leaf.
    fit: float | None  # The cosine with the leaf's other items.
    agreement: float | None  # Of its words with its picture, from 0 to 1.
    tags: tuple[str, ...]
    picture: str | None
    label: str | None
    time: str | None
    place: str | None = field(default=None, kw_only=True)  # Such as "Rome, Italy".
    event: str | None = field(default=None, kw_only=True)
    share: float | None = field(default=None, kw_only=True)  # Of the topic asked for, in a list.
    text: str | None = field(default=None, kw_only=True)  # The passage that shows the topic best.

    def rows(self) -> Iterator[Row]:
        flat = {"path": "/".join(map(str, self.path)), "tags": "; ".join(self.tags)}
        cells = {"id": self.id, "topic": self.path[-1], **vars(self), **flat}
        facets = {key: cells.pop(key) for key in ("place", "event", "share", "text")}
        yield cells | facets


@dataclass(frozen=True)
class ShotReport(ItemReport):
    """An item among shots, with its file and its times in seconds; None for any other item."""

    video: str | None
    start: float | None
    end: float | None


@dataclass(frozen=True)
class Share(FlatRecord):
    """A topic's share of one group's items, or their mean proportion of it, with a 95% interval."""

    group: str
    position: int | None  # Of a period on the time axis, where empty periods leave gaps.
    items: int  # In the group.
    topic: int
    name: str
    share: float
    low: float
    high: float
