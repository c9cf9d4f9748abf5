"""Choose and order the items of a list, and count them by time, place, event, label and tag."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import SEPARATOR, Collection
from topicgrove.data.own_tags import all_tags
from topicgrove.data.replay import moved_rows
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.queries import answers, curation
from topicgrove.queries.facets import Facets, Filter
from topicgrove.queries.index import Index

Rows = NDArray[np.integer]

SORTS = ("typical", "newest", "oldest", "fit", "agreement")
_MOST_HITS, _FEWEST_HITS, _WEAKEST = 500, 24, 0.1  # The last is a share of the best score.
_UNLIKELY = 0.05  # Past the first hits, a lower score is none.
_MOST_VALUES = 300  # Of one facet.


@dataclass(frozen=True)
class Listing:
    """A list of items, as the page's address describes it."""

    topic: str | None = None
    sort: str | None = None
    query: str | None = None
    like: str | None = None  # An item's id.
    example: str | None = None  # The key of a picture that was dropped on the page.
    after: str | None = None
    before: str | None = None
    place: str | None = None
    event: str | None = None
    label: str | None = None
    tag: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        return cls(**{each.name: str(given.get(each.name) or "") or None for each in fields(cls)})

    def rows(self, index: Index, examples: Mapping[str, Collection]) -> Rows:
        """Return the items in their order. A search gives its best hits."""
        rows = np.flatnonzero(is_chosen := self._chosen(index))
        if named := _named(index.items.ids, rows, self.query):
            rows = np.array(named)
        elif self.query or self.like or self.example:
            if self.example and self.example not in examples:
                raise InputError("The server no longer has that picture. Drop it again.")
            if self.like and self.like not in index.rows:
                raise InputError(f"The model has no item {self.like!r:.200}.")
            like = examples[self.example] if self.example else self.like
            hits = answers.search(
                index, self.query, like, None, _MOST_HITS, True, True, among=is_chosen
            )
            good = [
                hit
                for at, hit in enumerate(hits)
                if at < _FEWEST_HITS or hit.score >= max(_WEAKEST * hits[0].score, _UNLIKELY)
            ]
            rows = np.array([index.rows[hit.id] for hit in good], np.intp)
            if self.sort is None:
                return rows
        keys = self._keys(index, rows)
        if self.sort in ("fit", "agreement"):
            rows, keys = rows[~np.isnan(keys)], keys[~np.isnan(keys)]
        return rows[np.argsort(keys, kind="stable")]

    def without_time(self) -> Self:
        return replace(self, after=None, before=None)

    def _chosen(self, index: Index) -> NDArray[np.bool_]:
        items, taxonomy = index.items, index.taxonomy
        is_chosen = index.facets.chosen(Filter(self.after, self.before, self.place, self.event))
        if not index.is_plain:
            is_chosen &= index.outline.shown[taxonomy.leaves]
        if self.topic is not None:
            topic = given_topic(index, self.topic)
            is_chosen &= taxonomy.subtree(topic)[taxonomy.leaves]
        if self.label is not None:
            is_chosen &= [
                self.label in (each or "").split(SEPARATOR) for each in items.labels or [""]
            ]
        if self.tag is not None:
            having = np.zeros(len(items), bool)
            for mode in all_tags(items).values():
                if self.tag in mode.vocabulary:
                    having[mode.counts[:, [mode.vocabulary.index(self.tag)]].nonzero()[0]] = True
            is_chosen &= having
        return is_chosen

    def _keys(self, index: Index, rows: Rows) -> NDArray[np.floating]:
        sort = checks.one_of("sort", self.sort or "typical", SORTS)
        if sort in ("newest", "oldest"):
            seconds = (index.facets.moments[rows] - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            return seconds if sort == "oldest" else -seconds
        if sort == "agreement":
            return curation.agreement(
                index.predictor, index.items.take(rows), index.model.caption_mode
            )
        fits = index.fitted_typicality()[rows, -1]
        if sort == "fit":  # An item that its owner has placed is in no doubt.
            return np.where(
                np.isin(rows, moved_rows(index.provenance.edits, ["move"])), np.nan, fits
            )
        return -index.proportions[rows, int(self.topic)] if index.flat and self.topic else -fits


def given_topic(index: Index, given: Any) -> int:
    """Return the id of a topic that a request names, by a number or by its digits."""
    return index.checked_topic(int(given) if str(given).isdecimal() else given)


def _named(ids: Sequence[str], rows: Rows, query: str | None) -> list[int]:
    """Return the rows whose ids hold a query that looks like a file's name, such as IMG_0042."""
    if not (query and re.fullmatch(r"\S*(\w[_.]\w|[^\W\d]\d\d)\S*", query)):
        return []
    sought = query.casefold()
    return [row for row in rows.tolist() if sought in ids[row].casefold()]


def count_facets(
    items: Collection, facets: Facets, rows: Rows, at_any_time: Rows
) -> dict[str, Any]:
    """Return the commonest values among these rows, and `at_any_time` counted by month."""

    def commonest(values: Sequence[str | None] | None) -> list[tuple[str, int]]:
        own = filter(None, map(values.__getitem__, rows.tolist())) if values else ()
        return Counter(own).most_common(_MOST_VALUES)

    tags, labels = Counter[str](), Counter[str]()
    for mode in all_tags(items).values():
        having = np.bincount(mode.counts[rows].indices)
        tags.update({mode.vocabulary[at]: int(having[at]) for at in np.flatnonzero(having)})
    for joined, size in commonest(items.labels):
        labels.update(dict.fromkeys(joined.split(SEPARATOR), size))
    moments = facets.moments[at_any_time]
    months, sizes = np.unique(moments[~np.isnat(moments)].astype("M8[M]"), return_counts=True)
    return {
        "months": list(zip(map(str, months), sizes.tolist(), strict=True)),
        "place": commonest(facets.places),
        "event": commonest(facets.events.names if items.times or items.pictures else None),
        "label": labels.most_common(),
        "tag": tags.most_common(_MOST_VALUES),
    }
