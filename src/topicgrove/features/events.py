"""Find events, such as a day out or a trip, from gaps in time and distance."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection, item_folders
from topicgrove.data.locations import Location, on_globe
from topicgrove.data.periods import moments
from topicgrove.readers.files.folder_names import is_event, labels_and_splits

NO_EVENT = -1
_FEWEST_ITEMS = 3
_OUTING_GAP, _TRIP_GAP = 8, 60  # Hours without an item that end one.
_OUTING_RADIUS, _TRIP_RADIUS = 50, 500  # Kilometres from one item to the next.
_OPEN = 16  # Outings or trips at one time.
_HOME_MONTHS = 3  # A home has items in so many months, and in a third as many as any place has.
_MOST = 0.7  # Of an event's items, for their folder, town or country to name it.


class Event(NamedTuple):
    name: str
    trip: str | None  # A short title, if it lies away from home or has a folder of its own.


class Events(NamedTuple):
    """The events in the order of their beginnings, and what they say about each item."""

    events: list[Event]
    of_item: NDArray[np.intp]  # A position in `events`, or NO_EVENT.
    locations: list[Location | None]  # An item's own, or that of the nearest in time in its event.

    @property
    def names(self) -> tuple[str | None, ...]:
        """Each item's event, by name."""
        names = [*(event.name for event in self.events), None]
        return tuple(names[event] for event in self.of_item.tolist())


class _Place(NamedTuple):
    point: Sequence[float] | None
    label: str | None

    def is_near(self, other: "_Place", radius: float) -> bool:
        if self.point and other.point:
            return math.dist(self.point, other.point) <= radius
        return self.label == other.label


@dataclass
class _Span:
    """Items that belong together so far. Times are in hours."""

    start: float
    end: float
    place: _Place | None  # The latest that is known.
    folder: str | None
    rows: list[int] = field(default_factory=list)
    is_away: bool = False

    def add(self, later: "_Span") -> None:
        self.end, self.place = max(self.end, later.end), later.place or self.place
        self.folder, self.is_away = self.folder or later.folder, self.is_away or later.is_away
        self.rows += later.rows


def find_events(*collections: Collection) -> Events:
    """Group the items of these collections, which are numbered one after another.

    Items that follow within hours and lie close together are an outing. Outings on following days
    are one event if they lie away from home, or in one folder such as `2021-08 Cornwall`.
    """
    when = moments(
        [t for each in collections for t in each.times or [None] * len(each)], of_days=True
    )
    where = [own for each in collections for own in each.locations or [None] * len(each)]
    folders = [folder for each in collections for folder in _event_folders(each)]
    albums = [album for each in collections for album in _albums(each)]
    hours, places = when.astype(np.int64) / 3600, _places(where)
    dated = np.argsort(when, kind="stable")[: np.count_nonzero(~np.isnat(when))].tolist()
    singles = (_Span(hours[at], hours[at], places[at], folders[at], [at]) for at in dated)
    outings = _chained(singles, _OUTING_GAP, _is_same_outing)
    homes = _homes(outings, when)
    for each in outings:
        each.is_away = bool(
            each.place and not any(each.place.is_near(home, _OUTING_RADIUS) for home in homes)
        )
    spans = _chained(outings, _TRIP_GAP, _is_same_trip)
    by_folder = {span.folder: span for span in reversed(spans)}
    for at in np.flatnonzero(np.isnat(when)).tolist():
        if folder := folders[at]:
            if folder not in by_folder:
                spans.append(by_folder.setdefault(folder, _Span(0, 0, None, folder)))
            by_folder[folder].rows.append(at)

    spans = [span for span in spans if len(span.rows) >= _FEWEST_ITEMS]
    of_item, locations = np.full(len(when), NO_EVENT), list(where)
    for number, span in enumerate(spans):
        of_item[span.rows] = number
        known = [at for at in span.rows if where[at]]
        for at in [at for at in span.rows if not where[at]] if known else ():
            locations[at] = where[known[np.abs(hours[known] - hours[at]).argmin()]]
    return Events(_named(spans, when, where, folders, albums), of_item, locations)


