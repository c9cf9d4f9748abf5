"""Latitudes and longitudes as programs and people write them."""

import re

from topicgrove.data.locations import Location

LATITUDE, LONGITUDE = "NS", "EW"

_XMP = re.compile(r"(\d+),(\d\d?(?:\.\d*)?)(?:,(\d\d?(?:\.\d*)?))?[NSEW]")  # 41,53.412N
_NUMBER = r"(\d+(?:\.\d+)?)"
_WRITTEN = re.compile(
    rf"{_NUMBER}(?: ?(?:°|º|DEG)(?: ?{_NUMBER} ?['′’](?: ?{_NUMBER} ?(?:[\"″”]|''))?)?)?"
)


def degrees_of(value: object, axis: str) -> float | None:
    """Return signed degrees, or None if the value is no coordinate on this axis.

    It may be a decimal with a point or a comma, XMP's `41,53.412N`, or `41° 53' 24.7" N`.
    """
    text = " ".join(str(value).upper().replace("−", "-").split())
    try:
        degrees = float(text.replace(",", "."))
    except ValueError:
        bare = text.strip(f"{axis}+- ")
        match = _XMP.fullmatch(text) or _WRITTEN.fullmatch(bare.replace(",", "."))
        if not match or bare[-1].isalpha():
            return None
        whole, minutes, seconds = (float(part or 0) for part in match.groups())
        if max(minutes, seconds) > 60:
            return None
        is_negative = "-" in text or axis[1] in (text[0], text[-1])
        degrees = (whole + minutes / 60 + seconds / 3600) * (-1 if is_negative else 1)
    return degrees if abs(degrees) <= (90 if axis == LATITUDE else 180) else None


def location_of(latitude: object, longitude: object, *names: object) -> Location | None:
    """Return what is usable of these fields of a `Location`, or None if nothing is.

    A receiver without a fix writes 0, 0, so that is no position.
    """
    north = None if latitude is None else degrees_of(latitude, LATITUDE)
    east = None if longitude is None else degrees_of(longitude, LONGITUDE)
    if north is None or east is None or north == east == 0:
        north = east = None
    texts = [" ".join(str(name or "").split()) or None for name in names]
    return Location(north, east, *texts) if north is not None or any(texts) else None
