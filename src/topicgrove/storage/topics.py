"""A model's topics and its log of edits, as parts of a .grove file.

They are plain JSON, so that listing and renaming topics read no array.
"""

from collections.abc import Iterable
from typing import Any

from topicgrove.data.answers import field_names
from topicgrove.data.edits import KINDS, Edit
from topicgrove.data.topics import Topic, TopicList, TopicTree
from topicgrove.storage.section import Section

UNDO = {"edit": "undo"}

# The types in an entry of each of an edit's effects. A tuple is a list of rows.
_EFFECTS: dict[str, tuple[type, ...]] = {
    "created": (int, int, str),
    "named": (int, str),
    **dict.fromkeys(["emptied", "attached", "absorbed"], (int, int)),
    **dict.fromkeys(["moved", "followed"], (int, tuple)),
}
_MOST_IDS = 10**7


def topics_state(topics: TopicTree | TopicList) -> dict[str, Any]:
    """Keep the fields that every topic has. A family adds its own again when they are asked for."""
    names = field_names(Topic)
    ordered = sorted(topics, key=lambda topic: topic.id)
    return {
        "mode": topics.mode if isinstance(topics, TopicList) else None,
        "named": sorted(topics.named) if isinstance(topics, TopicTree) else None,
        "each": [{name: vars(topic)[name] for name in names} for topic in ordered],
    }


def topics_from(section: Section) -> TopicTree | TopicList:
    topics = list(map(_topic_from, section.sections("each")))
    levels = {None: -1} | {topic.id: topic.level for topic in topics}
    tops = [topic for topic in topics if topic.parent is None]
    is_sound = all(topic.level == levels.get(topic.parent, -2) + 1 for topic in topics)
    is_sound &= len(levels) > len(topics) and len(tops) in (1, len(topics))
    section.require(topics and is_sound, "each", "must form a tree or a list")
    if len(tops) < len(topics):
        return TopicTree(topics, _ids(section, "named") if section.has("named") else ())
    modes = set(topics[0].top).intersection(*(topic.top for topic in topics))
    return TopicList(topics, section.text("mode", modes) if section.has("mode") else None)


def edit_state(edit: Edit) -> dict[str, Any]:
    if edit.kind == "rename":
        [(topic, name)] = edit.named
        return {"edit": "rename", "topic": topic, "name": name}
    effects = {key: getattr(edit, key) for key in _EFFECTS if getattr(edit, key)}
    return {"edit": edit.kind, "topics": edit.topics, "summary": edit.summary, **effects}


def edits_from(parts: Iterable[Section], n_topics: int) -> tuple[Edit, ...]:
    """Read a log, without the edits that it undoes. `n_topics` counts the ids before any edit."""
    edits: list[Edit] = []
    for part in parts:
        kind = part.text("edit", [*KINDS, "undo"])
        if kind == "undo":
            part.require(edits, "edit", "undoes nothing")
            edits.pop()
        elif kind == "rename":
            edits.append(Edit.rename(part.integer("topic", 0, n_topics - 1), part.text("name")))
        else:
            effects = {key: _effect(part, key) for key in _EFFECTS if part.has(key)}
            edits.append(Edit(kind, _ids(part, "topics"), part.text("summary"), **effects))
            n_topics = max([n_topics, *(topic + 1 for topic, _, _ in edits[-1].created)])
    return tuple(edits)


def _effect(part: Section, key: str) -> tuple:
    def is_sound(entry: Any) -> bool:
        return type(entry) is list and len(entry) == len(kinds) and all(map(fits, entry, kinds))

    def fits(value: Any, kind: type) -> bool:
        if kind is tuple:
            return type(value) is list and all(type(row) is int and row >= 0 for row in value)
        return type(value) is kind and (isinstance(value, str) or value in range(_MOST_IDS))

    entries, kinds = part.value(key), _EFFECTS[key]
    part.require(type(entries) is list and all(map(is_sound, entries)), key, "is malformed")
    return tuple(tuple(tuple(v) if type(v) is list else v for v in entry) for entry in entries)


def _ids(section: Section, key: str) -> tuple[int, ...]:
    ids = section.value(key)
    is_sound = type(ids) is list and all(type(id) is int and 0 <= id < _MOST_IDS for id in ids)
    section.require(is_sound, key, "must be a list of topics' ids")
    return tuple(ids)


def _topic_from(part: Section) -> Topic:
    def by_mode(key: str) -> dict[str, list[tuple[str, float]]]:
        return {mode: part.section(key).pairs(mode, float) for mode in part.section(key).to_state()}

    return Topic(
        id=part.integer("id", 0, _MOST_IDS),
        parent=part.integer("parent", 0, _MOST_IDS) if part.has("parent") else None,
        level=part.integer("level", 0, 64),
        size=part.integer("size", 0, 2**62),
        name=part.text("name"),
        top=by_mode("top"),
        words=by_mode("words") if part.has("words") else {},
        share=part.number("share", 0, 1.001),
    )
