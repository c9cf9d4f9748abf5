"""The one error and the one warning that users are meant to see."""

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cure."""


class TopicgroveWarning(UserWarning):
    """Something that a user should know, though the work goes on."""


def warn(message: str) -> None:
    """Warn from the caller's own line, however deep in the package this is."""
    package, frame, level = str(Path(__file__).parent), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TopicgroveWarning, stacklevel=level)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers near spellings, with a leading space; empty when there are none."""
    near = get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
