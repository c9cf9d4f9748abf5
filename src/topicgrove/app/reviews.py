"""The queues of suggested tags, duplicates and findings, and the owner's decisions on them."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from topicgrove.app.decisions import WRITTEN, Decisions, changing_decisions, key_of, read_decisions
from topicgrove.app.listing import given_topic
from topicgrove.app.session import Session
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.queries import answers
from topicgrove.queries.audit import LIKELY, audit
from topicgrove.queries.index import Index

_LEAST_CHANCE, _PER_ITEM, _MOST_WORDS = 0.3, 3, 200
_STATES = {"waiting": None, "accepted": True, "rejected": False}


class Entry(NamedTuple):
    kind: str  # The tag, the kind of duplicates, or the issue.
    ids: tuple[str, ...]
    score: float | None = None
    suggested: str | None = None

    @property
    def key(self) -> str:
        return key_of(self.kind, self.ids)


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
    return [Entry(group.kind, group.ids) for group in index.duplicate_groups()]


def _findings(index: Index) -> list[Entry]:
    return [
        Entry(each.issue, (each.id, *filter(None, [each.duplicate])), each.score, each.suggested)
        for each in audit(index, None)
        if each.score >= LIKELY
    ]


QUEUES = {"tags": _tags, "duplicates": _duplicates, "audit": _findings}


class Reviews:
    """No decision changes a photo or a sidecar."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def entries(self, queue: Any) -> list[Entry]:
        work = QUEUES[checks.one_of("queue", queue, list(QUEUES))]
        return self._session.result(queue, work, lasts=True)

    def decisions(self) -> Decisions:
        return read_decisions(self._session.path)

    def listed(self, given: Mapping[str, Any]) -> tuple[list[Entry], list[tuple[str, int]]]:
        """Return a `queue`'s entries in a `topic` and a `state` that are of a `kind`, and how many
        each kind has."""
        entries, topic = self.entries(queue := given.get("queue")), given.get("topic")
        decided = {key: bool(each) for key, each in self.decisions()[str(queue)].items()}
        state = _STATES[checks.one_of("state", given.get("state") or "waiting", list(_STATES))]
        with self._session.reading() as index:
            is_inside = index.outline.shown.copy()
            if topic not in (None, ""):
                is_inside &= index.taxonomy.subtree(given_topic(index, topic))
            ids = {
                index.items.ids[row]
                for row in np.flatnonzero(is_inside[index.taxonomy.leaves]).tolist()
            }
        inside = [
            each
            for each in entries
            if each.ids[0] in ids and (decided.get(each.key) if decided else None) is state
        ]
        kinds = Counter(each.kind for each in inside).most_common(_MOST_WORDS)
        return [each for each in inside if given.get("kind") in (None, "", each.kind)], kinds

    def accepted(self, queue: str) -> list[tuple[Entry, bool | str]]:
        """An accepted tag stays so, also once the model no longer suggests it."""
        decided = {key: each for key, each in self.decisions()[queue].items() if each}
        if queue != "tags":
            entries = self.entries(queue) if decided else []
        else:
            known = set(self._session.index().items.ids)
            pairs = map(json.loads, decided)
            entries = [Entry(tag, (id,)) for tag, id in pairs if id in known]
        return [(each, decided[each.key]) for each in entries if each.key in decided]

    def count_pending(self, queue: str) -> int:
        """Count the accepted entries that wait for the queue's step."""
        return sum(decision != WRITTEN for _, decision in self.accepted(queue))

    def mark_written(self, keys: list[str]) -> None:
        with changing_decisions(self._session.path) as decisions:
            decisions["tags"] |= dict.fromkeys(keys, WRITTEN)

    def decide(self, given: Mapping[str, Any]) -> list[str]:
        """Store one `decision` for some `keys`, or else for all that are `listed`. `keepers` has
        the marked ones of duplicates. None takes decisions back. Return the keys."""
        queue = checks.one_of("queue", given.get("queue"), list(QUEUES))
        keys, decision, keepers = given.get("keys"), given.get("decision"), given.get("keepers", {})
        if keys is None:
            keys = [each.key for each in self.listed(given)[0]]
        if not (
            isinstance(keys, list)
            and isinstance(keepers, dict)
            and all(isinstance(each, str) for each in (*keys, *keepers.values()))
            and isinstance(decision, bool | None)
        ):
            raise InputError("Give a list of keys, and a decision.")
        known = {each.key for each in self.entries(queue)} if decision is not None else set()
        with changing_decisions(self._session.path) as decisions:
            for key in keys:
                if decision is None:
                    decisions[queue].pop(key, None)
                elif key in known:
                    decisions[queue][key] = decision and keepers.get(key, True)
        return keys
