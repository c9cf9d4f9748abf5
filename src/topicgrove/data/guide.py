"""A guide: the topics that a user asks for, as an outline of headings."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Heading(NamedTuple):
    name: str
    parent: int  # A position in the guide, before this one's; -1 at the top.
    seeds: tuple[str, ...] = ()  # Words or phrases, beside the name.
    exact: bool = (
        False  # Whether it stands for one of the items' own keywords, and nothing like it.
    )


Guide = Sequence[Heading]
GuideLike = str | os.PathLike[str] | Sequence[str] | Mapping[str, Any] | None  # As users give it.


def lineage(guide: Guide, heading: int) -> list[int]:
    """Return the headings from the top down to this one."""
    return [*lineage(guide, guide[heading].parent), heading] if heading >= 0 else []


def full_name(guide: Guide, heading: int) -> str:
    return " > ".join(guide[each].name for each in lineage(guide, heading))


def outcome(guide: Guide, topics: Mapping[int, int]) -> list[dict[str, Any]] | None:
    """Return what a model's settings keep of a guide. `topics` has the topic of each supported
    heading."""
    return [
        {"heading": full_name(guide, at), "name": heading.name, "topic": topics.get(at)}
        for at, heading in enumerate(guide)
    ] or None


def guided_names(settings: Mapping[str, Any]) -> dict[int, str]:
    """Return the names that the guide in a model's settings gives, by topic."""
    listed = settings.get("guide") or ()
    return {each["topic"]: each["name"] for each in listed if each["topic"] is not None}
