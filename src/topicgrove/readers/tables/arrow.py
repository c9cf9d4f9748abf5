"""Parquet, and Arrow or Feather. A column is read when it is asked for.

A compressed Arrow file is measured one record batch at a time, so one batch must fit in memory.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import unpacked_name, whole_bytes
from topicgrove.readers.files.packed import open_parquet, picture_batches, reference
from topicgrove.readers.table import DEFAULTS, Hints, Table, check_columns, plain_name
from topicgrove.storage.inputs import record

MAX_ROWS = 100_000_000
MAX_COLUMN_BYTES = 4_000_000_000  # Unpacked, or at 4 bytes a value if that is more.

_SPLIT = "Split the file into shards, and read some of them."


def read_parquet(path: Path, hints: Hints, pictures: str | None = None) -> Table:
    """`pictures` names a column that holds pictures, besides those that evidently do."""
    import pyarrow.parquet as pq

    source = _source(path)
    with _refusing(path), pq.ParquetFile(source()) as file:
        schema, metadata = file.schema_arrow, file.metadata

    def column(at: int) -> Any:
        name = schema.names[at]
        _check_size(_parquet_sizes(source, metadata, name), name, path)
        with pq.ParquetFile(source(), metadata=metadata) as file:
            return file.read([name]).column(name)

    table = _table(path, schema, metadata.num_rows, column)
    with _refusing(path):
        for name in (f"{field.name}.path" for field in schema if "struct" in str(field.type)):
            _check_size(_parquet_sizes(source, metadata, name), name, path)
    return _with_pictures(table, path, schema, pictures)


def parquet_shape(path: Path) -> tuple[int, tuple[str, ...]]:
    """Return the number of rows, and the columns' names."""
    import pyarrow.parquet as pq

    with _refusing(path), pq.ParquetFile(_source(path)()) as file:
        return file.metadata.num_rows, tuple(file.schema_arrow.names)


def parquet_parts(path: Path, hints: Hints, n_rows: int) -> Iterator[Table]:
    """Yield tables of so many rows. A file that may hold pictures is one table."""
    import pyarrow.parquet as pq

    with (
        _refusing(path),
        pq.ParquetFile(_source(path)(), pre_buffer=False, buffer_size=2**20) as file,
    ):
        schema, first = file.schema_arrow, 1
        if any(word in str(kind) for kind in schema.types for word in ("binary", "struct")):
            yield read_parquet(path, hints)
            return
        for batch in file.iter_batches(n_rows, use_threads=False):
            table = _table(path, schema, len(batch), lambda at, own=batch: _chunked(own.column(at)))  # type: ignore[misc]
            yield replace(table, lines=range(first, first := first + len(batch)))


def _chunked(array: Any) -> Any:
    import pyarrow as pa

    return pa.chunked_array([array])


def read_arrow(path: Path, hints: Hints) -> Table:
    """Read a Feather file, or the stream that Hugging Face saves."""
    import pyarrow as pa

    source = _source(path)

    def opened(*columns: int) -> Any:
        data = pa.memory_map(file) if isinstance(file := source(), str) else file
        opener = pa.ipc.open_file if data.read(6) == b"ARROW1" else pa.ipc.open_stream
        data.seek(0)
        return opener(data, options=pa.ipc.IpcReadOptions(included_fields=list(columns)))

    def batches(at: int) -> Iterator[Any]:
        """Yield the batches. They may be compressed, so each is let go before the next is read."""
        reader = opened(at)
        is_file = hasattr(reader, "get_batch")
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            batch.validate(full=True)
            yield batch.column(0)

    def column(at: int) -> Any:
        _check_size(map(_size, batches(at)), schema.names[at], path)
        return opened(at).read_all().column(0)

    with _refusing(path):
        schema = opened().schema
        height = sum(map(len, batches(0))) if schema.names else 0
    return _table(path, schema, height, column)


def _source(path: Path) -> Callable[[], Any]:
    import pyarrow as pa

    if unpacked_name(path) == path.name.lower():
        return partial(str, record(path).absolute())
    data = whole_bytes(path)
    return lambda: pa.BufferReader(data)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{path} does not fit in memory when it is unpacked. The limit is "
            f"{MAX_COLUMN_BYTES:,} bytes a column, if there is that much memory. {_SPLIT}"
        ) from None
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


def _check_size(sizes: Iterable[int], name: str, path: Path) -> None:
    if any(total > MAX_COLUMN_BYTES for total in accumulate(sizes)):
        raise InputError(
            f"{path}: the column {name!r} unpacks to over {MAX_COLUMN_BYTES:,} bytes, which is "
            f"the limit. {_SPLIT}"
        )


