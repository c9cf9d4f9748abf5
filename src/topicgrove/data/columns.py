"""The columns of a collection by which its items can be grouped or explained."""

from collections.abc import Sequence

from topicgrove.data.collection import Collection

Columns = dict[str, Sequence[str | None]]

DOCUMENT = "document"


def source_columns(items: Collection) -> Columns:
    """Labels and times go by their role, and by a name given for it."""
    columns = dict(items.columns)
    for role, values in [("label", items.labels), ("time", items.times)]:
        if values is not None and any(values):
            columns |= dict.fromkeys([role, getattr(items.options.columns, role) or role], values)
    if documents := items.documents:
        columns.setdefault(DOCUMENT, tuple(documents))
    return columns
