"""Write a column's dates one way, as ISO 8601.

dateutil parses each date. It sees one at a time, so day and month are told apart here, from the
whole column. It also lacks EXIF's and East Asian dates, and reads `GMT+2` as two hours behind.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from dateutil import parser

from topicgrove.errors import warn

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
_YEAR = re.compile(r"(\d{4})(?:[.,]0+)?")
_NUMBER = re.compile(r"(?!(?:19|20)\d{6}$)[-+]?\d*[.,]?\d*")  # But for one such as 20240325.
_YEAR_FIRST = re.compile(r"^(\d{4})[^\da-z]+(\d\d?)(?:[^\da-z]+(\d\d?)[日.]?|月)", re.IGNORECASE)
_YEAR_LAST = re.compile(r"\D*(\d\d?)[^\w:]+(\d\d?)[^\w:]+(?:\d\d){1,2}(?![\d:])")
_ZONE_NAME = re.compile(r"(?:GMT|UTC)(?=[-+])", re.IGNORECASE)
_SERIAL = re.compile(r"[2-5]\d{4}(?:\.\d+)?")  # A spreadsheet's days, from 1954 to 2064.
_LONGEST = 60


class _Posix(parser.parserinfo):
    """The years 69 to 99 are in the 1900s. dateutil's own rule moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year > 99 or century_specified else year + (1900 if year >= 69 else 2000)


_PARSER = parser.parser(_Posix())


def iso_times(texts: Sequence[str | None], place: Callable[[int], str]) -> Sequence[str | None]:
    """Years, timestamps and whatever is not surely a date stay as they are written."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    if distinct and all(map(_SERIAL.fullmatch, distinct)):
        warn(
            f"{place(texts.index(distinct[0]))}: the time {distinct[0]:.60} is read as a "
            f"spreadsheet's number for {_from_serial(distinct[0])}. If it is not, write dates, or "
            "give --time another column."
        )
        return [text and _from_serial(text) for text in texts]
    readings = {text: found for text in distinct if (found := _readings(text))}
    if 2 * len(readings) < len(distinct):
        return texts
    # Each has a reading with the day first and one with the month first, or None for either.
    orders = {order for pair in readings.values() for order in (0, 1) if not pair[1 - order]}
    iso, unsettled = {}, []
    for text, (day_first, month_first) in readings.items():
        if not (day_first and month_first) or day_first == month_first:
            iso[text] = day_first or month_first
        elif len(orders) == 1:
            iso[text] = day_first if 0 in orders else month_first
        elif not orders and "." in text[:3]:  # Those who write dots put the day first.
            iso[text] = day_first
        else:
            unsettled.append(text)
    if unsettled:
        text = unsettled[0]
        warn(
            f"{place(texts.index(text))}: the date {text!r} is {readings[text][0]} or "
            f"{readings[text][1]}, and the other rows do not settle which. Such dates stay as "
            "written, and cannot be sorted into periods. Write them with the year first."
        )
    return [text and iso.get(text, text) for text in texts]


def _from_serial(text: str) -> str:
    return _iso(datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86_400)))


def _iso(moment: datetime) -> str:
    return moment.isoformat().removesuffix("T00:00:00")


def _readings(text: str) -> tuple[str | None, str | None] | None:
    """Return the date as it reads with the day first, and with the month first."""
    if match := _YEAR.fullmatch(text):
        return match[1], match[1]
    if len(text) > _LONGEST or _NUMBER.fullmatch(text):
        return None
    with suppress(ValueError, ArithmeticError):
        if _ISO.fullmatch(text):
            with suppress(ValueError):
                return (iso := _iso(datetime.fromisoformat(text))), iso
        text = _YEAR_FIRST.sub(lambda date: "-".join(filter(None, date.groups())) + " ", text)
        moment = _parse(text, 1)
        # A part that the text lacks is taken from the default, and so changes with it.
        other = _parse(text, 3) if 1 in (moment.year, moment.month, moment.day) else moment
        if (moment.year, moment.month) != (other.year, other.month):
            return None
        if moment.day != other.day:
            return _iso(moment)[:7], _iso(moment)[:7]
        if not (match := _YEAR_LAST.match(text)):
            return _iso(moment), _iso(moment)
        first, second = map(int, match.groups())
        if {first, second} == {moment.day, moment.month}:
            return (
                _iso(moment.replace(day=first, month=second)) if second <= 12 else None,
                _iso(moment.replace(month=first, day=second)) if first <= 12 else None,
            )
    return None


def _parse(text: str, default: int) -> datetime:
    """A zone counts only as UTC or an offset, since names such as IST stand for several."""
    return _PARSER.parse(
        _ZONE_NAME.sub("", text),
        default=datetime(default, default, default),
        tzinfos=lambda name, offset: offset,
    )
