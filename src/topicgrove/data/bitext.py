"""Sentences beside their translations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_SENTENCE = 1000  # Tokens. A pair with a longer side is left without links.


@dataclass(frozen=True, eq=False)
class Sentences:
    """Sentence n is `tokens[starts[n] : starts[n + 1]]`, as positions in `vocabulary`."""

    tokens: NDArray[np.int32]
    starts: NDArray[np.int64]
    vocabulary: tuple[str, ...]  # As typed, in order of first use.

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> Self:
        sentences = list(sentences)
        numbers = {word: at for at, word in enumerate(dict.fromkeys(chain(*sentences)))}
        tokens = np.fromiter(map(numbers.__getitem__, chain(*sentences)), np.int32)
        return cls(tokens, np.cumsum([0, *map(len, sentences)], dtype=np.int64), tuple(numbers))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> list[str]:
        return [self.vocabulary[at] for at in self.tokens[self.starts[row] : self.starts[row + 1]]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def take(self, rows: NDArray[np.intp]) -> Self:
        lengths = self.lengths[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        places = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], lengths)
        return replace(self, tokens=self.tokens[places], starts=starts)


@dataclass(frozen=True, eq=False, repr=False)
class Bitext:
    """A pair for each line of the input, empty and overlong ones included.

    `len()` and `take` are for users; all else may change.
    """

    source: Sentences
    target: Sentences
    documents: tuple[str, ...] | None = None  # Each pair's. A document's need not be adjacent.
    name: str = "the bitext"  # What messages call it.
    inputs: tuple[str, ...] = ()  # The files that it was read from.

    def __len__(self) -> int:
        return len(self.source)

    def __repr__(self) -> str:
        return f"<Bitext of {len(self):,} pairs>"

    @property
    def usable(self) -> NDArray[np.bool_]:
        """The pairs that can be aligned."""
        lengths = self.source.lengths, self.target.lengths
        return (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= MAX_SENTENCE)

    def take(self, rows: ArrayLike) -> Self:
        """Return the pairs at these positions, or where this mask is true."""
        chosen = np.atleast_1d(np.arange(len(self))[rows])  # type: ignore[index]
        documents = self.documents and tuple(self.documents[row] for row in chosen)
        source, target = self.source.take(chosen), self.target.take(chosen)
        return replace(self, source=source, target=target, documents=documents)
