"""Keywords with levels, and the marks with which programs join several into one value.

A comma divides a keyword unless a space follows it or it stands between digits. A list that is too
long for a name is divided anyway: three words in lower case, or any four. So is `Quay, Boat`, where
another of the photo's lists has both words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from topicgrove.readers.words.tags import split_tags, tag_of

Levels = tuple[str, ...]

_COMMA = re.compile(r"(?<!\d),(?!\s)|,(?![\d\s])")  # Not that of "Berg, Kim" or "1,000".
# The slash in AC/DC, f/2.8, a URL or "cats / dogs" marks no level.
_NO_PATH = re.compile(r"([ -.0-~]{1,3}|[\d.]+)(/([ -.0-~]{1,3}|[\d.]+))+|.*(//|\B/|/\B).*")


def split_keywords(values: Sequence[str], whole: Collection[str]) -> list[Levels]:
    """Split a list of keywords. `whole` has the tags that the photo's other lists vouch for."""
    keywords = []
    for value in values:
        for part in [value] if tag_of(value) in whole else split_tags(value):
            is_one = tag_of(part) in whole or f'"{part}"' in value
            is_long = part.count(", ") >= (2 if part.islower() else 3)  # For a name or a place.
            is_listed = is_long or all(tag_of(word) in whole for word in part.split(","))
            words = [part] if is_one else part.split(",") if is_listed else _COMMA.split(part)
            keywords += [path_of(word, whole, 2) for word in words]
    return list(filter(None, keywords))


def path_of(text: str, whole: Collection[str], slashes: int) -> Levels:
    """Split at bars, else at " > ", else at slashes if there are at least so many."""
    if "|" in text or tag_of(text) in whole:
        return levels_of(text, "|")
    is_path = text.count("/") >= slashes and not _NO_PATH.fullmatch(text.strip())
    return levels_of(text, "/" if is_path else " > ")


def levels_of(text: str, separator: str | None) -> Levels:
    parts = text.split(separator) if separator else [text]
    return tuple(level for part in parts if (level := " ".join(part.split())))


def tags_of(keywords: Iterable[Levels]) -> set[str]:
    """Every level is a tag."""
    return {tag_of(level) for levels in keywords for level in levels}


def key_of(levels: Levels) -> str:
    """Return the key that two spellings of one keyword share."""
    return tag_of("|".join(levels))


def merged(keywords: Iterable[Levels]) -> tuple[Levels, ...]:
    """Return each keyword once, and no plain one that is a level of a hierarchy too."""
    first: dict[str, Levels] = {}
    for levels in keywords:
        first.setdefault(key_of(levels), levels)
    nested = tags_of((*each, "/".join(each)) for each in first.values() if len(each) > 1)
    return tuple(levels for key, levels in first.items() if len(levels) > 1 or key not in nested)


def all_levels(keywords: Iterable[Levels]) -> list[str]:
    """Every level once, since some programs write a keyword's parents out and some do not."""
    return list({tag_of(level): level for levels in keywords for level in levels}.values())


def hierarchies_of(keywords: Iterable[Iterable[Levels]]) -> dict[str, Levels]:
    """Return each tag's commonest path. One with parents goes before a plain spelling."""
    counts = Counter(
        levels[: depth + 1] for each in keywords for levels in each for depth in range(len(levels))
    )
    paths: dict[str, list[Levels]] = defaultdict(list)
    for levels in counts:
        paths[tag_of(levels[-1])].append(levels)
    return {
        tag: min(paths[tag], key=lambda levels: (len(levels) == 1, -counts[levels], levels))
        for tag in sorted(paths)
    }
