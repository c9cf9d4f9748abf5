"""Find the lines that many texts repeat, such as signatures and disclaimers, and leave them out."""

from collections import Counter
from collections.abc import Iterable, Sequence

from topicgrove.readers.words.texts import TextMode, count_words

_LEAST_ITEMS, _LEAST_WORDS, _LONGEST = 3, 2, 500  # The last is in characters.
_MOST_READ = 100_000  # Texts.
_MOST = 0.25  # Of all characters. Texts that repeat more are made from templates, and stay whole.


def repeated_lines(mode: TextMode) -> tuple[str, ...]:
    """Copies of one text count once."""
    texts = {text for text in mode.texts[:: 1 + len(mode) // _MOST_READ] if isinstance(text, str)}
    found = Counter(line for text in texts if "\n" in text for line in set(_lines(text)))
    lines = [
        line
        for line, n_items in found.items()
        if n_items >= _LEAST_ITEMS and len(line) <= _LONGEST and _has_words(line)
    ]
    is_templated = sum(len(line) * found[line] for line in lines) > _MOST * sum(map(len, texts))
    return () if is_templated else tuple(sorted(lines, key=lambda line: (-found[line], line)))


def without_lines(mode: TextMode, lines: Sequence[str]) -> TextMode:
    """A text that has nothing else keeps them."""
    if not (lines and mode.is_intact):
        return mode
    barred = set(lines)

    def cleaned(text: str) -> str:
        return "\n".join(line for line in _lines(text) if line not in barred).strip() or text

    texts = [cleaned(text) if isinstance(text, str) else text for text in mode.texts]
    return count_words(texts, mode.segmenter, lambda row: f"item {row}")


def _lines(text: str) -> Iterable[str]:
    return map(str.strip, text.splitlines())


def _has_words(line: str) -> bool:
    return sum(any(map(str.isalpha, word)) for word in line.split()) >= _LEAST_WORDS
