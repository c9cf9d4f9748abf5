"""Turn a table's rows into items."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.options import ReadOptions
from topicgrove.errors import InputError
from topicgrove.readers.columns import Roles
from topicgrove.readers.counting import count_tokens
from topicgrove.readers.languages import split_by_language
from topicgrove.readers.table import Table, as_text, listed
from topicgrove.readers.tags import choose_separator, parse_lists, split_tags
from topicgrove.readers.texts import Text, read_texts, ready_words, snippets

T = TypeVar("T")

_MOST_GROUPS, _LONGEST_GROUP = 500, 100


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


def gather_items(
    table: Table,
    rows: Sequence[int],
    roles: Roles,
    options: ReadOptions,
    earlier: Collection | None,
) -> Collection:
    """The collection's options name the columns and separators that were used."""

    def pick(values: Sequence[T]) -> tuple[T, ...]:
        return tuple(values[row] for row in rows)

    def column(name: str | None) -> tuple[str | None, ...] | None:
        return None if name is None else pick(table.texts(name))

    def place(item: int) -> str:
        return table.place(rows[item])

    paths = column(roles.image)
    ids = _ids(table, rows, column(roles.id), paths)
    modes, separators = {}, {}
    for mode, name in roles.tags.items():
        cells = parse_lists(table.cells(name))
        # All rows have a say, so that --where cannot change how a cell is split.
        separators[mode] = options.tag_separator or choose_separator(
            cells, f"{table.source}: the column {name!r}", dict(options.separators).get(mode)
        )
        tags = (split_tags(cell, separators[mode]) for cell in pick(cells))
        modes[mode] = count_tokens(tags, "tags", place)
    texts: dict[str, Sequence[Text]] = {}
    for mode, name in roles.text.items():
        chosen = pick(table.cells(name))
        texts[mode] = list(map(ready_words, chosen)) if options.pretokenized else chosen
    if roles.language and texts and (earlier is None or earlier.options.language):
        languages = pick(table.texts(roles.language))
        texts = split_by_language(
            texts, languages, f"{table.source}, column {roles.language!r}", earlier
        )
    for mode, entries in texts.items():
        if mode in modes:
            raise InputError(
                f"{table.source}: {mode!r} is both a language and a column of tags. "
                "Rename the column."
            )
        modes[mode] = read_texts(entries, mode, table.source, earlier, place)
    ready = {name: mode.take(np.asarray(rows, np.intp)) for name, mode in table.modes.items()}
    pictures = tuple(path and path.replace("\\", "/") for path in paths or ())
    return Collection(
        ids=ids,
        modes={**modes, **ready},
        pictures=pictures if any(pictures) else None,
        labels=column(roles.label),
        times=column(roles.time),
        snippets=snippets(modes.values()),
        columns=_grouping_columns(table, rows, roles),
        root=table.root.absolute(),
        source=table.source,
        options=replace(
            options,
            image=roles.image,
            tags=tuple(roles.tags),
            text=tuple(roles.text),
            id=roles.id,
            label=roles.label,
            time=roles.time,
            language=roles.language,
            separators=tuple(separators.items()),
        ),
    )


def _ids(
    table: Table,
    rows: Sequence[int],
    given: Sequence[str | None] | None,
    paths: Sequence[str | None] | None,
) -> tuple[str, ...]:
    """The id column, else the path as written, else the row's number from 0 before --where."""
    first_rows: dict[str, int] = {}
    for item, row in enumerate(rows):
        name = (given[item] if given else None) or (paths[item] if paths else None)
        if name is None and given:
            raise InputError(
                f"{table.place(row)}: the id is empty. Fill it in, or give --id another column."
            )
        name = name or str(row)
        if (first := first_rows.setdefault(name, row)) != row:
            raise InputError(
                f"{table.place(row)}: the {'id' if given else 'picture'} {name!r:.200} is also on "
                f"{table.unit} {table.lines[first]}. Join the two rows into one, or name a column "
                "of different ids with --id."
            )
    return tuple(first_rows)


def _grouping_columns(
    table: Table, rows: Sequence[int], roles: Roles
) -> dict[str, tuple[str | None, ...]]:
    """The columns of short, repeated values that are no mode, id, label or time."""
    names = [
        roles.image,
        roles.id,
        roles.label,
        roles.time,
        *roles.tags.values(),
        *roles.text.values(),
    ]
    used, columns = {table.find(name) for name in names if name}, {}
    for position, title in enumerate(table.header):
        if position in used or not title.strip():
            continue
        with suppress(TypeError):  # It holds lists or objects.
            cells = table.values(position)
            values = tuple(as_text(cells[row]) for row in rows)
            groups = {value for value in values if value is not None}
            repeated = len(groups) < min(len(values) - values.count(None), _MOST_GROUPS + 1)
            if repeated and max(map(len, groups)) <= _LONGEST_GROUP:
                columns[title.strip()] = values
    return columns
