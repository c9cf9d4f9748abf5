"""Write a column's dates one way, as ISO 8601. Day and month are told apart for the column."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from topicgrove.errors import warn

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")
_YEAR = re.compile(r"(\d{4})(?:[.,]0+)?")
_CLOCK = re.compile(
    r"(?:,?\s(?:at\s)?|t)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d*)?)?\s?(?:([ap])\.?m\.?)?"
    r"\s?(?:(z|utc|gmt)|([+-]\d\d(?::?\d\d)?))?$"
)
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\bof\b")
_PARTS = re.compile(r"\d+|[^\W\d年月日]+")
_SERIAL = re.compile(r"[2-5]\d{4}(?:\.\d+)?")  # A spreadsheet's days, from 1954 to 2064.
_LONGEST = 60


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
    moment = datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86_400))
    return moment.isoformat().removesuffix("T00:00:00")


def _readings(text: str) -> tuple[str | None, str | None] | None:
    if len(text) > _LONGEST:
        return None
    if match := _YEAR.fullmatch(text):
        return match[1], match[1]
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            iso = datetime.fromisoformat(text).isoformat().removesuffix("T00:00:00")
            return iso, iso
    text = " ".join(text.lower().split())
    clock = _CLOCK.search(text)
    text = _FILLER.sub("", text[: clock.start()] if clock else text)
    if re.fullmatch(r"(19|20)\d{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    first, second = (_written(parts, clock) for parts in _orders(_PARTS.findall(text), text))
    return (first, second) if first or second else None


def _orders(parts: list[str], text: str) -> tuple[list[str], list[str]]:
    """The year, month and perhaps day, if the day comes first and if the month does."""
    months = [str(_NUMBERS[part]) for part in parts if part in _NUMBERS]
    numbers = [part for part in parts if part not in _NUMBERS]
    if len(parts) == 2 and (months or not re.search("[.,]", text)):
        order = sorted(numbers + months, key=len, reverse=True)
        return (order, order) if len(order[0]) == 4 else ([], [])
    if len(parts) != 3 or len(months) > 1:
        return [], []
    if len(numbers[0]) == 4:
        order = [numbers[0], *months, *numbers[1:]]
        return order, order
    *others, year = numbers
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    return [year, *months, *others[::-1]], [year, *months, *others]


def _written(parts: list[str], clock: re.Match[str] | None) -> str | None:
    if not parts or len(parts[0]) != 4:
        return None
    try:
        year, month, *day = map(int, parts)
        whole = date(year, month, day[0] if day else 1)
        if not (day and clock):
            return whole.isoformat()[: 10 if day else 7]
        hour, minute, second, fraction, half, utc, offset = clock.groups("")
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        moment = time.fromisoformat(
            f"{hours:02}:{minute}:{second or '00'}.{fraction or 0}{'Z' if utc else offset}"
        )
    except (ValueError, OverflowError):
        return None
    return datetime.combine(whole, moment).isoformat().removesuffix("T00:00:00")
