"""Tables in JSON: one object a line, a list of objects, or any of the shapes that pandas writes."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from topicgrove.data.text import listed
from topicgrove.errors import InputError
from topicgrove.readers.files.lines import file_encoding, text_lines, whole_text
from topicgrove.readers.table import DEFAULTS, Hints, Table, check_columns, plain_name
from topicgrove.readers.tables.headers import names_content

_CURE = 'Write a list of objects, such as [{"id": "a", "tags": ["sky", "new york"]}].'
_LINES_CURE = (
    'Write one whole object on each line, such as {"id": "a", "tags": ["sky", "new york"]}. '
    "If the file is one list, give --format json."
)

# Numbers stay as typed. NaN is how Python writes a missing value.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_OBJECT_A_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")
_PICTURE = re.compile(r".*\.(jpe?g|png|webp|tiff?|gif|bmp|heic)", re.IGNORECASE)


def read_json_lines(path: Path, hints: Hints) -> Table:
    encoding = file_encoding(path, hints.encoding)
    records: list[dict[str, Any]] = []
    lines: list[int] = []
    for number, line in enumerate(text_lines(path, encoding), 1):
        if line.isspace():
            continue
        record = _parse(line.rstrip("\r\n"), path, number, _LINES_CURE)
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: this is not a JSON object. {_LINES_CURE}")
        records.append(record)
        lines.append(number)
    return _table(path, records, lines, "line", encoding=encoding)


def read_json(path: Path, hints: Hints) -> Table:
    encoding = file_encoding(path, hints.encoding)
    text = whole_text(path, encoding)
    if _OBJECT_A_LINE.match(text):
        return read_json_lines(path, replace(hints, encoding=encoding))
    records, index, shape = _records(_parse(text, path, 1, _CURE), path, hints)
    if name := _index_name(index, records):
        records = [{name: key, **record} for key, record in zip(index, records, strict=True)]
    rows = range(1, len(records) + 1)
    return _table(path, records, rows, "record", encoding=encoding, shape=shape)


def _parse(text: str, path: Path, line: int, cure: str) -> Any:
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


def _table(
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


def _records(value: Any, path: Path, hints: Hints) -> tuple[list[dict], Sequence[Any], str]:
    """Return the rows as objects, their keys if they have any, and the name of the shape."""
    if isinstance(value, list):
        if _all(str, value):
            return [{"text": text} for text in value], (), "a list of texts"
        if _all(list, value) and _all(str, value[0]) and names_content(value[0], hints):
            return _zipped(value[0], value[1:], path), (), "a header and rows"
        for number, record in enumerate(value, 1):
            if not isinstance(record, dict):
                raise InputError(f"{path}, record {number}: this is not a JSON object. {_CURE}")
        return value, (), "a list of objects"
    if not isinstance(value, dict) or not value:
        raise InputError(f"{path} holds no table. {_CURE}")
    if _all(str, value.get("columns")) and _all(list, value.get("data")):
        records, index = _zipped(value["columns"], value["data"], path), value.get("index")
        is_whole = isinstance(index, list) and len(index) == len(records)
        return records, value["index"] if is_whole else (), "columns and rows"
    lists = [key for key, entry in value.items() if _all(dict, entry)]
    entries, is_named = list(value.values()), names_content(value, hints)
    if is_named and _all(list, entries) and len(set(map(len, entries))) == 1:
        return _zipped(list(value), list(zip(*entries, strict=True)), path), (), "a list a column"
    if lists:
        fitting = [key for key in lists if names_content(value[key][0], hints)] or lists
        if len(fitting) > 1:
            raise InputError(
                f"{path} has lists of objects under {listed(fitting)}. Save each as a file of its "
                "own, and give one or their folder. For a COCO file, give --format coco."
            )
        return value[fitting[0]], (), f"a list of objects under {fitting[0]!r}"
    if _all(dict, entries):
        inner = list(dict.fromkeys(key for entry in entries for key in entry))
        if names_content(inner, hints) or not (is_named or all(map(str.isdigit, inner))):
            return entries, list(value), "an object an item"
        check_columns(len(value), path)
        records = [{name: cells.get(key) for name, cells in value.items()} for key in inner]
        return records, inner, "an object a column"
    if is_named and sum(isinstance(entry, list) for entry in entries) < min(2, len(entries)):
        return [value], (), "one object"
    raise InputError(f"{path} holds no table. Its keys are {listed(list(value))}. {_CURE}")


def _all(kind: type, values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


def _zipped(names: list[str], rows: Sequence[Sequence[Any]], path: Path) -> list[dict]:
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns of one name among {listed(names)}. Rename one.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise InputError(
                f"{path}, record {number}: it has {len(row)} values for the {len(names)} columns "
                f"{listed(names)}. Write null for a missing value."
            )
    return [dict(zip(names, row, strict=True)) for row in rows]


def _index_name(index: Sequence[Any], records: list[dict]) -> str | None:
    """Return the column that the rows' keys make, unless they only count the rows."""
    keys = list(map(str, index))
    if keys == list(map(str, range(len(keys)))):
        return None
    names = {plain_name(name) for record in records for name in record}
    has_pictures = not names.isdisjoint(DEFAULTS["image"])
    if not has_pictures and all(map(_PICTURE.fullmatch, keys)):
        return "image"
    return None if "id" in names else "id"
