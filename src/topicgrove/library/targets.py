"""Folders that a command fills with files, and its record there of which files are its own."""

import json
from pathlib import Path

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.storage.atomic import atomic_write
from topicgrove.storage.paths import StrPath, resolved

Record = list[list[str]]  # For each file: its item's id, its path in the folder, and one more text.


def check_folder(folder: StrPath) -> Path:
    """Return the folder's real path. It need not exist yet."""
    target = resolved(folder)
    try:
        existing = next(each for each in (target, *target.parents) if each.exists())
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Give another name."
        ) from None
    if not existing.is_dir():
        raise InputError(f"Cannot write to {folder}, since {existing} is a file. Give a folder.")
    return target


def is_in_source(target: Path, items: Collection) -> bool:
    """Return whether the items were read from a folder that holds this one."""
    source = items.origin and items.origin.source
    return bool(source and target.is_relative_to(resolved(source)))


def read_record(path: Path) -> Record:
    if not path.exists():
        return []
    try:
        entries = [
            [id + "", name + "", more + ""] for id, name, more in json.loads(path.read_bytes())
        ]
    except (ValueError, TypeError):
        entries = [["", "..", ""]]
    if any(Path(name).is_absolute() or ".." in Path(name).parts for _, name, _ in entries):
        raise InputError(f"{path} is damaged. Remove it, or give another folder.")
    return entries


def write_record(path: Path, entries: Record) -> None:
    if not entries:
        path.unlink(missing_ok=True)
        return
    with atomic_write(path) as file:
        file.write(json.dumps(entries, indent=0).encode())
