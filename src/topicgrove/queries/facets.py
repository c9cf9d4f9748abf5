"""Choose items by when and where they were made."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from dateutil.parser import isoparse
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.periods import moments
from topicgrove.errors import InputError, did_you_mean
from topicgrove.features.events import Events, find_events
from topicgrove.queries.place_tags import place_names, plain_name, tagged_places

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Filter:
    """What `search` and `list_items` keep. `after` includes its moment, and `before` does not."""

    after: str | date | None = None
    before: str | date | None = None
    place: str | None = None
    event: str | None = None


ANY = Filter()


class Facets:
    """The times, places and events of a collection. Each is worked out on first use."""

    def __init__(self, items: Collection) -> None:
        self._items = items

    @cached_property
    def moments(self) -> NDArray[np.datetime64]:
        return moments(self._items.times or [None] * len(self._items))

    @cached_property
    def places(self) -> tuple[str | None, ...]:
        """Each item's place, such as "Rome, Italy"."""
        return tuple(
            own and own.label for own in self._items.locations or [None] * len(self._items)
        )

    @cached_property
    def events(self) -> Events:
        return find_events(self._items)

    def chosen(self, wanted: Filter) -> Mask:
        """Return which items pass. One that lacks a time or a place passes no filter on that."""
        mask = np.ones(len(self._items), bool)
        after, before = _moment("--after", wanted.after), _moment("--before", wanted.before)
        if (after is not None or before is not None) and np.isnat(self.moments).all():
            raise InputError(
                f"No item of {self._items.source} has a date, so --after and --before cannot "
                "choose any. For a table, fit with --time COL."
            )
        if after is not None:
            mask &= self.moments >= after
        if before is not None:
            mask &= self.moments < before
        if wanted.place is not None:
            mask &= self._in_place(_text("--place", wanted.place))
        if wanted.event is not None:
            mask &= self._in_event(_text("--event", wanted.event))
        return mask

    def _in_place(self, place: str) -> Mask:
        """An item is in its town, region and country and wherever its tags say."""
        locations = self._items.locations or [None] * len(self._items)
        tagged = tagged_places(self._items)
        names = [
            tagged[at].union(place_names(own) if own else ()) for at, own in enumerate(locations)
        ]
        parts = {plain_name(part.strip()) for part in place.split(",")}
        found = {each: parts <= each or plain_name(place) in each for each in set(names)}
        if not any(found.values()):
            known = {name for own in locations if own for name in own.names}
            self._refuse("place", place, [*known, *frozenset().union(*tagged)])
        return np.array([found[each] for each in names])

    def _in_event(self, event: str) -> Mask:
        """A whole name chooses one event, and a part of a name every event that has it."""
        names = [each.name for each in self.events.events]
        found = [at for at, name in enumerate(names) if name == event] or [
            at for at, name in enumerate(names) if plain_name(event) in plain_name(name)
        ]
        if not found:
            self._refuse("event", event, names)
        return np.isin(self.events.of_item, found)

    def _refuse(self, facet: str, name: str, known: Sequence[str]) -> None:
        cure = f"{did_you_mean(name, known)} `topics --by {facet}` lists them."
        raise InputError(
            f"No item of {self._items.source} has the {facet} {name!r:.100}."
            + (cure if known else f" None has any {facet}, so leave out --{facet}.")
        )


def _text(option: str, given: object) -> str:
    if not isinstance(given, str) or not given.strip(", "):
        raise InputError(f"{option} is {given!r:.60}. Give a name.")
    return given.strip(", ")


def _moment(option: str, given: str | date | None) -> np.datetime64 | None:
    """A year, a month or a day stands for its first moment. Times are local, as a camera's are."""
    if given is None:
        return None
    try:
        return np.datetime64(isoparse(str(given).strip()).replace(tzinfo=None), "s")
    except (ValueError, OverflowError):
        raise InputError(
            f"{option} is {given!r:.60}. Give a year, a month or a day, such as 2021-08-10."
        ) from None
