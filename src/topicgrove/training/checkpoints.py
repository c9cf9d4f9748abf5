"""A sampler's state in a file, with what it must match in order to go on."""

import json
from collections.abc import Mapping
from time import monotonic
from typing import Any

from topicgrove import progress
from topicgrove.errors import InputError, warn
from topicgrove.storage.atomic import check_output
from topicgrove.storage.container import read_grove, write_grove
from topicgrove.storage.paths import StrPath, resolved
from topicgrove.storage.section import Section

WORTH_KEEPING = 60  # Seconds of sweeps.
_SLOWEST = 20  # Intervals are at least so many times as long as a save.


class Checkpoints:
    """A fit's checkpoint file, written at intervals. `saved` is the state to resume, if any."""

    def __init__(self, path: StrPath, every: float, resume: bool) -> None:
        check_output(path, is_model=True)
        self.path, self._every, self._due = path, every, monotonic() + every
        self.saved: Section | None = None
        self._facts: dict[str, Any] = {}
        self._written: int | None = None
        if not resolved(path).exists():
            if resume:
                warn(f"There is no checkpoint {path}, so the fit starts from the beginning.")
            return
        try:
            found = read_grove(path)
        except InputError:
            raise InputError(f"{path} is no sound checkpoint. Delete it to start again.") from None
        if not found.has("checkpoint"):
            raise InputError(f"{path} is a model, not a checkpoint. Give another name.")
        history = [record.number("seconds") for record in found.sections("history")]
        if resume:
            self.saved, self._written = found, len(history)
        elif sum(history) >= WORTH_KEEPING:
            raise InputError(
                f"{path} holds {len(history):,} sweeps of an earlier fit. Go on with --resume "
                "(resume=True in Python), or delete the file."
            )

    @property
    def seed(self) -> int | None:
        return (
            None if self.saved is None else self.saved.section("settings").integer("seed", 0, 2**32)
        )

    @property
    def state(self) -> Section | None:
        return None if self.saved is None else self.saved.section("checkpoint")

    def history(self) -> list[dict[str, float]]:
        """Return the records of the saved sweeps, and let go of the saved state."""
        saved, self.saved = self.saved, None
        if saved is None:
            return []
        for record in saved.sections("history"):
            record.number("log_likelihood")
        progress.note(f"Going on after sweep {self._written:,} of {self.path}.")
        return list(saved.value("history"))

    def match(
        self, subject: str, facts: Mapping[str, Any], usual: Mapping[str, Any] | None = None
    ) -> None:
        """Keep these facts with each state, and refuse a saved one that had others.

        `usual` stands in for facts that the release which wrote the file did not have.
        """
        now = self._facts[subject] = json.loads(json.dumps(facts))
        if self.saved is None:
            return
        self.saved.section(subject)
        before = {**(usual or {}), **self.saved.value(subject)}
        changes = [
            f"{key} was {before.get(key, 'absent')!s:.40} and is {now.get(key, 'absent')!s:.40}"
            for key in {**before, **now}
            if before.get(key) != now.get(key)
        ]
        if changes:
            raise InputError(
                f"Cannot resume {self.path}: {'; '.join(changes[:5])}. Give the same {subject} as "
                "before, or delete the file to start again."
            )

    def is_due(self) -> bool:
        return monotonic() >= self._due

    def is_kept(self) -> bool:
        """Return whether this fit has a file."""
        return self._written is not None

    def write(self, history: list[dict[str, float]], state: Mapping[str, Any]) -> bool:
        """Write a checkpoint. A failure leaves the last good file, and the fit goes on."""
        began = monotonic()
        try:
            content = {**self._facts, "history": history, "checkpoint": state}
            write_grove(self.path, content, compress=False)
            self._written = len(history)
        except (OSError, InputError) as error:
            warn(f"Cannot write the checkpoint {self.path} ({error}). Any earlier one is kept.")
        pause = max(self._every, _SLOWEST * (monotonic() - began)) if self._every else 0
        self._due = monotonic() + pause
        return self._written == len(history)
