"""Gather changes and check each, so that nothing is written unless all can be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from topicgrove import progress
from topicgrove.data.rows import Row
from topicgrove.data.text import printable
from topicgrove.errors import InputError
from topicgrove.sidecars import contents
from topicgrove.sidecars import exiftool as arguments
from topicgrove.sidecars.editing import Edit
from topicgrove.storage.atomic import StrPath, atomic_write, check_writable, resolved
from topicgrove.storage.tables import Results

Rewrite = Callable[[bytes], contents.Outcome]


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
    rewrites: dict[Path, tuple[Path, Rewrite, bytes | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.exiftool is not None:
            arguments.check_replaceable(self.exiftool)

    def sidecar(
        self, id: str, path: Path, action: str, rewrite: Rewrite, first: bytes | None = None
    ) -> None:
        """`first` is what a new sidecar starts from."""
        old = None if first else contents.read_sidecar(path)
        new, tags = rewrite(first or old or b"")
        if new == old:
            return
        if old is not None and not path.stat().st_mode & 0o222:  # The superuser could write it.
            raise InputError(f"Cannot write {path}: it is read-only. Make it writable.")
        check_writable(path)
        if other := self.rewrites.get(resolved(path)):
            raise InputError(f"{other[0]} and {path} are one file. Give each photo its own.")
        self.rewrites[resolved(path)] = path, rewrite, first
        self.changes.append(Change(id, str(path), "delete" if new is None else action, tags))

    def photo(self, id: str, picture: Path, action: str, edits: list[Edit]) -> None:
        if self.exiftool is not None:
            self.commands.append(arguments.command(picture, edits))
            self.changes.append(Change(id, str(picture), f"exiftool {action}", edits[-1].keywords))

    def carry_out(self, dry_run: bool) -> None:
        """Each sidecar is read anew, so that what a program saved there meanwhile is kept."""
        if dry_run:
            progress.note(f"A dry run. Files that would change: {len(self.changes):,}.")
            return
        with progress.task("Writing sidecars", len(self.rewrites)) as advance:
            for path, rewrite, first in self.rewrites.values():
                if first and path.exists():
                    raise InputError(f"Another program has just made {path}. Run this again.")
                new, _ = rewrite(first or contents.read_sidecar(path))
                if new is None:
                    path.unlink()
                else:
                    with atomic_write(path) as file:
                        file.write(new)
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
