"""Describe items that have no words by their labels, their events' folders and their dates."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from topicgrove.data.collection import SEPARATOR, Collection, item_folders
from topicgrove.features.events import NO_EVENT, Events, find_events
from topicgrove.readers.files.folder_names import folder_date, is_event

_LEAST_SHARE = 0.2  # Of the items, for a label or an event.
_MOST_SHARE = 0.6  # Of the dated items, for one day, month or year to stand for them all.
_ONE_TRIP, _FEWEST_OF_TRIP = 0.9, 5


class Context:
    def __init__(self, items: Collection) -> None:
        self._items = items

    def labels(self, rows: Sequence[int]) -> list[str]:
        """Return the labels and events that enough of these items share, the commonest first."""
        counts = Counter(name for row in rows for name in self._names[row])
        return [name for name, count in counts.most_common() if count >= _LEAST_SHARE * len(rows)]

    def trip(self, rows: Sequence[int]) -> str | None:
        """Return the title of the trip that nearly all of these items are from."""
        if not (self._items.times or self._items.pictures):
            return None
        found = self._events
        for event, count in Counter(found.of_item[rows].tolist()).most_common(1):
            if event != NO_EVENT and count >= max(_ONE_TRIP * len(rows), _FEWEST_OF_TRIP):
                return found.events[event].trip
        return None

    def dates(self, rows: Sequence[int]) -> list[str]:
        """Return the one period that most of these items are from, or else their first and last
        months. The list is empty if few of them have a date."""
        dates = sorted(filter(None, (self._dates[row] for row in rows)))
        if not dates or len(dates) < _LEAST_SHARE * len(rows):
            return []
        for length in (len("2021-08-10"), len("2021-08"), len("2021")):
            [(period, count)] = Counter(date[:length] for date in dates).most_common(1)
            if count >= _MOST_SHARE * len(dates):
                return [period]
        return [f"{dates[0][:7]} to {dates[-1][:7]}"]

    @cached_property
    def _events(self) -> Events:
        return find_events(self._items)

    @cached_property
    def _folders(self) -> list[tuple[str, ...]]:
        return item_folders(self._items)

    @cached_property
    def _names(self) -> list[list[str]]:
        """Each item's labels and its event. A name that every item has says nothing."""
        events = {folders: list(filter(is_event, folders))[-1:] for folders in set(self._folders)}
        labels = self._items.labels or [None] * len(self._items)
        names = [
            list(dict.fromkeys([*(label.split(SEPARATOR) if label else ()), *events[folders]]))
            for label, folders in zip(labels, self._folders, strict=True)
        ]
        shared = set(names[0]).intersection(*names)
        return [[name for name in each if name not in shared] for each in names]

    @cached_property
    def _dates(self) -> list[str | None]:
        """Each item's date in ISO form, as exact as it is known, or else that of its folder."""
        times = self._items.times or [None] * len(self._items)
        by_folder = {folders: folder_date(folders) for folders in set(self._folders)}
        pairs = zip(times, self._folders, strict=True)
        return [(time and folder_date([time])) or by_folder[folders] for time, folders in pairs]
