"""Keywords, caption and time from an XMP packet, whether it is a sidecar or part of a photo."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from topicgrove.readers.photos.packet import FixedPacket, Packet, parse_packet
from topicgrove.readers.words.tags import tag_of

Levels = tuple[str, ...]

DC = "{http://purl.org/dc/elements/1.1/}"
SUBJECT = f"{DC}subject"
LIGHTROOM = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
DIGIKAM = "{http://www.digikam.org/ns/1.0/}TagsList"
SEPARATORS = {LIGHTROOM: "|", DIGIKAM: "/", SUBJECT: None}

# The marks: each keyword that topicgrove added, with bars between its levels.
OURS = "{urn:topicgrove:xmp:1/}"
ADDED = f"{OURS}Added"
# ExifTool writes no namespace that it does not know, so its marks go here, behind a prefix.
RELATION, RELATION_MARK = f"{DC}relation", "topicgrove added: "

_TIMES = (
    "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
    "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
    "{http://ns.adobe.com/xap/1.0/}CreateDate",
)
_EXIF_DATE = re.compile(r"^(\d{4}):(\d\d):(\d\d)")
_AUTOMATIC = ("darktable|", "_digikam_internal_tags_|")
# What is left of darktable's tags in a file that was exported without their hierarchy.
_DARKTABLE_WORDS = {"format", "exported", "changed", "printed"}
_DARKTABLE_FORMAT = re.compile("jpe?g|tiff?|png|hei[cf]|dng|cr[23w]|nef|nrw|arw|orf|pef|raf|rw2")


@dataclass(frozen=True)
class Xmp:
    keywords: tuple[Levels, ...] = ()  # The owner's own, in their original case.
    suggested: frozenset[str] = frozenset()  # The normalised tags that topicgrove added.
    caption: str | None = None
    time: str | None = None


def read_xmp(packet: bytes, name: str) -> Xmp:
    """`name` is what messages call the packet."""
    return understand(FixedPacket(**vars(parse_packet(packet, name))))


def understand(packet: Packet) -> Xmp:
    marked = {tag_of(mark) for mark in marks(packet)}
    keywords = _keywords(packet)
    own = merged(levels for levels in keywords if key_of(levels) not in marked)
    added = tags_of(keywords) | {mark for mark in marked if "|" not in mark}
    texts = (packet.text(f"{DC}title"), packet.text(f"{DC}description"))
    times = (time for time in map(packet.text, _TIMES) if time and not time.startswith("0000"))
    time = next(times, None)
    return Xmp(
        keywords=own,
        suggested=frozenset(added - tags_of(own)),
        caption="\n".join(dict.fromkeys(filter(None, texts))) or None,
        time=time and _EXIF_DATE.sub(r"\1-\2-\3", time),
    )


def marks(packet: Packet) -> list[str]:
    related = [text for text in packet.texts(RELATION) if text.startswith(RELATION_MARK)]
    return packet.texts(ADDED) + [text.removeprefix(RELATION_MARK) for text in related]


def levels_of(text: str, separator: str | None) -> Levels:
    parts = text.split(separator) if separator else [text]
    return tuple(level for part in parts if (level := " ".join(part.split())))


def tags_of(keywords: Iterable[Levels]) -> set[str]:
    """Every level is a tag."""
    return {tag_of(level) for levels in keywords for level in levels}


def key_of(levels: Levels) -> str:
    """What two spellings of one keyword share."""
    return tag_of("|".join(levels))


def merged(keywords: Iterable[Levels]) -> tuple[Levels, ...]:
    """Each keyword once, and no plain one that is a level of a hierarchy too."""
    first: dict[str, Levels] = {}
    for levels in keywords:
        first.setdefault(key_of(levels), levels)
    nested = tags_of(levels for levels in first.values() if len(levels) > 1)
    return tuple(levels for key, levels in first.items() if len(levels) > 1 or key not in nested)


def _keywords(packet: Packet) -> list[Levels]:
    """All but those that a program sets by itself."""
    barred, slashed, plain = (
        [levels for text in packet.texts(name) if (levels := levels_of(text, separator))]
        for name, separator in SEPARATORS.items()
    )
    repeated = {tag_of("/".join(levels)) for levels in barred}  # A level may hold a slash: AC/DC.
    nested = barred + [levels for levels in slashed if tag_of("/".join(levels)) not in repeated]
    leaked = tags_of(levels for levels in nested if key_of(levels).startswith(_AUTOMATIC))
    flat = tags_of(plain)
    if not leaked and "darktable" in flat and flat & _DARKTABLE_WORDS:
        leaked = {"darktable", *_DARKTABLE_WORDS, *filter(_DARKTABLE_FORMAT.fullmatch, flat)}
    kept = nested + [levels for levels in plain if key_of(levels) not in leaked]
    return [levels for levels in kept if not key_of(levels).startswith(_AUTOMATIC)]
