"""Which place is believed for each field of a photo, after the Metadata Working Group (MWG).

Each field is chosen by itself, so a title in a sidecar does not hide a caption in the file.
Keywords are the exception: the MWG takes one list, which would lose some. A test compares the order
with ExifTool's `MWG` tags.

Takeout's time is in UTC, so the file's own local time is kept if it lies within 14 hours. A later
source of place names fills gaps only if it contradicts no earlier name. Beside a RAW, `x.xmp` turns
only the RAW, since the JPEG may be an upright export.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

from topicgrove.data.locations import Location

# The first usable value wins, but keywords and people are united from all places. "newer-iptc" is
# IPTC that its digest shows to be edited after the XMP, and "file" is EXIF or the container's text.
PRECEDENCE = {
    "title": "sidecar:title newer-iptc:ObjectName xmp:title iptc:ObjectName file:XPTitle file:title"
    " sidecar:Headline xmp:Headline iptc:Headline sidecar:caption xmp:caption",
    "caption": "sidecar:description sidecar:ImageDescription takeout:description"
    " file:ImageDescription newer-iptc:Caption xmp:description iptc:Caption xmp:ImageDescription"
    " file:description sidecar:notes xmp:notes file:XPSubject"
    " sidecar:UserComment file:UserComment xmp:UserComment file:comment",
    "comment": "file:XPComment",
    "time": "sidecar:DateTimeOriginal sidecar:DateCreated takeout:photoTakenTime"
    " file:DateTimeOriginal newer-iptc:DateCreated xmp:DateCreated xmp:DateTimeOriginal"
    " iptc:DateCreated sidecar:CreateDate file:DateTimeDigitized xmp:CreateDate"
    " iptc:DigitalCreationDate file:creation-time file:DateTime",
    "rating": "sidecar:Rating xmp:Rating file:Rating",
    "location": "sidecar takeout file newer-iptc xmp iptc",
    "orientation": "sidecar:Orientation",  # Without one, the decoder follows EXIF and then XMP.
    "keywords": "sidecars XMP IPTC XPKeywords PNG originals",
    "people": "faces",  # Of sidecars, Takeout and XMP.
}

_TIME = re.compile(r"(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)(?:[T ](\d\d):?(\d\d):?(\d\d)?)?)?)?")
_NO_TIME = re.compile(r"0.*|(1601-01-01|1899-12-30|1904-01-01|1970-01-01)T00:00:00")  # Epochs.
_BOILERPLATE = re.compile(
    r"((olympus|konica|minolta|kodak|sanyo|samsung|pentax|benq|hp|ge) )*digital (still )?camera"
    r"|sony dsc|samsung( csc| camera pictures)?|dcim[\\/\d].*|<.*(digimax|samsung|kenox|vluu).*>"
    r"|exif_jpeg_\w+|(created|made|processed|edited) with (the )?(gimp|vsco|snapseed|picasa).*"
    r"|lead technologies.*|default|untitled|screenshot|my beautiful picture|[\W_0]*|[\d_]{9,}"
    r"|(?-i:dav|sdr|cof|mde|ptr|rpt|bty|dig|r?hdr|(oz)?nor|smart|edf|fbt|btf|ptfbty|picture|image)"
    r"|_?(img|dsc[nf]?|dji|pxl|p(?=\d{7}))[_-]?\d{3}[\d_]*|\S+\.(jpe?g|heic|png|tiff?|dng)",
    re.IGNORECASE,
)
# Cameras and encoders leave their names and settings in the fields for comments.
_MACHINE = re.compile(
    r"[\0-\x08\ufffd]|\w=\S|^[{<][\"?a-z]|[a-z]: ?-?[\d.]+(;|, ?\w+:)|^(?=[!-~]{8,}$).*[a-z].*[\d_]"
    r"|\bjpe?g\b|jpegmini|\bv\d+\.\d|[a-z] ?\d\.\d+\.\d\d?\b|photoshop|\bgimp\b|imagemagick"
    r"|applemark|digital imaging|^(ascii|user comment|software:|copyright|©|file (written|source))"
    r"|^\w+://|^(generated|optimi[sz]ed|compressed) (by|with|using)|^(created|made) .*\.(com|net)",
    re.IGNORECASE,
)


def text_from(found: dict[str, list[str]]) -> str | None:
    """Return the title, the caption and Windows' comment, with each line once."""
    in_xmp = [*found.get("xmp:title", ()), *found.get("xmp:description", ())]
    lines: list[str] = []
    for name in ("title", "caption", "comment"):
        for place, text in candidates(found, name):
            if place.startswith(("file:ImageDescription", "newer-iptc")):
                text = next((whole for whole in in_xmp[::-1] if _is_copy(text, whole)), text)
            kept = [t for t in map(str.strip, text.splitlines()) if not _BOILERPLATE.fullmatch(t)]
            if kept and not (place.endswith(("UserComment", ":comment")) and _MACHINE.search(text)):
                lines += kept
                break
    return "\n".join(dict.fromkeys(lines)) or None


