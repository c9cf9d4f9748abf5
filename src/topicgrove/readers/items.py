"""Turn a table's rows into items."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode, VectorMode
from topicgrove.data.options import ReadOptions
from topicgrove.data.reading import Reading
from topicgrove.data.shots import Shot
from topicgrove.errors import InputError, warn
from topicgrove.readers.columns import Roles
from topicgrove.readers.counting import count_tokens
from topicgrove.readers.dates import iso_times
from topicgrove.readers.embeddings import check_width
from topicgrove.readers.labels import all_labels, read_labels
from topicgrove.readers.languages import split_by_language
from topicgrove.readers.merging import (
    Groups,
    all_texts,
    check_repeats,
    first_given,
    group_rows,
)
from topicgrove.readers.table import Cell, Table, as_text, listed
from topicgrove.readers.tags import (
    choose_separator,
    commonest_spellings,
    parse_lists,
    plain_tag,
    united,
    written_tags,
)
from topicgrove.readers.texts import Text, read_texts, ready_words, snippets
from topicgrove.readers.vector_columns import entries, stack_vectors

T = TypeVar("T")

_MOST_GROUPS, _LONGEST_GROUP = 500, 100
_NARROWEST_EMBEDDING = 8  # A place or a box must not stand in for the pictures.
_ABSOLUTE = re.compile("/|[A-Za-z]+:/")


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


def first_rows(table: Table, rows: Sequence[int], roles: Roles) -> Sequence[int]:
    """The row at which each of the items that `gather_items` makes begins."""
    return _pick(rows, group_rows(table, rows, roles, _paths(table, roles)).firsts)


def gather_items(
    table: Table,
    rows: Sequence[int],
    roles: Roles,
    options: ReadOptions,
    earlier: Collection | None,
) -> Collection:
    """The collection's options name the columns and separators that were used. A video is still
    one item, with a shot of no length."""
    paths = _paths(table, roles)
    groups = group_rows(table, rows, roles, paths)
    check_repeats(table, rows, groups, paths)
    firsts = _pick(rows, groups.firsts)

    def column(values: Sequence[T], merge: Callable[[list[T]], T] = first_given) -> tuple[T, ...]:
        return tuple(groups.join(_pick(values, rows), merge))

    def place(item: int) -> str:
        return table.place(firsts[item])

    modes: dict[str, Mode] = {}
    separators = {}
    written: Counter[str] = Counter()
    for mode, name in roles.tags.items():
        cells = parse_lists(table.cells(name))
        # All rows have a say, so that --where cannot change how a cell is split.
        separators[mode] = options.tag_separator or choose_separator(
            cells,
            f"{table.source}: the column {name!r}",
            dict(options.separators).get(mode),
            is_long=bool(groups.several),
        )
        modes[mode] = _count_tags(_pick(cells, rows), separators[mode], groups, written, place)
    for mode, texts in _texts(table, rows, roles, options, earlier).items():
        if mode in modes:
            raise InputError(
                f"{table.source}: {mode!r} is both a language and a column of tags. "
                "Rename the column."
            )
        modes[mode] = read_texts(groups.join(texts, all_texts), mode, table.source, earlier, place)
    vectors = _vector_modes(table, rows, roles, groups, earlier)
    widest = max((mode.vectors.shape[1] for mode in vectors.values()), default=0)
    if widest >= _NARROWEST_EMBEDDING and earlier is None and options.features is None:
        options = replace(options, features=())
    ready = {name: mode.take(np.asarray(firsts, np.intp)) for name, mode in table.modes.items()}
    pictures = column(paths) if paths and roles.image else ()
    videos = column(_column_paths(table, roles.video)) if roles.video else ()
    spellings = commonest_spellings(written)
    if table.hierarchies:
        tags = set(map(plain_tag, written))
        spellings.update((tag, tree) for tag, tree in table.hierarchies.items() if tag in tags)
    details = dict(table.details)
    if roles.others:
        details["columns without a role"] = listed(roles.others)
    if groups.several:
        details["joined"] = f"{len(rows):,} rows into {len(firsts):,} items"
    return Collection(
        ids=groups.ids,
        modes={**modes, **vectors, **ready},
        pictures=pictures if any(pictures) else None,
        shots=tuple(Shot(path, 0, 0) if path else None for path in videos) if any(videos) else None,
        labels=column(read_labels(table, roles.label), all_labels) if roles.label else None,
        times=column(iso_times(table.texts(roles.time), table.place)) if roles.time else None,
        snippets=snippets(modes.values()),
        columns=_grouping_columns(table, roles, column),
        spellings=spellings,
        root=table.root.absolute(),
        source=table.source,
        reading=Reading(table.layout, details, table.skipped),
        options=replace(
            options,
            image=roles.image,
            video=roles.video or options.video,
            tags=tuple(roles.tags),
            text=tuple(roles.text),
            id=roles.id,
            label=roles.label,
            time=roles.time,
            language=roles.language,
            separators=tuple(separators.items()),
        ),
    )


def _pick(values: Sequence[T], rows: Sequence[int]) -> Sequence[T]:
    """`rows` ascend, so as many as there are values are all of them."""
    return values if len(rows) == len(values) else [values[row] for row in rows]


def _paths(table: Table, roles: Roles) -> Sequence[str | None] | None:
    """Of every row's video, or else its picture."""
    columns = [
        _column_paths(table, name) for name in (roles.video, roles.image) if name is not None
    ]
    if len(columns) == 2:
        return [video or picture for video, picture in zip(*columns, strict=True)]
    return columns[0] if columns else None


