"""Read bytes out of a tar or a Parquet file. Going forwards is cheap, and going back is not.

A fit or a report reads each archive once a pass, from front to back. Reaching one picture alone
means unpacking a gzipped tar up to it, or its Parquet row group. Parquet is held a few pages at a
time, and a page may be 1,024 pictures.
"""

import gzip
import posixpath
import re
import tarfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from io import BufferedReader
from itertools import accumulate
from typing import Any

MAX_MEMBER_BYTES = 200_000_000

# What `Tar` raises on a bad file.
TAR_ERRORS = (
    tarfile.TarError,
    OSError,
    EOFError,
    zlib.error,
    ValueError,
    LookupError,
    OverflowError,
    RecursionError,
)

_MAX_HEADER_BYTES = 100_000
_BATCH_ROWS = 16


def reference(file: str, name: str, place: int) -> str:
    """Return the path of a picture within `file`."""
    escaped = re.sub(r"[%/\\:]", lambda mark: f"%{ord(mark[0]):02X}", name)
    return f"{file}::{escaped}@{place}"


def open_archive(file: BufferedReader) -> "Tar | Parquet":
    """Open a tar or Parquet file for `read(name, place)`. The caller closes the file."""
    return Parquet(file) if file.peek(4)[:4] == b"PAR1" else Tar(file)


class Tar:
    """A tar, gzipped or not."""

    def __init__(self, file: BufferedReader) -> None:
        self._stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        self._headers = _Headers(self._stream)

    def read(self, name: str, place: int) -> bytes:
        self._stream.seek(place)
        member = next(self.members(), None)
        if member is None or posixpath.basename(member.name) != name:
            raise ValueError("another member is in its place")
        return self.content(member)

    def members(self) -> Iterator[tarfile.TarInfo]:
        """Yield the remaining members. `tarfile` alone takes a damaged header for the end."""
        headers: Any = self._headers
        archive: Any = tarfile.TarFile(fileobj=headers, encoding="utf-8", errors="backslashreplace")
        while member := archive.next():
            archive.members.clear()
            if member.issparse():
                raise ValueError(f"{member.name!r:.200} is a sparse member")
            if not 0 <= member.size <= MAX_MEMBER_BYTES or archive.offset < member.offset_data:
                raise ValueError(f"{member.name!r:.200} has over {MAX_MEMBER_BYTES:,} bytes")
            yield member
        if self._headers.last != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it is damaged or cut short")
        while rest := self._stream.read(1 << 20):
            if rest.strip(b"\0"):
                raise ValueError("it goes on after its end mark, as joined tars do")

    def content(self, member: tarfile.TarInfo) -> bytes:
        self._stream.seek(member.offset_data)
        content = self._stream.read(member.size)
        if len(content) < member.size:
            raise EOFError("it is cut short")
        return content


class _Headers:
    """The file that `tarfile` gets, which would read a long name whole, whatever size it claims."""

    def __init__(self, file: BufferedReader | gzip.GzipFile) -> None:
        self._file = file
        self.seek, self.tell = file.seek, file.tell
        self.last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _MAX_HEADER_BYTES:
            raise ValueError(f"a header has over {_MAX_HEADER_BYTES:,} bytes")
        self.last = self._file.read(size)
        return self.last


def open_parquet(file: Any) -> Any:
    """Return a Parquet file that is read a page at a time, rather than a row group."""
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)


def picture_batches(parquet: Any, column: str, group: int) -> Iterator[Any]:
    """Arrow arrays of one row group's bytes, from a column of `{bytes, path}` or of binaries."""
    from pyarrow import compute, types

    for batch in parquet.iter_batches(_BATCH_ROWS, [group], [column], use_threads=False):
        cells = batch.column(column)
        yield compute.struct_field(cells, "bytes") if types.is_struct(cells.type) else cells


class Parquet:
    def __init__(self, file: BufferedReader) -> None:
        self._parquet = parquet = open_parquet(file)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        self._starts = [0, *accumulate(group.num_rows for group in groups)]
        # For each column: its row group, the batch's first row, the batches to come, the batch.
        self._readers: dict[str, tuple[int, int, Iterator[Any], Any]] = {}

    def read(self, name: str, place: int) -> bytes:
        if place >= self._starts[-1]:
            raise ValueError("there is no such row")
        wanted = bisect_right(self._starts, place) - 1
        group, first, batches, batch = self._readers.pop(name, (-1, 0, iter(()), ()))
        if group != wanted or place < first:
            first, batch = self._starts[wanted], ()
            batches = picture_batches(self._parquet, name, wanted)
        while place >= first + len(batch):
            first, batch = first + len(batch), next(batches)
        self._readers[name] = wanted, first, batches, batch
        content = batch[place - first].as_py()
        if not isinstance(content, bytes):
            raise ValueError("the cell holds no picture")
        return content
