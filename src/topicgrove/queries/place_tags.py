"""Tell which tags name places and people, and where a place's tag may be suggested."""

from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.locations import Location, on_globe
from topicgrove.data.modes import TokenMode
from topicgrove.data.own_tags import all_tags
from topicgrove.features.events import NO_EVENT, find_events
from topicgrove.features.queries import loose_spelling
from topicgrove.readers.places import country_aliases, is_country
from topicgrove.readers.words.tokenizer import normalise

# The top of a hierarchy of keywords, in some common languages.
_PLACES = {"place", "places", "location", "locations", "where", "ort", "orte", "lieux", "lugares"}
_PLACES |= {"luoghi", "plaatsen", "locais", "platser", "miejsca", "места", "場所", "地点"}
_PEOPLE = {"people", "person", "persons", "who", "personen", "personnes", "personas", "persone"}
_PEOPLE |= {"pessoas", "personer", "osoby", "люди", "人物"}
_NEAR = 25  # Kilometres from an item that has the tag.


def plain_name(name: str) -> str:
    """Return a name without its case and accents, for comparing."""
    return loose_spelling(normalise(name).replace("_", " "))


def people_tags(items: Collection) -> frozenset[str]:
    """Return the names of faces, and the tags below a keyword such as People."""
    return items.people | _below(items, _PEOPLE)


def place_names(location: Location) -> frozenset[str]:
    """Return all that a location may be called, as plain names."""
    return _spellings(location.names, location.country)


def tagged_places(items: Collection) -> list[frozenset[str]]:
    """Return the places that each item's tags name, as plain names."""
    found: list[frozenset[str]] = [frozenset()] * len(items)
    for mode in all_tags(items).values():
        columns = np.array(sorted(_place_columns(items, mode)), np.intp)
        for row, column in zip(*mode.counts[:, columns].nonzero(), strict=True):
            found[row] |= {plain_name(mode.vocabulary[columns[column]])}
    return found


def unsupported_places(
    fitted: Collection, items: Collection, mode: str, is_asked: bool
) -> dict[int, NDArray[np.bool_]]:
    """Return the columns of a mode's places, each with the items that are not known to be there.

    An item is there if its location has that name, or lies near an item with the tag that is not
    a name of any location. An item without a location goes by the other items of its event.
    Where the place `is_asked` for by name, only a known location speaks against one.
    """
    tags = fitted.token_modes[mode]
    if tags.kind != "tags" or not (columns := _place_columns(fitted, tags)):
        return {}
    from scipy.spatial import KDTree

    both = [fitted] if items is fitted else [fitted, items]
    events, own = find_events(*both), slice(-len(items), None)
    having = [each.token_modes[mode].counts.tocsc() for each in both]
    names = [place_names(where) if where else frozenset() for where in events.locations[own]]
    kinds = {each: at for at, each in enumerate(dict.fromkeys(names))}
    kind_of = np.array([kinds[each] for each in names])
    degrees = np.array([where[:2] if where else (None, None) for where in events.locations], float)
    points, is_unplaced = on_globe(degrees), np.array([not w for w in events.locations[own]])
    has_point, found = ~np.isnan(points[:, 0]), {}
    for column, is_name in columns.items():
        starts = zip(having, [0, len(fitted)], strict=False)
        rows = np.concatenate([first + each[:, [column]].indices for each, first in starts])
        tag = plain_name(tags.vocabulary[column])
        is_there = np.array([tag in each for each in kinds])[kind_of]
        is_shared = np.isin(events.of_item[own], np.setdiff1d(events.of_item[rows], NO_EVENT))
        is_there |= is_shared & (is_unplaced | (not is_name and not has_point[rows].any()))
        if not is_name and has_point[rows].any():
            near, asked = KDTree(points[rows[has_point[rows]]]), has_point[own]
            is_there[asked] |= near.query(points[own][asked], distance_upper_bound=_NEAR)[0] < _NEAR
        found[column] = ~(is_there | (is_unplaced & is_asked))
    return found


def _place_columns(items: Collection, tags: TokenMode) -> dict[int, bool]:
    """Return the columns of the tags that are places, each with whether a location has its name.

    Such a name counts if most located items with the tag are there: a turkey may be a bird.
    """
    located = {at: place_names(own) for at, own in enumerate(items.locations or ()) if own}
    known, named = frozenset().union(*set(located.values())), set()
    by_column = tags.counts.tocsc()
    for column, tag in enumerate(tags.vocabulary if known else ()):
        if (loose := plain_name(tag)) in known or is_country(tag):
            rows = by_column[:, [column]].indices.tolist()
            votes = Counter(loose in located[row] for row in rows if row in located)
            if votes[True] >= votes[False]:
                named.add(tag)
    places = named | _below(items, _PLACES | named)
    return {column: tag in named for column, tag in enumerate(tags.vocabulary) if tag in places}


def _below(items: Collection, headings: set[str]) -> set[str]:
    return {
        tag
        for tag, levels in items.spellings.items()
        if any(level.casefold() in headings for level in levels[:-1])
    }


@cache
def _spellings(names: tuple[str, ...], country: str | None) -> frozenset[str]:
    return frozenset(map(plain_name, [*names, *(country_aliases(country) if country else ())]))
