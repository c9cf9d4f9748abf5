"""What a path or a pattern such as `train-{0000..0019}.tar` stands for, and what names say."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import glob
from itertools import islice
from pathlib import Path
from typing import TypeGuard

from topicgrove.errors import InputError
from topicgrove.storage.paths import StrPath

SPLIT = "train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?|eval(?:uation)?|unsupervised"

_SPLIT_WORD = re.compile(rf"(?<![a-z])(?:{SPLIT})(?![a-z])")
MAX_NAMES = 100_000  # That braces may stand for.

_BRACES = re.compile(r"\{(?:([0-9]{1,9})\.\.([0-9]{1,9})|([^{},]*(?:,[^{},]*)+))\}")


def is_path(value: object) -> TypeGuard[StrPath]:
    return isinstance(value, str | os.PathLike)


def expanded(path: StrPath) -> Path:
    if "://" in str(path):
        raise InputError(f"{path} is an address. Download the file, and give its path.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for an unknown user)


def absolute(path: Path) -> Path:
    """Make a path absolute but keep its links, so that its parent is the one the user sees."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def common_folder(folders: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(list(map(absolute, folders))))


def prefix(folder: Path, root: Path) -> str:
    """Return the prefix that makes a name in `folder` a path from `root`."""
    return "".join(f"{part}/" for part in folder.relative_to(root).parts)


def split_in(name: str) -> str | None:
    """Return the split that a name such as `val2017` or `20news-bydate-train` holds."""
    words = _SPLIT_WORD.findall(name.lower())
    return words[-1] if words else None


def split_folder(path: str) -> str | None:
    """Return the first folder on a file's path that is named as a split, and no more."""
    return next((part for part in path.lower().split("/")[:-1] if re.fullmatch(SPLIT, part)), None)


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text or bool(_BRACES.search(text))


def matching_files(pattern: str) -> list[Path]:
    """Return a pattern's files. Each name in braces must match, so no shard goes missing."""
    names = list(islice(_without_braces(pattern), MAX_NAMES + 1)) if pattern.count("{") < 20 else []
    if not names or len(names) > MAX_NAMES:
        raise InputError(f"{pattern} stands for over {MAX_NAMES:,} names. Use * instead.")
    files: dict[str, None] = {}
    for name in names:
        literal = name.replace("[", "[[]")  # Folders are often named like "Rome [2024]".
        found = list(filter(os.path.isfile, glob(literal, recursive=True)))  # noqa: PTH207
        if not found:
            raise InputError(f"No file matches {name}. Check the path.")
        files |= dict.fromkeys(found)
    return list(map(Path, sorted(files)))


def _without_braces(pattern: str) -> Iterator[str]:
    if not (match := _BRACES.search(pattern)):
        yield pattern
        return
    first, last, words = match.groups()
    low, high = sorted([int(first or 0), int(last or 0)])
    numbers = (str(number).zfill(len(first or "")) for number in range(low, high + 1))
    for part in words.split(",") if words else numbers:
        for rest in _without_braces(pattern[match.end() :]):
            yield pattern[: match.start()] + part + rest
