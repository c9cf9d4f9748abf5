"""A model's topics and its log of edits, as parts of a .grove file.

They are plain JSON, so that listing and renaming topics read no array.
"""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from topicgrove.data.edits import Rename
from topicgrove.data.topics import Topic, TopicList, TopicTree
from topicgrove.storage.section import Section


def topics_state(topics: TopicTree | TopicList) -> dict[str, Any]:
    """Keep the fields that every topic has. A family adds its own again when they are asked for."""
    names = [field.name for field in fields(Topic)]
    ordered = (topics[id] for id in range(len(topics)))
    return {
        "mode": topics.mode if isinstance(topics, TopicList) else None,
        "named": sorted(topics.named) if isinstance(topics, TopicTree) else None,
        "each": [{name: vars(topic)[name] for name in names} for topic in ordered],
    }


def topics_from(section: Section) -> TopicTree | TopicList:
    parts = section.sections("each")
    topics = [_topic_from(part, id, len(parts)) for id, part in enumerate(parts)]
    tops = [topic for topic in topics if topic.parent is None]
    levels = [0 if topic.parent is None else topics[topic.parent].level + 1 for topic in topics]
    is_sound = levels == [topic.level for topic in topics] and len(tops) in (1, len(topics))
    section.require(topics and is_sound, "each", "must form a tree or a list")
    if len(tops) < len(topics):
        named = section.value("named") if section.has("named") else []
        is_ids = isinstance(named, list) and all(type(id) is int for id in named)
        section.require(is_ids, "named", "must be a list of topics' ids")
        return TopicTree(topics, named)
    modes = set(topics[0].top).intersection(*(topic.top for topic in topics))
    return TopicList(topics, section.text("mode", modes) if section.has("mode") else None)


def edits_from(parts: Iterable[Section], n_topics: int) -> tuple[Rename, ...]:
    edits = []
    for part in parts:
        part.text("edit", ["rename"])
        edits.append(Rename(part.integer("topic", 0, n_topics - 1), part.text("name")))
    return tuple(edits)


def _topic_from(part: Section, id: int, n_topics: int) -> Topic:
    words = part.section("top")
    return Topic(
        id=part.integer("id", id, id),
        parent=part.integer("parent", 0, n_topics - 1) if part.has("parent") else None,
        level=part.integer("level", 0, 64),
        size=part.integer("size", 0, 2**62),
        name=part.text("name"),
        top={mode: words.pairs(mode, float) for mode in part.value("top")},
        share=part.number("share", 0, 1.001),
    )
