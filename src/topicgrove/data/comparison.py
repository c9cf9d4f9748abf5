"""The scores of models that were compared, as values that know nothing of the models.

The fields of `ModelScores`, `TopicScores` and `Score` are for users.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from topicgrove.data.answers import Row
from topicgrove.data.text import printable

_WIDTH = 120


class Metric(NamedTuple):
    group: str
    title: str
    digits: int = 3
    better: str = "higher"


METRICS = {
    "log_likelihood": Metric("Hidden tokens", "log likelihood"),
    "merged_log_likelihood": Metric("Hidden tokens", "merged log likelihood"),
    "perplexity": Metric("Hidden tokens", "perplexity", 1, "lower"),
    "perplexity_10": Metric("Hidden tokens", "perplexity, 10 seen", 1, "lower"),
    "topic_perplexity": Metric("Hidden tokens", "perplexity of topics", 1, "lower"),
    "tag_precision": Metric("Tags", "tag precision"),
    "tag_recall": Metric("Tags", "tag recall"),
    "tag_f1": Metric("Tags", "tag F1"),
    "mean_average_precision": Metric("Tags", "mean average precision"),
    "accuracy": Metric("Labels", "accuracy"),
    "nmi": Metric("Labels", "NMI"),
    "ami": Metric("Labels", "AMI"),
    "top_ami": Metric("Hierarchy", "top AMI"),
    "kinship": Metric("Hierarchy", "kinship"),
    "coarse_purity": Metric("Hierarchy", "coarse purity"),
    "fine_purity": Metric("Hierarchy", "fine purity"),
    "coherence": Metric("Topics", "coherence"),
    "diversity": Metric("Topics", "diversity"),
    "exclusivity": Metric("Topics", "exclusivity"),
    "stability": Metric("Topics", "stability"),
    "topics": Metric("Fit", "topics", 1, ""),
    "seconds": Metric("Fit", "seconds", 1, "lower"),
}
AT_LEVEL = "_level_"  # As in "ami_level_2".


def metric(name: str) -> Metric:
    base, _, level = name.partition(AT_LEVEL)
    return Metric("Labels by level", f"{METRICS[base].title} {level}") if level else METRICS[name]


@dataclass(frozen=True)
class Score:
    """A score over runs. `sd` is the sample standard deviation of `values`; None after one run."""

    mean: float
    sd: float | None
    values: list[float]


@dataclass(frozen=True)
class TopicScores:
    """A topic of the first run. `stability` is None after a single run."""

    id: int
    words: list[str]
    coherence: float
    exclusivity: float
    stability: float | None


@dataclass(frozen=True)
class ModelScores:
    """One row of a comparison. All rows name the same scores, with None where one does not apply.

    `name` is the model, with those settings that tell it from the other rows.
    """

    name: str
    model: str
    settings: Mapping[str, object]
    baseline: bool
    scores: Mapping[str, Score | None]
    topics: list[TopicScores]

    def rows(self) -> Iterator[Row]:
        row: Row = {"name": self.name, "model": self.model}
        for name, score in self.scores.items():
            row[name], row[f"{name}_sd"] = (score.mean, score.sd) if score else (None, None)
        yield row


def to_text(rows: Sequence[ModelScores]) -> str:
    """Format tables of mean ± standard deviation. Groups of scores share one where they fit."""
    groups: dict[str, list[list[str]]] = {}
    for name in rows[0].scores if rows else ():
        about = metric(name)
        cells = [about.title, *(_cell(row.scores[name], about.digits) for row in rows)]
        groups.setdefault(about.group, []).append(_padded(cells))
    names = _padded(["model", *(printable(row.name) for row in rows)], left=True)
    tables: list[list[list[str]]] = []

    def fits(columns: list[list[str]]) -> bool:
        return bool(tables) and sum(len(each[0]) + 2 for each in tables[-1] + columns) <= _WIDTH

    for columns in groups.values():
        for at, column in enumerate(columns):
            if not fits([column] if at else columns):
                tables.append([names])
            tables[-1].append(column)
    lines = (zip(*table, strict=True) for table in tables)
    return "\n\n".join(
        "\n".join("  ".join(line).rstrip() for line in table if "".join(line[1:]).strip())
        for table in lines
    )


def _cell(score: Score | None, digits: int) -> str:
    if score is None:
        return ""
    return f"{score.mean:,.{digits}f}" + ("" if score.sd is None else f" ± {score.sd:,.{digits}f}")


def _padded(cells: list[str], left: bool = False) -> list[str]:
    width = max(map(len, cells))
    return [cell.ljust(width) if left else cell.rjust(width) for cell in cells]
