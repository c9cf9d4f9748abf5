"""The changes that a person makes to a model's topics. A model keeps them in order, as a log."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from topicgrove.errors import InputError

Name = TypeVar("Name", str, str | None)


class Rename(NamedTuple):
    topic: int
    name: str

    @classmethod
    def checked(cls, topic: Any, name: Any, n_topics: int) -> "Rename":
        topic = checked_topic(topic, n_topics)
        if not isinstance(name, str) or not 0 < len(name.strip()) <= 200:
            raise InputError(f"The name is {name!r:.60}. Give a text of 1 to 200 characters.")
        return cls(topic, name.strip())

    def to_state(self) -> dict[str, Any]:
        return {"edit": "rename", **self._asdict()}


def checked_topic(given: Any, n_topics: int) -> int:
    if isinstance(given, bool) or not hasattr(given, "__index__") or not 0 <= given < n_topics:
        raise InputError(
            f"The topic's id is {given!r:.60}. Give a whole number from 0 to {n_topics - 1:,}."
        )
    return int(given)


def renamed(names: Sequence[Name], edits: Iterable[Rename]) -> list[Name]:
    """Return the topics' names after these edits."""
    given = dict(edits)
    return [given.get(topic, name) for topic, name in enumerate(names)]
