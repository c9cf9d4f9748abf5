"""`--set NAME=VALUE`."""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from topicgrove.cli.options import split_pair
from topicgrove.models.registry import nested

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}


def parse_settings(entries: Iterable[str]) -> dict[str, Any]:
    """Estimator keywords. `NAME.KEY=VALUE` sets one entry of a setting that is a dict."""
    return nested({target: _value(text) for target, text in _pairs(entries, "max_iter=200")})


def parse_grid(entries: Iterable[str]) -> dict[str, list[Any]]:
    """Each setting's values, from entries such as `eta=0.01,0.1` and `gamma=[1,1,1],[1,2,4]`."""
    grid: dict[str, list[Any]] = {}
    for target, text in _pairs(entries, "max_iter=100,200"):
        grid.setdefault(target, []).extend(map(_value, split_outside_brackets(text, ",")))
    return grid


def split_outside_brackets(text: str, mark: str) -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == mark and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts


def _pairs(entries: Iterable[str], example: str) -> Iterator[tuple[str, str]]:
    for entry in entries:
        target, text = split_pair("set", entry, example)
        name, dot, key = target.partition(".")
        yield name.replace("-", "_") + dot + key, text


def _value(text: str) -> Any:
    """A number, a list (`1,0.5,0.25`) or a dict as Python spells it; anything else is a word."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return text
