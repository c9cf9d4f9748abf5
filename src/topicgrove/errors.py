"""The one error and the one warning that users are meant to see."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cure."""


class TopicgroveWarning(UserWarning):
    """Something that a user should know, though the work goes on."""


def warn(message: str) -> None:
    warnings.warn(message, TopicgroveWarning, stacklevel=2)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers near spellings, with a leading space; empty when there are none."""
    near = get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
