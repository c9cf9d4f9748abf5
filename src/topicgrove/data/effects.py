"""What `effects` and `table` return. All fields are for users."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from topicgrove.data.answers import FlatRecord, Row


@dataclass(frozen=True)
class Effect(FlatRecord):
    """How one term of a formula changes a topic's share, with a 95% interval.

    `q` is the p-value after Benjamini and Hochberg's correction for testing this term in all
    topics. The last five are None where one cluster alone decides the term.
    """

    topic: int
    name: str
    term: str
    estimate: float
    error: float | None
    low: float | None
    high: float | None
    p: float | None
    q: float | None


@dataclass(frozen=True)
class Prediction(FlatRecord):
    """A topic's expected share in a `group` at one `value` of a variable, with a 95% interval."""

    topic: int
    name: str
    group: str
    variable: str
    value: float
    share: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class TableRow:
    """An item or a document, with its source's `columns`, its largest topic and all `shares`."""

    id: str
    columns: Mapping[str, Any]
    topic: int | None  # None where it has no share of any shown topic.
    name: str | None
    shares: Mapping[str, float | None]  # By headings such as "topic_3_war_army_enemy".

    def rows(self) -> Iterator[Row]:
        yield {"id": self.id, **self.columns, "topic": self.topic, "name": self.name, **self.shares}
