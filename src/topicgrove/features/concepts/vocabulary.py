"""The vocabulary of concepts: their names, their hypernyms and their SigLIP 2 vectors."""

import csv
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from topicgrove.features.queries import singular
from topicgrove.numerics.projection import Points

TABLE = Path(__file__).with_name("concepts.tsv")
VECTORS = TABLE.with_name("siglip2.npy")
PROMPT = "an image tagged {}"  # The encoder reads every word and query in this sentence.


@dataclass(frozen=True, eq=False)
class Concepts:
    """A forest of concepts, in which a parent comes before its children."""

    names: tuple[str, ...]
    parents: tuple[int, ...]  # The position of each concept's hypernym, or -1 at a root.
    phrases: tuple[str, ...]  # What the encoder reads, such as "crane bird" for "crane".
    synonyms: tuple[tuple[str, ...], ...]
    zipf: NDArray[np.float32]  # How common each name is: the log10 of its uses in a billion words.

    @cached_property
    def vectors(self) -> Points:
        """Concepts × 768: the unit vector of each phrase in the prompt."""
        return np.load(VECTORS).astype(np.float32)

    @cached_property
    def positions(self) -> dict[str, int]:
        """The concept that each name or synonym stands for."""
        pairs = enumerate(zip(self.names, self.synonyms, strict=True))
        return {word: at for at, (name, others) in pairs for word in (name, *others)}

    @cached_property
    def is_a(self) -> NDArray[np.bool_]:
        """Concepts × concepts: whether the row is the column, or lies below it."""
        matrix = np.eye(len(self.names), dtype=bool)
        for child, parent in enumerate(self.parents):
            if parent >= 0:
                matrix[child] |= matrix[parent]
        return matrix

    def find(self, word: str) -> int | None:
        """Return the concept that has this word, or its singular, as its name or a synonym."""
        return self.positions.get(word, self.positions.get(singular(word)))

    def below(self, *names: str) -> NDArray[np.bool_]:
        """Return which concepts are one of these, or lie below one."""
        return np.logical_or.reduce([self.is_a[:, self.positions[name]] for name in names])


@cache
def load_concepts() -> Concepts:
    with TABLE.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    positions = {row["name"]: at for at, row in enumerate(rows)}
    return Concepts(
        names=tuple(positions),
        parents=tuple(positions.get(row["parent"], -1) for row in rows),
        phrases=tuple(row["phrase"] for row in rows),
        synonyms=tuple(
            tuple(word.strip() for word in row["synonyms"].split(",") if word) for row in rows
        ),
        zipf=np.array([row["zipf"] for row in rows], np.float32),
    )
