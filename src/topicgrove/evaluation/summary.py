"""From the runs of a comparison to its table."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.comparison import METRICS, ModelScores, Score, TopicScores, to_text
from topicgrove.evaluation.baselines import BASELINES
from topicgrove.evaluation.candidates import Candidate
from topicgrove.evaluation.metrics import stability
from topicgrove.evaluation.scoring import HIDDEN_TAGS, SUGGESTED_TAGS, Trial
from topicgrove.storage.tables import Results

_SHOWN_WORDS = 10

Result = dict[str, Any]  # Of one run.


class Comparison(Results[ModelScores]):
    """The baselines' scores, then the models'. `notes` say how they were measured."""

    notes: Sequence[str] = ()

    def __str__(self) -> str:
        return "\n".join([to_text(self), "", *self.notes])

    __repr__ = __str__


def summarise(
    rows: list[Candidate], trials: list[Trial], results: dict[str, list[Result]]
) -> Comparison:
    tokens = trials[0].items.token_modes.get(trials[0].mode)
    words = () if tokens is None else tokens.vocabulary
    topics = {name: _add_stability(runs, words) for name, runs in results.items()}
    used = {name for runs in results.values() for run in runs for name in run["scores"]}
    names = [*(name for name in METRICS if name in used), *sorted(used - METRICS.keys())]
    comparison = Comparison()
    for row in [*(Candidate(name, name, {}) for name in BASELINES), *rows]:
        runs = [run["scores"] for run in results[row.name]]
        scores = {name: _score([run[name] for run in runs if name in run]) for name in names}
        is_baseline = row.name in BASELINES
        comparison.append(
            ModelScores(row.name, row.model, row.settings, is_baseline, scores, topics[row.name])
        )
    comparison.notes = _notes(trials, comparison[0].scores)
    return comparison


def mean_and_sd(values: Sequence[float]) -> tuple[float, float | None]:
    return fmean(values), stdev(values) if len(values) > 1 else None


def _score(values: list[float]) -> Score | None:
    return Score(*mean_and_sd(values), values) if values else None


def _add_stability(runs: list[Result], words: Sequence[str]) -> list[TopicScores]:
    """Give each run its topics' mean stability, and return the first run's topics."""
    if "topics" not in runs[0]:
        return []
    matrices = []
    for run in runs:
        chances, columns = (np.array(run["topics"][key]) for key in ("chances", "words"))
        starts = np.arange(len(columns) + 1) * columns.shape[1]
        shape = (len(columns), len(words))
        matrices.append(csr_array((chances.ravel(), columns.ravel(), starts), shape))
    first = runs[0]["topics"]
    stable: list[Any] = [None] * len(first["ids"])
    for at, run in enumerate(runs if len(runs) > 1 else ()):
        each = stability(matrices[at], matrices[:at] + matrices[at + 1 :])
        run["scores"]["stability"] = float(each.mean())
        stable = stable if at else each.tolist()
    top = [[words[word] for word in row[:_SHOWN_WORDS]] for row in first["words"]]
    return list(
        map(TopicScores, first["ids"], top, first["coherence"], first["exclusivity"], stable)
    )


def _notes(trials: list[Trial], scores: Mapping[str, Any]) -> list[str]:
    trial, many = trials[0], len(trials) > 1
    notes = [
        (
            f"Mean ± standard deviation of {len(trials)} runs; the first"
            if many
            else "One run, which"
        )
        + f" fitted {len(trial.split.train):,} items and tested {len(trial.split.test):,}."
    ]
    if "log_likelihood" in scores:
        share = f"{HIDDEN_TAGS:.0%}" if trial.is_tags else "half"
        notes.append(
            f"Likelihood: per token, with {share} of the test items' {trial.mode!r} hidden."
        )
    if "tag_f1" in scores:
        notes.append(f"Tags: {SUGGESTED_TAGS} an item, from its other modes, by the model alone.")
    if "accuracy" in scores:
        notes.append("Accuracy: of a test item's likeliest label, from all its modes.")
    if any(name.startswith("ami_") for name in scores):
        notes.append("A tree's NMI and AMI are those of its best level; its topics are its leaves.")
    return notes
