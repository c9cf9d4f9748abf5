"""The fields of an XMP packet, whether it is a sidecar or part of a photo."""

import re
from dataclasses import dataclass, field

from topicgrove.data.locations import Location
from topicgrove.readers.coordinates import location_of
from topicgrove.readers.photos.keywords import (
    Levels,
    key_of,
    levels_of,
    merged,
    path_of,
    split_keywords,
    tags_of,
)
from topicgrove.readers.photos.packet import Element, FixedPacket, Packet, parse_packet, text_of
from topicgrove.readers.words.tags import split_tags, tag_of

DC = "{http://purl.org/dc/elements/1.1/}"
SUBJECT = f"{DC}subject"
LIGHTROOM = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
DIGIKAM = "{http://www.digikam.org/ns/1.0/}TagsList"
SEPARATORS = {LIGHTROOM: "|", DIGIKAM: "/", SUBJECT: None}

# The marks: each keyword that topicgrove added, with bars between its levels.
OURS = "{urn:topicgrove:xmp:1/}"
ADDED = f"{OURS}Added"
ALBUMS = "topicgrove"  # The top level of the keywords that `export` writes.
# ExifTool writes no namespace that it does not know, so its marks go here, behind a prefix.
RELATION, RELATION_MARK = f"{DC}relation", "topicgrove added: "

_EXIF = "{http://ns.adobe.com/exif/1.0/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_EXTENSION = "{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}"
_SINGLE = {
    DC: "title description",
    _EXIF: "DateTimeOriginal UserComment",
    _PHOTOSHOP: "DateCreated Headline",
    "{http://ns.adobe.com/tiff/1.0/}": "Orientation ImageDescription",
    "{http://ns.adobe.com/xap/1.0/}": "CreateDate Rating",
    "{http://ns.acdsee.com/iptc/1.0/}": "caption notes",
}
# The fields of a `Location`: as plain properties, and within the IPTC Extension's structures.
_GPS = [f"{_EXIF}GPSLatitude", f"{_EXIF}GPSLongitude"]
_PLACE = [
    "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}Location",
    *(_PHOTOSHOP + name for name in ("City", "State", "Country")),
]
_DETAILS = [_EXTENSION + name for name in ("Sublocation", "City", "ProvinceState", "CountryName")]
_PERSON = f"{_EXTENSION}PersonInImage"
_FACES = {  # Each structure that lists people, and the field within it that holds a name.
    "{http://www.metadataworkinggroup.com/schemas/regions/}Regions": "Name",
    "{http://ns.microsoft.com/photo/1.2/}RegionInfo": "PersonDisplayName",
    f"{_PERSON}WDetails": "PersonName",
}
_NO_FACE = "local-name()='Type' and (.='Focus' or .='BarCode')"
_AUTOMATIC = ("darktable|", "_digikam_internal_tags_|")
# What is left of darktable's tags in a file that was exported without their hierarchy.
_DARKTABLE_WORDS = {"format", "exported", "changed", "printed"}
_DARKTABLE_FORMAT = re.compile("jpe?g|tiff?|png|hei[cf]|dng|cr[23w]|nef|nrw|arw|orf|pef|raf|rw2")


@dataclass(frozen=True)
class Xmp:
    keywords: tuple[Levels, ...] = ()  # The owner's own, in their original case.
    suggested: frozenset[str] = frozenset()  # The normalised tags that topicgrove added.
    fields: dict[str, str] = field(default_factory=dict)  # By the property's local name.
    people: list[Levels] = field(default_factory=list)
    locations: tuple[Location, ...] = ()  # The most trusted first.


def read_xmp(packet: bytes, name: str) -> Xmp:
    """`name` is what messages call the packet."""
    return understand(FixedPacket(**vars(parse_packet(packet, name))))


def understand(packet: Packet) -> Xmp:
    marked = {tag_of(mark) for mark in marks(packet)}
    keywords = _keywords(packet, marked)
    own = merged(levels for levels in keywords if key_of(levels) not in marked)
    added = tags_of(keywords) | {mark for mark in marked if "|" not in mark}
    names = ((space, name) for space, names in _SINGLE.items() for name in names.split())
    fields = {name: text for space, name in names if (text := packet.text(space + name))}
    return Xmp(own, frozenset(added - tags_of(own)), fields, _people(packet), _locations(packet))


