"""What `annotate`, `search` and `classify` return.

`informed` is false when the item had nothing that the model knows, so the answer is the prior's.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Annotation:
    """Words that an item lacks, each with the probability that it applies, the likeliest first."""

    id: str
    suggestions: list[tuple[str, float]]
    informed: bool


@dataclass(frozen=True)
class Hit:
    """One result of a search, with a score from 0 to 1 and the near-duplicates it stands for."""

    id: str
    score: float
    duplicates: tuple[str, ...]


@dataclass(frozen=True)
class Classification:
    """An item's likeliest label, and every label's probability, the likeliest first."""

    id: str
    label: str
    probabilities: dict[str, float]
    informed: bool
