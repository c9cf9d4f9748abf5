"""The files that a pattern such as `part-*.csv` or `train-{0000..0019}.tar` names."""

import os
import re
from collections.abc import Iterator
from glob import glob
from itertools import islice
from pathlib import Path

from topicgrove.errors import InputError

MAX_NAMES = 100_000  # That braces may stand for.

_BRACES = re.compile(r"\{(?:([0-9]{1,9})\.\.([0-9]{1,9})|([^{},]*(?:,[^{},]*)+))\}")


def is_pattern(text: str) -> bool:
    return "*" in text or "?" in text or bool(_BRACES.search(text))


def matching_files(pattern: str) -> list[Path]:
    """Each name that braces stand for must match: a shard that is missing is no empty shard."""
    names = list(islice(_expanded(pattern), MAX_NAMES + 1)) if pattern.count("{") < 20 else None
    if names is None or len(names) > MAX_NAMES:
        raise InputError(f"{pattern} stands for over {MAX_NAMES:,} names. Use * instead.")
    files: dict[str, None] = {}
    for name in names:
        literal = name.replace("[", "[[]")  # Folders are often named like "Rome [2024]".
        found = list(filter(os.path.isfile, glob(literal, recursive=True)))  # noqa: PTH207
        if not found:
            raise InputError(f"No file matches {name}. Check the path.")
        files |= dict.fromkeys(found)
    return list(map(Path, sorted(files)))


def _expanded(pattern: str) -> Iterator[str]:
    if not (match := _BRACES.search(pattern)):
        yield pattern
        return
    first, last, words = match.groups()
    low, high = sorted([int(first or 0), int(last or 0)])
    numbers = (str(number).zfill(len(first or "")) for number in range(low, high + 1))
    for part in words.split(",") if words else numbers:
        for rest in _expanded(pattern[match.end() :]):
            yield pattern[: match.start()] + part + rest
