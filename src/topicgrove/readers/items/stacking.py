"""Stack the parts of a large collection in temporary files, as they are read."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode, VectorMode
from topicgrove.data.packed import TextSpool
from topicgrove.errors import InputError
from topicgrove.numerics.blocks import dense_blocks, row_sums
from topicgrove.numerics.scratch import Spool, is_large
from topicgrove.readers.matrices import MAX_MODE_TOKENS
from topicgrove.readers.words.texts import TextMode

_STRINGS = ("ids", "pictures", "labels", "times", "snippets", "texts")


class Stack:
    """A part may lack a column or a mode that others have. The first gives the options."""

    def __init__(self) -> None:
        self.first: Collection | None = None
        self._length = 0
        self._strings: dict[tuple[str, str], TextSpool] = defaultdict(TextSpool)
        self._modes: dict[str, _Tokens | _Vectors] = {}
        self._spellings: dict[str, tuple[str, ...]] = {}
        self._locations: dict[int, Any] = {}
        self._stamps: list[tuple[int, np.ndarray]] = []

    def add(self, part: Collection) -> None:
        self.first = self.first or part.take(np.zeros(1, np.intp))
        given = {("field", name): getattr(part, name) for name in _STRINGS}
        given |= {("column", name): values for name, values in part.columns.items()}
        for key, values in given.items():
            if values is not None:
                _pad(self._strings[key], self._length).add(values)
        for name, mode in part.modes.items():
            if name not in self._modes:
                self._modes[name] = (
                    _Vectors(mode) if isinstance(mode, VectorMode) else _Tokens(mode)
                )
            self._modes[name].add(mode, self._length, f"{part.source}, mode {name!r}")
        self._spellings = {**part.spellings, **self._spellings}
        self._locations.update(
            (row, own) for row, own in enumerate(part.locations or (), self._length) if own
        )
        self._stamps += [] if part.stamps is None else [(self._length, part.stamps)]
        self._length += len(part)

    def collection(self) -> Collection:
        assert self.first is not None
        strings: dict[str, dict[str, Any]] = {"field": {}, "column": {}}
        for (kind, name), spool in self._strings.items():
            texts = _pad(spool, self._length).texts()
            strings[kind][name] = texts if is_large(self._length) else tuple(texts)
        stamps = np.zeros((self._length, 2), np.int64) if self._stamps else None
        for first, own in self._stamps:
            stamps[first : first + len(own)] = own  # type: ignore[index]
        return replace(
            self.first,
            **strings["field"],
            columns=strings["column"],
            modes={name: mode.finish(self._length) for name, mode in self._modes.items()},
            spellings=self._spellings,
            locations=tuple(map(self._locations.get, range(self._length)))
            if self._locations
            else None,
            stamps=stamps,
        )


def _pad(spool: TextSpool, length: int) -> TextSpool:
    spool.add([None] * (length - len(spool)))
    return spool


class _Tokens:
    def __init__(self, first: TokenMode) -> None:
        self._kind, self._numbers = first.kind, dict[str, int]()
        self._data, self._indices, self._indptr = (Spool(np.int32) for _ in range(3))
        self._indptr.add([0])
        self._texts = TextSpool() if isinstance(first, TextMode) else None
        self._segmenter = getattr(first, "segmenter", None)

    def add(self, mode: Any, first_row: int, where: str) -> None:
        if self._data.length + mode.counts.nnz > MAX_MODE_TOKENS:
            raise InputError(
                f"{where}: the items have over {MAX_MODE_TOKENS:,} different words together, which "
                "is the limit. Read fewer shards."
            )
        self._pad(first_row)
        numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in mode.vocabulary]
        self._indptr.add(self._data.length + mode.counts.indptr[1:])
        self._indices.add(np.array(numbers, np.int32)[mode.counts.indices])
        self._data.add(mode.counts.data)
        if self._texts is not None and any(isinstance(text, tuple) for text in mode.texts):
            self._texts = None  # Ready words are never cut again.
        if self._texts is not None:
            self._texts.add(
                "\n".join(text) if isinstance(text, list) else text for text in mode.texts
            )

    def finish(self, length: int) -> Mode:
        """Each part's words were sorted, so the rows stay in order under the sorted whole."""
        self._pad(length)
        words, indices = sorted(self._numbers), self._indices.array()
        ranks = np.argsort([self._numbers[word] for word in words]).astype(np.int32)
        for block in dense_blocks(indices):
            block[:] = ranks[block]
        counts = csr_array(
            (self._data.array(), indices, self._indptr.array()), (length, len(words))
        )
        if self._texts is None:
            return TokenMode(counts, tuple(words), self._kind)
        texts, lengths = self._texts.texts(), row_sums(counts)
        return TextMode(
            counts,
            tuple(words),
            self._kind,
            texts=texts,
            lengths=lengths,
            segmenter=self._segmenter,
        )

    def _pad(self, length: int) -> None:
        self._indptr.add(np.full(length + 1 - self._indptr.length, self._data.length))
        if self._texts is not None:
            _pad(self._texts, length)


class _Vectors:
    def __init__(self, first: VectorMode) -> None:
        self._first, self._width = first.take(np.empty(0, np.intp)), first.vectors.shape[1]
        self._rows = Spool(np.float32, self._width)

    def add(self, mode: Any, first_row: int, where: str) -> None:
        if mode.vectors.shape[1] != self._width:
            raise InputError(
                f"{where}: the vectors change their width. Give them from one encoder."
            )
        self._pad(first_row)
        self._rows.add(mode.vectors)

    def finish(self, length: int) -> Mode:
        self._pad(length)
        return replace(self._first, vectors=self._rows.array())

    def _pad(self, length: int) -> None:
        self._rows.add(np.zeros((length - self._rows.length, self._width), np.float32))
