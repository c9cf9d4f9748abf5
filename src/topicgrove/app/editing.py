"""Turn the page's requests into edits of the model."""

from collections.abc import Mapping, Sequence
from typing import Any

from topicgrove.app.session import Session
from topicgrove.data.edits import Edit, EditRecord, checked_name
from topicgrove.errors import InputError
from topicgrove.library import edits
from topicgrove.queries.index import Index


def make_edit(session: Session, given: Mapping[str, Any]) -> dict[str, Any]:
    """Store one edit, and return its record. A tab needs that to undo the edit."""
    log = session.edit(lambda index: _edited(index, given))
    return {} if given.get("edit") == "undo" else vars(EditRecord.of(len(log), log[-1]))


def fit_key(index: Index) -> str:
    """Tell fits apart by their first sweep's record. Topics keep their ids within one fit only."""
    return repr(index.provenance.history[:1])


def _edited(index: Index, given: Mapping[str, Any]) -> Sequence[Edit]:
    log, topic, to = index.provenance.edits, given.get("topic"), given.get("to")
    if given.get("fit") not in (None, fit_key(index)):
        raise InputError("The topics were found anew meanwhile, so nothing was changed. Try again.")
    match given.get("edit"):
        case "undo":
            if not log or [len(log), log[-1].summary] != [
                given.get("number"),
                given.get("summary"),
            ]:
                raise InputError(
                    "Another tab or a command has changed the topics since, so this cannot be "
                    "undone here. The command `edit` can take back the latest edit."
                )
            return log[:-1]
        case "rename":
            edit = Edit.rename(index.checked_topic(topic), checked_name(given.get("name")))
        case "merge":
            edit = edits.merge(index, [to, topic])
        case "split":
            edit = edits.split(index, topic, given.get("into", 2))
        case "move":
            edit = edits.move(index, known_ids(index, given.get("ids")), to)
        case "attach":
            edit = edits.attach(index, topic, to)
        case "new":
            edit = edits.new(index, given.get("name"), to)
        case "hide":
            edit = edits.hide(index, topic)
        case "show":
            edit = edits.show(index, topic)
        case other:
            raise InputError(f"There is no edit called {other!r:.60}.")
    return [*log, edit]


def known_ids(index: Index, given: Any) -> list[str]:
    """Return these ids of items. A request may not name a file, as a command may."""
    if not (isinstance(given, list) and given and all(isinstance(id, str) for id in given)):
        raise InputError("Give a list of items' ids.")
    known = index.rows
    if not all(id in known for id in given):
        # The page spells a byte of a name that is not UTF-8 as an escape.
        spelled = {id.encode(errors="backslashreplace").decode(): id for id in known}
        if lost := [id for id in given if id not in spelled]:
            raise InputError(f"The model has no item {lost[0]!r:.200}. It may have been removed.")
        return [spelled[id] for id in given]
    return given
