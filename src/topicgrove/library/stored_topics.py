"""List and rename the topics of a model file, without opening the model."""

import operator
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from topicgrove.data.edits import Edit, checked_name, checked_topic, given_names, only_rename
from topicgrove.data.topics import TopicList, TopicTree, with_names
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import append_edits, read_grove
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import StrPath
from topicgrove.storage.topics import UNDO, edit_state, edits_from, topics_from


def stored_topics(path: StrPath) -> TopicTree | TopicList | None:
    """Return the file's topics under their latest names.

    The result is None where that takes the model: for format 1, and after edits other than renames.
    """
    state = read_grove(path, lazy=True)
    if not state.has("topics"):
        return None
    topics = topics_from(state.section("topics"))
    n_topics = len(state.section("fitted").optional_texts("names"))
    edits = edits_from(state.sections("edits"), n_topics)
    names = given_names(edits)
    is_enough = only_rename(edits) and all(topic in topics for topic in names)
    return with_names(topics, names) if is_enough else None


def log_rename(path: StrPath, topic: object, name: str) -> bool:
    """Add a rename to the file's log. Return False if the model has to be opened instead."""
    check_output(path, is_model=True)
    with file_lock(path):
        topics = stored_topics(path)
        if topics is None:
            return False
        edit = Edit.rename(checked_topic(topic, topics.ids), checked_name(name))
        return append_edits(path, [edit_state(edit)])


def log_entries(before: Sequence[Edit], after: Sequence[Edit]) -> list[dict[str, Any]]:
    """Return the entries that turn one list of edits into another."""
    shared = len(list(takewhile(bool, map(operator.eq, before, after))))
    return [UNDO] * (len(before) - shared) + list(map(edit_state, after[shared:]))
