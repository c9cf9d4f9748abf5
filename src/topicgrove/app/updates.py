"""Run the worker that fits or syncs the model, and keep what it says about its progress."""

import json
import subprocess
import sys
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from topicgrove import progress
from topicgrove.data.text import printable
from topicgrove.models.registry import Trait
from topicgrove.queries.index import Index

_RECENT = 20  # Seconds, over which the speed is measured.


class Updates:
    """The worker is a process of its own, so the page stays quick, and its memory is given back."""

    def __init__(self, path: Path, source: Path | None, features: list[str]) -> None:
        self._job = {"path": str(path), "source": source and str(source), "features": features}
        self._process: subprocess.Popen[str] | None = None
        self._state: dict[str, Any] = {"task": None, "error": None, "warnings": []}
        self._steps: deque[tuple[float, int]] = deque()
        self._note = progress.noter()

    def applies_to(self, index: Index | None) -> bool:
        """A model opened by its file is synced only if it holds a whole folder of photos."""
        origin = index and index.items.origin
        is_tree = index is None or Trait.TREE in index.model.entry.traits
        return is_tree and bool(self._job["source"] or (origin and origin.stamp))

    def start(self, index: Index | None) -> None:
        """Start the worker, unless it runs."""
        if self._state["task"] or not self.applies_to(index):
            return
        self._state = {
            "task": "Looking for changes" if index else "Reading",
            "error": None,
            "warnings": [],
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "topicgrove.app.worker", json.dumps(self._job)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is for the server, which then stops it.
        )
        threading.Thread(target=self._listen, args=[self._process], daemon=True).start()

    def stop(self) -> None:
        if self._process is not None:
            self._process.terminate()

    @property
    def status(self) -> dict[str, Any]:
        """The `task` with its `done`, `total` and `seconds` left, or the `error` that ended it."""
        return dict(self._state)

    def _listen(self, process: "subprocess.Popen[str]") -> None:
        with process:
            for line in process.stdout or ():
                self._take(json.loads(line))
            failure = process.wait() and "The work was cut off. The terminal may say why."
        self._state |= {"task": None, "error": self._state["error"] or failure or None}

    def _take(self, message: dict[str, Any]) -> None:
        if "done" in message:
            if message["task"] != self._state["task"]:
                self._steps.clear()
                self._note(printable(message["task"]))
            self._steps.append((now := time.monotonic(), message["done"]))
            while len(self._steps) > 2 and now - self._steps[0][0] > _RECENT:
                self._steps.popleft()
            began, before = self._steps[0]
            speed = (message["done"] - before) / (now - began) if now - began > 1 else 0
            message["seconds"] = (
                speed
                and message["total"]
                and (message["total"] + message["later"] - message["done"]) / speed
            )
        for kind in {"warning", "error"} & message.keys():
            self._note(f"{kind}: {printable(message[kind])}")
        if "warning" in message:
            message = {
                "warnings": list(dict.fromkeys([*self._state["warnings"], message["warning"]]))
            }
        self._state |= message
