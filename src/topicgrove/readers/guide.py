"""Read a guide from an outline, a dict, or the items' own hierarchy of keywords."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.data.guide import Heading
from topicgrove.errors import InputError
from topicgrove.readers.files.lines import text_lines
from topicgrove.readers.files.paths import expanded
from topicgrove.readers.words.tags import split_tags, tag_of

KEYWORDS = "keywords"
MAX_HEADINGS, _MAX_LINES, _MAX_LEVELS, _MAX_NAME = 2000, 20_000, 32, 200

_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+")
_COLON = re.compile(r"：|:(?!\d|//)")  # Not that of "16:9" or of an address.
_FORM = "Write a heading on each line, as `name` or `name: word, word`, indented for its level."


def read_guide(given: Any, items: Collection) -> list[Heading]:
    """Return the headings of an estimator's `guide`, each after its parent."""
    if given is None:
        return []
    if isinstance(given, str) and given == KEYWORDS:
        return _of_keywords(items)
    if isinstance(given, Mapping):
        return _limited(_of_dict(given, -1, [], 0), "The guide")
    if isinstance(given, str) and "\n" in given:
        given = given.splitlines()
    if isinstance(given, str | os.PathLike):
        return parse_outline(outline_lines(given), str(given))
    if not isinstance(given, list | tuple) or not all(isinstance(line, str) for line in given):
        raise InputError(
            f"The guide is {given!r:.60}. Give a file, a list of lines, a dict, or {KEYWORDS!r}."
        )
    return parse_outline(given, "The guide")


def outline_lines(file: str | os.PathLike[str]) -> list[str]:
    lines = [line.rstrip() for line in islice(text_lines(expanded(file)), _MAX_LINES + 1)]
    if len(lines) > _MAX_LINES:
        raise InputError(f"{file} has over {_MAX_LINES:,} lines, so it is no guide. {_FORM}")
    return lines


def parse_outline(lines: Iterable[str], source: str) -> list[Heading]:
    """Read indented lines. Bullets are ignored, and so are the brackets of Lightroom's exported
    keywords, whose synonyms in braces become seed words."""
    headings: list[Heading] = []
    indents: dict[int, int] = {}  # Of the headings above the current line, from the top down.
    for number, line in enumerate(lines, 1):
        if not (text := line.strip()):
            continue
        place, indent = f"{source}, line {number}", len(line[: line.index(text)].expandtabs(4))
        indents = {at: width for at, width in indents.items() if width < indent}
        parent = max(indents, default=-1)
        if re.match(r"#+\s", text):
            raise InputError(
                f"{place} begins with #, but a guide has no comments or titles. {_FORM}"
            )
        if text[0] + text[-1] == "{}" and parent >= 0:
            seeds = (*headings[parent].seeds, text[1:-1])
            headings[parent] = headings[parent]._replace(seeds=seeds)
            continue
        bullet = _BULLET.match(text)
        name, *rest = _COLON.split(text[bullet.end() if bullet else 0 :], maxsplit=1)
        name = name[1:-1] if name[:1] + name[-1:] == "[]" else name
        _add(headings, Heading(name, parent, _seeds(*rest) if rest else ()), place)
        indents[len(headings) - 1] = indent
        if len(indents) > _MAX_LEVELS:
            raise InputError(f"{place} lies over {_MAX_LEVELS} levels deep. Indent it less.")
        _limited(headings, source)
    return _limited(headings, source)


def _of_dict(given: Mapping, parent: int, headings: list[Heading], level: int) -> list[Heading]:
    for name, below in given.items():
        is_words = isinstance(below, list | tuple | set) and all(isinstance(w, str) for w in below)
        is_sound = is_words or isinstance(below, str | Mapping | None)
        if not (isinstance(name, str) and is_sound and level < _MAX_LEVELS):
            raise InputError(
                f"The guide has {name!r:.40}: {below!r:.40}. Give each name its seed words, a dict "
                "of its subheadings, or None."
            )
        seeds = (
            _seeds(below) if isinstance(below, str) else tuple(sorted(below)) if is_words else ()
        )
        _add(headings, Heading(name, parent, seeds), "The guide")
        if isinstance(below, Mapping):
            _of_dict(below, len(headings) - 1, headings, level + 1)
    return headings


def _of_keywords(items: Collection) -> list[Heading]:
    """Each level of a keyword is a heading, whose seed is that level's tag."""
    headings: list[Heading] = []
    positions: dict[tuple[str, ...], int] = {(): -1}
    for levels in sorted(levels for levels in items.spellings.values() if len(levels) > 1):
        tags = tuple(map(tag_of, levels[:_MAX_LEVELS]))
        for end, tag in enumerate(tags, 1):
            if tags[:end] not in positions:
                positions[tags[:end]] = len(headings)
                name = levels[end - 1][:_MAX_NAME]
                headings.append(Heading(name, positions[tags[: end - 1]], (tag,), exact=True))
    if not headings:
        raise InputError(
            f"{items.source} has no keywords with levels, such as Places|Italy|Rome, to guide the "
            "topics. Write the headings in a file, and give that as the guide."
        )
    return _limited(headings, f"The hierarchy of keywords in {items.source}")


def _add(headings: list[Heading], heading: Heading, place: str) -> None:
    name = " ".join(heading.name.split())
    if not 0 < len(name) <= _MAX_NAME:
        raise InputError(f"{place} needs a name of 1 to {_MAX_NAME} characters. {_FORM}")
    if any((h.parent, h.name.casefold()) == (heading.parent, name.casefold()) for h in headings):
        raise InputError(f"{place} repeats the heading {name!r}. Keep one, with all its words.")
    headings.append(heading._replace(name=name))


def _seeds(text: str) -> tuple[str, ...]:
    return tuple(seed for part in text.split(",") for seed in split_tags(part))


def _limited(headings: list[Heading], source: str) -> list[Heading]:
    if not headings:
        raise InputError(f"{source} has no heading. {_FORM}")
    if len(headings) > MAX_HEADINGS:
        raise InputError(f"{source} has over {MAX_HEADINGS:,} headings. Keep the broad ones.")
    return headings
