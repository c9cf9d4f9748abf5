"""The results of the paper's experiment. Scores are mean log probabilities of a hidden tag."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Score:
    """A row of Table 3. `merged` is the test score over LDA's and hLDA's one vocabulary."""

    model: str
    topics: int | None  # As validation chose them; of a tree, its nodes.
    sweeps: int | None
    capped: int  # Folds that reached the most sweeps before their score had settled.
    validation: float
    validation_sd: float | None
    test: float
    merged: float | None


@dataclass(frozen=True)
class Curve:
    """A line of Fig. 4, over the folds. A fold that has stopped keeps its last score."""

    model: str
    topics: int | None
    chosen: bool
    sweeps: list[int]
    means: list[float]
    sds: list[float] | None


@dataclass(frozen=True)
class Clustering:
    """A point of Fig. 5, from the first fold. `mass` is λ, or None where the settings choose it."""

    model: str
    mass: float | None
    topics: int
    nmi: float
    ami: float
    leaf_ami: float  # Of a flat model, `ami` again.
    test: float | None  # Of trees.


@dataclass(frozen=True)
class Contrast:
    """One model's test score less another's, on the same tags, with its error over the items."""

    claim: str
    model: str
    against: str
    difference: float
    error: float
    verdict: str


@dataclass(frozen=True, repr=False)
class Experiment:
    facts: dict[str, Any]
    scores: list[Score]
    curves: list[Curve]
    clusterings: list[Clustering]
    contrasts: list[Contrast]

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield all results as JSON objects that each say their `kind`."""
        yield {"kind": "facts", **self.facts}
        parts: list[Any] = [*self.scores, *self.curves, *self.clusterings, *self.contrasts]
        for part in parts:
            yield {"kind": type(part).__name__.lower(), **asdict(part)}

    def __repr__(self) -> str:
        """Return the tables, in Markdown."""
        facts = ", ".join(f"{key.replace('_', ' ')}: {value}" for key, value in self.facts.items())
        parts: dict[str, Sequence[Any]] = {
            "Log likelihood of a hidden tag (Table 3)": self.scores,
            "Agreement with the classes (Fig. 5), and the test score by λ": self.clusterings,
            "The paper's claims, on the test set": self.contrasts,
        }
        return "\n\n".join([facts, *(f"{title}\n\n{_table(r)}" for title, r in parts.items())])


def _table(parts: Sequence[Any]) -> str:
    def cell(key: str, value: Any) -> str:
        if isinstance(value, float):
            return f"{value:g}" if key == "mass" else f"{value:.3f}"
        return "" if value is None else str(value)

    rows = [[key.replace("_", " ") for key in asdict(parts[0])]]
    rows += [[cell(*pair) for pair in asdict(part).items()] for part in parts]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
