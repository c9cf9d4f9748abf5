"""Tell from a file's size and time whether it has changed, without opening it."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

UNKNOWN = 0  # The stamp of a file that is absent, or lies packed in another.
_OUTPUTS = (".grove", ".checkpoint", ".html")  # A model may be kept among its photos.


def stamp(folder: Path | str, names: Iterable[str], *, with_names: bool = False) -> int:
    """Return a 63-bit hash of these files' sizes and times of change. A move keeps those."""
    digest, start = hashlib.blake2b(digest_size=8), os.path.join(folder, "")  # noqa: PTH118
    for name in names:
        if with_names and name.endswith(_OUTPUTS):
            continue
        try:
            status = os.stat(name if os.path.isabs(name) else start + name)  # noqa: PTH116, PTH117
        except (OSError, ValueError):
            return UNKNOWN
        digest.update(b"%d %d\n" % (status.st_size, status.st_mtime_ns))
        if with_names:
            digest.update(os.fsencode(name) + b"\0")
    return int.from_bytes(digest.digest()) >> 1 or 1