def _parquet_sizes(source: Callable[[], Any], metadata: Any, name: str) -> Iterator[int]:
    """Yield sizes that add up to the column's, starting with what the file declares.

    A text that repeats is declared only once, so texts are then measured a batch at a time.
    """
    import pyarrow.parquet as pq

    leaves = [at for at, leaf in enumerate(_leaves(metadata)) if f"{leaf}.".startswith(f"{name}.")]
    groups = [
        list(map(metadata.row_group(n).column, leaves)) for n in range(metadata.num_row_groups)
    ]
    declared = [sum(max(c.total_uncompressed_size, 4 * c.num_values) for c in g) for g in groups]
    yield sum(declared)
    for group, chunks in enumerate(groups):
        if texts := [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]:
            is_delta = any("DELTA" in kind for chunk in texts for kind in chunk.encodings)
            encoded = None if is_delta else [chunk.path_in_schema for chunk in texts]
            with pq.ParquetFile(source(), metadata=metadata, read_dictionary=encoded) as file:
                yield -declared[group]
                for batch in file.iter_batches(64 if is_delta else 1 << 20, [group], [name]):
                    yield _size(batch.column(0))


def _size(array: Any) -> int:
    """Return the bytes of an array once every value that it holds only once is written out."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = array.type
    if pa.types.is_dictionary(kind):
        uses = pc.value_counts(array.indices.drop_null())
        repeats = np.zeros(len(array.dictionary))
        repeats[uses.field("values").to_numpy()] = uses.field("counts").to_numpy()
        return int(repeats @ _lengths(array.dictionary))
    if pa.types.is_run_end_encoded(kind):
        return int(np.diff(array.run_ends.to_numpy(), prepend=0) @ _lengths(array.values))
    if pa.types.is_struct(kind):
        return sum(map(_size, array.flatten()))
    if pa.types.is_nested(kind) and hasattr(array, "values"):
        return 4 * len(array) + _size(array.values)
    return (
        int(_lengths(array).sum()) if "string" in str(kind) else max(array.nbytes, 4 * len(array))
    )


def _lengths(array: Any) -> np.ndarray:
    """Return the bytes of each value, as floats so that no sum wraps round."""
    import pyarrow.compute as pc

    if str(array.type) == "string_view" and len(array):  # A view's first four bytes are its length.
        return np.frombuffer(array.buffers()[1], np.int32, 4 * len(array))[::4] + 4.0
    if str(array.type) in ("string", "large_string"):
        return pc.binary_length(array).fill_null(0).to_numpy() + 4.0
    return np.full(len(array), 8.0)


def _class_names(schema: Any, column: str) -> list[str]:
    """Return the names of a Hugging Face ClassLabel, or of a list of them."""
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


def _with_pictures(table: Table, path: Path, schema: Any, named: str | None) -> Table:
    """A column of {bytes, path} becomes references to the pictures, which stay in the file."""
    columns = [
        at
        for at, kind in enumerate(schema.types)
        if table.header[at] == named
        or (str(kind).startswith("struct") and sorted(f.name for f in kind) == ["bytes", "path"])
        or (str(kind).endswith("binary") and plain_name(table.header[at]) in DEFAULTS["image"])
    ]
    if not columns:
        return table

    @cache
    def values(at: int) -> Sequence[Any]:
        return picture_references(path, table.header[at]) if at in columns else table.values(at)

    return replace(table, values=values, names=picture_names(path, table.header[columns[0]]))


def picture_references(path: Path, column: str) -> list[str | None]:
    """Return each row's picture as a path from the file's folder: its cell, else its `path`."""
    names = picture_names(path, column)
    with _refusing(path), path.open("rb") as file:
        rows = enumerate(zip(_filled(open_parquet(file), column), names, strict=True))
        return [reference(path.name, column, row) if held else name for row, (held, name) in rows]


def picture_names(path: Path, column: str) -> list[str | None]:
    """Return each row's `path` field."""
    with _refusing(path), path.open("rb") as file:
        parquet = open_parquet(file)
        if f"{column}.path" not in _leaves(parquet.metadata):
            return [None] * parquet.metadata.num_rows
        cells = parquet.read([f"{column}.path"]).column(column).to_pylist()
        return [str(cell["path"]) if cell and cell["path"] else None for cell in cells]


def _filled(parquet: Any, column: str) -> Iterator[bool]:
    """Yield whether each row has bytes. The file's statistics usually spare reading them."""
    leaves = _leaves(parquet.metadata)
    leaf = leaves.index(column if column in leaves else f"{column}.bytes")
    for group in range(parquet.num_row_groups):
        about = parquet.metadata.row_group(group)
        counts = about.column(leaf).statistics
        if counts is not None and counts.has_null_count and counts.null_count == 0:
            yield from [True] * about.num_rows
        else:
            for batch in picture_batches(parquet, column, group):
                yield from batch.is_valid().to_pylist()


def _leaves(metadata: Any) -> list[str]:
    return [metadata.schema.column(at).path for at in range(metadata.num_columns)]
