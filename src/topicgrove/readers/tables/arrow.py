"""Parquet, and Arrow or Feather. A column is read when it is asked for."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import unpacked_name, whole_bytes
from topicgrove.readers.layout import DEFAULTS, Hints
from topicgrove.readers.table import Table, check_columns, plain_name
from topicgrove.readers.tables.embedded import picture_names, picture_references

MAX_ROWS = 100_000_000
MAX_COLUMN_BYTES = 4_000_000_000  # Unpacked, or at 4 bytes a value if that is more.


def read_parquet(path: Path, hints: Hints) -> Table:
    import pyarrow.parquet as pq

    source = _source(path)
    with _refusing(path), pq.ParquetFile(source()) as file:
        schema, metadata = file.schema_arrow, file.metadata

    def column(at: int) -> Any:
        name = schema.names[at]
        _check_size(metadata, name, path)
        with pq.ParquetFile(source(), metadata=metadata) as file:
            return file.read([name]).column(name)

    table = _table(path, schema, metadata.num_rows, column)
    return _with_pictures(table, path, schema)


def read_arrow(path: Path, hints: Hints) -> Table:
    """Either kind of file: Feather, or the stream that Hugging Face saves."""
    import pyarrow as pa

    with _refusing(path):
        source = _source(path)()
        data = pa.memory_map(source) if isinstance(source, str) else source
        opener = pa.ipc.open_file if data.read(6) == b"ARROW1" else pa.ipc.open_stream
        data.seek(0)
        whole = opener(data).read_all()
        whole.validate(full=True)
    return _table(path, whole.schema, whole.num_rows, whole.column)


def _source(path: Path) -> Callable[[], Any]:
    import pyarrow as pa

    if unpacked_name(path) == path.name.lower():
        return lambda: str(path.absolute())
    data = whole_bytes(path)
    return lambda: pa.BufferReader(data)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise InputError(
            f"{path} is damaged or cut short ({str(error).strip()!r:.200}). Download it again. "
            "If it is only a pointer, fetch the file with `git lfs pull`."
        ) from None


def _table(path: Path, schema: Any, height: int, column: Callable[[int], Any]) -> Table:
    with _refusing(path):
        header = schema.names
    check_columns(len(header), path)
    if not 0 <= height <= MAX_ROWS:
        raise InputError(f"{path} has {height:,} rows, and the limit is {MAX_ROWS:,}. Split it.")

    @cache
    def values(at: int) -> Sequence[Any]:
        with _refusing(path):
            if "binary" in str(schema.types[at]):  # No role takes bytes, so they are not loaded.
                return [b"..."] * height
            array = column(at)
            array.validate(full=True)
            if len(array) != height:
                raise ValueError(f"the column {header[at]} has {len(array)} of {height} rows")
            cells = _cells(array)
        names = _class_names(schema, header[at])
        return [_named(cell, names) for cell in cells] if names else cells

    return Table(str(path), path.parent, header, values, range(1, height + 1), "row")


def _cells(array: Any) -> list[Any]:
    import pyarrow as pa

    kind = array.type
    if pa.types.is_timestamp(kind):  # Python has no nanoseconds.
        array = array.cast(pa.timestamp("us", kind.tz), safe=False)
    elif pa.types.is_nested(kind) and pa.types.is_floating(getattr(kind, "value_type", kind)):
        return list(array.to_numpy())  # An array a row takes far less room than a list.
    return array.to_pylist()


def _check_size(metadata: Any, name: str, path: Path) -> None:
    leaves = [
        at
        for at in range(metadata.num_columns)
        if f"{metadata.schema.column(at).path}.".startswith(f"{name}.")
    ]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(at) for group in groups for at in leaves]
    size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
    if size > MAX_COLUMN_BYTES:
        raise InputError(
            f"{path}: the column {name!r} unpacks to {size:,} bytes, and the limit is "
            f"{MAX_COLUMN_BYTES:,}. Split the file into shards, and give their folder."
        )


def _class_names(schema: Any, column: str) -> list[str]:
    """Of a Hugging Face ClassLabel, or of a list of them."""
    with suppress(LookupError, TypeError, ValueError, AttributeError, RecursionError):
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][column]
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return list(map(str, feature["names"]))
    return []


def _named(cell: Any, names: list[str]) -> Any:
    if isinstance(cell, list):
        return [_named(entry, names) for entry in cell]
    if not isinstance(cell, int) or cell >= len(names):
        return cell
    return names[cell] if cell >= 0 else None  # -1 stands for a label that is withheld.


def _with_pictures(table: Table, path: Path, schema: Any) -> Table:
    """A column of {bytes, path} becomes references to the pictures, which stay in the file."""
    columns = [
        at
        for at, kind in enumerate(schema.types)
        if (str(kind).startswith("struct") and sorted(f.name for f in kind) == ["bytes", "path"])
        or (str(kind).endswith("binary") and plain_name(table.header[at]) in DEFAULTS["image"])
    ]
    if not columns:
        return table

    @cache
    def values(at: int) -> Sequence[Any]:
        if at not in columns:
            return table.values(at)
        with _refusing(path):
            return picture_references(path, table.header[at])

    with _refusing(path):
        return replace(table, values=values, names=picture_names(path, table.header[columns[0]]))
