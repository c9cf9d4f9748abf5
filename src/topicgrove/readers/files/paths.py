"""What a path that the user gives stands for, and what its names say."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeGuard

from topicgrove.errors import InputError
from topicgrove.storage.atomic import StrPath

SPLIT = "train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?|eval(?:uation)?|unsupervised"

_SPLIT_WORD = re.compile(rf"(?<![a-z])(?:{SPLIT})(?![a-z])")


def is_path(value: object) -> TypeGuard[StrPath]:
    return isinstance(value, str | os.PathLike)


def expanded(path: StrPath) -> Path:
    if "://" in str(path):
        raise InputError(f"{path} is an address. Download the file, and give its path.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for an unknown user)


def absolute(path: Path) -> Path:
    """Without `..` and with its links kept, so that its parent is the one that the user sees."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def common_folder(folders: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(list(map(absolute, folders))))


def split_in(name: str) -> str | None:
    """The split that a name such as `val2017` or `20news-bydate-train` holds."""
    words = _SPLIT_WORD.findall(name.lower())
    return words[-1] if words else None


def split_folder(path: str) -> str | None:
    """The first folder on a file's path that is named as a split, and no more."""
    return next((part for part in path.lower().split("/")[:-1] if re.fullmatch(SPLIT, part)), None)
