"""The changes that a person makes to a model's topics. A model keeps them in order, as a log."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from topicgrove.data.answers import Row
from topicgrove.errors import InputError

Name = TypeVar("Name", str, str | None)
Pairs = tuple[tuple[int, int], ...]
Moves = tuple[tuple[int, tuple[int, ...]], ...]  # Leaves, each with the rows of its new items.

KINDS = ("rename", "merge", "split", "move", "attach", "new", "hide", "show")


@dataclass(frozen=True)
class Edit:
    """One change with all its effects, which happen in the order of the fields.

    The effects were worked out when the change was made, so replaying them needs no model.
    """

    kind: str
    topics: tuple[int, ...]  # Those that the person gave.
    summary: str
    created: tuple[tuple[int, int, str], ...] = ()  # Each with its parent and its name.
    named: tuple[tuple[int, str], ...] = ()  # With a name that the person chose.
    emptied: Pairs = ()  # A topic's own items go to a leaf.
    attached: Pairs = ()  # A topic gets another parent.
    absorbed: Pairs = ()  # A topic's items and children go to another, and it is gone.
    moved: Moves = ()
    followed: Moves = ()  # Items that came later, and resemble the moved ones.

    @classmethod
    def rename(cls, topic: int, name: str) -> "Edit":
        return cls("rename", (topic,), f"rename #{topic} to {name}", named=((topic, name),))


@dataclass(frozen=True)
class EditRecord:
    """An entry of the log. All fields are for users."""

    number: int  # From 1.
    edit: str  # Its kind, such as "merge".
    topics: tuple[int, ...]  # The topics that it made or, if it made none, those that it names.
    summary: str

    @classmethod
    def of(cls, number: int, edit: Edit) -> "EditRecord":
        made = [topic for topic, _, _ in edit.created] if edit.kind in ("new", "split") else ()
        topics = tuple(made[: 1 if edit.kind == "new" else None]) or edit.topics
        return cls(number, edit.kind, topics, edit.summary)

    def rows(self) -> Iterator[Row]:
        yield vars(self) | {"topics": " ".join(map(str, self.topics))}


def checked_topic(given: Any, topics: int | Container[int]) -> int:
    """`topics` has the ids that there are, or is their number where they have no gaps."""
    known = range(topics) if isinstance(topics, int) else topics
    if isinstance(given, bool) or not hasattr(given, "__index__") or int(given) not in known:
        cure = "Give one that `topics` lists."
        if isinstance(known, range):
            cure = f"Give a whole number from 0 to {len(known) - 1:,}."
        raise InputError(f"The topic's id is {given!r:.60}. {cure}")
    return int(given)


def checked_name(name: Any) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= 200:
        raise InputError(f"The name is {name!r:.60}. Give a text of 1 to 200 characters.")
    return name.strip()


def given_names(edits: Iterable[Edit]) -> dict[int, str]:
    """Return the latest name that a person gave each topic."""
    return {topic: name for edit in edits for topic, name in edit.named}


def renamed(names: Sequence[Name], edits: Iterable[Edit]) -> list[Name]:
    """Return the topics' names after these edits."""
    given = given_names(edits)
    return [given.get(topic, name) for topic, name in enumerate(names)]


def only_rename(edits: Iterable[Edit]) -> bool:
    return all(edit.kind == "rename" for edit in edits)
