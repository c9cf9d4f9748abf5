"""Bitext from files or from memory: one pair for each line, in the user's own tokens."""

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from numbers import Integral
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.bitext import MAX_SENTENCE, Bitext, Sentences
from topicgrove.errors import InputError, warn
from topicgrove.readers.lines import STANDARD_INPUT, counted_lines, input_name
from topicgrove.storage.atomic import StrPath

# Tokens are bytes here, because `bytes.split` splits at ASCII white space alone.
_Tokens = list[bytes]
_Pair = tuple[_Tokens, _Tokens]

_BARS, _BAR = b"|||", ord("|")
_QUOTED = re.compile(rb'"((?:[^"]++|"")++)"')
_FORMS = (
    'Give what `read_bitext` returns, a list of "source ||| target" strings, a list of '
    "(source, target) or (source, target, document), or a data frame with those columns."
)
_BATCH = 2000  # Tokens.
_MOST_LINES = 10  # In a warning.
_warned: WeakSet[Bitext] = WeakSet()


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
    if not all(map(_is_path, files)):
        raise InputError("`read_bitext` takes paths. Give pairs in memory straight to the model.")
    if [source, target, _is_path(documents) and documents].count(STANDARD_INPUT) > 1:
        raise InputError("Standard input can be read only once. Give - for one file at most.")
    names = list(map(input_name, files))
    if target is None:
        sides = _sides(_split_lines(_lines(source, encoding), names[0]))
    else:
        sides = [_sentences(map(bytes.split, _lines(file, encoding))) for file in files]
        if len(sides[0]) != len(sides[1]):
            raise InputError(
                f"{names[0]} has {len(sides[0]):,} lines, but {names[1]} has {len(sides[1]):,}. "
                "Each line of one must translate the same line of the other."
            )
    bitext = Bitext(sides[0], sides[1], name=" and ".join(names))
    if isinstance(documents, str | os.PathLike):
        return _with_documents(bitext, counted_lines(documents, encoding), input_name(documents))
    if documents is not None and not _is_list(documents):
        raise InputError(f"`documents` is {documents!r:.60}. Give a path, or an id for each pair.")
    return bitext if documents is None else _with_documents(bitext, documents, "`documents`")


def as_bitext(X: Any) -> Bitext:
    """Whatever a bilingual model takes, checked."""
    if isinstance(X, Bitext):
        _check(X)
        return X
    if _is_path(X):
        raise InputError(f"X is {X!r:.60}. Read a file with `read_bitext`, or put pairs in a list.")
    if _is_frame(X):
        X = _frame_rows(X)
    elif not _is_list(X):
        raise InputError(f"X is a {type(X).__name__}, which is no bitext. {_FORMS}")
    ids: list[Any] = []

    def pair(number: int, entry: Any) -> _Pair:
        place = f"The bitext, pair {number}"
        if isinstance(entry, str):
            ids.append(None)
            return _split_at_bars(_encoded(entry), lambda: place)
        if not isinstance(entry, tuple | list | np.ndarray) or len(entry) not in (2, 3):
            raise InputError(f"{place} is {entry!r:.60}. {_FORMS}")
        ids.append(entry[2] if len(entry) == 3 else None)
        return _tokens(entry[0], place), _tokens(entry[1], place)

    source, target = _sides(map(pair, count(1), X))
    bitext = Bitext(source, target)
    return _with_documents(bitext, ids, "X") if any(id is not None for id in ids) else bitext


def as_sentences(sentences: Any) -> Sentences:
    """One side alone: strings, or lists of tokens."""
    if not _is_list(sentences) or _is_frame(sentences):
        raise InputError(f"The sentences are {sentences!r:.60}. Give a list of them.")
    return _sentences(_tokens(each, f"Sentence {at}") for at, each in enumerate(sentences, 1))


def warn_of_unusable(bitext: Bitext) -> None:
    """Name the lines that get no links, once for each bitext."""
    if bitext in _warned:
        return
    _warned.add(bitext)
    is_empty = np.minimum(bitext.source.lengths, bitext.target.lengths) == 0
    if is_empty.any():
        warn(f"{bitext.name}, {_numbers(is_empty)}: a side is empty, so there are no links.")
    if (is_long := ~bitext.usable & ~is_empty).any():
        warn(
            f"{bitext.name}, {_numbers(is_long)}: a side has over {MAX_SENTENCE:,} tokens, so "
            "there are no links. Split such a pair into sentences."
        )


