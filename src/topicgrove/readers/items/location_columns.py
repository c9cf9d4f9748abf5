"""The items' locations, from the layout or from a table's columns."""

from collections.abc import Sequence
from contextlib import suppress

from topicgrove.data.locations import Location
from topicgrove.data.text import counted
from topicgrove.errors import warn
from topicgrove.readers.coordinates import LATITUDE, LONGITUDE, degrees_of, location_of
from topicgrove.readers.items.rows import Groups, pick
from topicgrove.readers.places import with_names
from topicgrove.readers.table import Table, as_text, plain_name


def read_locations(
    table: Table, rows: Sequence[int], groups: Groups
) -> tuple[Location | None, ...] | None:
    """Return each item's location with its names, or None if no item has one."""
    found = pick(table.locations, rows) if any(table.locations) else _from_columns(table, rows)
    if not any(found):
        return None
    return with_names(groups.join(found, lambda each: next(filter(None, each), None)))


def coordinate_columns(table: Table) -> tuple[int, ...]:
    """Return the positions of the latitude and the longitude, or nothing if one is absent."""
    north = _position(table, "latitude", "lat")
    east = _position(table, "longitude", "lon", "lng", "long")
    return () if north is None or east is None else (north, east)


def _from_columns(table: Table, rows: Sequence[int]) -> list[Location | None]:
    axes = coordinate_columns(table) or (None, None)
    positions = (*axes, _position(table, "city"), _position(table, "country"))
    if all(at is None for at in positions):
        return []
    columns = [
        [None] * len(rows) if at is None else list(map(_text, pick(table.values(at), rows)))
        for at in positions
    ]
    locations, bad = [], []
    for row, north, east, city, country in zip(rows, *columns, strict=True):
        pair = degrees_of(north, LATITUDE), degrees_of(east, LONGITUDE)
        if (north or east) and None in pair:
            bad.append((row, north or "", east or ""))
        locations.append(location_of(*pair, None, city, None, country))
    if bad:
        row, north, east = bad[0]
        warn(
            f"{table.place(row)}: the latitude {north!r:.60} and the longitude {east!r:.60} are no "
            f"position, so they are left out ({counted(len(bad), 'such row')} in all). Write "
            "degrees, such as 41.89 and -12.49."
        )
    return locations


def _position(table: Table, *names: str) -> int | None:
    header = list(map(plain_name, table.header))
    return next((header.index(name) for name in names if name in header), None)


def _text(value: object) -> str | None:
    with suppress(TypeError):  # A list or an object is no place.
        return as_text(value)
    return None
