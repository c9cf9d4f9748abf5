"""Keep a folder equal to a plan, and touch only the files that an earlier export made there."""

import os
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from topicgrove import progress
from topicgrove.data.findings import FileChange
from topicgrove.data.text import counted, listed
from topicgrove.errors import InputError, warn
from topicgrove.library.targets import read_record, write_record
from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.locks import file_lock

_RECORD = ".topicgrove-export.json"
_FOLDER = "folder"


class Entry(NamedTuple):
    """A file of the plan. Without `content`, it is a link to its source."""

    id: str
    path: PurePosixPath
    source: Path | None  # None for a file that is written anew each time.
    time: int  # The source's time of change, in nanoseconds.
    content: Callable[[], bytes | None] | None = None
    size: int | None = None  # Of the content, where that is known beforehand.

    @property
    def mark(self) -> str:
        kind = "link" if self.content is None else f"{self.time}:{self.size or ''}"
        return f"{kind} {self.source or ''}"


class Folder:
    def __init__(self, target: Path, times: Callable[[], Set[int]]) -> None:
        """`times` gives those of the library's files, by which one that has moved is known."""
        self._target = target
        entries = read_record(target / _RECORD)
        self._own = {name: (id, mark) for id, name, mark in entries if self._is_as_made(name, mark)}
        lone = {name: mark for name, (_, mark) in self._own.items() if _lacks_source(mark)}
        known = times() if lone else set()
        if last := [name for name, mark in lone.items() if int(mark.split(":")[0]) not in known]:
            warn(f"These copies stay, since their originals are gone: {listed(last, 5)}.")
        for name in last:  # They are the user's from now on.
            del self._own[name]

    @property
    def ids(self) -> set[str]:
        """The items that the folder holds."""
        return {id for id, _ in self._own.values()}

    def is_free(self, path: PurePosixPath) -> bool:
        return str(path) in self._own or not os.path.lexists(self._target / path)

    def update(self, plan: Sequence[Entry], dry_run: bool) -> list[FileChange]:
        """Write what is new or different, and remove what the plan no longer has."""
        wanted = {str(each.path): each for each in plan}
        folders = {str(above) for each in plan for above in each.path.parents[:-1]}
        new = [each for each in plan if not self._is_current(each)]
        files = {name: own for name, own in self._own.items() if own[1] != _FOLDER}
        stale = [name for name in files if name not in wanted]
        changes = [FileChange(files[name][0], "remove", str(self._target / name)) for name in stale]
        for each in new:
            action = "link" if each.content is None else "copy" if each.source else "write"
            source = str(each.source) if each.source else None
            changes.append(FileChange(each.id, action, str(self._target / each.path), source))
        if dry_run:
            return changes

        self._target.mkdir(parents=True, exist_ok=True)
        record = [[each.id, str(each.path), each.mark] for each in plan]
        record += [["", name, _FOLDER] for name in sorted(folders)]
        old = [[id, name, mark] for name, (id, mark) in self._own.items()]
        with file_lock(self._target / _RECORD):
            write_record(self._target / _RECORD, old + record)  # For a run after a killed one.
            for name in stale:
                (self._target / name).unlink()
            for name in sorted(self._own.keys() - files.keys() - folders, reverse=True):
                with suppress(OSError):  # The user has put files there.
                    (self._target / name).rmdir()
            with progress.task(f"Writing {counted(len(new), 'file')}", len(new)) as advance:
                for each in new:
                    self._write(each)
                    advance(1)
            write_record(self._target / _RECORD, record)
        return changes

    def _is_as_made(self, name: str, mark: str) -> bool:
        path, (kind, _, source) = self._target / name, mark.partition(" ")
        if not os.path.lexists(path) or path.parent.resolve() != path.parent:
            return False
        if path.is_symlink():
            return kind == "link" and str(path.readlink()) == source
        if path.is_dir():
            return mark == _FOLDER
        (time, _, size), status = kind.partition(":"), path.stat()
        is_untouched = time.lstrip("-").isdecimal() and status.st_mtime == _rounded(int(time))
        return is_untouched and size in ("", str(status.st_size))

    def _is_current(self, entry: Entry) -> bool:
        mark = self._own.get(str(entry.path), ("", ""))[1]
        if entry.source is None and entry.content and mark:
            return entry.content() == (self._target / entry.path).read_bytes()
        return mark == entry.mark

    def _write(self, entry: Entry) -> None:
        path = self._target / entry.path
        path.parent.mkdir(parents=True, exist_ok=True)
        if str(entry.path) in self._own:
            path.unlink(missing_ok=True)
        if entry.content is None:
            try:
                path.symlink_to(entry.source or "")
            except (PermissionError, NotImplementedError):
                raise InputError(f"Cannot make a link at {path}. Give --as copies.") from None
        elif (content := entry.content()) is not None:
            with atomic_write(path, time=_rounded(entry.time)) as file:
                file.write(content)


def _rounded(nanoseconds: int) -> int:
    """Return the time that a written file gets, and keeps until someone changes it. A FAT disk
    knows only even seconds."""
    return nanoseconds // 2_000_000_000 * 2


def _lacks_source(mark: str) -> bool:
    kind, _, source = mark.partition(" ")
    return kind != "link" and bool(source) and not os.path.lexists(source)
