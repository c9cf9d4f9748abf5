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
        name = json.dumps(key, separators=(",", ":"))
        if name not in self._values:
            if self._stored is not None and self._stored.has(name):
                self._values[name] = read(self._stored.section(name))
            else:
                self._states[name] = build()
                self._values[name] = read(Section(self._states[name], "The model"))
        return self._values[name]

    def to_state(self) -> dict[str, Any]:
        """Return the results that were computed here."""
        return dict(self._states)
