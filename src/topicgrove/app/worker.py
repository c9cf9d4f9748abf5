"""Fit or sync one model, and report as JSON Lines. `updates` starts this as a program."""

import json
import os
import sys
import threading
import time
import warnings
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

from topicgrove import progress
from topicgrove.app.decisions import follow_moves
from topicgrove.errors import InputError, TopicgroveWarning
from topicgrove.readers.origin import is_current
from topicgrove.storage.collection import origin_from
from topicgrove.storage.container import read_grove
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import resolved

_FOR_PICTURES = ["siglip2"], ["sift", "color"]  # The defaults, which texts do without.
_FIRST_STAGE, _GROWTH = 300, 6  # Pictures; and how much larger each stage is than the last.
_PAUSE = 0.25  # Seconds between two reports of one task.


class Worker:
    def __init__(self, path: str, source: str | None, features: list[str], out: TextIO) -> None:
        self._path, self._source, self._features = Path(path), source, features
        # While this file exists, the model holds only a sample of its source.
        self._unfinished = self._path.with_name(f".{self._path.name}.unfinished")
        self._later, self._said, self._out = 0, 0.0, out
        self._task = ""

    def run(self) -> None:
        try:
            with progress.reported(self._advance), warnings.catch_warnings():
                warnings.showwarning = self._warn  # type: ignore[assignment]
                if self._source and (self._unfinished.exists() or not self._path.exists()):
                    self._fit()
                else:
                    self._sync()
        except (InputError, OSError) as error:
            self._say(error=str(error))

    def _fit(self) -> None:
        """Fit ever larger random parts, so that there is something to look at early. The cache
        keeps each picture's vector, and each stage takes over the edits of the one before."""
        import numpy as np

        import topicgrove as tg
        from topicgrove.library.carry import warn_of_lost
        from topicgrove.readers.formats import is_photo_folder

        videos = is_photo_folder(Path(self._source or "")) and find_spec("av") is not None
        items = tg.read(self._source, features=self._features, videos=videos)
        if not items.pictures and self._features in _FOR_PICTURES:
            items = replace(items, options=items.options.updated(features=None))
        done = len(tg.load(self._path).items_) if self._path.exists() else 0
        sizes = (_FIRST_STAGE * _GROWTH**stage for stage in range(8) if items.pictures)
        order = np.random.default_rng(0).permutation(len(items))
        self._unfinished.touch()
        for size in [*(size for size in sizes if done < size < len(items) / 2), len(items)]:
            self._later = len(items) - size
            self._say(whole=len(items))
            model = tg.HSymCorrLDA().fit(
                items.take(np.sort(order[:size])) if self._later else items
            )
            draft = self._path.with_name(f".{self._path.name}.draft")
            model.save(draft)  # That takes long, and edits need not wait for it.
            with file_lock(self._path):
                if self._path.exists():
                    with tg.editing(draft) as model:
                        warn_of_lost(model.carry_edits(tg.load(self._path)))
                draft.replace(self._path)
        self._unfinished.unlink()

    def _sync(self) -> None:
        state = read_grove(self._path, lazy=True)
        origin, folder = origin_from(state.section("items")), str(self._path.parent)
        is_same = origin and self._source in (None, str(resolved(origin.source or "")))
        if (
            is_same
            and state.has("folder")
            and state.text("folder") == folder
            and is_current(origin)
        ):
            return
        import topicgrove as tg

        source = None if is_same else self._source
        # A dry run encodes the new pictures into the cache, while edits can still be made.
        tg.load(self._path).sync(source, dry_run=True)
        with tg.editing(self._path) as model:
            changes = model.sync(source)
        follow_moves(self._path, {each.previous: each.id for each in changes if each.previous})

    def _advance(self, task: str, done: int, total: int | None) -> None:
        if task != self._task or time.monotonic() - self._said > _PAUSE:
            self._said, later = time.monotonic(), self._later * task.startswith(("Enc", "Desc"))
            self._task = task
            self._say(task=task, done=done, total=total, later=later)

    def _warn(self, message: Warning, category: type[Warning], *_: Any) -> None:
        if issubclass(category, TopicgroveWarning) and not (
            self._later and "degenerate" in str(message)
        ):
            self._say(warning=str(message))

    def _say(self, **message: Any) -> None:
        self._out.write(f"{json.dumps(message)}\n")
        self._out.flush()


def _end_with_the_server() -> None:
    """The server holds the other end of standard input, which closes however the server ends."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints stays out of the reports.
    Worker(**json.loads(sys.argv[1]), out=reports).run()
