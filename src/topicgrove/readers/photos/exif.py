"""The few TIFF and EXIF fields that say what a picture shows, read without touching the rest."""

import struct
from typing import BinaryIO

MAX_BLOCK_BYTES = 50_000_000

DESCRIPTION, MAKE, ORIENTATION, MODIFIED, XMP = 0x010E, 0x010F, 0x0112, 0x0132, 0x02BC
IPTC, PHOTOSHOP, TAKEN, DIGITISED = 0x83BB, 0x8649, 0x9003, 0x9004
XP_TITLE, XP_COMMENT, XP_KEYWORDS, DNG_VERSION = 0x9C9B, 0x9C9C, 0x9C9E, 0xC612

Fields = dict[int, bytes]  # By tag. Shorts are little-endian, whatever the file's order.

_EXIF_DIRECTORY = 0x8769
_WANTED = {
    *(DESCRIPTION, MAKE, ORIENTATION, MODIFIED, XMP, IPTC, PHOTOSHOP, TAKEN, DIGITISED),
    *(XP_TITLE, XP_COMMENT, XP_KEYWORDS, DNG_VERSION, _EXIF_DIRECTORY),
}
_WIDTHS = {3: 2, 4: 4, 13: 4, 16: 8, 18: 8}  # Of a value, by its type, where that is not a byte.
_BIG_TIFF = 43


class DamagedError(Exception):
    """The message says what is wrong with a file's metadata, in a few words."""


def take(file: BinaryIO, size: int) -> bytes:
    """Exactly so many bytes."""
    if not 0 <= size <= MAX_BLOCK_BYTES:
        raise DamagedError(f"a block of {size:,} bytes, and the limit is {MAX_BLOCK_BYTES:,}")
    if len(data := file.read(size)) < size:
        raise DamagedError("cut short")
    return data


def read_fields(file: BinaryIO, fields: Fields) -> None:
    """Add those of the first directory and of its EXIF directory. Most RAWs are TIFFs too."""
    file.seek(0)
    head = take(file, 8)
    if head[:2] not in (b"II", b"MM"):
        raise DamagedError("damaged EXIF")
    order = "<" if head[:2] == b"II" else ">"
    big = struct.unpack_from(order + "H", head, 2)[0] == _BIG_TIFF
    count = struct.Struct(order + ("Q" if big else "H"))
    entry = struct.Struct(order + ("HHQ8s" if big else "HHI4s"))

    def go_to(pointer: bytes) -> None:
        offset = int.from_bytes(pointer, "little" if order == "<" else "big")
        if offset >> 48:
            raise DamagedError("damaged EXIF")
        file.seek(offset)

    def read_directory(pointer: bytes) -> None:
        go_to(pointer)
        entries = take(file, entry.size * count.unpack(take(file, count.size))[0])
        wanted = {found[0]: found for found in entry.iter_unpack(entries) if found[0] in _WANTED}
        for tag, kind, length, value in wanted.values():
            size = length * _WIDTHS.get(kind, 1)
            if size > len(value):
                go_to(value)
                value = take(file, size)
            fields[tag] = value[:size][::-1] if (kind, order) == (3, ">") else value[:size]

    read_directory(take(file, 8) if big else head[4:])
    if any(pointer := fields.pop(_EXIF_DIRECTORY, b"")):
        read_directory(pointer)
