"""Cut a text into passages at its paragraphs and sentences."""

from collections.abc import Iterator, Sequence

import regex

_END = r"""[\p{Sentence_Terminal}…]["'”’»)\]]*"""
_PARAGRAPH = regex.compile(rf"\s*\n\s*\n\s*|(?<={_END}|[。！？])[^\S\n]*\n\s*")
# A full stop after an initial or a title, as in "Mr. Speaker", ends no sentence.
_SENTENCE = regex.compile(
    rf"(?<={_END})(?<!\b(?:\p{{Lu}}|Mr|Mrs|Ms|Dr|St|Prof|vs)\.)\s+(?![\s\p{{Ll}}])|(?<=[。！？])"
)
_IDEOGRAPHS = "\u3041-\u30ff\u3400-\u9fff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer.
# Two ideographs count as one word, and so do four such letters with their marks.
_WORD = regex.compile(
    rf"[{_IDEOGRAPHS}]{{1,2}}|(?:[{_UNSPACED}]\p{{M}}*){{1,4}}|[^\s{_IDEOGRAPHS}{_UNSPACED}]+"
)

Span = tuple[int, int, int]  # The start, the end and the number of words.


def cut_passages(text: str, words: int) -> list[str]:
    """Return passages of half to one and a half times so many words, as the text spells them.

    A paragraph of that length is one passage. Shorter ones are joined, and longer ones are cut.
    """
    text, most = text.replace("\r\n", "\n"), 1.5 * words
    pieces: list[Span] = []
    for paragraph in _split(text, _PARAGRAPH, 0, len(text)):
        if paragraph[2] <= most:
            pieces.append(paragraph)
        else:
            pieces += _even_parts(list(_sentences(text, paragraph, most)), words)
    passages: list[Span] = []
    for at, (start, end, size) in enumerate(pieces):
        is_short_end = at == len(pieces) - 1 and size < words / 2
        if passages and (is_short_end or passages[-1][2] < words / 2):
            first, _, before = passages.pop()
            start, size = first, before + size
        passages.append((start, end, size))
    return [text[start:end].strip() for start, end, _ in passages]


def _split(text: str, gaps: "regex.Pattern[str]", start: int, end: int) -> Iterator[Span]:
    for gap_start, gap_end in [
        *(gap.span() for gap in gaps.finditer(text, start, end)),
        (end, end),
    ]:
        if size := len(_WORD.findall(text, start, gap_start)):
            yield start, gap_start, size
        start = gap_end


def _sentences(text: str, paragraph: Span, most: float) -> Iterator[Span]:
    """An overlong sentence, as in a transcript without punctuation, falls into its words."""
    for start, end, size in _split(text, _SENTENCE, *paragraph[:2]):
        if size <= most:
            yield start, end, size
        else:
            yield from ((word.start(), word.end(), 1) for word in _WORD.finditer(text, start, end))


def _even_parts(units: Sequence[Span], words: int) -> list[Span]:
    total = sum(size for _, _, size in units)
    length, done, parts = total / max(round(total / words), 1), 0, dict[int, Span]()
    for start, end, size in units:
        part = int((done + size / 2) // length)
        first, _, before = parts.get(part, (start, end, 0))
        parts[part], done = (first, end, before + size), done + size
    return list(parts.values())