def time_from(found: dict[str, list[str]]) -> str | None:
    """Return the local time in ISO form, as exact as it was given."""
    times = [(place, iso) for place, time in candidates(found, "time") if (iso := _iso(time))]
    if len(times) > 1 and times[0][0].startswith("takeout") and "T" in times[1][1]:
        gap = datetime.fromisoformat(times[0][1]) - datetime.fromisoformat(times[1][1])
        if abs(gap) <= timedelta(hours=14):  # Takeout's time is the same one in UTC.
            return times[1][1]
    best = times[0][1] if times else None  # A bare day gets its clock from a later place.
    return next((iso for _, iso in times if iso[:11] == f"{best}T"), best)


def rating_from(found: dict[str, list[str]]) -> str | None:
    """Return the stars, from "1" to "5", or "-1" for a rejected photo. 0 stands for no rating."""
    for _, text in candidates(found, "rating"):
        with suppress(ValueError):
            if -1 <= (stars := float(text)) <= 5:
                return f"{stars:g}" if stars else None
    return None


def first_location(locations: Iterable[Location | None]) -> Location | None:
    """Return the first coordinates and the first names. Later names fill the gaps if they agree."""
    best = Location()
    for other in filter(None, locations):
        pairs = list(zip(best[2:], other[2:], strict=True))
        agrees = all(a.casefold() == b.casefold() for a, b in pairs if a and b)
        position = other if best.latitude is None else best
        best = Location(*position[:2], *(a or (b if agrees else None) for a, b in pairs))
    return None if best == Location() else best


def candidates(found: dict[str, list[str]], name: str) -> list[tuple[str, str]]:
    """Return a field's values with their places, the most trusted first."""
    return [(place, text) for place in PRECEDENCE[name].split() for text in found.get(place, ())]


def _is_copy(text: str, whole: str) -> bool:
    """EXIF and IPTC often hold a copy that is cut short, or has "?" for letters beyond ASCII."""
    short, long = (re.sub(r"[^!->@-~]", "", each) for each in (text, whole))
    return bool(text.strip()) and (short == long or (len(text) > 60 and long.startswith(short)))


def _iso(time: str) -> str | None:
    """Cameras with no clock write zeros or blanks, and programs the start of their calendar."""
    with suppress(ValueError, OverflowError):
        if not (match := _TIME.match(time.strip())):  # PNG recommends the form of e-mail.
            return parsedate_to_datetime(time).replace(tzinfo=None).isoformat()
        date, clock = (list(filter(None, match.groups()[at : at + 3])) for at in (0, 3))
        iso = "-".join(date) + "T" * bool(clock) + ":".join(clock)
        datetime.fromisoformat(iso + "-01" * (3 - len(date)))
        return None if _NO_TIME.fullmatch(iso) else iso
    return None
