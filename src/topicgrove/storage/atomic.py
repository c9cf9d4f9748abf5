"""Write a file so that it appears whole or not at all. Every output goes through this module.

A file is written under a temporary name, flushed to disk and renamed. The next write in the folder
removes what a killed command left. Other hard links keep the old content, as a backup should. A
sidecar instead keeps its links, owner and attributes in any case: where a new file could not, the
old one is overwritten in place, in one call.
"""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from topicgrove.errors import InputError
from topicgrove.storage.inputs import check_not_input
from topicgrove.storage.locks import folder_lock
from topicgrove.storage.paths import StrPath, resolved


@contextmanager
def atomic_write(
    path: StrPath, *, is_model: bool = False, time: int | None = None
) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` when the block ends well, and vanishes when it does not.

    A file that is replaced keeps its mode and attributes, and its owner if this user may keep it.
    A symbolic link keeps pointing at it. A file that was read as input is refused. The new file
    gets this `time` of change, or else the present one.
    """
    check_output(path, is_model=is_model)
    target = resolved(path)
    with naming_errors(path), writing_in(target.parent), _scratch(target) as (scratch, file):
        _copy_attributes(target, scratch)
        yield file
        _replace(target, scratch, file, time)


def rewrite(path: StrPath, content: bytes) -> None:
    """Replace a small file of the user's own, such as a sidecar, and keep all that it had.

    A new file would lose hard links, another user's ownership, and on some systems attributes.
    Such a file is overwritten where it lies, in one call, once a trial has shown room for it.
    """
    check_writable(path)
    target = resolved(path)
    with naming_errors(path), writing_in(target.parent), _scratch(target) as (scratch, file):
        is_alike = _copy_attributes(target, scratch)
        file.write(content)
        if not target.exists() or (is_alike and target.stat().st_nlink == 1):
            _replace(target, scratch, file)
            return
        file.close()
        scratch.unlink()
        with target.open("r+b") as old:
            old.write(content.ljust(target.stat().st_size))  # Spaces may follow an XML document.
            old.truncate(len(content))
            os.fsync(old.fileno())


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Hold a folder's lock, and remove the temporary files that a killed writer left there."""
    with folder_lock(folder) as is_outermost:
        for stale in folder.glob(".topicgrove-*.tmp") if is_outermost else ():
            with suppress(OSError):
                stale.unlink()
        yield


def check_output(path: StrPath, *, is_model: bool = False) -> None:
    """Refuse a path that `atomic_write` would refuse. Call it before long work."""
    check_writable(path)
    check_not_input(path, is_model)


def check_writable(path: StrPath) -> None:
    try:
        problem = _obstacle(resolved(path))
    except OSError as error:
        problem = f"{error.strerror}. Give another name"
    if problem:
        raise InputError(f"Cannot write {path}: {problem}.")


def _obstacle(target: Path) -> str | None:
    if target.is_dir():
        return "it is a folder. Give the name of a file"
    if target.exists() and not target.is_file():
        return "it is not an ordinary file. Give another name"
    if not target.parent.is_dir():
        return f"the folder {target.parent} does not exist. Create it first"
    if not os.access(target.parent, os.W_OK | os.X_OK):
        return f"the folder {target.parent} is read-only. Choose another folder"
    if target.exists() and not os.access(target, os.W_OK):
        return "it is read-only. Give another name"
    return None


@contextmanager
def _scratch(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    scratch = target.with_name(f".topicgrove-{secrets.token_hex(8)}.tmp")
    try:
        with scratch.open("xb") as file:
            yield scratch, file
    finally:
        scratch.unlink(missing_ok=True)


def _replace(target: Path, scratch: Path, file: BinaryIO, time: int | None = None) -> None:
    file.flush()
    os.fsync(file.fileno())
    file.close()
    os.utime(scratch, None if time is None else (time, time))  # The old times were copied too.
    scratch.replace(target)


def _copy_attributes(old: Path, new: Path) -> bool:
    """Return whether the new file got all that the old one has: owner, mode and attributes."""
    if not old.exists():
        return True
    status = old.stat()
    with suppress(OSError):  # Some disks have no permissions.
        shutil.copystat(old, new)
    if sys.platform == "win32":
        return False
    for owner in (-1, status.st_uid):  # A user may keep the group, though not the owner.
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    has_owner = (new.stat().st_uid, new.stat().st_gid) == (status.st_uid, status.st_gid)
    return has_owner and sys.platform == "linux"  # Elsewhere Python copies no extended attributes.


@contextmanager
def naming_errors(path: StrPath) -> Iterator[None]:
    """A full disk's error names no file, and others name the temporary one."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
