"""Turn a table's rows into items."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection, SourceInfo, all_labels
from topicgrove.data.modes import Mode
from topicgrove.data.options import ReadOptions
from topicgrove.data.shots import Shot
from topicgrove.data.text import listed
from topicgrove.errors import InputError
from topicgrove.readers.items.dates import iso_times
from topicgrove.readers.items.labels import read_labels
from topicgrove.readers.items.location_columns import coordinate_columns, read_locations
from topicgrove.readers.items.modes import count_tags, texts_by_mode, vector_modes
from topicgrove.readers.items.roles import Roles
from topicgrove.readers.items.rows import all_texts, check_repeats, first_given, group_rows, pick
from topicgrove.readers.stamps import UNKNOWN, stamp
from topicgrove.readers.table import Table, as_text
from topicgrove.readers.words.tags import choose_separator, commonest_spellings, parse_lists, tag_of
from topicgrove.readers.words.texts import kept_texts, read_texts

T = TypeVar("T")

_MOST_GROUPS, _LONGEST_GROUP = 500, 100
_NARROWEST_EMBEDDING = 8  # A place or a box must not stand in for the pictures.
_ABSOLUTE = re.compile("/|[A-Za-z]+:/")


def gather_items(
    table: Table,
    rows: Sequence[int],
    roles: Roles,
    options: ReadOptions,
    earlier: Collection | None,
) -> tuple[Collection, Sequence[int]]:
    """Return the items, and the row at which each begins. The collection's options name the columns
    and separators that were used. A video is still one item, with a shot of no length."""
    picture_paths, video_paths = (_paths(table, name) for name in (roles.image, roles.video))
    paths = video_paths or picture_paths
    if video_paths and picture_paths:
        paths = [
            video or picture for video, picture in zip(video_paths, picture_paths, strict=True)
        ]
    groups = group_rows(table, rows, roles, paths)
    tag_cells = {mode: parse_lists(table.cells(name)) for mode, name in roles.tags.items()}
    # All rows have a say, so that --where cannot change how a cell is split.
    whole = groups
    if tag_cells and len(rows) < len(table):
        with suppress(InputError):  # A row that is left out needs no id.
            whole = group_rows(table, range(len(table)), roles, paths)
    long = [mode for mode, cells in tag_cells.items() if whole.has_one_tag_a_row(cells)]
    others = filter(None, (roles.time, *roles.text.values()))
    is_long = bool(long) and not any(whole.differing(table.cells(name)) for name in others)
    check_repeats(table, rows, groups, paths, is_long)
    firsts = pick(rows, groups.firsts)

    def column(values: Sequence[T], merge: Callable[[list[T]], T] = first_given) -> tuple[T, ...]:
        return tuple(groups.join(pick(values, rows), merge))

    def place(item: int) -> str:
        return table.place(firsts[item])

    modes: dict[str, Mode] = {}
    separators = {}
    written: Counter[str] = Counter()
    for mode, name in roles.tags.items():
        cells = tag_cells[mode]
        separators[mode] = options.columns.tag_separator or choose_separator(
            cells,
            f"{table.source}: the column {name!r}",
            dict(options.columns.separators).get(mode),
            is_long=mode in long,
        )
        modes[mode] = count_tags(pick(cells, rows), separators[mode], groups, written, place)
    pretokenized = options.vocabulary.pretokenized
    for mode, texts in texts_by_mode(table, rows, roles, pretokenized, earlier).items():
        if mode in modes:
            raise InputError(
                f"{table.source}: {mode!r} is both a language and a column of tags. "
                "Rename the column."
            )
        modes[mode] = read_texts(groups.join(texts, all_texts), mode, table.source, earlier, place)
    vectors = vector_modes(table, rows, roles, groups, earlier)
    widest = max((mode.vectors.shape[1] for mode in vectors.values()), default=0)
    if widest >= _NARROWEST_EMBEDDING and earlier is None and options.pictures.features is None:
        options = options.updated(features=())
    ready = {name: mode.take(np.asarray(firsts, np.intp)) for name, mode in table.modes.items()}
    pictures = column(paths) if paths and picture_paths else ()
    videos = column(video_paths) if video_paths else ()
    spellings = commonest_spellings(written)
    if table.hierarchies:
        tags = set(map(tag_of, written))
        spellings.update((tag, tree) for tag, tree in table.hierarchies.items() if tag in tags)
    details = dict(table.details)
    coordinates = [table.header[at] for at in coordinate_columns(table)]
    if coordinates:
        details["coordinates"] = f"the columns {listed(coordinates)}"
    if unused := [name for name in roles.others if name not in coordinates]:
        details["columns without a role"] = listed(unused)
    if groups.several:
        details["joined"] = f"{len(rows):,} rows into {len(firsts):,} items"
    items = Collection(
        ids=groups.ids,
        modes={**modes, **vectors, **ready},
        pictures=pictures if any(pictures) else None,
        shots=tuple(Shot(path, 0, 0) if path else None for path in videos) if any(videos) else None,
        labels=column(read_labels(table, roles.label), all_labels) if roles.label else None,
        times=column(iso_times(table.texts(roles.time), table.place)) if roles.time else None,
        **kept_texts(modes.values()),
        columns=_kept_columns(table, roles, column, keeps_all=bool(roles.text or table.modes)),
        locations=read_locations(table, rows, groups),
        people=table.people,
        stamps=_stamps(table, videos, pictures, column(table.stamps) if table.stamps else ()),
        spellings=spellings,
        root=table.root.absolute(),
        source=table.source,
        reading=SourceInfo(table.layout, details, table.skipped),
        options=options.updated(
            image=roles.image,
            video=roles.video or options.columns.video,
            tags=tuple(roles.tags),
            text=tuple(roles.text),
            id=roles.id,
            label=roles.label,
            time=roles.time,
            language=roles.language,
            separators=tuple(separators.items()),
        ),
    )
    return items, firsts


def _stamps(
    table: Table, videos: Sequence[str | None], pictures: Sequence[str | None], own: Sequence[int]
) -> NDArray[np.int64] | None:
    files = [video or picture for video, picture in zip_longest(videos, pictures)]
    if not any(files):
        return None
    of_files = [stamp(table.root, [file]) if file else UNKNOWN for file in files]
    return np.array([of_files, own or [UNKNOWN] * len(files)], np.int64).T.copy()


def _paths(table: Table, name: str | None) -> Sequence[str | None] | None:
    """Return a column's paths, with forward slashes and from the table's root."""
    if name is None:
        return None
    paths = table.texts(name)
    if table.layout not in ("photos", "videos", "digikam", "lightroom"):  # Nobody typed those.
        paths = [path and path.replace("\\", "/") for path in paths]
    if not any(table.folders):
        return paths
    return [
        folder + path if path and not _ABSOLUTE.match(path) else path
        for folder, path in zip(table.folders, paths, strict=True)
    ]


def _kept_columns(
    table: Table, roles: Roles, column: Callable[[Sequence[Any]], tuple[Any, ...]], keeps_all: bool
) -> dict[str, tuple[str | None, ...]]:
    """Return the columns of short, repeated values that are no mode, id, label, time or
    coordinate. A photo library's ratings are kept however few they are. If it `keeps_all`, as for
    the analysis of texts, the values need not repeat."""
    kept = (roles.image, roles.video, roles.id, roles.label, roles.time)
    names = (*kept, *roles.tags.values(), *roles.text.values())
    used = {*(table.find(name) for name in names if name), *roles.vectors.values()}
    used.update(coordinate_columns(table))
    columns = {}
    for position, title in enumerate(table.header):
        if position in used or not title.strip():
            continue
        with suppress(TypeError):  # It holds lists or objects.
            cells = column(table.values(position))
            if (
                not keeps_all
                and len(set(map(as_text, cells[: 4 * _MOST_GROUPS]))) > _MOST_GROUPS + 1
            ):
                continue
            values = tuple(map(as_text, cells))
            groups = {value for value in values if value is not None}
            repeated = len(groups) < min(len(values) - values.count(None), _MOST_GROUPS + 1)
            is_rating = bool(groups and table.stamps) and title == "rating"
            if is_rating or (
                groups and (repeated or keeps_all) and max(map(len, groups)) <= _LONGEST_GROUP
            ):
                columns[title.strip()] = values
    return columns