def _event_folders(items: Collection) -> list[str | None]:
    folders = item_folders(items)
    found = {each: next(filter(is_event, reversed(each)), None) for each in set(folders)}
    return [found[each] for each in folders]


def _albums(items: Collection) -> list[str | None]:
    """Return the name of each item's folder, unless a camera or a date gave it."""
    labels, _ = labels_and_splits(["/".join([*each, ""]) for each in item_folders(items)])
    return [label and label.rpartition("/")[2] for label in labels]


def _places(locations: Sequence[Location | None]) -> list[_Place | None]:
    located = [at for at, own in enumerate(locations) if own and own.latitude is not None]
    degrees = [own[:2] for own in locations if own and own.latitude is not None]
    points = dict(zip(located, on_globe(np.array(degrees)).tolist(), strict=True))
    return [own and _Place(points.get(at), own.label) for at, own in enumerate(locations)]


def _chained(
    spans: Iterable[_Span], gap: float, belongs: Callable[[_Span, _Span], bool]
) -> list[_Span]:
    """Add each span to the latest one that it belongs to. Several may be open at a time, since
    two people may take photos in different places."""
    found: list[_Span] = []
    recent: list[_Span] = []
    for span in spans:
        recent = [each for each in recent if span.start - each.end <= gap][-_OPEN:]
        if earlier := next((each for each in reversed(recent) if belongs(each, span)), None):
            earlier.add(span)
        else:
            found.append(span)
            recent.append(span)
    return found


def _is_same_outing(earlier: _Span, later: _Span) -> bool:
    if earlier.folder and later.folder and earlier.folder != later.folder:
        return False
    if earlier.place and later.place:
        return earlier.place.is_near(later.place, _OUTING_RADIUS)
    return True


def _is_same_trip(earlier: _Span, later: _Span) -> bool:
    if earlier.folder and later.folder:
        return earlier.folder == later.folder
    if earlier.is_away and later.is_away and earlier.place and later.place:
        return earlier.place.is_near(later.place, _TRIP_RADIUS)
    return False


def _homes(outings: Sequence[_Span], when: NDArray[np.datetime64]) -> list[_Place]:
    months, places = defaultdict(set), {}
    for each in outings:
        if each.place:
            months[each.place.label].add(when[each.rows[0]].astype("M8[M]").item())
            places[each.place.label] = each.place
    least = max(_HOME_MONTHS, max(map(len, months.values()), default=0) / 3)
    return [places[label] for label, found in months.items() if label and len(found) >= least]


def _named(
    spans: Sequence[_Span],
    when: NDArray[np.datetime64],
    where: Sequence[Location | None],
    folders: Sequence[str | None],
    albums: Sequence[str | None],
) -> list[Event]:
    """Name each event by its dated folder, or else by its place and days. A folder that holds
    little else stands in for an unknown place. No two names are the same."""
    events, taken, sizes = [], Counter[str](), Counter(albums)
    for span in spans:
        days = np.unique(when[span.rows].astype("M8[D]"))
        days = days[~np.isnat(days)]
        dates = " to ".join(dict.fromkeys(map(str, [*days[:1], *days[-1:]])))
        located = [own for at in span.rows if (own := where[at])]
        place = _usual([own.label for own in located]) or _usual([own.country for own in located])
        album = _usual([albums[at] for at in span.rows])
        if not place and len(span.rows) >= _MOST * sizes[album]:
            place = album
        if folder := _usual([folders[at] for at in span.rows]):
            event = Event(f"{folder}, {dates}" if taken[folder] else folder, folder)
        else:
            title = place and span.is_away and f"{place.partition(',')[0]} {dates[:7]}"
            event = Event(", ".join(filter(None, [place, dates])), title or None)
        taken[event.name] += 1
        number = f" ({taken[event.name]})" * (taken[event.name] > 1)
        events.append(event._replace(name=event.name + number))
    return events


def _usual(values: Sequence[str | None]) -> str | None:
    most = Counter(values).most_common(1)
    return most[0][0] if most and most[0][1] >= _MOST * len(values) else None
