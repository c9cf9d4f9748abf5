"""JSON Lines: one object a line."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import file_encoding, text_lines
from topicgrove.readers.layout import Hints
from topicgrove.readers.table import Table, check_columns, plain_name

_CURE = (
    'Write one whole object on each line, such as {"id": "a", "tags": ["sky", "new york"]}. '
    "If the file is one list, give --format json."
)

# Numbers stay as typed. NaN is how Python writes a missing value.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json_lines(path: Path, hints: Hints) -> Table:
    encoding = file_encoding(path, hints.encoding)
    records: list[dict[str, Any]] = []
    lines: list[int] = []
    for number, line in enumerate(text_lines(path, encoding), 1):
        if line.isspace():
            continue
        record = parse_json(line.rstrip("\r\n"), path, number, _CURE)
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: this is not a JSON object. {_CURE}")
        records.append(record)
        lines.append(number)
    return table_of_records(path, records, lines, "line", encoding=encoding)


def parse_json(text: str, path: Path, line: int, cure: str) -> Any:
    """`text` starts on this line of the file."""
    try:
        value = DECODER.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {line + error.lineno - 1}, character {error.colno}: this is not JSON "
            f"({error.msg.removesuffix(' at')}). {cure}"
        ) from None
    except RecursionError:
        raise InputError(f"{path}, line {line}: it is nested too deeply. {cure}") from None
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path}, from line {line}: {error.object[error.start]!a} is half of a character, "
            "such as an emoji that was cut in two. Delete it."
        ) from None
    return value


def table_of_records(
    path: Path, records: Sequence[dict[str, Any]], lines: Sequence[Any], unit: str, **details: str
) -> Table:
    """The columns are all the keys that occur, in any letter case; an object may lack any."""
    spellings: dict[str, list[str]] = {}
    for key in dict.fromkeys(chain.from_iterable(records)):
        spellings.setdefault(plain_name(key), []).append(key)
    check_columns(len(spellings), path)
    columns = list(spellings.values())

    def value(row: int, keys: list[str]) -> Any:
        held = [key for key in keys if records[row].get(key) is not None]
        if len(held) > 1:
            raise InputError(
                f"{path}, {unit} {lines[row]} has both the keys {held[0]!r} and {held[1]!r}. "
                "Rename one."
            )
        return records[row][held[0]] if held else None

    def values(at: int) -> list[Any]:
        first, *others = keys = columns[at]
        if others:
            return [value(row, keys) for row in range(len(records))]
        return [record.get(first) for record in records]

    header = [keys[0] for keys in columns]
    return Table(str(path), path.parent, header, values, lines, unit, details=details)
