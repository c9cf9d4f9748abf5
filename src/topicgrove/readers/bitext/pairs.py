"""`read_bitext`: split lines into pairs of sentences, and number their words and documents."""

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np

from topicgrove.data.bitext import Bitext, Sentences
from topicgrove.errors import InputError
from topicgrove.readers.files.lines import STANDARD_INPUT, counted_lines, input_name
from topicgrove.readers.files.paths import expanded, is_path
from topicgrove.storage.inputs import protect
from topicgrove.storage.paths import StrPath

# Tokens are bytes here, because `bytes.split` splits at ASCII white space alone.
Tokens = list[bytes]
Pair = tuple[Tokens, Tokens]

_BARS, _BAR = b"|||", ord("|")
_QUOTED = re.compile(rb'"((?:[^"]++|"")++)"')


def read_bitext(
    source: StrPath,
    target: StrPath | None = None,
    *,
    documents: StrPath | Iterable[str | int | None] | None = None,
    encoding: str | None = None,
) -> Bitext:
    """Read tokenised sentences and their translations. Each line is one pair, even a blank one.

    Parameters
    ----------
    source : path
        Lines of `source ||| target`, or of two columns with a tab between them. With `target`,
        the source sentences alone. Any file may be packed, or "-" for standard input.
    target : path
        The translations of `source`, line by line.
    documents : path or list
        The id of each pair's document, one a line. A pair without an id is a document of its own.
    encoding : str
        Such as "cp1251". By default it is recognised.
    """
    files = [source] if target is None else [source, target]
    if not all(map(is_path, files)):
        raise InputError("`read_bitext` takes paths. Give pairs in memory straight to the model.")
    if [source, target, is_path(documents) and documents].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    names = list(map(input_name, files))
    paths = [expanded(file) for file in (*files, documents) if is_path(file)]
    protect(inputs := tuple(str(path.absolute()) for path in paths))
    lines = [map(str.encode, counted_lines(file, encoding)) for file in files]
    if target is None:
        sources, targets = number_pairs(_split_lines(lines[0], names[0]))
    else:
        sources, targets = (number_sentences(map(bytes.split, side)) for side in lines)
    if len(sources) != len(targets):
        raise InputError(
            f"{names[0]} has {len(sources):,} lines, but {names[1]} has {len(targets):,}. "
            "Each line of one must translate the same line of the other."
        )
    bitext = Bitext(sources, targets, name=" and ".join(names), inputs=inputs)
    if isinstance(documents, str | os.PathLike):
        return with_documents(bitext, counted_lines(documents, encoding), input_name(documents))
    if documents is not None and not is_ordered(documents):
        raise InputError(f"`documents` is {documents!r:.60}. Give a path, or an id for each pair.")
    return bitext if documents is None else with_documents(bitext, documents, "`documents`")


def is_ordered(value: Any) -> bool:
    """Return whether it has entries in an order."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def _split_lines(lines: Iterable[bytes], name: str) -> Iterator[Pair]:
    """The first line with text says whether bars or a tab separate the sides."""
    split = None
    for number, line in enumerate(lines, 1):
        if split is None and line.strip():
            split = _split_at_tab if b"\t" in line and _BARS not in line else split_at_bars
        yield (split or split_at_bars)(line, f"{name}, line {number}")


def split_at_bars(line: bytes, place: str) -> Pair:
    source, bars, target = line.partition(_BARS)
    if bars and (_BAR not in target or (_BARS not in target and target[0] != _BAR)):
        return source.split(), target.split()
    tokens = line.split()
    if tokens.count(_BARS) == 1:  # The other bars are parts of tokens.
        at = tokens.index(_BARS)
        return tokens[:at], tokens[at + 1 :]
    if bars:
        raise InputError(
            f"{place}: ||| stands more than once, so it is unclear where the source ends. "
            "Keep one, or give the sides as two files."
        )
    if tokens:
        raise InputError(
            f"{place}: there is no ||| between a source and a target. Write each pair as "
            "`source ||| target`, or give the sides as two files."
        )
    return [], []


def number_sentences(sentences: Iterable[Tokens]) -> Sentences:
    side = _Numbering()
    for tokens in sentences:
        side.add(tokens)
    return side.sentences()


def number_pairs(pairs: Iterable[Pair]) -> tuple[Sentences, Sentences]:
    sources, targets = _Numbering(), _Numbering()
    for source, target in pairs:
        sources.add(source)
        targets.add(target)
    return sources.sentences(), targets.sentences()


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
        self._tokens, self._starts = array("i"), array("q", [0])

    def add(self, tokens: Tokens) -> None:
        self._tokens.fromlist([self._words[token] for token in tokens])
        self._starts.append(len(self._tokens))

    def sentences(self) -> Sentences:
        words = tuple(word.decode(errors="surrogatepass") for word in self._words)
        return Sentences(np.array(self._tokens), np.array(self._starts), words)


def _split_at_tab(line: bytes, place: str) -> Pair:
    source, tab, rest = line.partition(b"\t")
    target, _, surplus = rest.partition(b"\t")
    if surplus.strip() or (not tab and source.strip()):
        raise InputError(
            f"{place}: there {'are over two columns' if tab else 'is no tab'}. Write each pair "
            "as a source, a tab and a target. Ids of documents go in a file for --documents."
        )
    return _unquoted(source).split(), _unquoted(target).split()


def _unquoted(cell: bytes) -> bytes:
    """Undo quoting. Only doubled marks tell a spreadsheet's quoting from a quotation."""
    if b'""' in cell and (match := _QUOTED.fullmatch(cell.strip())):
        return match[1].replace(b'""', b'"')
    return cell
