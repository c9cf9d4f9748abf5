"""List and rename the topics of a model file, without opening the model."""

from topicgrove.data.edits import Rename
from topicgrove.data.topics import TopicList, TopicTree, with_edits
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import append_edits, read_grove
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import StrPath
from topicgrove.storage.topics import edits_from, topics_from


def stored_topics(path: StrPath) -> TopicTree | TopicList | None:
    """Return the file's topics under their latest names, or None for a file of format 1."""
    state = read_grove(path, lazy=True)
    if not state.has("topics"):
        return None
    topics = topics_from(state.section("topics"))
    return with_edits(topics, edits_from(state.sections("edits"), len(topics)))


def log_rename(path: StrPath, topic: object, name: str) -> bool:
    """Add a rename to the file's log. Return False if the whole file has to be written instead."""
    check_output(path, is_model=True)
    with file_lock(path):
        topics = stored_topics(path)
        if topics is None:
            return False
        return append_edits(path, [Rename.checked(topic, name, len(topics)).to_state()])
