"""WebDataset: tar shards in which the members that share a key are one item.

img2dataset writes such shards too, or else the same items as loose `files` or as `parquet`.

A key is the path up to the first dot of the base name. The tar need not be sorted, and a suffix
that comes again starts a new item. If keys repeat, the shard's path goes before them in the ids. A
JSON key whose name is taken becomes the column `json.NAME`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.datasets import folders
from topicgrove.readers.datasets.small_texts import SmallTexts
from topicgrove.readers.files.folders import holds, is_clutter, names_in, walk
from topicgrove.readers.files.packed import TAR_ERRORS, Tar, reference
from topicgrove.readers.files.paths import split_folder, split_in
from topicgrove.readers.photos.files import is_picture
from topicgrove.readers.table import Hints, Table
from topicgrove.readers.tables.arrow import read_parquet
from topicgrove.readers.tables.json_files import DECODER
from topicgrove.readers.tables.shards import read_shards
from topicgrove.storage.inputs import record

MAX_COLUMNS = 1000

_COLUMNS = {"txt": "text", "text": "text", "caption": "text", "cls": "label", "tags": "tags"}
_NUMBERED = re.compile(r"(.*/)?[0-9]+\.(\w+)", re.DOTALL)

# A member's path, the path that opens it as a picture (None for a link), and its bytes if a text.
Member = tuple[str, str | None, bytes]
Members = Callable[[Path, str, SmallTexts], Iterator[Member]]  # Of a folder and a shard in it.


@dataclass
class _Sample:
    shard: str
    key: str
    suffixes: set[str] = field(default_factory=set)
    picture: tuple[Any, ...] = ()  # The best so far: its rank, its place, its name and its path.
    cells: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)  # Of its JSON.


def is_webdataset(path: Path) -> bool:
    """A folder of photos or tables may hold a tar too. Shards have only their own notes beside."""
    if not path.is_dir():
        return is_tar(path.name)
    if not any(is_tar(name) for each in folders.nearby(path, 2) for name in names_in(each)):
        return False
    files = walk(path)[0]
    stems = {name.rpartition(".t")[0] for name in files if is_tar(name)}
    others = [name for name in files if name.rpartition(".")[0] not in stems]
    if any(is_picture(name) or name.lower().endswith(folders.TABLE_SUFFIXES) for name in others):
        return False
    return sum(name.endswith(".txt") for name in files) <= len(stems) + 5


def read_webdataset(source: Path, hints: Hints) -> Table:
    if not source.is_dir():
        return read_tars(source, source.parent, [source.name], hints)
    files, passed = walk(source)
    table = read_tars(source, source, list(filter(is_tar, files)), hints)
    if others := [name for name in files if not is_tar(name)]:
        passed["files that are no shards"] = others
    return replace(table, skipped={**passed, **table.skipped})


def is_img2dataset(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix == ".parquet" and _picture_column(path) is not None
    if holds(path, lambda name: is_picture(name) and not _NUMBERED.fullmatch(name)):
        return False
    samples, tables = _numbered(path)
    if samples:
        return all(
            key in folders.head(path / samples[0], 1 << 20) for key in (b'"key"', b'"status"')
        )
    return any(map(is_img2dataset, tables[:1]))


def read_img2dataset(source: Path, hints: Hints) -> Table:
    """A folder of samples is an unpacked WebDataset shard. The table beside it only repeats it."""
    samples, tables = _numbered(source) if source.is_dir() else ([], [])
    if shards := sorted({name.rpartition("/")[0] or "." for name in samples}):
        return read_tars(source, source, shards, hints, _files)
    if tables:
        return read_shards(tables, str(source), hints, lambda path: read_img2dataset(path, hints))
    if (column := _picture_column(source)) is None:
        raise InputError(f"{source} is damaged, or not from img2dataset. Check it and --format.")
    table = read_parquet(source, hints, pictures=column)
    header = ["metadata.image" if title == "image" else title for title in table.header]
    header[table.header.index(column)] = "image"
    return replace(table, header=header, names=table.texts("key"))


def read_tars(
    source: Path, root: Path, shards: list[str], hints: Hints, members: Members | None = None
) -> Table:
    """An item's id is its key; where keys repeat, its shard's path and its key."""
    skipped: defaultdict[str, list[str]] = defaultdict(list)
    small = SmallTexts(source, hints)
    found = ((shard, (members or _members)(root, shard, small)) for shard in shards)
    if not (samples := [each for shard in found for each in _samples(*shard, small, skipped)]):
        raise InputError(
            f"{source} has no tar members such as 001.jpg, 001.txt or 001.json. If it is an "
            "archive of something else, unpack it and give the folder."
        )
    columns = _columns(samples, source)
    splits = {s: split_folder(s) or split_in(Path(s).name) or folders.split_of(s) for s in shards}
    if source != root / shards[0] and any(splits.values()) and "split" not in columns:
        columns["split"] = [splits[each.shard] for each in samples]
    details, faults = small.finish()
    details["shards"] = f"{len(shards):,}"
    return Table.of(source, root, columns, details=details, skipped={**skipped, **faults})


def _numbered(folder: Path) -> tuple[list[str], list[Path]]:
    """Return the samples' JSON files, and the shards' Parquet files."""
    names = list(filter(_NUMBERED.fullmatch, walk(folder)[0]))
    tables = [folder / name for name in names if name.endswith(".parquet")]
    return [name for name in names if name.endswith(".json")], tables


def _picture_column(path: Path) -> str | None:
    """Return the name of the pictures' column, which is that of their format."""
    names = folders.parquet_columns(path) or []
    return next((n for n in ("jpg", "png", "webp") if {n, "key", "status"} <= {*names}), None)


