"""Join a table of ids and vectors to the items of a collection."""

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.items.vector_columns import entries, is_list, stack_vectors
from topicgrove.readers.layout import DEFAULTS
from topicgrove.readers.table import Table

_LAYOUT = "Give a column of ids, and either one column of lists or a column for each number."


def has_ids(table: Table, items: Collection) -> bool:
    return _id_column(table, items) is not None


def join_vectors(table: Table, items: Collection) -> NDArray[np.float32]:
    """A row for each item. One whose id the table lacks has no vector."""
    if not len(table):
        raise InputError(f"{table.source} has no rows. {_LAYOUT}")
    key = _id_column(table, items)
    if key is None:
        raise InputError(
            f"{table.source} has no column 'id' to join its vectors to {items.source} by. Its "
            f"columns are {listed(table.header, 5)}. {_LAYOUT}"
        )
    rows_by_id: dict[str, int] = {}
    for row, name in enumerate(table.texts(key)):
        if name is not None and items.options.id is None:  # The ids are paths.
            name = name.replace("\\", "/")
        if name is not None and (first := rows_by_id.setdefault(name, row)) != row:
            raise InputError(
                f"{table.place(row)}: the id {name!r:.200} is also on {table.unit} "
                f"{table.lines[first]}. Keep one vector for each id."
            )
    joined = {item: rows_by_id[name] for item, name in enumerate(items.ids) if name in rows_by_id}
    if not joined:
        raise InputError(
            f"No id in {table.source} ({listed(list(rows_by_id), 3) or 'none'}) is an id of "
            f"{items.source} ({listed(items.ids, 3)}). Write them alike, or give --id the column "
            "that holds them."
        )
    found = _numbers(table, key, list(joined.values()))
    if unjoined := [name for name in items.ids if name not in rows_by_id]:
        warn(
            f"{table.source} has no vector for {len(unjoined):,} of {len(items):,} items: "
            f"{listed(unjoined, 5)}. They keep their other modes."
        )
    vectors = np.zeros((len(items), found.shape[1]), np.float32)
    vectors[list(joined)] = found
    return vectors


def _id_column(table: Table, items: Collection) -> str | None:
    """The column that is called as the source's own ids are, else one of a usual name."""
    names = [items.options.id, "id", items.options.image, items.options.video, *DEFAULTS["image"]]
    return next((name for name in names if name and table.has(name)), None)


def _numbers(table: Table, key: str, rows: list[int]) -> NDArray[np.float32]:
    """From the one column of lists or, without one, from all the other columns."""
    # pandas saves its index under an empty name, and reads that back as "Unnamed: 0".
    others = [
        position
        for position, title in enumerate(table.header)
        if position != table.find(key) and title.strip() not in ("", "Unnamed: 0")
    ]
    columns = {position: table.values(position) for position in others}
    lists = [at for at in others if any(is_list(columns[at][row]) for row in rows)]
    if len(lists) > 1 or not others:
        held = f"lists in {listed([table.header[at] for at in lists])}" if lists else "only ids"
        raise InputError(f"{table.source} has {held}. {_LAYOUT}")
    if lists:
        return stack_vectors(table, rows, lambda row: entries(columns[lists[0]][row]), _LAYOUT)
    return stack_vectors(table, rows, lambda row: [columns[at][row] for at in others], _LAYOUT)
