"""Tell whether the .txt files beside a folder's pictures hold tags or captions."""

import re
from collections.abc import Iterable

_MARKS = re.compile(r"[,;|\t\r\n]")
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
    """Whether most of the words are in phrases, such as "a dog on the beach"."""
    in_phrases = total = 0
    for text in texts:
        is_sentence = _SENTENCE.search(text) is not None
        for piece in _MARKS.split(text.lower()):
            words = piece.split()
            total += len(words)
            if (
                is_sentence
                or (len(words) > 1 and words[0] in _ARTICLES)
                or (len(words) > 3 and any(map(_SMALL_WORD.fullmatch, words)))
            ):
                in_phrases += len(words)
    return 2 * in_phrases > total
