"""IPTC's older, binary record of keywords and captions."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from topicgrove.readers.photos.exif import DamagedError

_CHARACTER_SET, _KEYWORD, _TITLE, _CAPTION = (1, 90), (2, 25), (2, 5), (2, 120)
_RESOURCE = 0x0404
# ISO 2022's names for the parts of ISO 8859. UTF-8 and Latin-1 are told from the bytes.
_CODECS = {
    b"B": "iso8859-2",
    b"C": "iso8859-3",
    b"D": "iso8859-4",
    b"L": "iso8859-5",
    b"G": "iso8859-6",
    b"F": "iso8859-7",
    b"H": "iso8859-8",
    b"M": "iso8859-9",
}


@dataclass(frozen=True)
class Iptc:
    keywords: list[str]
    caption: str


def read_iptc(block: bytes, encoding: str | None) -> Iptc:
    """`block` is the record, bare or among Photoshop's resources."""
    if block.startswith(b"8BIM"):
        block = b"".join(_resources(block))
    datasets = list(_datasets(block))
    declared = dict(datasets).get(_CHARACTER_SET, b"")
    codec = _CODECS.get(declared[-1:]) if declared[-2:-1] in (b"-", b".", b"/") else None
    if declared == b"\x1b%G":
        codec = "utf-8"

    def texts(*kinds: tuple[int, int]) -> list[str]:
        return [
            value.decode(codec, "ignore").strip("\0") if codec else undeclared(value, encoding)
            for kind in kinds
            for found, value in datasets
            if found == kind
        ]

    return Iptc(texts(_KEYWORD), "\n".join(texts(_TITLE, _CAPTION)))


def undeclared(value: bytes, encoding: str | None) -> str:
    """Text whose character set is not stated: UTF-8 if it can be, else `encoding` or Western."""
    value = value.partition(b"\0")[0]
    try:
        return value.decode()
    except UnicodeError:
        if encoding is None or encoding.startswith("utf"):
            encoding = "cp1252"
        return value.decode(encoding, "replace")


def _resources(block: bytes) -> Iterator[bytes]:
    at = 0
    while at + 12 <= len(block) and block[at]:
        kind, name_length = struct.unpack_from(">HB", block, at + 4)
        at += 6 + (name_length + 2) // 2 * 2
        size = int.from_bytes(block[at : at + 4])
        if kind == _RESOURCE:
            yield block[at + 4 : at + 4 + size]
        at += 4 + size + size % 2


def _datasets(block: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    at = 0
    while at + 5 <= len(block) and block[at] == 0x1C:
        record, number, size = struct.unpack_from(">BBH", block, at + 1)
        at += 5
        if size & 0x8000:  # The size of the size.
            width = size & 0x7FFF
            size, at = int.from_bytes(block[at : at + width]), at + width
        if at + size > len(block):
            raise DamagedError("damaged IPTC")
        yield (record, number), block[at : at + size]
        at += size
