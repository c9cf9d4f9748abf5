"""The .grove container: a zip of one JSON manifest and .npy arrays, followed by a log of edits.

docs/file-format.md describes it.
"""

import io
import json
import math
import mmap
import os
import struct
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from tokenize import TokenError
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from topicgrove import __version__
from topicgrove.errors import InputError
from topicgrove.storage.atomic import atomic_write, naming_errors
from topicgrove.storage.paths import StrPath, resolved
from topicgrove.storage.section import LazyArray, Section

FORMAT = "topicgrove"
FORMAT_VERSION = 2
MAX_MANIFEST_BYTES = 1 << 30
MAPPED_BYTES = 1 << 20  # A larger array is stored as it is, so that it can be mapped.
MAX_LOG_BYTES = 60_000  # Zip readers look for the archive's end in a file's last 64 KiB.

_MANIFEST = "manifest.json"
_ARRAY = "$array"
_NUMERIC = "biuf"
_ALIGNMENT = 64
_END_MARK, _END_BYTES = b"PK\5\6", 22  # The last record of a zip archive.
_MAX_DEFLATE_RATIO = 1032  # No deflate stream unpacks to more than this many times its size.
# What zipfile, zlib, json and NumPy raise on bytes that they cannot follow.
_DAMAGE = (
    *(BadZipFile, EOFError, KeyError, OSError, OverflowError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, ValueError, struct.error, zlib.error),
)


def write_grove(path: StrPath, state: Mapping[str, Any], *, compress: bool = True) -> None:
    """Save nested dicts and lists of JSON values and numeric arrays, atomically."""
    arrays: dict[str, np.ndarray] = {}
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "library_version": __version__,
        "state": _pack(state, arrays),
    }
    text = _json(manifest)
    if len(text) > MAX_MANIFEST_BYTES:
        raise InputError(f"Cannot write {path}: its ids and words exceed 1 GiB. Fit fewer items.")
    with atomic_write(path, is_model=True) as file, ZipFile(file, "w") as archive:
        # Members are dated 1980, so the clock leaves no trace in the file.
        archive.writestr(ZipInfo(_MANIFEST), text, ZIP_DEFLATED, compresslevel=1)
        for name, array in arrays.items():
            member, is_mapped = ZipInfo(name), array.nbytes >= MAPPED_BYTES
            member.compress_type = ZIP_DEFLATED if compress and not is_mapped else ZIP_STORED
            if is_mapped:  # An extra field pads the header, which has 30 bytes and 20 for Zip64.
                padding = -(file.tell() + 30 + len(name) + 20 + 4) % _ALIGNMENT
                member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=is_mapped) as stream:
                npy.write_array(stream, array, version=(1, 0), allow_pickle=False)
        for member in archive.infolist():
            member.create_system, member.external_attr, member.extra = 3, 0o644 << 16, b""


def read_grove(path: StrPath, *, lazy: bool = False) -> Section:
    """Load what `write_grove` saved. The caller validates each field as it takes it.

    If `lazy`, an array is read, and its checksum verified, only when it is taken.
    """
    try:
        file = resolved(path).open("rb")
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a model file that `topicgrove fit` wrote."
        ) from None
    with file, _refusing_damage(path):
        if file.read(2) != b"PK":
            raise _foreign(path)
        with ZipFile(file) as archive:
            content, members = _content(file), {each.filename: each for each in archive.infolist()}
        _check_sizes(members, len(content))
        if _MANIFEST not in members:
            raise _foreign(path)
        text = bytes(_member_bytes(content, members.pop(_MANIFEST)))

        def unpack(entry: dict[str, Any]) -> Any:
            if _ARRAY not in entry:
                return {key.removeprefix("$"): value for key, value in entry.items()}
            if entry[_ARRAY] not in members:
                raise ValueError(f"{entry[_ARRAY]!r:.60} is missing or used twice")
            array = LazyArray(partial(_read_array, path, content, members.pop(entry[_ARRAY])))
            return array if lazy else array.read()

        manifest = json.loads(text, object_hook=unpack, parse_constant=_finite, parse_float=_finite)
        state = _checked_state(manifest, path)
        if log := _logged_edits(content):
            state["edits"] += log
    return Section(state, str(path), version=manifest["format_version"])


def append_edits(path: StrPath, edits: Sequence[Mapping[str, Any]]) -> bool:
    """Add one line to the log at a file's end, and leave the rest of the file as it is.

    A line counts only once it is whole, so the change is atomic. The caller holds the file's lock.
    Return False, and write nothing, if the log is full or a hard link would see the change.
    """
    text = _json(edits)
    line = b"%08x %s\n" % (zlib.crc32(text), text)
    with naming_errors(path), resolved(path).open("r+b") as file:
        status = os.fstat(file.fileno())
        start = file.seek(max(status.st_size - 2**16, 0))
        log_start, log_end = _log_span(file.read())
        if status.st_nlink > 1 or log_end - log_start + len(line) > MAX_LOG_BYTES:
            return False
        file.truncate(file.seek(start + log_end))  # A killed writer may have left half a line.
        file.write(line)
        file.flush()
        os.fsync(file.fileno())
    return True


