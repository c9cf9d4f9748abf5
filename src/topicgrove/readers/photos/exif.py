"""The few TIFF and EXIF fields that say what a picture shows. Most RAWs are TIFFs too."""

from typing import BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v1

_WANTED = {
    *(Tag.ImageDescription, Tag.UserComment, Tag.XPTitle, Tag.XPComment, Tag.XPSubject),
    *(Tag.XPKeywords, Tag.DateTimeOriginal, Tag.DateTimeDigitized, Tag.DateTime, Tag.Orientation),
    *(Tag.XMLPacket, Tag.IPTCNAA, Tag.ImageResources, Tag.ExifOffset, Tag.Make, Tag.DNGVersion),
}


class _Values(dict[int, bytes]):
    def __contains__(self, tag: object) -> bool:
        return tag not in _WANTED or super().__contains__(tag)


class _Directory(ImageFileDirectory_v1):
    """Claims to have all other tags, or Pillow would load layers and stop at a bad maker note."""

    def reset(self) -> None:
        super().reset()
        self._tagdata = _Values()


def read_fields(file: BinaryIO, fields: dict[str, bytes]) -> bool:
    """Add the fields' bytes under their names, and return whether the directories are whole."""
    file.seek(0)
    head = file.read(16)
    # Olympus and Panasonic change the magic number, so Pillow is given the standard one.
    magic = b"II+\0" + head[4:] if b"+" in head[2:4] else b"II*\0" + head[4:8]
    directory = _Directory(magic, prefix=head[:2])
    offset = directory.next
    for _ in ("main", "EXIF"):
        file.seek(offset)
        directory.next = -1  # Pillow sets it last, and only warns of damage.
        directory.load(file)
        fields |= {Tag(tag).name: value for tag, value in directory.tagdata.items()}
        pointer = fields.pop("ExifOffset", b"")
        offset = int.from_bytes(pointer, "little" if head[:2] == b"II" else "big")
        if directory.next < 0 or not offset:
            break
    return directory.next >= 0
