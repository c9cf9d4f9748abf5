"""Find the blocks of metadata in a picture file without decoding its pixels.

Pillow reads JPEG, TIFF and EXIF, and libheif HEIC and AVIF. The rest are walked here: Pillow
decodes a PNG to reach the text after its pixels, reads all of a WebP, keeps no XMP of a GIF, and
opens no CR3.
"""

import os
import struct
import zlib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import BinaryIO

from PIL import JpegImagePlugin
from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v1

from topicgrove.readers.photos.heif import heif_library

MAX_BLOCK_BYTES = 50_000_000

_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_GIF_XMP, _GIF_XMP_END = b"\x21\xff\x0bXMP DataXMP", b"\x01\xff\xfe\xfd"
_GIF_HEAD = 1 << 16
_CANON_BOX = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP_BOX = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_PNG_TEXTS = (b"title", b"description", b"comment", b"keywords", b"creation time")
_PNG_BLOCKS = (b"xml:com.adobe.xmp", b"xmp", b"iptc", b"8bim", b"exif", b"app1")
_MOST_PARTS = 1_000_000
# The few TIFF and EXIF fields that say what a picture shows. Most RAWs are TIFFs too.
_WANTED = {
    *(Tag.ImageDescription, Tag.UserComment, Tag.XPTitle, Tag.XPComment, Tag.XPSubject),
    *(Tag.XPKeywords, Tag.DateTimeOriginal, Tag.DateTimeDigitized, Tag.DateTime, Tag.Orientation),
    *(Tag.XMLPacket, Tag.IPTCNAA, Tag.ImageResources, Tag.ExifOffset, Tag.Make, Tag.DNGVersion),
    *(Tag.Rating, Tag.GPSInfo),
}
_AXES = ((GPS.GPSLatitude, GPS.GPSLatitudeRef), (GPS.GPSLongitude, GPS.GPSLongitudeRef))
_WANTED_GPS = {*_AXES[0], *_AXES[1], GPS.GPSStatus}
_SIGNS = {b"N": 1, b"E": 1, b"S": -1, b"W": -1}


@dataclass
class Blocks:
    fields: dict[str, bytes] = field(default_factory=dict)  # EXIF's, and the container's own texts.
    xmp: list[bytes] = field(default_factory=list)
    position: tuple[float | None, float | None] = (None, None)  # EXIF's latitude and longitude.
    problem: str | None = None  # What came before it is kept.
    broken: bool = False  # Whether the problem is with the picture, and not just its metadata.

    def add_exif(self, block: bytes | BinaryIO) -> None:
        file = BytesIO(block.removeprefix(b"Exif\0\0")) if isinstance(block, bytes) else block
        try:
            _tiff(file, self)
        except (SyntaxError, ValueError, OverflowError, struct.error):
            self.problem = "damaged EXIF"


def take(file: BinaryIO, size: int) -> bytes:
    """Read exactly so many bytes."""
    if not 0 <= size <= MAX_BLOCK_BYTES:
        raise ValueError(f"a block of {size:,} bytes, and the limit is {MAX_BLOCK_BYTES:,}")
    if len(data := file.read(size)) < size:
        raise ValueError("cut short")
    return data


