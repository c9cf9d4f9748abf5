"""Check the keywords of `read`, and put them in the one form that a model file keeps."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from topicgrove.data.options import USUAL_WORDS
from topicgrove.errors import InputError
from topicgrove.readers.files.lines import text_lines
from topicgrove.readers.files.paths import expanded
from topicgrove.readers.words.tags import SEPARATORS
from topicgrove.storage.paths import StrPath

_FILE_NAME = re.compile(r"[^,]*\.(txt|csv|tsv|vocab|list?)|(\.{0,2}|~)[/\\][^,]+", re.IGNORECASE)


def checked_options(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Check and return the keywords that `ReadOptions` holds and that are not None."""
    given = {key: value for key, value in keywords.items() if key in _CHECKS and value is not None}
    return {key: _CHECKS[key](key.replace("_", "-"), value) for key, value in given.items()}


def _column(option: str, value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"--{option} is {value!r:.60}. Give the name of a column, as a string.")
    return value


def _column_or_file(option: str, value: Any) -> str:
    return _column(option, os.fspath(value) if isinstance(value, os.PathLike) else value)


def _columns(option: str, value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(_column(option, name) for name in (value if several else [value]))


def _words(option: str, value: Any) -> tuple[str, ...]:
    """Check a list of words. A string is a list with commas."""
    if isinstance(value, str):
        value = value.split(",")
    words = list(value) if isinstance(value, Iterable) else [value]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"--{option} is {value!r:.60}. Give a list of strings.")
    if isinstance(value, set | frozenset):
        words.sort()
    return tuple(dict.fromkeys(word.strip() for word in words if word.strip()))


def _stop_words(option: str, value: Any) -> tuple[str, ...]:
    """An entry that names a file stands for the words in it. As in Snowball's lists, what
    follows a bar is a remark, and so is a line that starts with #."""
    words: list[str] = []
    for entry in [value] if isinstance(value, os.PathLike) else _words(option, value):
        if not names_word_list(entry):
            words.append(str(entry))
            continue
        lines = (line for line in text_lines(expanded(entry)) if not line.lstrip().startswith("#"))
        words += (
            word for line in lines for word in re.findall(r'[^\s,;"]+', line.partition("|")[0])
        )
    return tuple(dict.fromkeys(words))


def names_word_list(given: StrPath) -> bool:
    """Whether this names a file of words, even a missing one, which must not pass for a word."""
    if not isinstance(given, str) or _FILE_NAME.fullmatch(given):
        return True
    return os.path.isfile(os.path.expanduser(given)) and given not in ("en", "none")  # noqa: PTH111, PTH113


def _features(option: str, value: Any) -> tuple[str, ...]:
    return tuple(name for name in _words(option, value) if name != "none")


def _positive(option: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"--{option} is {value!r:.60}. Give a whole number, 1 or more.")
    return int(value)


def _passages(option: str, value: Any) -> int:
    if isinstance(value, bool):
        return USUAL_WORDS * value
    if not isinstance(value, Integral) or int(value) < 10:
        raise InputError(f"--{option} is {value!r:.60}. Give a number of words, 10 or more.")
    return int(value)


def _frequency(option: str, value: Any) -> int | float:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(
        f"--{option} is {value!r:.60}. Give a whole number of items, such as 5, "
        "or a share between 0 and 1, such as 0.05."
    )


def _separator(option: str, value: Any) -> str:
    if isinstance(value, str):
        mark = SEPARATORS.get(value.lower(), value.strip(" ") or value[:1])
        if mark and not any(character.isalnum() for character in mark):
            return mark
    raise InputError(
        f"--{option} is {value!r:.60}. Give a punctuation mark, or one of {', '.join(SEPARATORS)}."
    )


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["image", "video", "language", "name_in"], _column),
    **dict.fromkeys(["id", "label", "time"], _column_or_file),
    **dict.fromkeys(["tags", "text"], _columns),
    **dict.fromkeys(["grid", "scale", "codebook_size"], _positive),
    **dict.fromkeys(["min_df", "max_df"], _frequency),
    "features": _features,
    "passages": _passages,
    "stop_words": _stop_words,
    "tag_separator": _separator,
    **dict.fromkeys(["pretokenized", "phrases", "lemmas"], lambda option, value: bool(value)),
}