def is_tar(name: str) -> bool:
    return name.lower().endswith((".tar", ".tar.gz", ".tgz"))


def _is_text(name: str) -> bool:
    return "." in name and name.lower().rpartition(".")[2] in (*_COLUMNS, "json")


def _members(root: Path, shard: str, small: SmallTexts) -> Iterator[Member]:
    """Yield all members of a tar but its folders."""
    path, place = root / shard, "at its start"
    try:
        with record(path).open("rb") as file:
            tar = Tar(file)
            for member in tar.members():
                place = f"at or after {member.name!r:.200}"
                if member.isreg() and _is_text(member.name):
                    small.admit(member.size, member.name)
                    yield member.name, "", tar.content(member)
                elif not member.isdir():
                    within = reference(shard, member.name.rpartition("/")[2], member.offset)
                    yield member.name, within if member.isreg() else None, b""
    except InputError:
        raise
    except TAR_ERRORS as error:
        raise InputError(
            f"Cannot read {path} as a tar, {place}: {error}. Copy or make the shard again, or "
            "move it away."
        ) from None


def _files(root: Path, shard: str, small: SmallTexts) -> Iterator[Member]:
    for name in names_in(root / shard):
        path = f"{shard}/{name}".removeprefix("./")
        yield name, path, small.read(root / path, path) if _is_text(name) else b""


def _samples(
    shard: str, members: Iterator[Member], small: SmallTexts, skipped: dict[str, list[str]]
) -> list[_Sample]:
    """`tar` does not sort unless told to, so a key's members are joined wherever they lie, until
    a suffix comes a second time."""
    samples: list[_Sample] = []
    latest: dict[str, _Sample] = {}
    for member, location, data in members:
        path = member.removeprefix("./")
        base, name = path.rpartition("/")[2], f"{shard}/{path}"
        stem, _, suffix = base.partition(".")
        key, suffix = path.removesuffix(base) + stem, suffix.lower()
        if location is None:
            skipped["links and special files"].append(name)
        elif any(is_clutter(part) for part in path.split("/") if part.strip(".")):
            skipped["hidden and system files"].append(name)
        elif folders.PAPERWORK.fullmatch(base) or not (is_picture(base) or _is_text(base)):
            skipped["members of other kinds"].append(name)
        else:
            if key not in latest or suffix in latest[key].suffixes:
                latest[key] = _Sample(shard, key)
                samples.append(latest[key])
            sample = latest[key]
            sample.suffixes.add(suffix)
            if not is_picture(base):
                _add_text(sample, suffix, small.decode(data, name), name, small)
                continue
            rank = folders.picture_rank(suffix.rpartition(".")[0])
            picture = rank, len(sample.suffixes), name, location
            if sample.picture:
                picture, worse = sorted([picture, sample.picture])
                skipped["further pictures of an item"].append(worse[2])
            sample.picture, sample.cells["image"] = picture, picture[3]
    return samples


def _add_text(sample: _Sample, suffix: str, text: str, name: str, small: SmallTexts) -> None:
    if not suffix.endswith("json"):
        column = _COLUMNS.get(suffix, suffix)
        sample.cells[suffix if column in sample.cells else column] = text
    elif text.strip():
        try:
            value = DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            small.fault(name, f"{name!r:.200} is not sound JSON ({error}). Mend that member.")
        else:
            sample.fields.update(value if isinstance(value, dict) else {suffix: value})


def _columns(samples: list[_Sample], source: Path) -> dict[str, list[Any]]:
    """A JSON field gives way to a member of its name, and one that repeats the text is dropped."""
    names = dict.fromkeys(name for each in samples for name in each.cells)
    fields = dict.fromkeys(name for each in samples for name in each.fields)
    if len(names) + len(fields) > MAX_COLUMNS:
        raise InputError(
            f"{source} has over {MAX_COLUMNS:,} different suffixes and JSON keys. Give all items "
            "the same ones, with no dot in a member's name before its suffix."
        )
    columns: dict[str, list[Any]] = {"id": _ids(samples)}
    columns |= {name: [each.cells.get(name) for each in samples] for name in names}
    taken = {"image", *columns}
    for name in fields:
        cells = [each.fields.get(name) for each in samples]
        pairs = zip(cells, columns.get("text", ()), strict=False)
        if "text" not in taken or any(str(a or "").strip() != (b or "").strip() for a, b in pairs):
            columns[f"json.{name}" if name.strip().lower() in taken else name] = cells
    return columns


def _ids(samples: list[_Sample]) -> list[str]:
    if len(set(keys := [each.key for each in samples])) == len(samples):
        return keys
    ids, seen = [], Counter[str]()
    for name in (f"{each.shard}/{each.key}" for each in samples):
        seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}.{seen[name]}")  # No key ends so.
    return ids
