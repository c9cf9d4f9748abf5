"""Topics that know how they go with the others, with the classes, and how they change.

All fields are for users.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from topicgrove.data.topics import Topic, TopicList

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


def regrouped(topics: TopicList, edited: TopicList, heirs: Sequence[int]) -> TopicList:
    """Give the `edited` topics the further fields of the fit's `topics`.

    A merged topic has the strongest links of its parts, the sums of their shares over time and of
    their strengths, and the words over time and the class of the first.
    """

    def links(id: int, parts: Iterable[Links]) -> Links:
        weakest_first = sorted(chain(*parts), key=lambda link: abs(link[1]))
        strongest = {heirs[other]: value for other, value in weakest_first}
        kept = (link for link in strongest.items() if link[0] != id and link[0] in edited)
        return sorted(kept, key=lambda link: -abs(link[1]))

    def moment(id: int, parts: Sequence[Moment]) -> Moment:
        sums: dict[str, Any] = {
            key: sum(vars(each)[key] for each in parts) for key in ("share", "low", "high")
        }
        return replace(parts[0], **sums, links=links(id, (each.links for each in parts)))

    def extended(topic: Topic) -> Topic:
        first = topics[topic.id]
        parts: list[Any] = [first, *(t for t in topics if heirs[t.id] == topic.id != t.id)]
        fields = dict(vars(topic))
        if isinstance(first, RelatedTopic):
            moments = zip(*(part.trend for part in parts), strict=True)
            fields["trend"] = [moment(topic.id, each) for each in moments]
            fields["links"] = links(topic.id, (part.links for part in parts))
        elif isinstance(first, CommonTopic):
            fields["labels"] = _summed((label, x) for part in parts for label, x in part.labels)
        elif isinstance(first, LayeredTopic):
            sums = _summed(((id, share), x) for part in parts for id, share, x in part.supers)
            fields["supers"] = sorted(((*key, x) for key, x in sums), key=lambda s: -s[1] * s[2])
        return replace(first, **fields)

    return TopicList(map(extended, edited), edited.mode)


def _summed(pairs: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
    """Return each key once, with the sum of its values, the largest first."""
    sums: dict[Any, float] = defaultdict(float)
    for key, value in pairs:
        sums[key] += value
    return sorted(sums.items(), key=lambda pair: -pair[1])
