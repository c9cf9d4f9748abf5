"""`--set NAME=VALUE`."""

import ast
from collections.abc import Iterable
from typing import Any

from topicgrove.cli.options import split_pair
from topicgrove.errors import InputError

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}


def parse_settings(entries: Iterable[str]) -> dict[str, Any]:
    """Estimator keywords. `NAME.KEY=VALUE` sets one entry of a setting that is a dict."""
    settings: dict[str, Any] = {}
    for entry in entries:
        target, text = split_pair("set", entry, "max_iter=200")
        name, dot, key = target.partition(".")
        name = name.replace("-", "_")
        if not dot:
            settings[name] = _value(text)
        elif isinstance(settings.setdefault(name, {}), dict):
            settings[name][key] = _value(text)
        else:
            raise InputError(f"--set gives both {name} and {target}. Keep one of them.")
    return settings


def _value(text: str) -> Any:
    """A number, a list (`1,0.5,0.25`) or a dict as Python spells it; anything else is a word."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return text
