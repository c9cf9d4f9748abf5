"""Sort items' times into periods of a sensible length."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError, warn

_MOST_PERIODS = 36
_DATE = re.compile(r"(\d{4})[-:/.](\d\d?)(?:[-:/.](\d\d?)(?:[T ].*)?)?|(\d{4})(\d\d)(\d\d)")
_RUN_TOGETHER = re.compile(r"((?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d)[0-2]\d(?:[0-5]\d){1,2}")
_DAY, _MONTH, _YEAR = range(3)

_Parsed = dict[str | None, tuple[date, int]]  # With how exact each is.


def choose_length(times: Sequence[str | None], place: Callable[[int], str]) -> str:
    """The shortest of the `LENGTHS` that makes few periods and that all times are exact to."""
    return _length(_parsed(times, place))


def periods(
    times: Sequence[str | None], place: Callable[[int], str], length: str | None = None
) -> list[tuple[int, str] | None]:
    """Return each time's period, as its number and its name."""
    parsed = _parsed(times, place)
    return _periods(times, parsed, length or _length(parsed))


def readable_periods(times: Sequence[str | None], length: str) -> list[tuple[int, str] | None]:
    """Return what `periods` does, but None for each unreadable time, however many there are."""
    return _periods(times, _readable(times), length)


def moments(times: Sequence[str | None], *, of_days: bool = False) -> NDArray[np.datetime64]:
    """Return each time to the second, without its zone, or NaT where it cannot be read.

    A year, a month or a day gives its first moment. `of_days` leaves out years and months.
    """
    found = {}
    for text, (day, exactness) in _readable(times).items():
        if exactness == _DAY or not of_days:
            found[text] = datetime.combine(day, datetime.min.time())
            with suppress(ValueError):
                found[text] = datetime.combine(day, datetime.fromisoformat(str(text)).time())
    return np.array([found.get(text) for text in times], "M8[s]")


def _periods(
    times: Sequence[str | None], parsed: _Parsed, length: str
) -> list[tuple[int, str] | None]:
    _, period = LENGTHS[length]
    return [period(parsed[text][0]) if text in parsed else None for text in times]


def _length(parsed: _Parsed) -> str:
    days = [day for day, _ in parsed.values()]
    coarsest = max(exactness for _, exactness in parsed.values())
    for name, (exactness, period) in LENGTHS.items():
        if exactness >= coarsest and period(max(days))[0] - period(min(days))[0] < _MOST_PERIODS:
            return name
    return name


def _readable(times: Sequence[str | None]) -> _Parsed:
    parsed = {}
    for text in set(times) - {None}:
        with suppress(ValueError, OverflowError):
            parsed[text] = _parse(str(text))
    return parsed


def _parsed(times: Sequence[str | None], place: Callable[[int], str]) -> _Parsed:
    parsed = _readable(times)
    if unread := [row for row, text in enumerate(times) if text is not None and text not in parsed]:
        message = (
            f"{place(unread[0])}: cannot read the time {times[unread[0]]!r:.60} "
            f"({len(unread):,} such in all). Write a year, a date with the year first such as "
            "2024-05-31, or a Unix timestamp, and fit again."
        )
        if len(unread) >= sum(text in parsed for text in times):
            raise InputError(message)
        warn(message)  # A few cameras with no clock should not block the rest.
    return parsed


def _parse(text: str) -> tuple[date, int]:
    if match := re.fullmatch(r"(\d{1,4})(?:\.0)?", text):  # pandas writes a gappy column so.
        return date(int(match[1]), 1, 1), _YEAR
    if match := _RUN_TOGETHER.fullmatch(text):  # It would pass for milliseconds.
        text = match[1]
    if match := _DATE.fullmatch(text):
        year, month, *day = (int(part) for part in match.groups() if part)
        return date(year, month, *(day or [1])), _DAY if day else _MONTH
    seconds = float(text)
    if abs(seconds) < 1e8:  # Before 1973, a bare number is more likely something else.
        raise ValueError(text)
    seconds /= 1000 if abs(seconds) > 1e11 else 1
    return date(1970, 1, 1) + timedelta(seconds=seconds), _DAY  # Windows converts none before 1970.


def _years(length: int) -> Callable[[date], tuple[int, str]]:
    def period(day: date) -> tuple[int, str]:
        first = day.year - day.year % length
        return first // length, f"{first}–{first + length - 1}" if length > 1 else str(first)

    return period


LENGTHS: dict[str, tuple[int, Callable[[date], tuple[int, str]]]] = {
    "day": (_DAY, lambda day: (day.toordinal(), day.isoformat())),
    "month": (_MONTH, lambda day: (day.year * 12 + day.month, f"{day.year}-{day.month:02}")),
    "quarter": (
        _MONTH,
        lambda d: (d.year * 4 + (d.month + 2) // 3, f"{d.year} Q{(d.month + 2) // 3}"),
    ),
    "year": (_YEAR, _years(1)),
    **{f"{length} years": (_YEAR, _years(length)) for length in (5, 10, 50, 500)},
}
