"""Name the pictures in a Parquet column of `{bytes, path}` or of binaries, without holding them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.files.packed import open_parquet, picture_batches, reference


def picture_references(path: Path, column: str) -> list[str | None]:
    """Each row's picture as a path from the file's folder: its cell, else its `path` field."""
    names = picture_names(path, column)
    with _opened(path, column) as parquet:
        return [
            reference(path.name, column, row) if filled else name
            for row, (filled, name) in enumerate(zip(_filled(parquet, column), names, strict=True))
        ]


def picture_names(path: Path, column: str) -> list[str | None]:
    """Each row's `path` field."""
    with _opened(path, column) as parquet:
        if f"{column}.path" not in _leaves(parquet):
            return [None] * parquet.metadata.num_rows
        cells = parquet.read([f"{column}.path"]).column(column).to_pylist()
        return [str(cell["path"]) if cell and cell["path"] else None for cell in cells]


def _filled(parquet: Any, column: str) -> Iterator[bool]:
    """Whether each row has bytes. The file's statistics usually spare reading them."""
    leaves = _leaves(parquet)
    leaf = leaves.index(column if column in leaves else f"{column}.bytes")
    for group in range(parquet.num_row_groups):
        about = parquet.metadata.row_group(group)
        counts = about.column(leaf).statistics
        if counts is not None and counts.has_null_count and counts.null_count == 0:
            yield from [True] * about.num_rows
        else:
            for batch in picture_batches(parquet, column, group):
                yield from batch.is_valid().to_pylist()


def _leaves(parquet: Any) -> list[str]:
    return [parquet.schema.column(at).path for at in range(len(parquet.schema))]


@contextmanager
def _opened(path: Path, column: str) -> Iterator[Any]:
    from pyarrow import ArrowException

    try:
        with path.open("rb") as file:
            yield open_parquet(file)
    except (ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(
            f"{path}: cannot read the pictures in the column {column!r} ({error!s:.200}). "
            "Copy the file again."
        ) from None
