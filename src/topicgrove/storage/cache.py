"""A disk cache of bytes. Whatever goes wrong with it costs time and never changes a result.

While a fit runs, the cache may exceed its cap by a tenth.
"""

import math
import os
import re
import threading
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from platformdirs import user_cache_path

from topicgrove.errors import InputError

DEFAULT_MEGABYTES = 2000

_BLOCK = 4096  # A file takes whole blocks of the disk.
_OURS = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{32})?")  # An entry, or one that is being written.


def cache_folder() -> Path:
    return Path(os.environ.get("TOPICGROVE_CACHE_DIR") or user_cache_path("topicgrove", False))


class DiskCache:
    """One file per entry, named by a SHA-256 in hex: a CRC-32, then the bytes.

    A file's modification time is that of its last use. Threads and processes may share a folder.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._written = 0  # Bytes since the last trim.
        self._lock = threading.Lock()

    @classmethod
    def from_environment(cls, name: str = "descriptors") -> Self | None:
        """Return one of the user's caches, or None if its size is set to 0."""
        text = os.environ.get("TOPICGROVE_CACHE_MB") or str(DEFAULT_MEGABYTES)
        try:
            max_bytes = math.floor(float(text) * 1e6)
        except (ValueError, OverflowError):
            max_bytes = -1
        if max_bytes < 0:
            raise InputError(
                f"TOPICGROVE_CACHE_MB is {text!r}. Set it to a number of megabytes, "
                "or to 0 for no cache."
            )
        return cls(cache_folder().expanduser() / name, max_bytes) if max_bytes else None

    def get(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        checksum, value = entry[:4], entry[4:]
        if checksum != _checksum(key, value):
            return None
        with suppress(OSError):
            os.utime(path)
        return value

    def put(self, key: str, value: bytes) -> None:
        path = self._path(key)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(key, value) + value)
            draft.replace(path)
        except OSError:
            with suppress(OSError):
                draft.unlink()
            return
        with self._lock:
            self._written += _on_disk(len(value) + 4)
        self.trim(after=self._max_bytes // 10)

    def trim(self, after: int = 0) -> None:
        """Evict the least recently used down to the cap, once over `after` bytes were written."""
        with self._lock:
            if self._written <= after:
                return
            self._written = 0
        total = 0
        for _, size, path in sorted(self._entries(), reverse=True):
            total += size
            if total > self._max_bytes:
                with suppress(OSError):
                    path.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key

    def _entries(self) -> Iterator[tuple[int, int, Path]]:
        """The last use, size and path of each of our files. Others may delete them meanwhile."""
        for folder, _, names in os.walk(self._folder):
            for name in filter(_OURS.fullmatch, names):
                with suppress(OSError):
                    path = Path(folder, name)
                    status = path.stat()
                    yield status.st_mtime_ns, _on_disk(status.st_size), path


def _checksum(key: str, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key.encode())).to_bytes(4, "little")


def _on_disk(size: int) -> int:
    return math.ceil(size / _BLOCK) * _BLOCK


def folder_state(folder: Path) -> str:
    """Return the sizes and times of a folder's files, which change when its weights do."""
    files = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
    return repr([(name, status.st_size, status.st_mtime_ns) for name, status in files.items()])
