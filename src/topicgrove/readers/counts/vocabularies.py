"""Find and read the words that a count file's ids stand for."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from topicgrove.errors import InputError
from topicgrove.readers.files.lines import text_lines, unpacked_name

# Lines that carry their word's id: `7 word`, with gensim's frequency after it, and `word 7`.
_WITH_ID = (
    re.compile(r"(?P<id>[0-9]{1,12})[\t ,;:](?P<word>[^\t]+)(?:\t[0-9]+)?"),
    re.compile(r"(?P<word>[^\t]+)[\t ,;:](?P<id>[0-9]{1,12})"),
)
_WITH_FREQUENCY = re.compile(r"([^\t]+)(?:\t[0-9.]+)+")


def find_vocabulary(path: Path) -> Path | None:
    name = path.name[: len(unpacked_name(path))]
    names = [f"{path.name}.vocab", f"{name}.vocab", f"{Path(name).stem}.vocab"]
    if name.startswith("docword."):
        names.append(name.replace("docword", "vocab", 1))
    found = (path.parent / (each + end) for each in [*names, "vocab.txt"] for end in ("", ".gz"))
    return next(filter(os.path.isfile, found), None)  # pathlib's raises for an overlong name.


def read_vocabulary(path: Path, encoding: str | None) -> tuple[str, ...]:
    """Return the words in the order of their ids, with any repeats."""
    lines = [line.strip() for line in text_lines(path, encoding)]
    if unpacked_name(path).endswith(".json"):
        try:
            return given_words(json.loads("".join(lines)), str(path))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not JSON ({error}). Give a list of words.") from None
    while lines and not lines[-1]:
        lines.pop()
    if "" in lines:
        raise InputError(
            f"{path}, line {lines.index('') + 1}: the line is empty, which would shift the words "
            "after it. Remove it or, if it stands for an id, write a word there."
        )
    return given_words(_by_id(lines) or _by_line(lines, path), str(path))


def given_words(words: Any, name: str) -> tuple[str, ...]:
    """Check a list of words, or a dict of their ids such as CountVectorizer's `vocabulary_`."""
    if isinstance(words, Mapping):
        words = _ordered((str(at), word) for word, at in words.items()) or _ordered(
            (str(at), word) for at, word in words.items()
        )
    is_list = isinstance(words, Iterable) and not isinstance(words, str | set | frozenset)
    words = list(words) if is_list else []
    if not (words and all(isinstance(word, str) for word in words)):
        raise InputError(
            f"{name} holds no words in an order. Give one word a line, a list of strings, or a "
            "dict of words and their ids, without gaps."
        )
    # JSON can spell half a character, which no file could hold later.
    return tuple(
        unicodedata.normalize("NFC", word.encode(errors="replace").decode()) for word in words
    )


def _ordered(pairs: Iterable[tuple[str, Any]]) -> list[Any] | None:
    """Return the words, if their ids run from 0 or from 1 without a gap."""
    listed = list(pairs)
    words = dict(listed)
    first = int("0" not in words)
    ids = list(map(str, range(first, first + len(listed))))
    return [words[at] for at in ids] if words.keys() == set(ids) else None


def _by_id(lines: list[str]) -> list[str] | None:
    """The first line may be a count or a header. `Cluster 1`, `Cluster 2` are words as they are."""
    for form in _WITH_ID:
        body = lines if lines and form.fullmatch(lines[0]) else lines[1:]
        if len(body) > 1 and all(map(form.fullmatch, body)):
            matches = filter(None, map(form.fullmatch, body))
            words = _ordered((match["id"], match["word"].strip()) for match in matches)
            if words and len(set(words)) > 1:
                return words
    return None


def _by_line(lines: list[str], path: Path) -> list[str]:
    counted = [match[1] for match in map(_WITH_FREQUENCY.fullmatch, lines) if match]
    if len(counted) == len(lines):
        return counted
    if number := next((at for at, line in enumerate(lines, 1) if "\t" in line), None):
        raise InputError(
            f"{path}, line {number}: {lines[number - 1]!r:.60} has several columns. Give one word "
            "a line, or words with ids that have no gaps."
        )
    return lines
