"""Hugging Face's image folder: pictures, and `metadata` tables with a column `file_name`."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from topicgrove.errors import InputError, warn
from topicgrove.readers.datasets.folders import head, names_in, nearby, prefix, split_folder
from topicgrove.readers.layout import Hints
from topicgrove.readers.packed import open_parquet
from topicgrove.readers.photos.files import is_picture, walk
from topicgrove.readers.table import Table, listed
from topicgrove.readers.tables import layouts as tables

_METADATA = re.compile(r"(.*/)?metadata\.(csv|jsonl|parquet)", re.IGNORECASE | re.DOTALL)


def is_imagefolder(path: Path) -> bool:
    """The metadata lies at the top, in a split's folder, or in every folder."""
    if not path.is_dir():
        return False
    folders = nearby(path, 2)
    homes = [
        each
        for each in folders
        if any(_is_metadata(each / name) for name in filter(_METADATA.fullmatch, names_in(each)))
    ]
    tops = [each for each in folders[1:] if each.parent == path]
    return any(each == path or split_folder(prefix(each, path)) for each in homes) or (
        bool(tops) and all(each in homes for each in tops)
    )


def read_imagefolder(folder: Path, hints: Hints) -> Table:
    """The tables' rows, then the pictures of any split that has no table."""
    files, skipped = walk(folder) if folder.is_dir() else ([], {})
    parts: dict[str, Table] = {}  # By their folder's prefix.
    for match in filter(None, map(_METADATA.fullmatch, files)):
        path, home = folder / match[0], match[1] or ""
        if home in parts:
            raise InputError(f"{folder / home} has two metadata files. Move one away.")
        layout = next(each for each in tables.LAYOUTS if each.recognises(path))
        parts[home] = layout.read(path, hints)
    if not parts:
        raise InputError(
            f"{folder} is not a folder with a metadata.csv, .jsonl or .parquet. Leave out --format."
        )
    paths = [path for home, table in parts.items() for path in _pictures(table, home)]
    named = {normalize("NFC", path) for path in paths if path}
    rest = [name for name in files if is_picture(name) and normalize("NFC", name) not in named]
    bare = [name for name in rest if split_folder(name) and not name.startswith(tuple(parts))]
    if unlisted := sorted(set(rest) - set(bare)):
        skipped["pictures without a row"] = unlisted
        warn(f"{folder}: the metadata has no row for {listed(unlisted, 3)}, so that is left out.")
    columns = _columns(parts, [*paths, *bare])
    lines = [
        f"{home}{Path(table.source).name}, {table.unit} {line}"
        for home, table in parts.items()
        for line in table.lines
    ]
    details = {"metadata": ", ".join(home + Path(t.source).name for home, t in parts.items())}
    for home, table in parts.items():
        details = {**table.details, **details}
        for reason, places in table.skipped.items():
            skipped.setdefault(reason, []).extend(
                f"{home}{Path(table.source).name}, {at}" for at in places
            )
    return Table.of(
        folder,
        folder,
        columns,
        lines=[*lines, *bare],
        unit="file",
        details=details,
        skipped=skipped,
    )


def _is_metadata(path: Path) -> bool:
    if path.suffix.lower() != ".parquet":
        return b"file_name" in head(path, 1 << 16).lower()
    try:
        with path.open("rb") as file:
            return any("file_name" in name.lower() for name in open_parquet(file).schema.names)
    except Exception:  # Arrow raises many types on a damaged file, and the reader will say which.
        return True


def _pictures(table: Table, home: str) -> list[str | None]:
    """A table's pictures, as paths from the top folder."""
    titles = (title for title in table.header if title.strip().lower().endswith("_file_name"))
    column = "file_name" if table.has("file_name") else next(titles, None)
    if column is None:
        raise InputError(
            f"{table.source} has no column 'file_name'. Its columns are {listed(table.header)}. "
            "Give that file as the source, and name the pictures' column with --image."
        )
    return [
        name and posixpath.normpath(posixpath.join(home, name.replace("\\", "/")))
        for name in table.texts(column)
    ]


def _columns(parts: dict[str, Table], paths: list[str | None]) -> dict[str, Sequence[Any]]:
    """The tables one below the other. `image` would be taken for the pictures, so it is renamed."""
    titles: dict[str, str] = {}
    for table in parts.values():
        for title in filter(str.strip, table.header):
            titles.setdefault(title.strip().casefold(), title.strip())
    titles.pop("file_name", None)
    columns: dict[str, Sequence[Any]] = {"file_name": paths}
    for plain, title in titles.items():
        shares = [
            [None] * len(table) if (at := table.find(title)) is None else table.values(at)
            for table in parts.values()
        ]
        if plain == "id" and len(parts) > 1:
            shares = _distinct_ids(parts)
        cells = [cell for share in shares for cell in share]
        columns["metadata.image" if plain == "image" else title] = cells + [None] * (
            len(paths) - len(cells)
        )
    splits = [path and split_folder(path) for path in paths]
    if any(splits) and "split" not in titles:
        columns["split"] = splits
    return columns


def _distinct_ids(parts: dict[str, Table]) -> list[Sequence[Any]]:
    """Where each split counts from 0, an id gets its folder before it."""
    ids = {home: t.texts("id") if t.has("id") else [None] * len(t) for home, t in parts.items()}
    sets = [set(filter(None, each)) for each in ids.values()]
    if len(set().union(*sets)) == sum(map(len, sets)):
        return list(ids.values())
    return [[id and home + id for id in each] for home, each in ids.items()]
