"""JSON Lines: one object a line."""

import json
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.lines import text_lines
from topicgrove.readers.table import Table

_CURE = 'Write one whole object on each line, such as {"id": "a", "tags": ["sky", "new york"]}.'

# Numbers stay as typed. NaN is how Python writes a missing value.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)


def read_json_lines(path: Path) -> Table:
    """The columns are all the keys that occur; an object may lack any of them."""
    records: list[dict[str, Any]] = []
    lines: list[int] = []
    keys: dict[str, Any] = {}
    for number, line in enumerate(text_lines(path), 1):
        if line.isspace():
            continue
        try:
            record = _DECODER.decode(line)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}, character {error.pos + 1}: this is not JSON "
                f"({error.msg.removesuffix(' at')}). {_CURE}"
            ) from None
        except RecursionError:
            raise InputError(f"{path}, line {number}: it is nested too deeply. {_CURE}") from None
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: this is not a JSON object. {_CURE}")
        records.append(record)
        lines.append(number)
        keys.update(record)
    header = list(keys)
    _refuse_two_spellings(header, path)
    return Table(
        str(path), path.parent, header, lambda i: [row.get(header[i]) for row in records], lines
    )


def _refuse_two_spellings(header: list[str], path: Path) -> None:
    """With "tags" on some lines and "Tags" on others, some items would silently lose theirs."""
    seen: dict[str, str] = {}
    for key in header:
        if (other := seen.setdefault(key.strip().casefold(), key)) != key:
            raise InputError(f"{path} has both the keys {other!r} and {key!r}. Rename one.")