def read_blocks(file: BinaryIO) -> Blocks:
    """The format is told from the first bytes, since names are often wrong."""
    blocks = Blocks()
    file.seek(0)
    head = file.read(88)
    file.seek(0)
    try:
        if head.startswith((b"\xff\xd8\xff", b"FUJIFILM")):
            file.seek(int.from_bytes(head[84:]) if head.startswith(b"FUJIFILM") else 0)
            _jpeg(JpegImagePlugin.JpegImageFile(file).applist, blocks)
        elif head.startswith(b"\x89PNG"):
            _png(file, blocks)
        elif head[8:12] == b"WEBP":
            _webp(file, blocks, int.from_bytes(head[4:8], "little"))
        elif head.startswith(b"GIF8"):
            if (at := file.read(_GIF_HEAD).find(_GIF_XMP)) >= 0:
                file.seek(at + len(_GIF_XMP))
                blocks.xmp.append(file.read(MAX_BLOCK_BYTES).partition(_GIF_XMP_END)[0])
        elif head[4:12] == b"ftypcrx ":
            _canon(file, blocks)
        elif head[4:8] == b"ftyp":
            name = getattr(file, "name", None)
            info = heif_library().open_heif(file, lazy_read=True, filename=name).info
            blocks.xmp += filter(None, [info.get("xmp")])
            if info.get("exif"):
                blocks.add_exif(info["exif"])
        elif head.startswith((b"II", b"MM")) and head[6:14] != b"HEAPCCDR":
            blocks.add_exif(file)
            blocks.broken = bool(blocks.problem and not blocks.fields)
        elif not head.startswith((b"II", b"BM", b"P", b"\0MRM")):
            raise ValueError("not a picture in a known format")
    except Exception as error:  # Pillow's and libheif's errors come as many types.
        blocks.problem, blocks.broken = str(error).strip() or "damaged", True
    blocks.xmp += filter(None, [blocks.fields.pop("XMLPacket", None)])
    return blocks


def _jpeg(segments: list[tuple[str, bytes]], blocks: Blocks) -> None:
    """Pillow's `info` lacks whatever spans several segments."""

    def after(prefix: bytes) -> list[bytes]:
        return [data.removeprefix(prefix) for _, data in segments if data.startswith(prefix)]

    for block in after(b"Exif\0\0"):
        blocks.add_exif(block)
    blocks.xmp += after(_XMP)
    # A piece starts with its packet's name, size and offset. Unnamed packets are left-overs.
    pieces = sorted(piece for piece in after(_MORE_XMP) if piece[:32] in b"".join(blocks.xmp))
    blocks.xmp += filter(None, [b"".join(piece[40:] for piece in pieces)])
    if resources := after(b"Photoshop 3.0\0"):
        blocks.fields["ImageResources"] = b"".join(resources)
    blocks.fields["comment"] = dict(segments).get("COM", b"")


def _png(file: BinaryIO, blocks: Blocks) -> None:
    at, room = 8, MAX_BLOCK_BYTES
    for _ in range(_MOST_PARTS):
        file.seek(at)
        size, kind = struct.unpack(">I4s", take(file, 8))
        at += size + 12
        if kind == b"IEND":
            return
        if kind == b"eXIf":
            blocks.add_exif(take(file, size))
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            key, _, text = take(file, size).partition(b"\0")
            name = key.lower().removeprefix(b"raw profile type ")
            if name not in _PNG_BLOCKS + _PNG_TEXTS:
                continue
            try:
                text = _png_text(kind, text, room)
                room -= len(text)
                if name != key.lower():  # ImageMagick's way: a name, a size, and hex digits.
                    text = bytes.fromhex(text.lstrip().split(b"\n", 2)[2].decode())
            except (zlib.error, ValueError, IndexError):
                blocks.problem = f"a text chunk is damaged or over {MAX_BLOCK_BYTES:,} bytes"
                return
            if name in _PNG_TEXTS:
                blocks.fields.setdefault(name.decode(), text)
            elif name.endswith(b"xmp") or text.startswith(_XMP):
                blocks.xmp.append(text.removeprefix(_XMP))
            elif name in (b"iptc", b"8bim"):
                blocks.fields["ImageResources" if text.startswith(b"8BIM") else "IPTCNAA"] = text
            else:
                blocks.add_exif(text)


def _png_text(kind: bytes, data: bytes, room: int) -> bytes:
    packed = kind == b"zTXt" or (kind == b"iTXt" and data[0] != 0)
    if kind != b"tEXt":
        data = data[1:] if kind == b"zTXt" else data[2:].split(b"\0", 2)[2]
    text = zlib.decompressobj().decompress(data, room + 1) if packed else data
    if len(text) > room:
        raise ValueError
    return text


