"""Tell whether the .txt files beside a folder's pictures hold tags or captions, and split tags."""

import re
from collections.abc import Iterable

from topicgrove.readers.photos.keywords import Levels, levels_of
from topicgrove.readers.words.tags import choose_separator, parse_lists, split_tags, written_tags

_MARKS = re.compile(r"[,|\t]")  # Those that `split_tags` leaves to a column's separator.
_SENTENCE = re.compile(r"\s[^\W\d]{2,}[.!?]$|[。！？]|[\u0e00-\u0eff\u3040-\u9fff]{12}")
_ARTICLES = frozenset(
    ("a", "an", "the", "this", "two", "ein", "eine", "un", "une", "una", "um", "uma", "een")
)
_SMALL_WORD = re.compile(
    "an?|the|of|in|on|at|with|and|is|are|to|by|for|from|over|under|near"
    "|der|die|das|und|mit|auf|im|le|la|les|des|du|et|sur|dans|avec|el|los|en|con|y|de|di|il|com"
    "|het|met|op|и|в|на|с"
)


def are_captions(texts: Iterable[str]) -> bool:
    """Return whether most of the words are in phrases, such as "a dog on the beach"."""
    in_phrases = total = 0
    for text in texts:
        is_sentence = _SENTENCE.search(text) is not None
        for piece in (each for part in split_tags(text.lower()) for each in _MARKS.split(part)):
            words = piece.split()
            total += len(words)
            if (
                is_sentence
                or (len(words) > 1 and words[0] in _ARTICLES)
                or (len(words) > 3 and any(map(_SMALL_WORD.fullmatch, words)))
            ):
                in_phrases += len(words)
    return 2 * in_phrases > total


def keywords_in(
    texts: list[str | None], column: str, asked: str | None
) -> tuple[list[list[Levels]], str]:
    """Return each file's keywords, and the separator. `column` names the files in a warning.

    Unless a separator is asked for, each part is then split as a photo's own keyword is.
    """
    cells = parse_lists(list(texts))
    separator = asked or choose_separator(cells, column, None)
    keywords = []
    for cell in cells:
        tags = written_tags(cell, separator)
        if isinstance(cell, str) and not asked:
            tags = [tag for part in tags for tag in split_tags(part)]
        keywords.append([levels for tag in tags if (levels := levels_of(tag, None))])
    return keywords, separator
