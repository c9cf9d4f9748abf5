"""Finished runs, kept on disk so that a long comparison resumes."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from topicgrove import __version__, progress
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.storage.atomic import atomic_write, check_writable
from topicgrove.storage.cache import cache_folder
from topicgrove.storage.collection import fingerprint
from topicgrove.storage.paths import StrPath, resolved


class Runs:
    """A folder with one JSON file a run, which processes may share.

    `True` is the folder in the user's cache, and `False` or `None` keeps nothing.
    """

    def __init__(self, folder: StrPath | bool | None = True) -> None:
        self.folder: Path | None = None
        self.reused = 0
        if not folder:
            return
        is_cache = folder is True
        if folder is True:
            folder = cache_folder() / "runs"
        self.folder = resolved(folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot keep runs in {folder}: {error.strerror}. "
                "Give another folder with --runs, or --no-runs."
            ) from None
        check_writable(self.folder / "run.json")
        advice = " Delete it to clear them." * is_cache  # A user's own folder may hold more.
        progress.note(f"Finished runs are kept in {self.folder}.{advice}")

    def result(self, run: Mapping[str, Any], compute: Callable[[], Any]) -> Any:
        """What `compute` returns, as JSON gives it back; from the disk if the run is there whole.

        `run` holds all that the result depends on: `data_key(items)`, the model, its settings and
        the split. The library's version is added.
        """
        key = digest([__version__, run])
        path = self.folder and self.folder / f"{key}.json"
        if path:
            try:
                kept = json.loads(path.read_bytes())
                if kept["check"] == digest([key, kept["result"]]):
                    self.reused += 1
                    return kept["result"]
            except (OSError, ValueError, KeyError, TypeError, RecursionError):
                pass
        result = json.loads(json.dumps(compute(), default=_plain))
        if path:
            record = {"version": __version__, "run": run, "result": result}
            record["check"] = digest([key, result])
            with atomic_write(path) as file:
                file.write(json.dumps(record, default=_plain).encode())
        return result


def data_key(items: Collection) -> str:
    """A hash of all that a fit or a score may read: the ids, modes, labels and times."""
    return digest([fingerprint(items), list(items.modes), items.labels, items.times])


def digest(value: Any) -> str:
    """A SHA-256 of anything that JSON or NumPy holds, such as a split."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_plain).encode()).hexdigest()


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else dict(value)