def _webp(file: BinaryIO, blocks: Blocks, end: int) -> None:
    at = 12
    while file.seek(at) <= end:
        kind, size = struct.unpack("<4sI", take(file, 8))
        at += 8 + size + size % 2
        if kind == b"EXIF":
            blocks.add_exif(take(file, size))
        elif kind == b"XMP ":
            blocks.xmp.append(take(file, size))
        elif not any(kind):
            raise ValueError("damaged")


def _canon(file: BinaryIO, blocks: Blocks) -> None:
    """A CR3 is a tree of boxes. A step into one is a step past its header alone."""
    at, end = 0, file.seek(0, os.SEEK_END)
    for _ in range(_MOST_PARTS):
        if at + 8 > end:
            return
        file.seek(at)
        size, kind = struct.unpack(">I4s", take(file, 8))
        if size < 8:  # It runs to the end or has a long size, as only the pixels do.
            return
        at += size
        if kind == b"uuid":
            kind = take(file, 16)
        if kind in (b"moov", _CANON_BOX):
            at = file.tell()
        elif kind in (b"CMT1", b"CMT2"):
            blocks.add_exif(take(file, size - 8))
        elif kind == b"CMT4":
            _gps(BytesIO(take(file, size - 8)), None, blocks)
        elif kind == _XMP_BOX:
            blocks.xmp.append(take(file, size - 24))


class _Values(dict[int, bytes]):
    def __init__(self, wanted: Container[int]) -> None:
        self._wanted = wanted

    def __contains__(self, tag: object) -> bool:
        return tag not in self._wanted or super().__contains__(tag)


class _Directory(ImageFileDirectory_v1):
    """Claims to have all other tags, or Pillow would load layers and stop at a bad maker note."""

    def __init__(self, file: BinaryIO, wanted: Container[int]) -> None:
        self._wanted = wanted
        file.seek(0)
        head = file.read(16)
        # Olympus and Panasonic change the magic number, so Pillow is given the standard one.
        magic = b"II+\0" + head[4:] if b"+" in head[2:4] else b"II*\0" + head[4:8]
        super().__init__(magic, prefix=head[:2])

    def reset(self) -> None:
        super().reset()
        self._tagdata = _Values(self._wanted)

    def number(self, data: bytes) -> int:
        return int.from_bytes(data, "little" if self.prefix == b"II" else "big")


def _tiff(file: BinaryIO, blocks: Blocks) -> None:
    """Add the fields' bytes under their names, as far as the directories are whole."""
    directory, fields = _Directory(file, _WANTED), blocks.fields
    offset = directory.next
    for _ in ("main", "EXIF"):
        file.seek(offset)
        directory.next = -1  # Pillow sets it last, and only warns of damage.
        directory.load(file)
        fields |= {Tag(tag).name: value for tag, value in directory.tagdata.items()}
        if stars := directory.tagdata.get(Tag.Rating):
            fields["Rating"] = b"%d" % directory.number(stars[:4])
        if gps := directory.number(fields.pop("GPSInfo", b"")):
            _gps(file, gps, blocks)
        offset = directory.number(fields.pop("ExifOffset", b""))
        if directory.next < 0:
            raise ValueError
        if not offset:
            return


def _gps(file: BinaryIO, offset: int | None, blocks: Blocks) -> None:
    """Read the GPS directory at this offset, or else the first. A void or partial fix is none."""
    with suppress(KeyError, SyntaxError, ValueError, ArithmeticError, OSError, struct.error):
        directory = _Directory(file, _WANTED_GPS)
        file.seek(offset or directory.next)
        directory.load(file)
        data, position = directory.tagdata, []
        for value, side in _AXES:  # Degrees, minutes and seconds are fractions, and 0/0 is 0.
            numbers = [directory.number(data[value][at : at + 4]) for at in range(0, 24, 4)]
            parts = (
                numbers[2 * n] and numbers[2 * n] / numbers[2 * n + 1] / 60**n for n in range(3)
            )
            position.append(_SIGNS[data[side][:1].upper()] * sum(parts))
        if not data.get(GPS.GPSStatus, b"").startswith(b"V"):
            blocks.position = position[0], position[1]
