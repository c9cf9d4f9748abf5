"""Suggest words and labels."""

from collections.abc import Iterable

import numpy as np

from topicgrove.answers.predictor import Predictor
from topicgrove.data.answers import Annotation, Classification
from topicgrove.data.collection import Collection
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.queries import query_words


def annotate(
    predictor: Predictor,
    items: Collection,
    mode: str,
    columns: np.ndarray,
    top: int,
    min_score: float,
    blend: bool,
) -> list[Annotation]:
    """Each item's likeliest among these words, less those that it has."""
    target, own = predictor.target(mode), items.token_modes[mode].counts[:, columns]
    found: dict[int, list[tuple[str, float]]] = {}
    for rows, grid in predictor.read(items, target, blend).grids(columns):
        grid[own[rows].nonzero()] = -1
        best = np.argsort(-grid, axis=1, kind="stable")[:, :top]
        scores = np.take_along_axis(grid, best, axis=1)
        for row, words, values in zip(rows, columns[best].tolist(), scores.tolist(), strict=True):
            pairs = zip(words, values, strict=True)
            found[row] = [
                (target.names[word], score) for word, score in pairs if score >= min_score
            ]
    informed = items.informed.tolist()
    return [Annotation(id, found[row], informed[row]) for row, id in enumerate(items.ids)]


def allowed_words(
    fitted: Collection,
    mode: str,
    only: Iterable[str] | str | None,
    skip: Iterable[str] | str | None,
) -> np.ndarray:
    """The positions of the words that may be suggested. A string is a list with commas."""
    tokens = fitted.token_modes[mode]
    positions = {word: position for position, word in enumerate(tokens.vocabulary)}

    def find(option: str, entries: Iterable[str] | str) -> list[int]:
        found = []
        for entry in map(str, entries.split(",") if isinstance(entries, str) else entries):
            known, unknown = query_words(entry, mode, tokens, fitted.options)
            if entry in positions or (len(known) == 1 and not unknown):
                found.append(positions[entry if entry in positions else known[0]])
            elif entry.strip():
                near = did_you_mean(entry.strip().lower(), positions)
                warn(
                    f"{option} has {entry.strip()!r}, which is no word of the mode {mode!r}.{near}"
                )
        return found

    allowed = np.full(len(positions), only is None)
    allowed[find("--only-tags", () if only is None else only)] = True
    allowed[find("--skip-tags", () if skip is None else skip)] = False
    if not allowed.any():
        raise InputError(
            f"--only-tags and --skip-tags leave no word of {mode!r}. Allow at least one."
        )
    return np.flatnonzero(allowed)


def check_labels(predictor: Predictor) -> None:
    if not any(label is not None for label in predictor.fitted.labels or ()):
        raise InputError(
            f"The fitted items of {predictor.fitted.source} had no labels, so there are no "
            "classes. Fit again with --label COL (in Python, `tg.read(…, label=COL)`)."
        )


def classify(predictor: Predictor, items: Collection, blend: bool) -> list[Classification]:
    target = predictor.target(None)
    chances = np.empty((len(items), len(target.names)))
    for rows, grid in predictor.read(items, target, blend).grids(np.arange(len(target.names))):
        chances[rows] = grid + 1e-12
    if target.is_exclusive:
        chances /= chances.sum(axis=1, keepdims=True)
    chances = np.minimum(chances, 1)
    results = []
    for id, row, informed in zip(items.ids, chances, items.informed.tolist(), strict=True):
        ranked = {target.names[i]: float(row[i]) for i in np.argsort(-row, kind="stable")}
        results.append(Classification(id, next(iter(ranked)), ranked, informed))
    return results
