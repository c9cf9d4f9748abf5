"""Gather changes and check each, so that nothing is written unless all can be."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from topicgrove import progress
from topicgrove.data.answers import Row
from topicgrove.data.text import printable
from topicgrove.errors import InputError
from topicgrove.library.sidecars import contents
from topicgrove.library.sidecars import exiftool as arguments
from topicgrove.library.sidecars.packet_edits import Edit
from topicgrove.storage.atomic import atomic_write, check_writable, rewrite, writing_in
from topicgrove.storage.paths import StrPath, resolved
from topicgrove.storage.tables import Results

# From a sidecar's bytes, or None where there is no such file, to its new ones.
Rewrite = Callable[[bytes | None], contents.Outcome]


@dataclass(frozen=True)
class Change:
    """What happens to one file. The tags have bars between their levels."""

    id: str
    file: str
    action: str  # create, add, remove, delete or accept; for a photo, with "exiftool " before it.
    tags: list[str]

    def rows(self) -> Iterator[Row]:
        for tag in self.tags or [""]:
            yield {"id": self.id, "file": self.file, "action": self.action, "tag": tag}


@dataclass
class Plan:
    exiftool: StrPath | None
    changes: Results[Change] = field(default_factory=Results)
    commands: list[str] = field(default_factory=list)
    rewrites: dict[Path, tuple[Path, Rewrite]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.exiftool is not None:
            arguments.check_replaceable(self.exiftool)

    def sidecar(self, id: str, path: Path, action: str, edit: Rewrite) -> None:
        old = _read(path)
        new, tags = edit(old)
        if new == old:
            return
        if old is not None and not path.stat().st_mode & 0o222:  # The superuser could write it.
            raise InputError(f"Cannot write {path}: it is read-only. Make it writable.")
        check_writable(path)
        if other := self.rewrites.get(resolved(path)):
            raise InputError(f"{other[0]} and {path} are one file. Give each photo its own.")
        self.rewrites[resolved(path)] = path, edit
        self.changes.append(Change(id, str(path), "delete" if new is None else action, tags))

    def photo(self, id: str, picture: Path, action: str, edits: list[Edit]) -> None:
        if self.exiftool is not None:
            self.commands.append(arguments.command(picture, edits))
            self.changes.append(Change(id, str(picture), f"exiftool {action}", edits[-1].keywords))

    def carry_out(self, dry_run: bool) -> None:
        """Write the changes. Each sidecar is read anew under its folder's lock, so that what
        another writer saved there meanwhile is kept."""
        if dry_run:
            progress.note(f"A dry run. Files that would change: {len(self.changes):,}.")
            return
        with progress.task("Writing sidecars", len(self.rewrites)) as advance:
            for folder, files in groupby(sorted(self.rewrites, key=_folder), _folder):
                with writing_in(folder):
                    for target in files:
                        _change(*self.rewrites[target])
                        advance(1)
        progress.note(f"Sidecars changed: {len(self.rewrites):,}.")
        if self.exiftool is not None:
            with atomic_write(self.exiftool) as file:
                file.write(
                    "".join([arguments.HEADER, *self.commands]).encode(errors="surrogateescape")
                )
            progress.note(
                f"Photos for `exiftool -@ {printable(str(self.exiftool))}` to change: "
                f"{len(self.commands):,}."
            )


def _folder(file: Path) -> Path:
    return file.parent


def _read(path: Path) -> bytes | None:
    return contents.read_sidecar(path) if os.path.lexists(path) else None


def _change(path: Path, edit: Rewrite) -> None:
    old = _read(path)
    new, _ = edit(old)
    if new is None:
        path.unlink(missing_ok=True)
    elif new != old:
        rewrite(path, new)
