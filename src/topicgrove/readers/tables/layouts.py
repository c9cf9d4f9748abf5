"""This package's layouts, the most particular first."""

from collections.abc import Callable
from pathlib import Path

from topicgrove.readers.layout import Layout
from topicgrove.readers.tables.delimited import read_delimited
from topicgrove.readers.tables.json_lines import read_json_lines


def _named(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.name.lower().removesuffix(".gz").endswith(suffixes)


LAYOUTS: tuple[Layout, ...] = (
    Layout("csv", _named(".csv", ".tsv"), lambda path, hints: read_delimited(path)),
    Layout("jsonl", _named(".jsonl", ".ndjson"), lambda path, hints: read_json_lines(path)),
)
