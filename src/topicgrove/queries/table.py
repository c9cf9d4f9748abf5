"""One table for analysis: the source's columns beside the topics' shares."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.columns import DOCUMENT
from topicgrove.data.effects import TableRow
from topicgrove.models import checks
from topicgrove.queries.index import Index
from topicgrove.queries.shares import topic_profiles
from topicgrove.storage.tables import Results

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,20})?")  # Not a code such as 007.
_OWN = re.compile(r"id|name|topic|topic_\d+.*|document|passages|text")  # The table's headings.


def table(index: Index, per: str, level: int | None, text: bool) -> Results[TableRow]:
    """A document's share of a topic is the mean over its passages. An item with nothing that the
    model knows has no shares, and counts for none."""
    checks.one_of("per (--per)", per, ["item", DOCUMENT])
    items, profiles = index.items, topic_profiles(index, level)
    ids, shares, columns = list(items.ids), profiles.of(), _columns(items)
    shares, is_informed = shares * index.informed[:, None], index.informed
    texts = list(map(items.text, range(len(items)))) if text else []
    if (documents := items.documents) and per == DOCUMENT:
        numbers: dict[str, int] = {}
        owners = np.array([numbers.setdefault(each, len(numbers)) for each in documents])
        members = csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
        sizes, parts = np.diff(members.indptr), np.split(members.indices, members.indptr[1:-1])
        counted = members @ is_informed
        ids, shares = list(numbers), members @ shares / counted.clip(1)[:, None]
        is_informed = counted > 0
        columns = {name: [values[own[0]] for own in parts] for name, values in columns.items()}
        columns["passages"] = sizes.tolist()
        texts = ["\n\n".join(texts[row] or "" for row in own) for own in parts if text]
    elif documents:
        columns = {DOCUMENT: documents, **columns}
    columns |= {"text": texts} if text else {}
    topics, headings = list(profiles.topics.items()), _headings(profiles.topics)

    def entry(row: int) -> TableRow:
        own, cells = shares[row], {name: values[row] for name, values in columns.items()}
        topic, name = topics[own.argmax()] if own.any() else (None, None)
        shown = own.round(6).tolist() if is_informed[row] else [None] * len(own)
        return TableRow(ids[row], cells, topic, name, dict(zip(headings, shown, strict=True)))

    return Results(map(entry, range(len(ids))))


def _columns(items: Collection) -> dict[str, list[Any]]:
    """A column of plain numbers gets them as numbers. One named like ours gets a prefix."""
    roles = items.options.columns
    given = {
        roles.label or "label": items.labels,
        roles.time or "time": items.times,
        **items.columns,
    }
    columns: dict[str, list[Any]] = {}
    for name, cells in given.items():
        if cells:
            known = set(filter(None, cells))
            kind: type = str
            if all(map(_NUMBER.fullmatch, known)):
                kind = float if any("." in each for each in known) else int
            heading = f"source_{name}" if _OWN.fullmatch(name) else name
            columns[heading] = [kind(cell) if cell else None for cell in cells]
    return columns


def _headings(topics: Mapping[int, str]) -> list[str]:
    """R and pandas can take them as names."""
    return [
        "_".join([f"topic_{id}", *re.findall(r"\w+", name)])[:60] for id, name in topics.items()
    ]
