"""Results that depend on the fitted model alone. They are computed once, and saved with it."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from topicgrove.storage.section import Section

T = TypeVar("T")


class Cache:
    def __init__(self, stored: Section | None = None) -> None:
        self._stored = stored
        self._values: dict[str, Any] = {}
        self._states: dict[str, dict[str, Any]] = {}

    def get(
        self, key: tuple, build: Callable[[], dict[str, Any]], read: Callable[[Section], T]
    ) -> T:
        """Return one result, from the file if that has it.

        `build` computes it as JSON values and arrays, and `read` checks those and makes the value.
        """
        name = _name(key)
        if name not in self._values:
            if stored := self.stored(key):
                self._values[name] = read(stored)
            else:
                self._states[name] = build()
                self._values[name] = read(Section(self._states[name], "The model"))
        return self._values[name]

    def stored(self, key: tuple) -> Section | None:
        """Return a result as the file has it, if it does."""
        is_there = self._stored is not None and self._stored.has(_name(key))
        return self._stored.section(_name(key)) if self._stored and is_there else None

    def to_state(self) -> dict[str, Any]:
        """Return the results that were computed here."""
        return dict(self._states)


def _name(key: tuple) -> str:
    return json.dumps(key, separators=(",", ":"))
