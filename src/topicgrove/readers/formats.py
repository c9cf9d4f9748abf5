"""Open a table with the reader of its format."""

import os
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.delimited import read_delimited
from topicgrove.readers.frames import is_frame, read_frame
from topicgrove.readers.json_lines import read_json_lines
from topicgrove.readers.table import Table

_FORMATS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}
_WANTED = f"Give a table named {', '.join(f'*{suffix}' for suffix in _FORMATS)}, gzipped or not."


def is_table(path: str | os.PathLike[str]) -> bool:
    """Whether a file is named as a table is."""
    return _suffix(Path(path)) in _FORMATS


def open_table(source: Any) -> Table:
    if is_frame(source):
        return read_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give the path of a table, or a pandas or "
            "Polars data frame. Matrices and lists of texts go straight to a model's `fit`."
        )
    if "://" in str(source):
        raise InputError(f"{source} is an address. Download the file, and give its path.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (pathlib's raises for an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (pathlib's raises for an overlong name)
        raise InputError(f"{path} is a folder. {_WANTED}")
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    if not is_table(path):
        raise InputError(f"{path} is not in a format that topicgrove reads. {_WANTED}")
    return _FORMATS[_suffix(path)](path)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
