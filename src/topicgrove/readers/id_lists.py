"""Read a list of items' ids, as another command printed or wrote it."""

import json
from collections.abc import Collection
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import counted_lines
from topicgrove.readers.files.paths import expanded
from topicgrove.readers.formats import open_table
from topicgrove.readers.table import Hints
from topicgrove.storage.paths import StrPath

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


def read_ids(file: StrPath, known: Collection[str]) -> list[str]:
    """Return a table's column `id`, or from each line its first cell or its JSON's `id`."""
    if Path(file).suffix.lower() in _TABLES:
        table = open_table(expanded(file), hints=Hints(columns=("id",)))
        if not table.has("id"):
            raise InputError(
                f"{table.source} has no column 'id'. Add that header, or give a .txt file."
            )
        found = list(filter(None, table.texts("id")))
    else:
        found = [_first(line) for line in counted_lines(file) if line.strip()]
    ids = set(known)
    # A spreadsheet's apostrophe guards an id that starts like a formula.
    return [id if id in ids else id.strip().removeprefix("'") for id in found]


def _first(line: str) -> str:
    try:
        return str(json.loads(line)["id"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return line.rstrip("\r\n").partition("\t")[0]