def marks(packet: Packet) -> list[str]:
    related = [text for text in packet.texts(RELATION) if text.startswith(RELATION_MARK)]
    return packet.texts(ADDED) + [text.removeprefix(RELATION_MARK) for text in related]


def album_entries(packet: Packet) -> dict[str, list[str]]:
    """Return the keywords that `export` wrote, by the list that holds them."""
    return {
        name: [text for text in packet.texts(name) if text.partition(mark)[0] == ALBUMS]
        for name, mark in ((LIGHTROOM, "|"), (DIGIKAM, "/"))
    }


def _locations(packet: Packet) -> tuple[Location, ...]:
    """Return the plain properties' location, then the first that is shown, then the camera's."""
    north, east = (
        (None, None) if packet.text(f"{_EXIF}GPSStatus") == "V" else map(packet.text, _GPS)
    )
    found = [location_of(north, east, *map(packet.text, _PLACE))]
    for name in ("LocationShown", "LocationCreated"):
        for entry in packet.entries(_EXTENSION + name)[:1]:
            found.append(location_of(*(_member(entry, each) for each in _GPS + _DETAILS)))
    return tuple(filter(None, found))


def _member(structure: Element, name: str) -> str | None:
    """Return a field of a structure, whether that is written as an element or as an attribute."""
    texts = (text_of(e) if e.tag == name else e.get(name) for e in structure.iter("{*}*"))
    return next(filter(None, texts), None)


def _people(packet: Packet) -> list[Levels]:
    """The names on faces and pets. A name is never split, and a focus point has none."""
    names = packet.texts(_PERSON)
    for outer, inner in _FACES.items():
        for element in packet.elements(outer):
            query = f"(.//*|.//@*)[local-name()='{inner}'][not((../*|../@*)[{_NO_FACE}])]"
            for found in element.xpath(query):
                entry = found if isinstance(found, str) else next(found.iter("{*}li"), found)
                names.append(entry if isinstance(entry, str) else text_of(entry))
    return [levels_of(name, None) for name in names if name.strip()]


def _keywords(packet: Packet, marked: set[str]) -> list[Levels]:
    """Return the keywords, less those a program sets. topicgrove's own are not split again."""
    albums = album_entries(packet)
    texts = [text for text in packet.texts(LIGHTROOM) if text not in albums[LIGHTROOM]]
    # Where no entry has a bar, the program may be one that puts slashes between levels.
    has_bars = any("|" in text and tag_of(text) not in marked for text in texts)
    whole = {*map(tag_of, texts)} if has_bars else marked
    texts = [part for t in texts for part in ([t] if tag_of(t) in whole else split_tags(t))]
    barred = [levels for text in texts if (levels := path_of(text, whole, 1))]
    others = (text for text in packet.texts(DIGIKAM) if text not in albums[DIGIKAM])
    slashed = [levels for text in others if (levels := levels_of(text, "/"))]
    repeated = {tag_of("/".join(levels)) for levels in barred}  # A level may hold a slash: AC/DC.
    nested = barred + [levels for levels in slashed if tag_of("/".join(levels)) not in repeated]
    # A program repeats an album's levels here. One of a single word may be the owner's keyword.
    echoes = {n for t in albums[LIGHTROOM] for n in t.split("|") if "," in n or n == ALBUMS}
    subjects = [text for text in packet.texts(SUBJECT) if text not in echoes]
    plain = split_keywords([t for t in subjects if tag_of(t) not in marked], tags_of(nested))
    plain += [levels_of(text, None) for text in subjects if tag_of(text) in marked]
    leaked = tags_of(levels for levels in nested if key_of(levels).startswith(_AUTOMATIC))
    flat = tags_of(plain)
    if not leaked and "darktable" in flat and flat & _DARKTABLE_WORDS:
        leaked = {"darktable", *_DARKTABLE_WORDS, *filter(_DARKTABLE_FORMAT.fullmatch, flat)}
    kept = nested + [levels for levels in plain if key_of(levels) not in leaked]
    return [levels for levels in kept if not key_of(levels).startswith(_AUTOMATIC)]