def _column_paths(table: Table, name: str) -> Sequence[str | None]:
    """With forward slashes and from the table's root."""
    paths = table.texts(name)
    if table.layout not in ("photos", "videos"):  # Those were found here, not typed elsewhere.
        paths = [path and path.replace("\\", "/") for path in paths]
    if not any(table.folders):
        return paths
    return [
        folder + path if path and not _ABSOLUTE.match(path) else path
        for folder, path in zip(table.folders, paths, strict=True)
    ]


def _count_tags(
    cells: Sequence[Cell],
    separator: str,
    groups: Groups,
    written: Counter[str],
    place: Callable[[int], str],
) -> TokenMode:
    """Also counts each spelling into `written`."""
    written.update(chain.from_iterable(written_tags(cell, separator) for cell in cells))
    plain = {text: plain_tag(text) for text in written}.__getitem__
    tags = (list(filter(None, map(plain, written_tags(cell, separator)))) for cell in cells)
    return count_tokens(groups.join(list(tags), united) if groups.several else tags, "tags", place)


def _texts(
    table: Table,
    rows: Sequence[int],
    roles: Roles,
    options: ReadOptions,
    earlier: Collection | None,
) -> dict[str, Sequence[Text]]:
    """For each mode of text, an entry for each of these rows."""
    texts: dict[str, Sequence[Text]] = {}
    for mode, name in roles.text.items():
        chosen = _pick(table.cells(name), rows)
        texts[mode] = list(map(ready_words, chosen)) if options.pretokenized else chosen
    if roles.language and texts and (earlier is None or earlier.options.language):
        languages = _pick(table.texts(roles.language), rows)
        place = f"{table.source}, column {roles.language!r}"
        return split_by_language(texts, languages, place, earlier)
    return texts


def _vector_modes(
    table: Table, rows: Sequence[int], roles: Roles, groups: Groups, earlier: Collection | None
) -> dict[str, VectorMode]:
    """An item of several rows has the first vector among them."""
    known = {} if earlier is None else {name.casefold(): name for name in earlier.vector_modes}
    modes = {}
    for title, at in roles.vectors.items():
        label = f"{table.source}, column {title!r}"
        if earlier is not None and title.casefold() not in known:
            warn(f"{label} is left out: the model has no mode of vectors of that name.")
            continue
        name = known.get(title.casefold(), title)
        modes[name] = mode = _vector_mode(table, at, rows, groups)
        if earlier is not None:
            fitted = earlier.vector_modes[name]
            check_width(mode, fitted.vectors.shape[1], fitted.encoder, label)
    return modes


def _vector_mode(table: Table, at: int, rows: Sequence[int], groups: Groups) -> VectorMode:
    cells = table.values(at)
    cure = f"Write each vector of the column {table.header[at]!r} in full, or delete the column."
    vectors = stack_vectors(table, range(len(table)), lambda row: entries(cells[row]), cure)
    present = VectorMode(vectors).present
    chosen = groups.join(rows, lambda own: max(own, key=present.__getitem__))
    return VectorMode(vectors[np.asarray(chosen, np.intp)])


def _grouping_columns(
    table: Table, roles: Roles, column: Callable[[Sequence[Any]], tuple[Any, ...]]
) -> dict[str, tuple[str | None, ...]]:
    """The columns of short, repeated values that are no mode, id, label or time."""
    names = [
        roles.image,
        roles.video,
        roles.id,
        roles.label,
        roles.time,
        *roles.tags.values(),
        *roles.text.values(),
    ]
    used = {*(table.find(name) for name in names if name), *roles.vectors.values()}
    columns = {}
    for position, title in enumerate(table.header):
        if position in used or not title.strip():
            continue
        with suppress(TypeError):  # It holds lists or objects.
            cells = column(table.values(position))
            if len(set(map(as_text, cells[: 4 * _MOST_GROUPS]))) > _MOST_GROUPS + 1:
                continue
            values = tuple(map(as_text, cells))
            groups = {value for value in values if value is not None}
            repeated = len(groups) < min(len(values) - values.count(None), _MOST_GROUPS + 1)
            if repeated and max(map(len, groups)) <= _LONGEST_GROUP:
                columns[title.strip()] = values
    return columns
