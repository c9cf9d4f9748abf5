"""`--embedding`: ready vectors for the rows of a source, in their order or joined by id."""

import math
import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.modes import VectorMode
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.numerics.scratch import is_large
from topicgrove.readers.files.paths import expanded, is_path, is_pattern, matching_files
from topicgrove.readers.formats import open_table
from topicgrove.readers.items.vector_columns import entries, is_list, stack_vectors
from topicgrove.readers.table import DEFAULTS, Table
from topicgrove.readers.tables.frames import is_frame
from topicgrove.readers.tables.layouts import holds_shards, table_format
from topicgrove.readers.tables.shards import in_natural_order
from topicgrove.readers.vectors import (
    as_matrix,
    check_width,
    open_npy,
    spooled_vectors,
    vector_mode,
)

DEFAULT_NAME = "embedding"
_LAYOUT = "Give a column of ids, and either one column of lists or a column for each number."


def read_embeddings(
    given: Any, items: Collection, rows: Sequence[int], n_rows: int, earlier: Collection | None
) -> dict[str, VectorMode]:
    """A mode for each entry of `given`. `items` are these `rows` of a source that has `n_rows`."""
    known = None if earlier is None else earlier.vector_modes
    modes = {}
    for name, value in _named(_entries(given), known).items():
        label = str(value) if is_path(value) else f"the embedding {name!r}"
        if known is not None and name not in known:
            warn(
                f"{label} is left out: the model has no mode of vectors called {name!r}. "
                f"Its modes of vectors are: {listed(list(known)) or 'none'}."
            )
            continue
        if name in items.modes:
            raise InputError(
                f"{items.source} has a mode called {name!r} already. Give {label} another name: "
                "--embedding NAME=FILE."
            )
        modes[name] = _mode(value, label, items, rows, n_rows)
        if known is not None:
            check_width(modes[name], known[name].vectors.shape[1], known[name].encoder, label)
    return modes


def _entries(given: Any) -> list[tuple[str | None, Any]]:
    """Return each path, array or data frame, with its name if it has one."""
    if isinstance(given, Mapping):
        if not all(isinstance(name, str) and name for name in given):
            raise InputError("`embedding` must name each mode with a string.")
        return list(given.items())
    if isinstance(given, list | tuple) and all(map(_is_whole, given)):
        return [entry for value in given for entry in _entries(value)]
    return [(None, given)]


def _is_whole(value: Any) -> bool:
    """Return whether an entry of a list is a mode, as opposed to one item's vector."""
    return is_path(value) or isinstance(value, Mapping) or len(getattr(value, "shape", ())) >= 2


def _named(
    entries: list[tuple[str | None, Any]], known: Mapping[str, VectorMode] | None
) -> dict[str, Any]:
    """Unnamed entries are embedding, embedding2 and so on; a lone one fills a model's only mode."""
    names = [name for name, _ in entries]
    usual = (DEFAULT_NAME + (str(number) if number > 1 else "") for number in count(1))
    free = (name for name in usual if name not in names)
    if known and names.count(None) == 1 and (DEFAULT_NAME in names or DEFAULT_NAME not in known):
        lacking = [name for name in known if name not in names]
        lacking = [name for name in lacking if known[name].encoder is None] or lacking
        if len(lacking) > 1:
            raise InputError(
                f"The model has the modes of vectors {listed(lacking)}. Say which one is meant: "
                "--embedding NAME=FILE."
            )
        free = (name for name in [*lacking, next(free)])
    named = {}
    for name, value in entries:
        if name in named:
            raise InputError(f"--embedding names {name!r} twice. Give each its own name.")
        named[name or next(free)] = value
    return named


def _mode(
    value: Any, label: str, items: Collection, rows: Sequence[int], n_rows: int
) -> VectorMode:
    path = Path(value) if is_path(value) else None
    if is_frame(value) or (path and (table_format(path) or holds_shards(path))):
        table = open_table(value)
        if (key := _id_column(table, items)) or is_path(value):
            return VectorMode(_join_by_id(table, key, items))
        value = value.to_numpy()
    shards = map(open_npy, _npy_files(expanded(value))) if is_path(value) else [value]
    matrix, *others = matrices = [as_matrix(each, label) for each in shards]
    if any(each.shape[1:] != matrix.shape[1:] for each in others):
        raise InputError(f"The files {label} differ in width. Give vectors from one encoder.")
    if (height := sum(map(len, matrices))) != n_rows:
        before = " before --where" if len(rows) < n_rows else ""
        raise InputError(
            f"{label} has {height:,} rows, but {items.source} has {n_rows:,}{before}. Give "
            "one vector for each of those rows, in their order, or a table of ids and vectors."
        )
    if others or (is_large(n_rows) and len(rows) < n_rows):
        vectors = spooled_vectors(matrices, np.asarray(rows), lambda at: f"{label}, row {rows[at]}")
        vectors = vectors if is_large(len(rows)) else vectors.astype(np.float32)
        return VectorMode(vectors, regions=math.prod(matrix.shape[1:-1]))
    chosen = matrix if len(rows) == n_rows else matrix[list(rows)]
    return vector_mode(chosen, lambda item: f"{label}, row {rows[item]}")


def _npy_files(path: Path) -> list[Path]:
    """A pattern such as `part-*.npy` gives the rows of its files, one file after another."""
    if os.path.exists(path) or not is_pattern(str(path)):  # noqa: PTH110 (never raises)
        return [path]
    return in_natural_order(matching_files(str(path)))


def _join_by_id(table: Table, key: str | None, items: Collection) -> NDArray[np.float32]:
    """Return a row for each item. One whose id the table lacks has no vector."""
    if not len(table):
        raise InputError(f"{table.source} has no rows. {_LAYOUT}")
    if key is None:
        raise InputError(
            f"{table.source} has no column 'id' to join its vectors to {items.source} by. Its "
            f"columns are {listed(table.header, 5)}. {_LAYOUT}"
        )
    rows_by_id: dict[str, int] = {}
    for row, name in enumerate(table.texts(key)):
        if name is not None and items.options.columns.id is None:  # The ids are paths.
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
    """Return the column that is called as the source's own ids are, else one of a usual name."""
    names = [
        items.options.columns.id,
        "id",
        items.options.columns.image,
        items.options.columns.video,
        *DEFAULTS["image"],
    ]
    return next((name for name in names if name and table.has(name)), None)


def _numbers(table: Table, key: str, rows: list[int]) -> NDArray[np.float32]:
    """Read vectors from the one column of lists or, without one, from all the other columns."""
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