def _json(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value as plain JSON, with its arrays moved to `arrays` under numbered member names."""
    value = value.read() if isinstance(value, LazyArray) else value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, LazyArray):
        value = value.read()
    if isinstance(value, np.ndarray) and value.dtype.kind in _NUMERIC:
        name = f"arrays/{len(arrays)}.npy"
        arrays[name] = np.asarray(value, value.dtype.newbyteorder("<"), order="C")
        return {_ARRAY: name}
    if isinstance(value, list | tuple):
        return [_pack(entry, arrays) for entry in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        # A leading dollar is doubled, so that no user's key can pass for an array.
        return {"$" * key.startswith("$") + key: _pack(value[key], arrays) for key in value}
    raise TypeError(f"A .grove file cannot hold {value!r:.80}")


@contextmanager
def _refusing_damage(path: StrPath) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} needs more memory than this computer has free.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or cut short ({error}). Copy it again, or fit the model again."
        ) from None


def _content(file: BinaryIO) -> memoryview:
    """Map a large file, copying on write. Windows could not replace a mapped file."""
    size = file.seek(0, io.SEEK_END)
    if size >= 4 * MAPPED_BYTES and sys.platform != "win32":
        return memoryview(mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY))
    file.seek(0)
    return memoryview(bytearray(file.read()))


def _check_sizes(members: Mapping[str, ZipInfo], file_size: int) -> None:
    if sum(member.compress_size for member in members.values()) > file_size:
        raise ValueError("its members are larger than the file")
    for name, member in members.items():
        ratio = {ZIP_STORED: 1, ZIP_DEFLATED: _MAX_DEFLATE_RATIO}.get(member.compress_type)
        if ratio is None:
            raise ValueError(f"{name} is neither stored nor deflated")
        if member.file_size > ratio * member.compress_size:
            raise ValueError(f"{name} claims more bytes than it can hold")
        if name == _MANIFEST and member.file_size > MAX_MANIFEST_BYTES:
            raise ValueError("its manifest exceeds 1 GiB")


def _checked_state(manifest: Any, path: StrPath) -> dict[str, Any]:
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _foreign(path)
    header = Section(manifest, str(path))
    version = header.integer("format_version", low=1)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} was written by a later version of topicgrove (file format {version}; "
            f"topicgrove {__version__} reads format {FORMAT_VERSION}). "
            "Upgrade topicgrove, or fit the model again."
        )
    header.section("state")
    return manifest["state"]


def _member_bytes(content: memoryview, member: ZipInfo) -> memoryview:
    """Return a member's bytes, without a copy if it is stored. `ZipFile.read` always copies."""
    lengths = struct.unpack_from("<HH", content, member.header_offset + 26)
    start = member.header_offset + 30 + sum(lengths)
    data = content[start : start + member.compress_size]
    if member.compress_type == ZIP_DEFLATED:
        data = memoryview(zlib.decompressobj(-15).decompress(data, member.file_size + 1))
    if len(data) != member.file_size or zlib.crc32(data) != member.CRC:
        raise ValueError(f"{member.filename} fails its checksum")
    return data


def _read_array(path: StrPath, content: memoryview, member: ZipInfo) -> np.ndarray:
    with _refusing_damage(path):
        data, name = _member_bytes(content, member), member.filename
        header = io.BytesIO(data[: 2**16 + 10])
        if npy.read_magic(header) != (1, 0):
            raise ValueError(f"{name} is not .npy version 1.0")
        shape, is_fortran, dtype = npy.read_array_header_1_0(header)
        if dtype.kind not in _NUMERIC:
            raise ValueError(f"{name} does not hold numbers")
        if math.prod(shape) * dtype.itemsize != len(data) - header.tell():
            raise ValueError(f"{name} declares the shape {shape}, which is not its size")
        array = np.frombuffer(data[header.tell() :], dtype)
        return array.reshape(shape, order="F" if is_fortran else "C")


def _log_span(tail: bytes) -> tuple[int, int]:
    """Return where the log's whole lines begin and end. No line can hold the archive's end mark."""
    start = tail.rindex(_END_MARK) + _END_BYTES
    start += int.from_bytes(tail[start - 2 : start], "little")  # The archive's comment.
    if start > len(tail):
        raise ValueError("the archive's comment is cut short")
    return start, max(start, tail.rfind(b"\n") + 1)


def _logged_edits(content: memoryview) -> list[Any]:
    tail, edits = bytes(content[-(2**16 + _END_BYTES) :]), []
    for line in tail[slice(*_log_span(tail))].splitlines():
        checksum, text = line.split(b" ", 1)
        if int(checksum, 16) != zlib.crc32(text):
            raise ValueError("an edit fails its checksum")
        edits += json.loads(text)
    return edits


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _foreign(path: StrPath) -> InputError:
    return InputError(
        f"{path} is not a topicgrove model. Give a .grove file, "
        "which `topicgrove fit SOURCE -o MODEL.grove` writes."
    )
