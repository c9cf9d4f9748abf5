"""The .grove container: a zip of one JSON manifest and .npy arrays. See docs/file-format.md."""

import io
import json
import math
import zlib
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from topicgrove import __version__
from topicgrove.errors import InputError
from topicgrove.storage.atomic import StrPath, atomic_write, resolved
from topicgrove.storage.section import Section

FORMAT = "topicgrove"
FORMAT_VERSION = 1
MAX_MANIFEST_BYTES = 1 << 30

_MANIFEST = "manifest.json"
_ARRAY = "$array"
_NUMERIC = "biuf"
_ZIP64_BYTES = 2 * 10**9  # Short of 2 GiB, since a header and deflate can add to a member.
_MAX_DEFLATE_RATIO = 1032  # No deflate stream unpacks to more than this many times its size.
# What zipfile, zlib, json and NumPy raise on bytes that they cannot follow.
_DAMAGE = (
    BadZipFile,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    zlib.error,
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
    text = json.dumps(manifest, allow_nan=False, separators=(",", ":")).encode()
    if len(text) > MAX_MANIFEST_BYTES:
        raise InputError(f"Cannot write {path}: its ids and words exceed 1 GiB. Fit fewer items.")
    method = ZIP_DEFLATED if compress else ZIP_STORED
    with (
        atomic_write(path, is_model=True) as file,
        ZipFile(file, "w", method, compresslevel=1) as archive,
    ):
        # Members are dated 1980, so the clock leaves no trace in the file.
        archive.writestr(ZipInfo(_MANIFEST), text, ZIP_DEFLATED, compresslevel=1)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=array.nbytes > _ZIP64_BYTES) as stream:
                npy.write_array(stream, array, version=(1, 0), allow_pickle=False)
        for member in archive.infolist():
            member.create_system, member.external_attr = 3, 0o644 << 16


def read_grove(path: StrPath) -> Section:
    """Load what `write_grove` saved. The caller validates each field as it takes it."""
    try:
        file = resolved(path).open("rb")
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give a model file that `topicgrove fit` wrote."
        ) from None
    with file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            size = file.seek(0, io.SEEK_END)
            with ZipFile(file) as archive:
                _check_sizes(archive, size)
                state = _unpack(_read_manifest(archive, path)["state"], archive, set())
        except InputError:
            raise
        except MemoryError:
            raise InputError(f"{path} needs more memory than this computer has free.") from None
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged or cut short ({error}). Copy it again, or fit the model again."
            ) from None
    return Section(state, str(path))


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """The value as plain JSON, with its arrays moved to `arrays` under numbered member names."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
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


def _unpack(value: Any, archive: ZipFile, used: set[str]) -> Any:
    if isinstance(value, list):
        return [_unpack(entry, archive, used) for entry in value]
    if not isinstance(value, dict):
        return value
    if _ARRAY not in value:
        return {key.removeprefix("$"): _unpack(value[key], archive, used) for key in value}
    name = value[_ARRAY]
    if name in used:
        raise ValueError(f"{name} is used twice")
    used.add(name)
    return _read_array(archive, name)


def _check_sizes(archive: ZipFile, file_size: int) -> None:
    members = archive.infolist()
    if sum(member.compress_size for member in members) > file_size:
        raise ValueError("its members are larger than the file")
    for member in members:
        ratio = {ZIP_STORED: 1, ZIP_DEFLATED: _MAX_DEFLATE_RATIO}.get(member.compress_type)
        if ratio is None:
            raise ValueError(f"{member.filename} is neither stored nor deflated")
        if member.file_size > ratio * member.compress_size:
            raise ValueError(f"{member.filename} claims more bytes than it can hold")
    if _MANIFEST in archive.namelist() and (
        archive.getinfo(_MANIFEST).file_size > MAX_MANIFEST_BYTES
    ):
        raise ValueError("its manifest exceeds 1 GiB")


def _read_manifest(archive: ZipFile, path: StrPath) -> dict[str, Any]:
    if _MANIFEST not in archive.namelist():
        raise _foreign(path)
    with archive.open(_MANIFEST) as member:
        text = member.read(archive.getinfo(_MANIFEST).file_size)
    manifest = json.loads(text, parse_constant=_finite, parse_float=_finite)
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
    return manifest


def _read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        if npy.read_magic(member) != (1, 0):
            raise ValueError(f"{name} is not .npy version 1.0")
        shape, _, dtype = npy.read_array_header_1_0(member)
        if dtype.kind not in _NUMERIC:
            raise ValueError(f"{name} does not hold numbers")
        if math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} declares the shape {shape}, which is not its size")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _foreign(path: StrPath) -> InputError:
    return InputError(
        f"{path} is not a topicgrove model. Give a .grove file, "
        "which `topicgrove fit SOURCE -o MODEL.grove` writes."
    )
