"""Hugging Face's image folder: pictures, and `metadata` tables with a column `file_name`."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.datasets import folders
from topicgrove.readers.files.folders import names_in, walk
from topicgrove.readers.files.paths import absolute, prefix, split_in
from topicgrove.readers.photos.files import is_picture
from topicgrove.readers.table import Hints, Table, plain_name
from topicgrove.readers.tables.layouts import read_tables
from topicgrove.readers.tables.shards import read_shards

_METADATA = re.compile(r"(.*/)?metadata\.(csv|jsonl|parquet)", re.IGNORECASE | re.DOTALL)


def is_imagefolder(path: Path) -> bool:
    """The metadata lies at the top, in a split's folder, or in every folder."""
    around = folders.nearby(path, 2)
    files = (each / name for each in around for name in filter(_METADATA.fullmatch, names_in(each)))
    homes = {file.parent for file in files if _is_metadata(file)}
    tops = {each for each in around[1:] if each.parent == path}
    is_placed = path in homes or any(folders.split_of(prefix(each, path)) for each in homes)
    return is_placed or (bool(tops) and tops <= homes)


def read_imagefolder(folder: Path, hints: Hints) -> Table:
    """Return the tables' rows, and the pictures of any split that has no table."""
    files, skipped = walk(folder) if folder.is_dir() else ([], {})
    parts: dict[str, Table] = {}  # By their folder's prefix.
    for match in filter(None, map(_METADATA.fullmatch, files)):
        home = match[1] or ""
        if home in parts:
            raise InputError(f"{folder / home} has two metadata files. Move one away.")
        parts[home] = read_tables(match[2].lower(), folder / match[0], hints)
    if not parts:
        raise InputError(f"{folder} holds no metadata.csv, .jsonl or .parquet. Leave out --format.")
    paths = {home: _pictures(table, absolute(folder), home) for home, table in parts.items()}
    named = {normalize("NFC", path) for each in paths.values() for path in each if path}
    rest = [name for name in files if is_picture(name) and normalize("NFC", name) not in named]
    bare = [at for at in rest if folders.split_of(at) and not at.startswith(tuple(parts))]
    if unlisted := sorted(set(rest) - set(bare)):
        skipped["pictures without a row"] = unlisted
        warn(f"{folder}: the metadata has no row for {listed(unlisted, 3)}, so that is left out.")
    ids = [set(filter(None, table.texts("id"))) for table in parts.values() if table.has("id")]
    ids_repeat = len(set().union(*ids)) < sum(map(len, ids))
    shards = {
        Path(table.source): _from_top(table, folder, paths[home], home if ids_repeat else "")
        for home, table in parts.items()
    }
    if bare:
        table = Table.of(folder, folder, {"file_name": bare})
        shards[folder / "pictures without metadata"] = _from_top(table, folder, bare, "")
    joined = read_shards(list(shards), str(folder), hints, shards.__getitem__)
    return replace(joined, skipped={**skipped, **joined.skipped})


def _is_metadata(path: Path) -> bool:
    if path.suffix.lower() != ".parquet":
        return b"file_name" in folders.head(path, 1 << 16).lower()
    names = folders.parquet_columns(path)
    return names is None or any("file_name" in name.lower() for name in names)


def _pictures(table: Table, top: Path, home: str) -> list[str | None]:
    """A table's pictures, as paths from the top folder. Its own may start a few folders up."""
    titles = [title for title in table.header if plain_name(title).endswith("_file_name")]
    if not (titles := ["file_name"] if table.has("file_name") else titles):
        raise InputError(
            f"{table.source} has no column 'file_name'. Its columns are {listed(table.header)}. "
            "Give that file as the source, and name the pictures' column with --image."
        )
    column, here = min(titles, key=folders.picture_rank), top / home
    names = [name and name.replace("\\", "/") for name in table.texts(column)]
    start = folders.folder_of(list(filter(None, names)), [here, *here.parents[:3]])
    if start and start != here:
        return [name and Path(os.path.relpath(start / name, top)).as_posix() for name in names]
    return [name and posixpath.normpath(posixpath.join(home, name)) for name in names]


def _from_top(table: Table, top: Path, paths: Sequence[str | None], before_ids: str) -> Table:
    """The table with these paths and their splits. `image` is renamed, so that they are used."""
    table = table.with_column("file_name", paths)
    if before_ids and table.has("id"):
        table = table.with_column("id", [id and before_ids + id for id in table.texts("id")])
    splits = [path and folders.split_of(path) for path in paths]
    if not any(splits) and all(in_names := [path and split_in(path) for path in paths]):
        splits = in_names
    if any(splits) and not table.has("split"):
        table = table.with_column("split", splits)
    header = ["metadata.image" if plain_name(each) == "image" else each for each in table.header]
    return replace(table, root=top, header=header, names=())
