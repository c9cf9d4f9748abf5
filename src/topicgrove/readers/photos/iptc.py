"""IPTC's binary record. Pillow reads it only from an open JPEG or TIFF, not from a RAW or PNG."""

import hashlib
import struct
from collections import defaultdict

_NAMES = {5: "ObjectName", 25: "Keywords", 55: "DateCreated", 60: "TimeCreated", 105: "Headline"}
_NAMES |= {62: "DigitalCreationDate", 63: "DigitalCreationTime", 120: "Caption"}
PLACE = {92: "Sub-location", 90: "City", 95: "Province-State", 101: "Country"}
_NAMES |= PLACE
# ISO 2022's letters for the parts of ISO 8859.
_CODECS = {letter: f"iso8859-{part}" for part, letter in enumerate(b"BCDLGFHM", 2)}


def read_iptc(record: bytes) -> tuple[dict[str, list[bytes]], str | None]:
    """Return the values by name, and the character set if the record states one."""
    values, codec, at = defaultdict(list), None, 0
    while at + 5 <= len(record) and record[at] == 0x1C:
        part, number, size = struct.unpack_from(">BBH", record, at + 1)
        at += 5
        if size & 0x8000:  # The size of the size.
            width = size & 0x7FFF
            size, at = int.from_bytes(record[at : at + width]), at + width
        value, at = record[at : at + size], at + size
        if len(value) < size:
            raise ValueError("damaged IPTC")
        if part == 2 and number in _NAMES:
            values[_NAMES[number]].append(value)
        elif (part, number) == (1, 90) and value[-2:-1] in (b"%", b"-", b".", b"/"):
            codec = "utf-8" if value == b"\x1b%G" else _CODECS.get(value[-1])
    return values, codec


def resource(resources: bytes, number: int = 0x0404) -> bytes:
    """Return one of Photoshop's resources, by default the IPTC record."""
    rest = resources.partition(b"8BIM" + number.to_bytes(2))[2]
    at = (rest[0] + 2) // 2 * 2 if rest else 0  # Past its name.
    return rest[at + 4 : at + 4 + int.from_bytes(rest[at : at + 4])]


def is_newer(record: bytes, resources: bytes) -> bool:
    """Return whether the record was edited after its digest was stored together with the XMP."""
    digest = resource(resources, 0x0425)
    return digest not in (b"", hashlib.md5(record, usedforsecurity=False).digest())