def _numbers(chosen: NDArray[np.bool_]) -> str:
    lines = np.flatnonzero(chosen) + 1
    more = f" and {len(lines) - _MOST_LINES:,} more" if len(lines) > _MOST_LINES else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_MOST_LINES]))}{more}"


class _Numbering:
    """Gathers sentences as numbers, and holds each word once."""

    def __init__(self) -> None:
        self._words: dict[bytes, int] = defaultdict(count().__next__)
        self._lengths = array("q", [0])
        self._waiting: _Tokens = []
        self._numbered: list[NDArray[np.int32]] = []

    def add(self, tokens: _Tokens) -> None:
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


def _sentences(sentences: Iterable[_Tokens]) -> Sentences:
    side = _Numbering()
    for tokens in sentences:
        side.add(tokens)
    return side.sentences()


def _sides(pairs: Iterable[_Pair]) -> list[Sentences]:
    sources, targets = _Numbering(), _Numbering()
    for source, target in pairs:
        sources.add(source)
        targets.add(target)
    return [sources.sentences(), targets.sentences()]


def _lines(file: StrPath, encoding: str | None) -> Iterator[bytes]:
    return map(str.encode, counted_lines(file, encoding))


def _split_lines(lines: Iterable[bytes], name: str) -> Iterator[_Pair]:
    """The first line with text says whether bars or a tab separate the sides."""

    def place() -> str:
        return f"{name}, line {number}"

    split = None
    for number, line in enumerate(lines, 1):  # noqa: B007 (`place` reads it)
        if split is None and line.strip():
            split = _split_at_tab if b"\t" in line and _BARS not in line else _split_at_bars
        yield (split or _split_at_bars)(line, place)


def _split_at_bars(line: bytes, place: Callable[[], str]) -> _Pair:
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


def _split_at_tab(line: bytes, place: Callable[[], str]) -> _Pair:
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


def _tokens(sentence: Any, place: str) -> _Tokens:
    if sentence is None or isinstance(sentence, str):
        return _encoded(sentence or "").split()
    if isinstance(sentence, list | tuple | np.ndarray) and all(
        isinstance(token, str) and token for token in sentence
    ):
        return list(map(_encoded, sentence))
    raise InputError(
        f"{place} holds {sentence!r:.60}. Give a sentence as a string, or as a list of tokens "
        "that are not empty."
    )


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _is_frame(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return False
    from topicgrove.readers.tables.frames import is_frame  # It loads SciPy.

    return is_frame(value)


def _frame_rows(frame: Any) -> Iterable[tuple[Any, ...]]:
    """By position, unless the columns are named as the sides are."""
    from topicgrove.readers.tables.frames import read_frame

    table, width = read_frame(frame), len(frame.columns)
    if width not in (2, 3):
        raise InputError(
            f"The data frame has {width:,} columns. Select the source, the target and, if there "
            "is one, the document, in this order."
        )
    columns = list(range(len(table.header) - width, len(table.header)))  # Without an index.
    named = [at for name in ("source", "target") for at in columns if table.header[at] == name]
    if len(named) == 2:
        columns = [*named, *(at for at in columns if at not in named)]
    return zip(*map(table.values, columns), strict=True)


def _with_documents(bitext: Bitext, ids: Iterable[Any], name: str) -> Bitext:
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


def _check(bitext: Bitext) -> None:
    ids = bitext.documents
    if not (
        _is_sound(bitext.source)
        and _is_sound(bitext.target)
        and len(bitext.source) == len(bitext.target)
        and (ids is None or (len(ids) == len(bitext) and _are_strings(ids)))
    ):
        raise InputError(f"The parts of this Bitext do not fit each other. {_FORMS}")


def _is_sound(side: Any) -> bool:
    return (
        isinstance(side, Sentences)
        and _is_vector(side.tokens, np.int32)
        and _is_vector(side.starts, np.int64)
        and side.starts[:1].tolist() == [0]
        and side.starts[-1] == len(side.tokens)
        and bool((side.starts[1:] >= side.starts[:-1]).all())
        and side.tokens.min(initial=0) >= 0
        and side.tokens.max(initial=-1) < len(side.vocabulary)
        and _are_strings(side.vocabulary)
    )


def _is_vector(value: Any, dtype: type) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == dtype


def _are_strings(values: Iterable[Any]) -> bool:
    return all(issubclass(kind, str) for kind in set(map(type, values)))


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_list(value: Any) -> bool:
    """Whether it has entries in an order."""
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)
