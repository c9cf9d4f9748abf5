"""Split lines into pairs of sentences, and number their words and documents."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.bitext import Bitext, Sentences
from topicgrove.errors import InputError

# Tokens are bytes here, because `bytes.split` splits at ASCII white space alone.
Tokens = list[bytes]
Pair = tuple[Tokens, Tokens]

_BARS, _BAR = b"|||", ord("|")
_QUOTED = re.compile(rb'"((?:[^"]++|"")++)"')
_BATCH = 2000  # Tokens.


def is_ordered(value: Any) -> bool:
    """Whether it has entries in an order."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def split_lines(lines: Iterable[bytes], name: str) -> Iterator[Pair]:
    """The first line with text says whether bars or a tab separate the sides."""

    def place() -> str:
        return f"{name}, line {number}"

    split = None
    for number, line in enumerate(lines, 1):  # noqa: B007 (`place` reads it)
        if split is None and line.strip():
            split = _split_at_tab if b"\t" in line and _BARS not in line else split_at_bars
        yield (split or split_at_bars)(line, place)


def split_at_bars(line: bytes, place: Callable[[], str]) -> Pair:
    source, bars, target = line.partition(_BARS)
    if bars and (_BAR not in target or (_BARS not in target and target[0] != _BAR)):
        return source.split(), target.split()
    tokens = line.split()
    if tokens.count(_BARS) == 1:  # The other bars are parts of tokens.
        at = tokens.index(_BARS)
        return tokens[:at], tokens[at + 1 :]
    if bars:
        raise InputError(
            f"{place()}: ||| stands more than once, so it is unclear where the source ends. "
            "Keep one, or give the sides as two files."
        )
    if tokens:
        raise InputError(
            f"{place()}: there is no ||| between a source and a target. Write each pair as "
            "`source ||| target`, or give the sides as two files."
        )
    return [], []


def number_sentences(sentences: Iterable[Tokens]) -> Sentences:
    side = _Numbering()
    for tokens in sentences:
        side.add(tokens)
    return side.sentences()


def number_pairs(pairs: Iterable[Pair]) -> list[Sentences]:
    sources, targets = _Numbering(), _Numbering()
    for source, target in pairs:
        sources.add(source)
        targets.add(target)
    return [sources.sentences(), targets.sentences()]


def with_documents(bitext: Bitext, ids: Iterable[Any], name: str) -> Bitext:
    shared: dict[str, str] = {}
    documents = []
    for line, id in enumerate(ids, 1):
        if not isinstance(id, str | Integral | None):
            raise InputError(
                f"{name} gives pair {line} the document {id!r:.60}. Give a string or a whole "
                "number."
            )
        text = ("" if id is None else str(id).strip()) or f"line {line}"
        documents.append(shared.setdefault(text, text))
    if len(documents) != len(bitext):
        raise InputError(
            f"{name} has {len(documents):,} ids, but there are {len(bitext):,} pairs in "
            f"{bitext.name}. Give one id a line for each pair, or a blank line where it has none."
        )
    return replace(bitext, documents=tuple(documents))


class _Numbering:
    """Gathers sentences as numbers, and holds each word once."""

    def __init__(self) -> None:
        self._words: dict[bytes, int] = defaultdict(count().__next__)
        self._lengths = array("q", [0])
        self._waiting: Tokens = []
        self._numbered: list[NDArray[np.int32]] = []

    def add(self, tokens: Tokens) -> None:
        self._lengths.append(len(tokens))
        self._waiting += tokens
        if len(self._waiting) > _BATCH:
            self._number()

    def sentences(self) -> Sentences:
        self._number()
        words = tuple(word.decode(errors="surrogatepass") for word in self._words)
        return Sentences(np.concatenate(self._numbered), np.cumsum(self._lengths), words)

    def _number(self) -> None:
        numbers = map(self._words.__getitem__, self._waiting)
        self._numbered.append(np.fromiter(numbers, np.int32, len(self._waiting)))
        self._waiting = []


def _split_at_tab(line: bytes, place: Callable[[], str]) -> Pair:
    source, tab, rest = line.partition(b"\t")
    target, _, surplus = rest.partition(b"\t")
    if surplus.strip() or (not tab and source.strip()):
        raise InputError(
            f"{place()}: there {'are over two columns' if tab else 'is no tab'}. Write each pair "
            "as a source, a tab and a target. Ids of documents go in a file for --documents."
        )
    return _unquoted(source).split(), _unquoted(target).split()


def _unquoted(cell: bytes) -> bytes:
    """Only doubled marks tell a spreadsheet's quoting from a quotation."""
    if b'""' in cell and (match := _QUOTED.fullmatch(cell.strip())):
        return match[1].replace(b'""', b'"')
    return cell
