"""What `duplicates`, `audit`, `sample` and `export` return. All fields are for users."""

from collections.abc import Iterator
from dataclasses import dataclass

from topicgrove.data.answers import FlatRecord, Row


@dataclass(frozen=True)
class DuplicateGroup:
    """Items that show or say the same."""

    kind: str  # The loosest that joins them: "exact", "copy" or "burst".
    keep: str
    ids: tuple[str, ...]  # The best first, which is `keep`.

    def rows(self) -> Iterator[Row]:
        for id in self.ids:
            yield {"id": id, "kind": self.kind, "keep": self.keep}


@dataclass(frozen=True)
class Finding(FlatRecord):
    """Something that may be wrong with an item. From a score of 0.5 on, it is likely."""

    id: str
    issue: str  # "label", "outlier", "leak", "blurry" or "dark".
    score: float
    suggested: str | None = None  # The label that fits better.
    label: str | None = None  # The item's own.
    duplicate: str | None = None  # Of a leak: the item in the other split.


@dataclass(frozen=True)
class Shift(FlatRecord):
    """A topic's share of one split's items, beside its share of the largest split's."""

    topic: int
    name: str
    split: str
    share: float
    reference: str
    reference_share: float
    z: float  # The difference, in standard errors.


@dataclass(frozen=True)
class SampledItem(FlatRecord):
    id: str
    topic: int  # Its leaf.


@dataclass(frozen=True)
class FileChange(FlatRecord):
    """What happens to one file."""

    id: str
    action: str  # Such as "move", "link", "copy" or "remove".
    file: str
    source: str | None = None  # Where it comes from.
