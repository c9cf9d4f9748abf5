"""Whatever a bilingual model is handed in Python, as checked bitext."""

from collections.abc import Iterable
from itertools import count
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.bitext import MAX_SENTENCE, Bitext, Sentences
from topicgrove.errors import InputError, warn
from topicgrove.readers.bitext.pairs import (
    Pair,
    Tokens,
    is_ordered,
    number_pairs,
    number_sentences,
    split_at_bars,
    with_documents,
)
from topicgrove.readers.files.paths import is_path
from topicgrove.readers.tables.frames import is_frame, read_frame

_FORMS = (
    'Give what `read_bitext` returns, a list of "source ||| target" strings, a list of '
    "(source, target) or (source, target, document), or a data frame with those columns."
)
_MOST_LINES = 10  # In a warning.
_warned: WeakSet[Bitext] = WeakSet()


def as_bitext(X: Any) -> Bitext:
    """Whatever a bilingual model takes, checked."""
    if isinstance(X, Bitext):
        _check(X)
        return X
    if is_path(X):
        raise InputError(f"X is {X!r:.60}. Read a file with `read_bitext`, or put pairs in a list.")
    if is_frame(X):
        X = _frame_rows(X)
    elif not is_ordered(X):
        raise InputError(f"X is a {type(X).__name__}, which is no bitext. {_FORMS}")
    ids: list[Any] = []

    def pair(number: int, entry: Any) -> Pair:
        place = f"The bitext, pair {number}"
        if isinstance(entry, str):
            ids.append(None)
            return split_at_bars(_encoded(entry), place)
        if not isinstance(entry, tuple | list | np.ndarray) or len(entry) not in (2, 3):
            raise InputError(f"{place} is {entry!r:.60}. {_FORMS}")
        ids.append(entry[2] if len(entry) == 3 else None)
        return _tokens(entry[0], place), _tokens(entry[1], place)

    bitext = Bitext(*number_pairs(map(pair, count(1), X)))
    return with_documents(bitext, ids, "X") if any(id is not None for id in ids) else bitext


def as_sentences(sentences: Any) -> Sentences:
    """Check one side's sentences, which are strings or lists of tokens."""
    if not is_ordered(sentences) or is_frame(sentences):
        raise InputError(f"The sentences are {sentences!r:.60}. Give a list of them.")
    return number_sentences(_tokens(each, f"Sentence {at}") for at, each in enumerate(sentences, 1))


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


def _tokens(sentence: Any, place: str) -> Tokens:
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


def _frame_rows(frame: Any) -> Iterable[tuple[Any, ...]]:
    """Return a frame's rows. Columns go by position, unless they are named as the sides are."""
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
