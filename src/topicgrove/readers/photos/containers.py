"""Find the blocks of metadata in a picture file, and seek past its pixels.

Pillow would decode a PNG to reach the text after its pixels, reads all of a WebP, and opens no RAW.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import BinaryIO

from topicgrove.readers.photos import exif
from topicgrove.readers.photos.exif import MAX_BLOCK_BYTES, DamagedError, take

_EXIF = b"Exif\0\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
_MORE_XMP = b"http://ns.adobe.com/xmp/extension/\0"
_PHOTOSHOP = b"Photoshop 3.0\0"
_GIF_XMP, _GIF_XMP_END = b"\x21\xff\x0bXMP DataXMP", b"\x01\xff\xfe\xfd"
_GIF_HEAD = 1 << 16
_CANON_BOX = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_XMP_BOX = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_MOST_PARTS = 1_000_000


@dataclass
class Blocks:
    fields: exif.Fields = field(default_factory=dict)
    xmp: list[bytes] = field(default_factory=list)
    iptc: list[bytes] = field(default_factory=list)
    problem: str | None = None  # What came before it is kept.

    def add_exif(self, block: bytes) -> None:
        try:
            exif.read_fields(BytesIO(block.removeprefix(_EXIF)), self.fields)
        except DamagedError:
            self.problem = "damaged EXIF"


def read_blocks(file: BinaryIO) -> Blocks:
    """The format is told from the first bytes, since names are often wrong."""
    blocks = Blocks()
    file.seek(0)
    head = file.read(16)
    try:
        if head.startswith(b"\xff\xd8\xff"):
            _jpeg(file, blocks, 0)
        elif head.startswith(b"\x89PNG"):
            _png(file, blocks)
        elif head[8:12] == b"WEBP":
            _webp(file, blocks)
        elif head.startswith(b"GIF8"):
            _gif(file, blocks)
        elif head[4:12] == b"ftypcrx ":
            _canon(file, blocks)
        elif head[4:8] == b"ftyp":
            _heif(file, blocks)
        elif head.startswith(b"FUJIFILM"):
            file.seek(84)
            _jpeg(file, blocks, int.from_bytes(take(file, 4)))
        elif head[6:14] == b"HEAPCCDR" or head.startswith((b"BM", b"P", b"\0MRM")):
            pass
        elif head.startswith((b"II", b"MM")):
            exif.read_fields(file, blocks.fields)
        else:
            raise DamagedError("not a picture in a known format")
    except DamagedError as error:
        blocks.problem = str(error)
    blocks.xmp += filter(None, [blocks.fields.pop(exif.XMP, None)])
    blocks.iptc += filter(None, [blocks.fields.pop(t, None) for t in (exif.IPTC, exif.PHOTOSHOP)])
    return blocks


def _parts() -> Iterator[int]:
    yield from range(_MOST_PARTS)
    raise DamagedError(f"over {_MOST_PARTS:,} parts")


def _jpeg(file: BinaryIO, blocks: Blocks, start: int) -> None:
    file.seek(start + 2)
    resources: list[bytes] = []
    extended: dict[bytes, dict[bytes, bytes]] = {}  # The pieces of each packet, by their offsets.
    try:
        for _ in _parts():
            if take(file, 1) != b"\xff":  # Decoders pass over stray bytes, too.
                continue
            marker = take(file, 1)[0]
            if marker in (0xDA, 0xD9):  # The pixels begin, or the file ends.
                return
            if marker in (0x00, 0xFF):
                file.seek(-1, os.SEEK_CUR)
                continue
            size = max(int.from_bytes(take(file, 2)) - 2, 0)
            if marker not in (0xE1, 0xED):
                file.seek(size, os.SEEK_CUR)
            elif (data := take(file, size)).startswith(_EXIF):
                blocks.add_exif(data)
            elif data.startswith(_XMP):
                blocks.xmp.append(data.removeprefix(_XMP))
            elif data.startswith(_MORE_XMP):
                data = data.removeprefix(_MORE_XMP)
                extended.setdefault(data[:32], {})[data[36:40]] = data[40:]
            elif data.startswith(_PHOTOSHOP):
                resources.append(data.removeprefix(_PHOTOSHOP))
    finally:
        blocks.iptc += [b"".join(resources)] if resources else []
        for name, pieces in extended.items():
            if blocks.xmp and name in blocks.xmp[0]:  # Else it is left over from an earlier edit.
                blocks.xmp.append(b"".join(pieces[offset] for offset in sorted(pieces)))


def _png(file: BinaryIO, blocks: Blocks) -> None:
    at, room = 8, MAX_BLOCK_BYTES
    for _ in _parts():
        file.seek(at)
        size, kind = struct.unpack(">I4s", take(file, 8))
        at += size + 12
        if kind == b"IEND":
            return
        if kind == b"eXIf":
            blocks.add_exif(take(file, size))
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            key, _, text = take(file, size).partition(b"\0")
            profile = key.lower().removeprefix(b"raw profile type ")
            if profile not in (b"xml:com.adobe.xmp", b"xmp", b"iptc", b"8bim", b"exif", b"app1"):
                continue
            try:
                text = _png_text(kind, text, room)
                room -= len(text)
                if profile != key.lower():  # ImageMagick's way: a name, a size, and hex digits.
                    text = bytes.fromhex(text.lstrip().split(b"\n", 2)[2].decode())
            except (zlib.error, ValueError, IndexError):
                raise DamagedError("a damaged text chunk") from None
            if profile.endswith(b"xmp") or text.startswith(_XMP):
                blocks.xmp.append(text.removeprefix(_XMP))
            elif profile in (b"iptc", b"8bim"):
                blocks.iptc.append(text)
            else:
                blocks.add_exif(text)


def _png_text(kind: bytes, data: bytes, room: int) -> bytes:
    packed = kind == b"zTXt" or (kind == b"iTXt" and data[0] != 0)
    if kind != b"tEXt":
        data = data[1:] if kind == b"zTXt" else data[2:].split(b"\0", 2)[2]
    text = zlib.decompressobj().decompress(data, room + 1) if packed else data
    if len(text) > room:
        raise DamagedError(f"over the limit of {MAX_BLOCK_BYTES:,} bytes of text")
    return text


def _webp(file: BinaryIO, blocks: Blocks) -> None:
    file.seek(4)
    at, end = 12, int.from_bytes(take(file, 4), "little") + 8
    for _ in _parts():
        if at + 8 > end:
            return
        file.seek(at)
        kind, size = struct.unpack("<4sI", take(file, 8))
        at += 8 + size + size % 2
        if kind == b"EXIF":
            blocks.add_exif(take(file, size))
        elif kind == b"XMP ":
            blocks.xmp.append(take(file, size))


def _gif(file: BinaryIO, blocks: Blocks) -> None:
    file.seek(0)
    if (at := file.read(_GIF_HEAD).find(_GIF_XMP)) >= 0:
        file.seek(at + len(_GIF_XMP))
        blocks.xmp.append(file.read(MAX_BLOCK_BYTES).partition(_GIF_XMP_END)[0])


def _canon(file: BinaryIO, blocks: Blocks) -> None:
    """A CR3 is a tree of boxes. A step into one is a step past its header alone."""
    at, end = 0, file.seek(0, os.SEEK_END)
    for _ in _parts():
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
        elif kind == _XMP_BOX:
            blocks.xmp.append(take(file, size - 24))


def _heif(file: BinaryIO, blocks: Blocks) -> None:
    from pillow_heif import open_heif

    try:
        info = open_heif(file, lazy_read=True, filename=getattr(file, "name", None)).info
    except Exception as error:  # libheif's errors come as many types.
        raise DamagedError(f"damaged: {str(error).strip()}") from error
    if info.get("exif"):
        blocks.add_exif(info["exif"])
    if info.get("xmp"):
        blocks.xmp.append(info["xmp"])
