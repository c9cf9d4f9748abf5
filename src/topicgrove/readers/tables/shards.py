"""Join several files' tables into one, by the names of their columns."""

import os
import re
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from topicgrove.data.modes import TokenMode, map_words
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.files.encodings import one_encoding_warning
from topicgrove.readers.files.paths import absolute, common_folder, prefix, split_in
from topicgrove.readers.table import Hints, Table, check_columns, plain_name
from topicgrove.readers.tables.headers import names_content


@one_encoding_warning()
def read_shards(
    paths: Sequence[Path], name: str, hints: Hints, read_one: Callable[[Path], Table]
) -> Table:
    """`name` is what messages call them. The order is natural: part2 comes before part10."""
    paths = in_natural_order(paths)
    folder = common_folder([path.parent for path in paths])
    read = {Path(os.path.relpath(path, folder)).as_posix(): read_one(path) for path in paths}
    shards = {shard: table for shard, table in read.items() if len(table)}
    titles = _titles(shards, name, hints)
    splits = {shard: split_of_shard(shard) for shard in shards}
    if any(splits.values()):
        titles.setdefault("split", "split")
    header = list(titles.values())
    check_columns(len(header), name)

    def per_row(of: Callable[[str, Table], Sequence[Any]], otherwise: Any = None) -> list[Any]:
        parts = (of(shard, table) or [otherwise] * len(table) for shard, table in shards.items())
        return list(chain.from_iterable(parts))

    def cells(shard: str, table: Table, title: str) -> Sequence[Any]:
        if (at := table.find(title)) is not None:
            return list(table.values(at))
        return [splits[shard]] * len(table) if plain_name(title) == "split" else ()

    root = common_folder([table.root for table in read.values()])
    details: dict[str, dict[str, None]] = {}
    skipped: dict[str, list[str]] = {}
    for shard, table in read.items():
        for key, value in table.details.items():
            details.setdefault(key, {})[value] = None
        for why, places in table.skipped.items():
            skipped.setdefault(why, []).extend(f"{shard}, {place}" for place in places)
        if shard not in shards:
            skipped.setdefault("empty shards", []).append(shard)
    tables = list(shards.values())
    return Table(
        name,
        root,
        header,
        lambda at: per_row(lambda shard, table: cells(shard, table, header[at])),
        per_row(lambda shard, table: [f"{shard}, {table.unit} {line}" for line in table.lines]),
        "shard",
        next(iter(read.values())).layout,
        details={
            "shards": f"{len(read):,} ({listed(list(read), 3)})",
            **{key: ", ".join(list(values)[:5]) for key, values in details.items()},
        },
        skipped=skipped,
        modes={
            mode: _stacked(mode, tables)
            for mode in dict.fromkeys(mode for table in tables for mode in table.modes)
        },
        hierarchies={tag: levels for t in tables[::-1] for tag, levels in t.hierarchies.items()},
        folders=per_row(lambda _, table: _folders(table, root), ""),
        names=per_row(lambda _, table: table.names),
        locations=per_row(lambda _, table: table.locations),
        people=frozenset().union(*(table.people for table in tables)),
        stamps=per_row(lambda _, table: table.stamps, 0) if any(t.stamps for t in tables) else (),
    )


def in_natural_order(paths: Sequence[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (_natural(path), path))


def _natural(path: Path) -> list[Any]:
    parts = re.split(r"([0-9]+)", path.as_posix().casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _folders(table: Table, root: Path) -> Sequence[str]:
    within = prefix(absolute(table.root), root)
    return [within + folder for folder in table.folders] or [within] * len(table)


def split_of_shard(shard: str) -> str | None:
    """Find a shard's split in the nearest name: train-00000.parquet, or test/part1.csv."""
    return next(filter(None, map(split_in, reversed(shard.split("/")))), None)


def _titles(shards: dict[str, Table], name: str, hints: Hints) -> dict[str, str]:
    """Every column's first spelling. Unrelated tables that share a folder are no shards."""
    titles: dict[str, str] = {}
    for table in shards.values():
        for title in table.header:
            titles.setdefault(plain_name(title), title)
    is_read = names_content(titles, hints)
    for shard, table in shards.items():
        if is_read and not table.modes and not names_content(table.header, hints):
            raise InputError(
                f"{name}: {shard} is not like the other tables, for its columns are "
                f"{listed(table.header)}. Give one file, or a pattern such as 'part-*.csv'."
            )
    for key, title in titles.items():
        if names_content([key], hints) and (
            lacking := [shard for shard, table in shards.items() if not table.has(title)]
        ):
            warn(f"{name}: the column {title!r} is missing from {listed(lacking, 3)}.")
    return titles


def _stacked(name: str, tables: Sequence[Table]) -> TokenMode:
    """The shards' counts of this name, with empty rows where a shard has none."""
    words = (word for t in tables if name in t.modes for word in t.modes[name].vocabulary)
    vocabulary = tuple(dict.fromkeys(words))
    parts = [
        map_words(table.modes[name], vocabulary)
        if name in table.modes
        else csr_array((len(table), len(vocabulary)), dtype=np.int32)
        for table in tables
    ]
    return TokenMode(csr_array(vstack(parts, format="csr")), vocabulary, "counts")
