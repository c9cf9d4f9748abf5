"""Each topic's share of the items of a period or a group."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.curation import Share
from topicgrove.data.periods import periods
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.events import find_events
from topicgrove.models import checks
from topicgrove.queries.facets import Facets
from topicgrove.queries.index import Index
from topicgrove.storage.tables import Results

_ROUNDS, _RESAMPLES = 20, 50  # A round's resamples × items are held at once.

Group = tuple[int | None, str]  # A period's number, and the name.


def topic_shares(index: Index, by: str | Sequence[str], level: int | None) -> Results[Share]:
    """Return the shares of a list's topics, or of those on one level of a tree."""
    groups, taxonomy = group_items(index.items, by), index.taxonomy
    if index.flat:
        if level is not None:
            name = index.model.entry.name
            raise InputError(f"The topics of {name} have no levels. Leave out `level`.")
        kinds, names = np.arange(len(index.items)), {t.id: t.name for t in index.plain_topics}
        return Results(shares(groups, kinds, index.proportions[:, list(names)], names))
    level = checks.whole("level", 1 if level is None else level, 1, int(taxonomy.levels.max()))
    ends = set(taxonomy.paths[:, level].tolist())  # With the leaves that lie higher.
    names = {t.id: t.name for t in index.topics if t.level == level or t.id in ends}
    profiles = np.zeros((len(taxonomy), len(names)))
    profiles[list(names), range(len(names))] = 1
    return Results(shares(groups, taxonomy.paths[:, level], profiles, names))


def kept_columns(items: Collection) -> dict[str, tuple[str | None, ...]]:
    """Those that can group items. Labels and times go by their role, and by a name given for it."""
    columns = dict(items.columns)
    for role, values in [("label", items.labels), ("time", items.times)]:
        if values is not None and any(values):
            columns |= dict.fromkeys([role, getattr(items.options.columns, role) or role], values)
    if any(places := Facets(items).places):
        columns.setdefault("place", places)
    return columns


def group_items(items: Collection, by: str | Sequence[str]) -> dict[Group, list[int]]:
    """Return the rows of each period or value, or of each combination of several columns' values.

    The groups are in order, and items that lack a value are left out.
    """
    names = list(dict.fromkeys(by)) if isinstance(by, list | tuple) and by else [by]
    groups = defaultdict(list)
    for row, keys in enumerate(zip(*(_keys(items, name) for name in names), strict=True)):
        if all(keys):
            groups[keys].append(row)
    if lacking := len(items) - sum(map(len, groups.values())):
        columns = " or no ".join(map(str, names))
        warn(f"{lacking:,} of {len(items):,} items have no {columns}, and are left out.")
    return {
        keys[0] if len(keys) == 1 else (None, ", ".join(name for _, name in keys)): groups[keys]
        for keys in sorted(groups, key=lambda keys: list(map(_order, keys)))
    }


def _keys(items: Collection, by: Any) -> Sequence[Group | None]:
    """Return each item's period, or its value in one column."""
    options, columns = items.options, kept_columns(items)
    name = by if by in columns else next((c for c in columns if c.lower() == str(by).lower()), None)
    if name is None and str(by).lower() == "event" and (found := find_events(items)).events:
        pairs = zip(found.of_item.tolist(), found.names, strict=True)
        return [None if event is None else (number, event) for number, event in pairs]
    if name is None:
        raise InputError(
            f"The fitted items of {items.source} have no column {by!r:.60} to group by."
            f"{did_you_mean(str(by), columns)} The model keeps: {', '.join(columns) or 'none'}. "
            "To keep another, fit with --label COL or --time COL."
        )
    if name in ("time", options.columns.time) and columns[name] is items.times:
        return periods(columns[name], lambda row: f"{items.source}, item {items.ids[row]!r}")
    return [None if value is None else (None, value) for value in columns[name]]


def shares(
    groups: Mapping[Group, Sequence[int]],
    kinds: NDArray[np.integer],
    profiles: NDArray[np.floating],
    topics: Mapping[int, str],
) -> Iterator[Share]:
    """Item i has the shares `profiles[kinds[i]]` of the topics. In a tree a kind is a node; where
    topics mix, each item is a kind. Resampling a group's items is then one multinomial draw."""
    random = np.random.default_rng(0)
    for (position, group), rows in groups.items():
        found, counts = np.unique(kinds[rows], return_counts=True)
        chances, values = counts / len(rows), profiles[found].astype(np.float64)
        draws = (random.multinomial(len(rows), chances, _RESAMPLES) for _ in range(_ROUNDS))
        resampled = np.vstack([each @ values for each in draws]) / len(rows)
        means, bounds = counts @ values / len(rows), np.quantile(resampled, [0.025, 0.975], axis=0)
        for (topic, name), *figures in zip(topics.items(), means, *bounds, strict=True):
            yield Share(group, position, len(rows), topic, name, *map(float, figures))


def _order(group: Group) -> tuple[int, float, str]:
    position, name = group
    is_number = name.removeprefix("-").replace(".", "", 1).isdecimal()
    return position or 0, float(name) if is_number else np.inf, name
