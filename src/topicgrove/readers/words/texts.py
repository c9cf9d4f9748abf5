"""A mode of running text that still has its texts, for a fit or a model to cut them its own way."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode
from topicgrove.numerics.blocks import row_sums
from topicgrove.readers.matrices import count_tokens
from topicgrove.readers.table import Cell
from topicgrove.readers.words.tokenizer import choose_segmenter, normalise, tokenize

Text = Cell | tuple[str, ...]  # A list is of sentences or captions, and a tuple of ready words.

_SNIPPET = 240  # Characters.
_PAUSE = re.compile(r'[.,;:!?()\[\]{}<>"“”„«»|/…—。、，；：！？（）「」]')


@dataclass(frozen=True, eq=False)
class TextMode(TokenMode):
    """`lengths` are the items' numbers of tokens as they were counted from `texts`."""

    texts: Sequence[Text] = field(kw_only=True, repr=False)
    lengths: NDArray[np.int64] = field(kw_only=True, repr=False)
    segmenter: str | None = field(kw_only=True)

    @property
    def is_intact(self) -> bool:
        """False once counts were changed, as when words are held out: the texts then know more."""
        return np.array_equal(row_sums(self.counts), self.lengths)

    def take(self, rows: NDArray[np.intp]) -> Self:
        texts = tuple(self.texts[row] for row in rows)
        return replace(self, counts=self.counts[rows], texts=texts, lengths=self.lengths[rows])


def read_texts(
    texts: Sequence[Text],
    name: str,
    source: str,
    earlier: Collection | None,
    place: Callable[[int], str],
) -> TextMode:
    """Count the words of the mode `name`, with the segmenter that it had `earlier`, if any."""
    known = None if earlier is None else earlier.modes.get(name)
    if earlier is None or known is None:
        running = (_joined(text) for text in texts if text and not isinstance(text, tuple))
        segmenter = choose_segmenter(running, name, f"{source}: the mode {name!r}")
    elif isinstance(known, TextMode):
        segmenter = known.segmenter
    else:
        segmenter = dict(earlier.options.texts.segmenters).get(name)
    return count_words(texts, segmenter, place)


def count_words(
    texts: Sequence[Text], segmenter: str | None, place: Callable[[int], str]
) -> TextMode:
    mode = count_tokens((_words(text, segmenter) for text in texts), "text", place)
    lengths = row_sums(mode.counts)
    return TextMode(**vars(mode), texts=tuple(texts), lengths=lengths, segmenter=segmenter)


def ready_words(cell: Cell) -> tuple[str, ...]:
    """A pretokenized cell: a text is split at spaces, and a list's entries are the tokens."""
    if isinstance(cell, str):
        return tuple(normalise(cell).split())
    return tuple(normalise(word) for word in cell or () if word)


def clauses(text: Text, segmenter: str | None) -> list[Sequence[str]]:
    """Return the text's words, in runs that no punctuation interrupts."""
    if isinstance(text, tuple):
        return [text]
    parts = [text] if isinstance(text, str) else text or []
    return [tokenize(clause, segmenter) for part in parts for clause in _PAUSE.split(part)]


def _words(text: Text, segmenter: str | None) -> Sequence[str]:
    return text if isinstance(text, tuple) else tokenize(_joined(text or ""), segmenter)


def _joined(text: str | list[str]) -> str:
    return text if isinstance(text, str) else " ".join(text)


def whole_texts(modes: Iterable[Mode]) -> list[str]:
    """Return each item's texts in all modes as paragraphs, or [] if no mode has texts."""
    return ["\n\n".join(map(_plain, filter(None, own))).strip() for own in _by_item(modes)]


def kept_texts(modes: Iterable[Mode]) -> dict[str, Any]:
    """Return a collection's `snippets`, which are how each item's first text begins, on one line,
    and its `texts`."""
    snippets, texts = [], []
    for own in _by_item(modes):
        parts = list(map(_plain, filter(None, own)))
        line = " ".join(parts[0][:2000].split()) if parts else ""
        snippets.append(line[: _SNIPPET - 1] + "…" if len(line) > _SNIPPET else line or None)
        is_whole = len(parts) <= 1 and sum(map(len, parts)) <= _SNIPPET
        texts.append(None if is_whole else "\n\n".join(parts))
    return {"snippets": tuple(snippets) or None, "texts": tuple(texts) if any(texts) else None}


def _by_item(modes: Iterable[Mode]) -> Iterable[tuple[Text, ...]]:
    return zip(*(mode.texts for mode in modes if isinstance(mode, TextMode)), strict=True)


def _plain(text: Text) -> str:
    return text if isinstance(text, str) else " ".join(text or ())
