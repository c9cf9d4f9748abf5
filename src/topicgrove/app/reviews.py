"""The queues of suggested tags, duplicates and findings, and the owner's decisions on them."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from topicgrove.app.session import Session
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.queries import answers
from topicgrove.queries.audit import LIKELY, audit
from topicgrove.queries.duplicates.listing import list_duplicates
from topicgrove.queries.index import Index
from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.locks import file_lock

_LEAST_CHANCE, _PER_ITEM, _MOST_WORDS = 0.3, 3, 200

# True accepts an entry and False rejects it. For duplicates, an id accepts them with that keeper.
Decisions = dict[str, dict[str, bool | str]]  # By queue, then by key.


class Entry(NamedTuple):
    kind: str  # The tag, the kind of duplicates, or the issue.
    ids: tuple[str, ...]
    score: float | None = None
    suggested: str | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.kind, *sorted(self.ids)])


def _tags(index: Index) -> list[Entry]:
    found = answers.annotate(index, top=_PER_ITEM, min_score=_LEAST_CHANCE)
    entries = (
        Entry(word, (each.id,), score)
        for each in found
        if each.informed
        for word, score in each.suggestions
    )
    return sorted(entries, key=lambda entry: -(entry.score or 0))


def _duplicates(index: Index) -> list[Entry]:
    found = index.predictor.duplicates.find(index.items, opens_all=True)
    return [Entry(group.kind, group.ids) for group in list_duplicates(found, index.items.ids, None)]


def _findings(index: Index) -> list[Entry]:
    return [
        Entry(each.issue, (each.id, *filter(None, [each.duplicate])), each.score, each.suggested)
        for each in audit(index, None)
        if each.score >= LIKELY
    ]


QUEUES = {"tags": _tags, "duplicates": _duplicates, "audit": _findings}


class Reviews:
    """The decisions lie in a file beside the model. None of them changes a photo or a sidecar."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._path = session.path.with_name(f"{session.path.name}.reviews.json")

    def entries(self, queue: Any) -> list[Entry]:
        return self._session.result(
            queue, QUEUES[checks.one_of("queue", queue, list(QUEUES))], lasts=True
        )

    def waiting(
        self, queue: Any, topic: Any, kind: Any
    ) -> tuple[list[Entry], list[tuple[str, int]]]:
        """Return a topic's undecided entries of one kind or of all, and how many each kind has."""
        entries, decided = self.entries(queue), self.decisions()[queue]
        with self._session.reading() as index:
            is_inside = index.outline.shown.copy()
            if topic not in (None, ""):
                number = index.checked_topic(int(topic) if str(topic).isdecimal() else topic)
                is_inside &= index.taxonomy.subtree(number)
            ids = {index.items.ids[row] for row in np.flatnonzero(is_inside[index.taxonomy.leaves])}
        inside = [
            each for each in entries if each.ids[0] in ids and not (decided and each.key in decided)
        ]
        kinds = Counter(each.kind for each in inside).most_common(_MOST_WORDS)
        return [each for each in inside if kind in (None, "", each.kind)], kinds

    def accepted(self, queue: str) -> list[tuple[Entry, bool | str]]:
        decided = self.decisions()[queue]
        return (
            [(each, decided[each.key]) for each in self.entries(queue) if decided.get(each.key)]
            if decided
            else []
        )

    def decisions(self) -> Decisions:
        try:
            stored = json.loads(self._path.read_bytes()) if self._path.exists() else {}
            return {queue: dict(stored.get(queue, {})) for queue in QUEUES}
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{self._path} is damaged. Remove it, and review again.") from None

    def decide(self, given: Mapping[str, Any]) -> list[str]:
        """Store one `decision` for some `keys`, or else for all that wait in a `topic` and are of a
        `kind`. None takes decisions back. Return the keys."""
        queue, keys, decision = (
            checks.one_of("queue", given.get("queue"), list(QUEUES)),
            given.get("keys"),
            given.get("decision"),
        )
        if keys is None:
            keys = [
                each.key for each in self.waiting(queue, given.get("topic"), given.get("kind"))[0]
            ]
        if not (
            isinstance(keys, list)
            and all(isinstance(key, str) for key in keys)
            and isinstance(decision, bool | str | None)
        ):
            raise InputError("Give a list of keys, and a decision.")
        with file_lock(self._path):
            decisions = self.decisions()
            merged = decisions[queue] | dict.fromkeys(keys, decision)
            decisions[queue] = {key: each for key, each in merged.items() if each is not None}
            with atomic_write(self._path) as file:
                file.write(json.dumps(decisions, indent=1).encode())
        return keys
