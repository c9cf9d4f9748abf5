"""Paths as users give them."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]


def resolved(path: StrPath) -> Path:
    """Without `~` or links. Unlike pathlib, this leaves a loop or an unknown user to `open`."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
