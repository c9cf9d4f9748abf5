"""Write a file so that it appears whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from topicgrove.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a file that replaces `path` when the block ends well, and vanishes when it does not.

    A file that is replaced keeps its permissions, and a symbolic link keeps pointing at it.
    """
    check_writable(path)
    target = resolved(path)
    scratch = target.with_name(f".topicgrove-{secrets.token_hex(8)}.tmp")
    try:
        with scratch.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # There is no such file yet, or the disk has no permissions.
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def check_writable(path: StrPath) -> None:
    """Refuse a path that `atomic_write` could not write. Call it before long work."""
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


def resolved(path: StrPath) -> Path:
    """Without `~` or links. Unlike pathlib, this leaves a loop or an unknown user to `open`."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
