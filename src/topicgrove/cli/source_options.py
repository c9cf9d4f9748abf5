"""The options of every command that reads a SOURCE, which are the keywords of `read`."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

import typer

from topicgrove.cli.options import Encoding, flag, given, option, split_pair
from topicgrove.errors import InputError

Command = Callable[..., None]

# What shapes a fit, and a fitted model cannot change.
_OF_MODES = ("features", "min_df", "max_df", "stop_words", "phrases", "lemmas", "name_in")
FIXED_BY_A_FIT = (*_OF_MODES, "passages", "grid", "scale", "codebook_size")

_file, _column, _picture, _word = (
    functools.partial(option, panel=panel)
    for panel in ("Files", "Columns and rows", "Pictures", "Words")
)

# Each keyword of `read`, with its type on the command line.
_SOURCE_OPTIONS: dict[str, tuple[Any, Any]] = {
    "format": (str, _file("NAME", "The layout, such as csv or ldac.", usual="recognised")),
    "encoding": (str, get_args(Encoding)[1]),
    "counts": (list[str], _file("[NAME=]FILE", "A count matrix as a mode; repeats.")),
    "vocabulary": (
        list[str],
        _file("[NAME=]FILE", "The words of counts, or none; repeats.", usual="beside the counts"),
    ),
    "embedding": (
        list[str],
        _file("[NAME=]FILE", "Ready vectors: .npy, or a table joined by id; repeats."),
    ),
    "image": (
        str,
        _column("COL", "Pictures' paths, relative to the table.", usual="image, file_name"),
    ),
    "video": (str, _column("COL", "Paths of videos to cut into shots.", usual="video")),
    "videos": (bool, _picture(None, "Read the videos in a folder of photos too.", "--videos")),
    "transcribe": (
        str,
        _picture(
            "[MODEL]",
            "Let Whisper write down the speech in videos without subtitles, and in sound files.",
            usual="off; without MODEL, openai/whisper-base",
        ),
    ),
    "tags": (list[str], _column("COL", "A mode of tags; repeats.", usual="tags, keywords")),
    "text": (
        list[str],
        _column("COL", "A mode of text; repeats.", usual="text, caption, captions"),
    ),
    "id": (str, _column("COL|FILE", "The items' names.", usual="id, else path, else row number")),
    "label": (str, _column("COL|FILE", "The items' classes; never a feature.", usual="label")),
    "time": (
        str,
        _column("COL|FILE", "The items' dates; never a feature.", usual="time, date, year"),
    ),
    "language": (str, _column("COL", "Split text into a mode for each language named here.")),
    "where": (list[str], _column("COL=VALUE", "Keep these rows; repeats.")),
    "features": (
        str,
        _picture(
            "LIST",
            "How pictures become modes: siglip2 (best for photos; one download of 1.5 GB), sift, "
            "color, regions or none. For texts: minilm or minilm-multilingual. Or any encoder's "
            "hub name or folder.",
            usual="sift,color",
        ),
    ),
    "grid": (int, _picture("PIXELS", "The step between patches.")),
    "scale": (int, _picture("PIXELS", "The width of a SIFT patch.")),
    "codebook_size": (int, _picture("N", "How many visual words each mode has.")),
    "strict": (bool, _picture(None, "Stop at an unreadable picture or video.", "--strict")),
    "no_cache": (bool, _picture(None, "Neither read nor write the disk cache.", "--no-cache")),
    "tag_separator": (str, _word("MARK", "What stands between tags.", usual="found per column")),
    "min_df": (str, _word("N|SHARE", "Drop words that are in fewer items.")),
    "max_df": (str, _word("N|SHARE", "Drop words that are in more items.")),
    "stop_words": (
        str,
        _word("LIST|FILE", "Words, language codes and files, with commas; or none."),
    ),
    "phrases": (bool, _word(None, "Make single words of collocations.", "--phrases")),
    "lemmas": (bool, _word(None, "Count each word as its dictionary form.", "--lemmas")),
    "passages": (int, _word("[N]", "Cut texts into passages of about N words, or else 120.")),
    "name_in": (str, _word("LANGUAGE", "The language, or the mode, that names the topics.")),
    "pretokenized": (bool, _word(None, "Split text at spaces alone.", "--pretokenized")),
}


def reads_source(command: Command) -> Command:
    """Give a command the source options. Its `reading` gets those given, as `read`'s keywords."""
    return _with_options(command, _SOURCE_OPTIONS)


def reads_new_items(command: Command) -> Command:
    """The same for a fitted model. So that one list of options serves a fit and the commands after
    it, those for its modes are let through, but not offered."""
    options = {key: value for key, value in _SOURCE_OPTIONS.items() if key not in FIXED_BY_A_FIT}
    for name in (*_OF_MODES, "passages"):
        options[name] = _SOURCE_OPTIONS[name][0], typer.Option(flag(name), hidden=True)
    return _with_options(command, options)


def _with_options(command: Command, options: Mapping[str, tuple[Any, Any]]) -> Command:
    signature = inspect.signature(command)
    parameters = [value for name, value in signature.parameters.items() if name != "reading"]
    for name, (kind, about) in options.items():
        kind, default = (bool, False) if kind is bool else (kind | None, None)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=default,
                annotation=Annotated[kind, about],
            )
        )

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        reading = _keywords({name: arguments.pop(name) for name in options})
        command(**arguments, reading=reading)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    reading = given(**options)
    if reading.pop("no_cache", False):
        reading["cache"] = False
    if reading.get("transcribe") == "":
        reading["transcribe"] = True
    for entry in reading.pop("where", []):
        column, value = split_pair("where", entry, "split=train")
        reading.setdefault("where", {}).setdefault(column, []).append(value)
    if "embedding" in reading:
        reading["embedding"] = [_embedding(entry) for entry in reading["embedding"]]
    for name in reading.keys() & {"counts", "vocabulary"}:
        reading[name] = _files_by_name(name, reading[name])
    for name in reading.keys() & {"min_df", "max_df"}:
        reading[name] = _number(reading[name])
    for name in reading.keys() & {"tags", "text"}:
        reading[name] = [column for column in reading[name] if column]  # --text '' reads none.
    return reading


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
