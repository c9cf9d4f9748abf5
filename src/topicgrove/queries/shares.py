"""Each topic's share of the items of a period or a group."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.columns import Columns, source_columns
from topicgrove.data.curation import Share
from topicgrove.data.periods import periods
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.events import find_events
from topicgrove.models import checks
from topicgrove.numerics.arrays import Doubles
from topicgrove.numerics.regression import Regression
from topicgrove.queries.facets import Facets
from topicgrove.queries.index import Index
from topicgrove.storage.tables import Results

_ROUNDS, _RESAMPLES = 20, 50  # A round's resamples × items are held at once.

Group = tuple[int | None, str]  # A period's number, and the name.


class Profiles(NamedTuple):
    """Item i has the shares `rows[kinds[i]]` of the topics. In a tree a kind is a node; where
    topics mix, each item is a kind."""

    kinds: NDArray[np.integer]
    rows: NDArray[np.floating]
    topics: Mapping[int, str]

    def of(self, items: Any = slice(None)) -> Doubles:
        return self.rows[self.kinds[items]].astype(np.float64)


def topic_profiles(index: Index, level: int | None) -> Profiles:
    """Return the items' shares of a list's topics, or of those on one level of a tree."""
    taxonomy = index.taxonomy
    if index.flat:
        if level is not None:
            name = index.model.entry.name
            raise InputError(f"The topics of {name} have no levels. Leave out `level`.")
        names = {t.id: t.name for t in index.plain_topics}
        return Profiles(np.arange(len(index.items)), index.proportions[:, list(names)], names)
    level = checks.whole("level", 1 if level is None else level, 1, int(taxonomy.levels.max()))
    ends = set(taxonomy.paths[:, level].tolist())  # With the leaves that lie higher.
    names = {t.id: t.name for t in index.topics if t.level == level or t.id in ends}
    rows = np.zeros((len(taxonomy), len(names)))
    rows[list(names), range(len(names))] = 1
    return Profiles(taxonomy.paths[:, level], rows, names)


def topic_shares(
    index: Index, by: str | Sequence[str], level: int | None, cluster: str | None = None
) -> Results[Share]:
    groups, profiles = group_items(index.items, by), topic_profiles(index, level)
    return Results(shares(groups, *profiles, clusters_of(index.items, cluster)))


def kept_columns(items: Collection) -> Columns:
    """Those that can group items."""
    columns = source_columns(items)
    if any(places := Facets(items).places):
        columns.setdefault("place", places)
    return columns


def clusters_of(items: Collection, column: str | None) -> NDArray[np.intp] | None:
    """Number the groups of items that are not independent: by a column, or else by document.

    An item without a value stays with its document, or stands alone.
    """
    documents = items.documents
    if column is None and documents is None:
        return None
    values = [None] * len(items) if column is None else _keys(items, column, is_exact=True)
    numbers: dict[Any, int] = {}
    pairs = zip(values, documents or items.ids, strict=True)
    return np.array([numbers.setdefault(value or whole, len(numbers)) for value, whole in pairs])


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


def _keys(items: Collection, by: Any, is_exact: bool = False) -> Sequence[Group | None]:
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
    if name in ("time", options.columns.time) and columns[name] is items.times and not is_exact:
        return periods(columns[name], lambda row: f"{items.source}, item {items.ids[row]!r}")
    return [None if value is None else (None, value) for value in columns[name]]


def shares(
    groups: Mapping[Group, Sequence[int]],
    kinds: NDArray[np.integer],
    profiles: NDArray[np.floating],
    topics: Mapping[int, str],
    clusters: NDArray[np.intp] | None = None,
) -> Iterator[Share]:
    """The arrays are those of `Profiles`. Without `clusters`, the intervals are a bootstrap's."""
    random = np.random.default_rng(0)
    for (position, group), rows in groups.items():
        if clusters is None:
            means, bounds = _bootstrap(kinds[rows], profiles, random)
        else:
            means, bounds = _clustered(profiles[kinds[rows]].astype(np.float64), clusters[rows])
        for (topic, name), *figures in zip(topics.items(), means, *bounds, strict=True):
            yield Share(group, position, len(rows), topic, name, *map(float, figures))


def _bootstrap(
    kinds: NDArray[np.integer], profiles: NDArray[np.floating], random: np.random.Generator
) -> tuple[Doubles, Doubles]:
    """Resampling the items is one multinomial draw of their kinds."""
    found, counts = np.unique(kinds, return_counts=True)
    chances, values = counts / len(kinds), profiles[found].astype(np.float64)
    draws = (random.multinomial(len(kinds), chances, _RESAMPLES) for _ in range(_ROUNDS))
    resampled = np.vstack([each @ values for each in draws]) / len(kinds)
    return counts @ values / len(kinds), np.quantile(resampled, [0.025, 0.975], axis=0)


def _clustered(values: Doubles, clusters: NDArray[np.intp]) -> tuple[Doubles, Doubles]:
    """One cluster alone says nothing of other clusters, so its interval is from 0 to 1."""
    numbers = np.unique(clusters, return_inverse=True)[1]
    low, high = (
        Regression(np.ones((len(values), 1)), values, numbers).estimate(np.ones(1)).interval()
    )
    return values.mean(axis=0), np.array([np.fmax(low, 0), np.fmin(high, 1)])


def _order(group: Group) -> tuple[int, float, str]:
    position, name = group
    is_number = name.removeprefix("-").replace(".", "", 1).isdecimal()
    return position or 0, float(name) if is_number else np.inf, name
