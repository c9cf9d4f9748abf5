"""Open a picture, whether it is a file or lies packed in one.

A packed picture's path is `FILE::NAME@PLACE`: in a tar, a member's base name and the offset of its
header; in a Parquet file, a column and a row. A keyframe's is `VIDEO::12.400s`.
"""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from topicgrove.readers.files.packed import Parquet, Tar, open_archive
from topicgrove.readers.photos.files import RAW_SUFFIXES, Photo, is_raw
from topicgrove.readers.photos.metadata import Metadata
from topicgrove.readers.photos.precedence import candidates
from topicgrove.readers.videos.decoder import BrokenVideoError, keyframe

_REFERENCE = re.compile(r"(.+)::([^:]+)@([0-9]{1,18})", re.DOTALL)
_KEYFRAME = re.compile(r"(.+)::([0-9]{1,10}\.[0-9]{3})s", re.DOTALL)


class UnreadablePictureError(Exception):
    """The message says why, in a few words and without the file's name."""


class _Packed(NamedTuple):
    file: Path
    place: int
    name: str


def picture_exists(root: Path, name: str) -> bool:
    """Return whether the picture's file, or the file that holds it, is there. Nothing is opened."""
    return os.path.isfile(holder(root, name))  # noqa: PTH113


def holder(root: Path, name: str) -> Path:
    """Return the picture's file, or the archive, table or video that holds it."""
    path = root / name
    within = _within(path, _REFERENCE) or _within(path, _KEYFRAME)
    return path.parent / within[1] if within else path


class Pictures:
    """Opens each of these paths once, from any threads, with one archive open at a time.

    A gzipped tar and a Parquet row group can only be read forwards. So the caller hands out the
    positions in `order`, and what one thread reads past is held for the thread that comes for it.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._packed = {at: packed for at, path in enumerate(paths) if (packed := _packed(path))}
        queue = sorted(self._packed, key=self._packed.__getitem__)
        self.order = [at for at in range(len(paths)) if at not in self._packed] + queue
        self._upcoming: Iterator[int] = iter(queue)
        self._held: dict[int, bytes | str] = {}  # The picture, or why it cannot be read.
        self._skipped: set[int] = set()
        self._open: tuple[Path, Tar | Parquet] | None = None
        self._files = ExitStack()
        self._lock = threading.Lock()

    def open(self, at: int) -> BufferedReader | BytesIO:
        if at not in self._packed:
            return _open_unpacked(self._paths[at])
        with self._lock:
            while at not in self._held:
                upcoming = next(self._upcoming)
                if upcoming not in self._skipped:
                    self._held[upcoming] = self._read(self._packed[upcoming])
            content = self._held.pop(at)
        if isinstance(content, str):
            raise UnreadablePictureError(content)
        return BytesIO(content)

    def skip(self, at: int) -> None:
        """Say that this picture will not be opened, so that nothing is held for it."""
        with self._lock:
            self._skipped.add(at)
            self._held.pop(at, None)

    def orientation(self, at: int) -> int | None:
        """Return the EXIF orientation that a sidecar gives the picture, if one does."""
        return None if at in self._packed else _sidecar_orientation(self._paths[at])

    def close(self) -> None:
        self._open = None
        self._files.close()

    def _read(self, packed: _Packed) -> bytes | str:
        try:
            if self._open is None or self._open[0] != packed.file:
                self.close()
                file = self._files.enter_context(_open_file(packed.file))
                self._open = packed.file, open_archive(file)
            return self._open[1].read(packed.name, packed.place)
        except UnreadablePictureError as error:
            return str(error)
        except Exception as error:  # tarfile, zlib and Arrow raise many types on a damaged file.
            return f"its archive is damaged or has changed: {error}"


def _within(path: Path, form: re.Pattern[str]) -> re.Match[str] | None:
    """Match a path that leads into another file. A real file of such a name wins."""
    match = form.fullmatch(path.name)
    return None if match is None or os.path.lexists(path) else match


def _packed(path: Path) -> _Packed | None:
    match = _within(path, _REFERENCE)
    return _Packed(path.parent / match[1], int(match[3]), unquote(match[2])) if match else None


def _sidecar_orientation(path: Path) -> int | None:
    """Names are tried one by one, since listing a large folder for each picture would be slow."""

    def present(stem: str, *suffixes: str) -> list[str]:
        names = (stem + case for suffix in suffixes for case in (suffix, suffix.upper()))
        return [name for name in names if os.path.isfile(path.parent / name)]  # noqa: PTH113

    sidecars = present(path.name, ".xmp") or present(path.stem, f"{path.suffix.lower()}.xmp")
    shared = present(path.stem, ".xmp")
    # Beside a RAW, x.xmp describes the RAW, and x.jpg may be an export that is upright already.
    if shared and (is_raw(path.name) or not present(path.stem, *RAW_SUFFIXES)):
        sidecars += shared
    found = candidates(Metadata(path.parent, Photo([], sidecars)).fields, "orientation")
    return next((int(text) for _, text in found if re.fullmatch("[1-8]", text)), None)


def _open_unpacked(path: Path) -> BufferedReader | BytesIO:
    moment = _within(path, _KEYFRAME)
    try:
        return keyframe(path.parent / moment[1], float(moment[2])) if moment else _open_file(path)
    except BrokenVideoError as error:
        raise UnreadablePictureError(str(error)) from None


def _open_file(path: Path) -> BufferedReader:
    """Open a regular file; a pipe or a device might never end."""
    try:
        if path.is_file():
            return path.open("rb")
        reason = "not a file" if path.exists() else "no such file"
    except OSError as error:
        reason = error.strerror or str(error)
    raise UnreadablePictureError(reason)
