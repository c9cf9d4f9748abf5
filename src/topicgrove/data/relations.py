"""Topics that know how they go with the others, with the classes, and how they change.

All fields are for users.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from topicgrove.data.topics import Topic

Links = list[tuple[int, float]]  # Other topics with their partial correlations, strongest first.


@dataclass(frozen=True)
class Moment:
    """A topic in one epoch. Its share is smoothed over time, and has a 95% interval."""

    epoch: str
    position: int  # On the axis of time, where empty epochs leave gaps.
    items: int  # In the epoch.
    share: float
    low: float
    high: float
    top: Mapping[str, list[tuple[str, float]]]
    links: Links


@dataclass(frozen=True)
class RelatedTopic(Topic):
    links: Links
    trend: list[Moment]  # Empty in a model that does not change.


@dataclass(frozen=True)
class SubTopic(Topic):
    label: str  # The class whose harmonium has it.


@dataclass(frozen=True)
class CommonTopic(Topic):
    labels: list[tuple[str, float]]  # Its mean strength in each class, the largest first.


@dataclass(frozen=True)
class LayeredTopic(Topic):
    supers: list[tuple[int, float, float]]
    """The super-topics that use it, the main one first: each one's number and expected share of an
    item, and this topic's expected share of it."""
