"""Choose the items to export, and the albums that they go into."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from topicgrove.data.topics import TopicTree
from topicgrove.errors import InputError
from topicgrove.queries import answers
from topicgrove.queries.facets import Filter
from topicgrove.queries.index import Index
from topicgrove.queries.lookup import find_rows
from topicgrove.readers.id_lists import read_ids

Album = tuple[tuple[int, str], ...]  # Topics from the top down, each with its id and name.


class Selection(NamedTuple):
    topic: int | None
    query: str | None
    top: int
    ids: Iterable[Any] | str | os.PathLike[str] | None  # Or a file of them.
    wanted: Filter

    def rows(self, index: Index) -> list[int]:
        """Return the items that meet all conditions. Hidden ones have to be asked for."""
        is_chosen, rows = index.facets.chosen(self.wanted), np.arange(len(index.items))
        if self.topic is not None:
            is_chosen &= np.isin(rows, index.taxonomy.rows(index.checked_topic(self.topic)))
        if self.ids is not None:
            ids = (
                read_ids(self.ids, index.items.ids)
                if isinstance(self.ids, str | os.PathLike)
                else self.ids
            )
            is_chosen &= np.isin(
                rows,
                find_rows(
                    index.items,
                    [getattr(each, "id", each) for each in ids],
                    index.rows,
                ),
            )
        elif self.topic is None:
            is_chosen &= index.outline.shown[index.taxonomy.leaves]
        if self.query is not None:
            hits = answers.search(
                index, self.query, None, None, self.top, True, True, among=is_chosen
            )
            is_chosen = np.isin(rows, [index.rows[hit.id] for hit in hits])
        if not is_chosen.any():
            raise InputError(
                f"No item of {index.items.source} meets all conditions. Leave one out."
            )
        return rows[is_chosen].tolist()

    def albums(self, index: Index, rows: list[int]) -> list[Album]:
        """Return each item's album. That of a search is the query, and that of a topic starts
        there. Like `topics`, albums pass over the root and over only children."""
        if self.query is not None:
            return [((-1, self.query),)] * len(rows)
        topics, names, passed = index.plain_topics, index.outline.names, set()
        if isinstance(topics, TopicTree):
            branches = {branch.id for topic in topics for branch in topics.branches(topic.id)}
            passed = set(topics.ids) - branches - {self.topic or None}
        paths = (list(dict.fromkeys(path)) for path in index.taxonomy.paths[rows].tolist())
        below = (path if self.topic is None else path[path.index(self.topic) :] for path in paths)
        return [tuple((id, names[id]) for id in path if id not in passed) for path in below]
