"""What a photo's files hold before anything is added."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from topicgrove.errors import InputError
from topicgrove.library.sidecars.contents import EMPTY, marked, read_sidecar
from topicgrove.library.sidecars.marks import deleted
from topicgrove.library.sidecars.places import Place
from topicgrove.readers.photos.containers import read_blocks
from topicgrove.readers.photos.files import Photo
from topicgrove.readers.photos.keywords import Levels, merged, tags_of
from topicgrove.readers.photos.metadata import Metadata
from topicgrove.readers.photos.packet import Packet, parse_packet
from topicgrove.readers.photos.precedence import PRECEDENCE


@dataclass(frozen=True)
class FileTags:
    keywords: tuple[Levels, ...]  # The owner's, from all files.
    had: set[str]  # Not to be added: those keywords' tags, and suggestions that were deleted.
    packets: list[Packet]  # The sidecars' first.
    pictures: dict[Path, Packet]

    @classmethod
    def of(cls, place: Place) -> Self:
        sidecars = place.sidecars + place.shared
        pictures = {picture: inside(picture) for picture in place.pictures}
        packets = [parse_packet(read_sidecar(path), str(path)) for path in sidecars]
        packets += pictures.values()
        keywords = own_keywords(place.pictures, sidecars)
        return cls(keywords, tags_of(keywords).union(*map(deleted, packets)), packets, pictures)


def rejected_tags(place: Place) -> set[str]:
    """Return the suggestions that were deleted from any of a photo's files."""
    packets = [marked(read_sidecar(path), str(path)) for path in place.sidecars]
    packets += map(inside, place.pictures)
    return {tag for packet in packets if packet for tag in deleted(packet)}


def own_keywords(pictures: list[Path], sidecars: list[Path]) -> tuple[Levels, ...]:
    """Read a photo's keywords, less the names on faces, which no sidecar should copy."""
    photo = Photo([path.name for path in pictures], [path.name for path in sidecars])
    known = Metadata(pictures[0].parent, photo)
    return merged(levels for place in PRECEDENCE["keywords"].split() for levels in known.own(place))


def inside(picture: Path) -> Packet:
    """Return a picture's XMP as one packet, less what is damaged."""
    whole = parse_packet(EMPTY, str(picture))
    with suppress(OSError), picture.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        for block in read_blocks(file).xmp:
            with suppress(InputError):
                whole.descriptions[0].getparent().extend(parse_packet(block, "").descriptions)
    return whole
