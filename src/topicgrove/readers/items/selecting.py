"""`--where`: choose a table's rows by their cells."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError
from topicgrove.readers.table import Table, as_text


def select_rows(table: Table, where: Mapping[str, Any]) -> Sequence[int]:
    """The rows that hold, in each of these columns, the value or one of the values."""
    rows: Sequence[int] = range(len(table))
    for done, (name, value) in enumerate(where.items()):
        table.require(name, "where")
        several = isinstance(value, Iterable) and not isinstance(value, str)
        try:
            wanted = [as_text(entry) for entry in (value if several else [value])]
        except TypeError:
            raise InputError(
                f"--where {name} is {value!r:.60}. Give a value or a list of values."
            ) from None
        texts, choices = table.texts(name), set(wanted)
        kept = [row for row in rows if texts[row] in choices]
        if not kept:
            held = list(dict.fromkeys(texts[row] or "" for row in rows))
            raise InputError(
                f"No row of {table.source} has {name}={' or '.join(w or '' for w in wanted)}"
                f"{' and meets the other conditions' if done else ''}. "
                f"Give --where one of {listed(held, 10)}."
            )
        rows = kept
    return rows
