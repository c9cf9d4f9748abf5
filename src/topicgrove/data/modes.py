"""A mode is one view of the items, with one row per item."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.numerics.blocks import has_values

TokenKind = Literal["tags", "text", "visual", "counts"]

OF_TEXT = "text:"  # It stands before the name of a sentence encoder.
MAX_ITEM_TOKENS = 10_000_000  # In one mode of one item.


@dataclass(frozen=True, eq=False)
class TokenMode:
    """A bag of tokens per item. An item that lacks the mode has an empty row.

    `counts` is items × words, int32, with sorted indices and no stored zeros. `kind` says where
    the words came from: "visual" words are codebook entries, which mean nothing to a reader, and
    "counts" are a user's own matrix.
    """

    counts: csr_array
    vocabulary: tuple[str, ...]
    kind: TokenKind
    codebook: NDArray[np.uint8] | None = None  # Of visual words, so that a refit inherits it.

    def __len__(self) -> int:
        return self.counts.shape[0]

    @property
    def present(self) -> NDArray[np.bool_]:
        """A mask of the items that have this mode."""
        return np.diff(self.counts.indptr) > 0

    @property
    def readable(self) -> bool:
        """Whether the tokens are words that a person can read."""
        return self.kind != "visual"

    @property
    def rows(self) -> csr_array:
        return self.counts

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, counts=self.counts[rows])

    def emptied(self) -> Self:
        return replace(self, counts=csr_array(self.counts.shape, dtype=np.int32))


@dataclass(frozen=True, eq=False)
class VectorMode:
    """A real vector per item. An item that lacks the mode has a row of zeros.

    `vectors` is items × width, finite, and float32 or, in a large collection, also float16.
    `encoder` is the hub name or folder of the
    encoder that made them, or None where the user gave them. A row holds the vectors of `regions`
    parts of a picture, side by side.
    """

    vectors: NDArray[np.float32]
    encoder: str | None = None
    regions: int = 1
    revision: str | None = None  # The encoder's commit on the hub, where it just made them.

    kind: ClassVar[Literal["vectors"]] = "vectors"
    readable: ClassVar[bool] = False

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def present(self) -> NDArray[np.bool_]:
        """A mask of the items that have this mode."""
        return has_values(self.vectors)

    @property
    def rows(self) -> NDArray[np.float32]:
        return self.vectors

    def take(self, rows: NDArray[np.intp]) -> Self:
        return replace(self, vectors=self.vectors[rows].astype(np.float32, copy=False))

    def emptied(self) -> Self:
        return replace(self, vectors=np.zeros(self.vectors.shape, np.float32))


Mode = TokenMode | VectorMode


def map_words(mode: TokenMode, vocabulary: tuple[str, ...]) -> csr_array:
    """The mode's counts over another vocabulary, matched by word. Unknown words are dropped."""
    if mode.vocabulary == vocabulary:
        return mode.counts
    positions = {word: position for position, word in enumerate(vocabulary)}
    targets = np.array([positions.get(word, -1) for word in mode.vocabulary], np.int32)
    known = np.flatnonzero(targets >= 0)
    part = mode.counts[:, known]
    counts = csr_array(
        (part.data, targets[known][part.indices], part.indptr), shape=(len(mode), len(vocabulary))
    )
    counts.sum_duplicates()
    return counts


def numbered_words(width: int) -> tuple[str, ...]:
    """Return the vocabulary of columns that have no words of their own."""
    return tuple(map(str, range(width)))
