"""Arguments and options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

from topicgrove.errors import InputError

Source = Annotated[
    str | None,
    typer.Argument(
        metavar="SOURCE",
        help="Photos, videos, a table, a data set, text or counts. Optional with --counts.",
    ),
]
ModelFile = Annotated[
    str, typer.Argument(metavar="MODEL", help="A .grove file that fit or align wrote.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="How many threads to use.", show_default="all cores")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any setting of the model; repeats."),
]
Documents = Annotated[
    str | None, typer.Option(metavar="IDS", help="For bitext: each pair's document, one id a line.")
]

# The keywords of `read` that shape a fit, and that a fitted model cannot change.
FIXED_BY_A_FIT = (
    "features",
    "grid",
    "scale",
    "codebook_size",
    "min_df",
    "max_df",
    "stop_words",
    "phrases",
)


def _in_panel(panel: str) -> Callable[..., Any]:
    def option(metavar: str | None, help: str, *names: str, usual: str | bool = False) -> Any:
        return typer.Option(
            *names, metavar=metavar, help=help, show_default=usual, rich_help_panel=panel
        )

    return option


_file, _column, _picture, _word = map(_in_panel, ["Files", "Columns and rows", "Pictures", "Words"])

# Each keyword of `read`, with its type on the command line.
_SOURCE_OPTIONS: dict[str, tuple[Any, Any]] = {
    "format": (str, _file("NAME", "The layout, such as csv or ldac.", usual="recognised")),
    "encoding": (str, _file("NAME", "Of text files, such as cp1251.", usual="recognised")),
    "counts": (list[str], _file("[NAME=]FILE", "A count matrix as a mode; repeats.")),
    "vocabulary": (
        list[str],
        _file("[NAME=]FILE", "The words of counts, or none; repeats.", usual="beside the counts"),
    ),
    "embedding": (
        list[str],
        _file("[NAME=]FILE", "Ready vectors: .npy, or a table joined by id; repeats."),
    ),
    "image": (str, _column("COL", "Paths, relative to the table.", usual="image, file_name")),
    "video": (str, _column("COL", "Videos to cut into shots, likewise.", usual="video")),
    "tags": (list[str], _column("COL", "A mode of tags; repeats.", usual="tags, keywords")),
    "text": (
        list[str],
        _column("COL", "A mode of text; repeats.", usual="text, caption, captions"),
    ),
    "id": (str, _column("COL|FILE", "The items' names.", usual="id, else path, else row number")),
    "label": (str, _column("COL|FILE", "Kept, but never a feature.", usual="label")),
    "time": (str, _column("COL|FILE", "Kept, but never a feature.", usual="time, date, year")),
    "language": (str, _column("COL", "Split text into a mode for each language named here.")),
    "where": (list[str], _column("COL=VALUE", "Keep these rows; repeats.")),
    "features": (
        str,
        _picture(
            "LIST",
            "sift, color, regions, none, or an image encoder's hub name or folder.",
            usual="sift,color",
        ),
    ),
    "grid": (int, _picture("PIXELS", "The step between patches.")),
    "scale": (int, _picture("PIXELS", "The width of a SIFT patch.")),
    "codebook_size": (int, _picture("N", "How many visual words each mode has.")),
    "strict": (bool, _picture(None, "Stop at an unreadable picture or video.", "--strict")),
    "no_cache": (bool, _picture(None, "Leave the disk cache of descriptors alone.", "--no-cache")),
    "tag_separator": (str, _word("MARK", "What stands between tags.", usual="found per column")),
    "min_df": (str, _word("N|SHARE", "Drop words that are in fewer items.")),
    "max_df": (str, _word("N|SHARE", "Drop words that are in more items.")),
    "stop_words": (str, _word("LIST", "Words and language codes, with commas; or none.")),
    "phrases": (bool, _word(None, "Make single words of collocations.", "--phrases")),
    "pretokenized": (bool, _word(None, "Split text at spaces alone.", "--pretokenized")),
}


def reads_source(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the source options. Its `reading` gets those given, as `read`'s keywords."""
    signature = inspect.signature(command)
    parameters = [value for name, value in signature.parameters.items() if name != "reading"]
    for name, (kind, option) in _SOURCE_OPTIONS.items():
        kind, default = (bool, False) if kind is bool else (kind | None, None)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=default,
                annotation=Annotated[kind, option],
            )
        )

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = _keywords({name: arguments.pop(name) for name in _SOURCE_OPTIONS})
        command(**arguments, reading=reading)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def split_pair(option: str, entry: str, example: str) -> tuple[str, str]:
    name, equals, value = entry.partition("=")
    if not (equals and name.strip()):
        raise InputError(f"--{option} is {entry!r}. Give a name and a value, such as {example}.")
    return name.strip(), value.strip()


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    given = {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value != []
    }
    if given.pop("no_cache", False):
        given["cache"] = False
    for entry in given.pop("where", []):
        column, value = split_pair("where", entry, "split=train")
        given.setdefault("where", {}).setdefault(column, []).append(value)
    if "embedding" in given:
        given["embedding"] = [_embedding(entry) for entry in given["embedding"]]
    for name in given.keys() & {"counts", "vocabulary"}:
        given[name] = _files_by_name(name, given[name])
    for name in given.keys() & {"min_df", "max_df"}:
        given[name] = _number(given[name])
    for name in given.keys() & {"tags", "text"}:
        given[name] = [column for column in given[name] if column]  # --text '' reads none.
    return given


def _is_bare(entry: str) -> bool:
    """Whether this is FILE rather than NAME=FILE. A path may hold an equals sign too."""
    return "=" not in entry or os.path.exists(entry)  # noqa: PTH110 (pathlib's raises if too long)


def _embedding(entry: str) -> str | dict[str, str]:
    return entry if _is_bare(entry) else dict([split_pair("embedding", entry, "clip=vectors.npy")])


def _files_by_name(option: str, entries: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for entry in entries:
        name, file = ("words", entry) if _is_bare(entry) else split_pair(option, entry, "tags=FILE")
        if name in files:
            raise InputError(f"--{option} gives {name!r} twice. Name each: --{option} NAME=FILE.")
        files[name] = file
    return files


def named_files(reading: dict[str, Any]) -> list[str]:
    """The files that these keywords may name."""
    files = [reading[role] for role in ("id", "label", "time") if role in reading]
    for entry in (reading.get("counts"), reading.get("vocabulary"), *reading.get("embedding", ())):
        files += [entry] if isinstance(entry, str) else (entry or {}).values()
    return files


def _number(text: str) -> int | float | str:
    """1 is one item and 1.0 is all of them. `read` refuses what is neither."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text
