"""Arguments and options that several commands share, so that each means one thing."""

import ast
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Any

import typer

from topicgrove.errors import InputError
from topicgrove.models.registry import nested

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}


def option(
    metavar: str | None, help: str, *names: str, usual: str | bool = False, panel: str | None = None
) -> Any:
    """`usual` says in words what happens without it. A switch has no `metavar`."""
    return typer.Option(
        *names, metavar=metavar or " ", help=help, show_default=usual, rich_help_panel=panel
    )


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, show_default=False)


def output_option(metavar: str, help: str) -> Any:
    return option(metavar, help, "--output", "-o")


Source = Annotated[
    str | None,
    argument("SOURCE", "Photos, videos, a table, a data set, text or counts; or give --counts."),
]
NewItems = Annotated[
    str | None, argument("SOURCE", "New items; without it or --counts, the fitted ones.")
]
ModelFile = Annotated[str, argument("MODEL", "A .grove file that fit or align wrote.")]

Json = Annotated[bool, option(None, "Print JSON Lines.", "--json")]
TableFile = Annotated[str | None, output_option("FILE", "Write a .csv, .xlsx or .parquet file.")]
PlotFile = Annotated[str | None, option("FILE", "Draw a .png, .pdf or .svg.")]
Page = Annotated[str | None, option("PAGE.html", "Write a page for browsing the topics too.")]
DryRun = Annotated[bool, option(None, "List the changes, and make none.", "--dry-run")]
Quiet = Annotated[bool, option(None, "Show no progress.", "--quiet", "-q")]
Jobs = Annotated[int, option("N", "How many threads to use.", usual="all cores")]
ALL_CORES = -1

Seed = Annotated[int | None, option("N", "One seed gives one result.", usual="0")]
Settings = Annotated[
    list[str] | None,
    option("NAME=VALUE", "Any setting of the model, by its name in `info`; repeats.", "--set"),
]
Encoding = Annotated[
    str | None, option("NAME", "Of text files, such as cp1251.", usual="recognised", panel="Files")
]
Documents = Annotated[
    str | None, option("IDS", "For bitext: a file with each pair's document, one id a line.")
]
Root = Annotated[str | None, option("DIR", "Where the pictures' paths start, if they moved.")]
Cluster = Annotated[
    str | None, option("COL", "Items with one value here are not independent.", usual="document")
]
Ignore = Annotated[
    list[str] | None, option("MODE", "Hide a mode of the items, such as tags; repeats.")
]
NoBlend = Annotated[
    bool, option(None, "Ask the model alone, not the nearest fitted items too.", "--no-blend")
]

_filter = partial(option, panel="When and where")
After = Annotated[str | None, _filter("DATE", "Only items from this year, month or day on.")]
Before = Annotated[str | None, _filter("DATE", "Only items from before it.")]
Place = Annotated[str | None, _filter("NAME", "Only items from this town, region or country.")]
Event = Annotated[str | None, _filter("NAME", "Only items of this event, by part of its name.")]

_FLAGS = {"n_components": "--topics", "random_state": "--seed", "cache": "--no-cache"}


def flag(keyword: str) -> str:
    """The option that stands for a keyword in Python."""
    return _FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")


def topic_id(text: str) -> int | str:
    """An id may be typed as `topics` shows it. Anything else is left for the model to refuse."""
    number = text.removeprefix("#")
    return int(number) if number.isdecimal() and len(number) < 19 else text


def given(**options: Any) -> dict[str, Any]:
    """Without those that were left out."""
    return {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value != []
    }


def refuse(options: dict[str, Any], reason: str) -> None:
    """Refuse any of these, since they would do nothing."""
    if options:
        raise InputError(f"{reason}. Leave out {', '.join(map(flag, options))}.")


def split_pair(option: str, entry: str, example: str) -> tuple[str, str]:
    name, equals, value = entry.partition("=")
    if not (equals and name.strip()):
        raise InputError(f"--{option} is {entry!r}. Give a name and a value, such as {example}.")
    return name.strip(), value.strip()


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
