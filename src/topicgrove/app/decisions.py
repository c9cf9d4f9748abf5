"""The owner's decisions in the review queues. They lie in a JSON file beside the model."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.locks import file_lock

# True accepts an entry and False rejects it. For duplicates, an id accepts them with that keeper.
# For a tag, WRITTEN says that it was accepted and is in its sidecar.
Decisions = dict[str, dict[str, bool | str]]  # By queue, then by key.
WRITTEN = "written"


def key_of(kind: str, ids: Iterable[str]) -> str:
    return json.dumps([kind, *sorted(ids)])


def read_decisions(model: Path) -> Decisions:
    path = _path(model)
    try:
        stored = json.loads(path.read_bytes()) if path.exists() else {}
        return {queue: dict(stored.get(queue, {})) for queue in ("tags", "duplicates", "audit")}
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Remove it, and review again.") from None


@contextmanager
def changing_decisions(model: Path) -> Iterator[Decisions]:
    with file_lock(_path(model)):
        yield (decisions := read_decisions(model))
        with atomic_write(_path(model)) as file:
            file.write(json.dumps(decisions, indent=1).encode())


def follow_moves(model: Path, ids: Mapping[str, str]) -> None:
    """Keep the decisions on items whose `ids` have changed."""
    if not (ids and _path(model).exists()):
        return
    with changing_decisions(model) as decisions:
        for queue, own in decisions.items():
            decisions[queue] = {}
            for key, decision in own.items():
                kind, *old = json.loads(key)
                kept = ids.get(decision, decision) if isinstance(decision, str) else decision
                decisions[queue][key_of(kind, (ids.get(id, id) for id in old))] = kept


def _path(model: Path) -> Path:
    return model.with_name(f"{model.name}.reviews.json")
