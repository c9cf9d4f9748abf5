"""Move duplicates into a folder of their own, and back. No file is ever deleted or replaced."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from topicgrove import progress
from topicgrove.data.answers import field_names
from topicgrove.data.collection import Collection
from topicgrove.data.findings import FileChange
from topicgrove.data.text import counted, listed
from topicgrove.errors import InputError, warn
from topicgrove.library.targets import check_folder, is_in_source, read_record, write_record
from topicgrove.queries.duplicates.groups import Found
from topicgrove.queries.duplicates.links import KINDS
from topicgrove.queries.duplicates.listing import group_rows
from topicgrove.readers.photos.files import Photo, photos_in
from topicgrove.storage.locks import file_lock
from topicgrove.storage.paths import StrPath, resolved
from topicgrove.storage.tables import Results

_RECORD = ".topicgrove-moves.json"
_COLUMNS = field_names(FileChange)


def move_duplicates(
    items: Collection, found: Found, folder: StrPath, kind: str | None, dry_run: bool
) -> Results[FileChange]:
    """Move all but the keeper of each group. Without a `kind`, a burst's frames stay."""
    if not found.pictures.is_seen.any():
        raise InputError(
            f"{items.source} has no picture that can be read, so there is nothing to move."
        )
    groups = group_rows(found, KINDS.index(kind or "copy"), only=kind is not None)
    return move_groups(items, [rows for _, rows in groups], folder, dry_run)


def move_groups(
    items: Collection, groups: list[list[int]], folder: StrPath, dry_run: bool
) -> Results[FileChange]:
    """Move all but the first item of each group."""
    if is_in_source(target := check_folder(folder), items):
        warn(f"{folder} lies in the library, so the next sync takes the duplicates in again.")
    moves = Results(_plan(items, groups, target), _COLUMNS)
    if moves and not dry_run:
        target.mkdir(parents=True, exist_ok=True)
        with file_lock(target / _RECORD):
            entries = [
                [each.id, os.path.relpath(each.file, target), each.source or ""] for each in moves
            ]
            write_record(target / _RECORD, [*read_record(target / _RECORD), *entries])
            _carry_out(moves)
    return moves


def restore_duplicates(folder: StrPath, dry_run: bool) -> Results[FileChange]:
    """Move back every file that was moved to this folder, unless its old place is taken."""
    target = check_folder(folder)
    if not (target / _RECORD).exists():
        raise InputError(
            f"{folder} holds no record of moved duplicates. Give the folder of --move-to."
        )
    with file_lock(target / _RECORD):
        moves, blocked, places = Results[FileChange]((), _COLUMNS), [], set()
        for id, name, place in reversed(read_record(target / _RECORD)):
            if not os.path.lexists(target / name) or name in places:
                continue
            if os.path.lexists(place) or place in places:
                blocked.append([id, name, place])
            else:
                moves.append(FileChange(id, "move", place, str(target / name)))
            places |= {name, place}
        if not dry_run:
            _carry_out(moves)
            write_record(target / _RECORD, blocked[::-1])
            for each in moves:
                for above in Path(each.source or "").relative_to(target).parents[:-1]:
                    with suppress(OSError):  # It is not empty.
                        (target / above).rmdir()
    if blocked:
        warn(
            f"These files stay in {folder}, since their old places are taken: "
            f"{listed([name for _, name, _ in blocked], 5)}."
        )
    return moves


def _plan(items: Collection, groups: list[list[int]], target: Path) -> Iterator[FileChange]:
    """A file goes only if no picture that stays needs it, as a shared sidecar or through a link."""
    names, listing, taken = items.pictures or (), cache(photos_in), set[Path]()
    paths = {row: items.root.absolute() / (names[row] or "") for rows in groups for row in rows}
    keepers = {resolved(paths[rows[0]]) for rows in groups}
    leaving = {
        resolved(paths[row].parent) / paths[row].name: row
        for rows in groups
        for row in rows[1:]
        if paths[row].is_file()
        and resolved(paths[row]) not in keepers
        and not resolved(paths[row]).is_relative_to(target)
    }
    listed_files = {resolved(items.root) / name for name in names if name}

    @cache
    def needed(folder: Path) -> set[str]:
        staying = (
            photo
            for name, photo in listing(folder).items()
            if folder / name not in leaving
            and (
                folder / name in listed_files
                or not any(folder / each in leaving for each in photo.pictures)
            )
        )
        return {name for photo in staying for name in _files(photo)}

    gone: set[Path] = set()
    for path, row in leaving.items():
        partners = _files(listing(path.parent).get(path.name, Photo([])))
        files = dict.fromkeys([path.name, *(n for n in partners if n not in needed(path.parent))])
        own = [name for name in files if path.parent / name not in gone]
        parts = [
            part for part in Path(names[row] or "").parent.parts if part not in ("..", path.anchor)
        ]
        folders = (target.joinpath(*parts, *[str(n)] * (n > 1)) for n in count(1))
        folder = next(
            each
            for each in folders
            if not any(each / n in taken or os.path.lexists(each / n) for n in own)
        )
        for name in own:
            gone.add(path.parent / name)
            taken.add(folder / name)
            yield FileChange(items.ids[row], "move", str(folder / name), str(path.parent / name))


def _files(photo: Photo) -> list[str]:
    return [*photo.pictures, *photo.sidecars, *photo.texts, *photo.records, *photo.companions]


def _carry_out(moves: list[FileChange]) -> None:
    with progress.task(f"Moving {counted(len(moves), 'file')}", len(moves)) as advance:
        for each in moves:
            if os.path.lexists(each.file):
                raise InputError(f"{each.file} has appeared meanwhile. Run the command again.")
            Path(each.file).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(each.source or "", each.file)
            advance(1)
