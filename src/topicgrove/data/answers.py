"""What `annotate`, `search` and `classify` return.

`informed` is false when the item had nothing that the model knows, so the answer is the prior's.
All fields are for users.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

Row = dict[str, str | int | float | bool | None]  # Of a table of results.


def to_frame(rows: Iterable[Row]) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("A data frame needs pandas: `pip install pandas`.") from None
    return pandas.DataFrame(list(rows))


class FlatRecord:
    """A result whose fields are one row of a table, as they are."""

    def rows(self) -> Iterator[Row]:
        yield dict(vars(self))


def field_names(record: type) -> list[str]:
    return [each.name for each in fields(record)]


@dataclass(frozen=True)
class Annotation:
    """Words that an item lacks, each with the probability that it applies, the likeliest first."""

    id: str
    suggestions: list[tuple[str, float]]
    informed: bool

    def rows(self) -> Iterator[Row]:
        """Yield a row for each suggestion, or one row without a word."""
        pairs: Sequence[tuple[str | None, float | None]] = self.suggestions or ((None, None),)
        for word, score in pairs:
            yield {"id": self.id, "word": word, "score": score, "informed": self.informed}


@dataclass(frozen=True)
class Hit:
    """One result of a search, with a score from 0 to 1 and the near-duplicates it stands for."""

    id: str
    score: float
    duplicates: tuple[str, ...]

    def rows(self) -> Iterator[Row]:
        yield {"id": self.id, "score": self.score, "duplicates": "; ".join(self.duplicates)}


@dataclass(frozen=True)
class ShotHit(Hit):
    """A hit among shots, with its file and its times in seconds; None for any other item."""

    video: str | None
    start: float | None
    end: float | None

    def rows(self) -> Iterator[Row]:
        yield {**next(super().rows()), "video": self.video, "start": self.start, "end": self.end}


@dataclass(frozen=True)
class Classification:
    """An item's likeliest label, and every label's probability, the likeliest first."""

    id: str
    label: str
    probabilities: dict[str, float]
    informed: bool

    def rows(self) -> Iterator[Row]:
        chance = self.probabilities[self.label]
        yield {"id": self.id, "label": self.label, "probability": chance, "informed": self.informed}
