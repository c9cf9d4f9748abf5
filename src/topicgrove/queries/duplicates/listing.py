"""The groups of duplicates, as people see them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from topicgrove.data.findings import DuplicateGroup
from topicgrove.models import checks
from topicgrove.queries.duplicates.groups import Found
from topicgrove.queries.duplicates.links import KINDS
from topicgrove.storage.tables import Results


def checked_kind(kind: str | None) -> str | None:
    return None if kind is None else checks.one_of("kind (--kind)", kind, KINDS)


def group_rows(found: Found, loosest: int, only: bool) -> list[tuple[int, list[int]]]:
    """Return the groups that links up to this kind make, or `only` those that need that kind.

    Each has the loosest kind that it needs, and its rows with the keeper first.
    """
    numbers = [found.groups(kind).numbers for kind in range(loosest + 1)]
    rows, members = np.unique(found.links.pairs), defaultdict(list)
    for row in rows[np.argsort(found.ranks[rows], kind="stable")].tolist():
        members[numbers[-1][row]].append(row)
    groups = [
        (next(kind for kind, each in enumerate(numbers) if len(set(each[own])) == 1), own)
        for own in members.values()
        if len(own) > 1
    ]
    return sorted(group for group in groups if group[0] == loosest or not only)


def list_duplicates(found: Found, ids: Sequence[str], kind: str | None) -> Results[DuplicateGroup]:
    groups = group_rows(found, KINDS.index(kind or "burst"), only=kind is not None)
    each = (
        DuplicateGroup(KINDS[own], ids[rows[0]], tuple(ids[r] for r in rows))
        for own, rows in groups
    )
    return Results(each, ["id", "kind", "keep"])
