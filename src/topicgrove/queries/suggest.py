"""Suggest words and labels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from topicgrove.data.answers import Annotation, Classification
from topicgrove.data.collection import Collection
from topicgrove.data.modes import map_words
from topicgrove.data.own_tags import all_tags
from topicgrove.errors import InputError
from topicgrove.features.concepts.zero_shot import concept_log_odds, explain_away
from topicgrove.features.queries import singular
from topicgrove.models.targets import Positions
from topicgrove.queries.calibration import Grid
from topicgrove.queries.candidates import Candidates
from topicgrove.queries.predictor import Predictor

_GRID_CELLS = 2_000_000


def annotate(
    predictor: Predictor,
    items: Collection,
    candidates: Candidates,
    top: int,
    min_score: float,
    blend: bool,
) -> list[Annotation]:
    """Return each item's likeliest candidates, less those that it has."""
    own, words = _own(items, candidates), candidates.words
    found: dict[int, list[tuple[str, float]]] = {}
    positions = {column: at for at, column in enumerate(candidates.learned.values())}
    for rows, grid in _grids(predictor, items, candidates, blend):
        grid[own[rows].nonzero()] = -1
        for column in positions.keys() & candidates.barred.keys():
            grid[candidates.barred[column][rows], positions[column]] = -1
        best = np.argsort(-grid, axis=1, kind="stable")[:, :top]
        scores = np.take_along_axis(grid, best, axis=1)
        for row, columns, values in zip(rows, best.tolist(), scores.tolist(), strict=True):
            pairs = zip(columns, values, strict=True)
            found[row] = [(words[column], score) for column, score in pairs if score >= min_score]
    informed = items.informed.tolist()
    return [Annotation(id, found[row], informed[row]) for row, id in enumerate(items.ids)]


def _grids(
    predictor: Predictor, items: Collection, candidates: Candidates, blend: bool
) -> Iterator[tuple[Positions, Grid]]:
    """Yield some items at a time, with a score for each candidate, or -1 where there is none."""
    learned = iter([(np.arange(len(items)), np.empty((len(items), 0), np.float32))])
    if candidates.mode is not None and candidates.learned:
        reading = predictor.read(items, predictor.target(candidates.mode), blend)
        learned = reading.grids(np.array(list(candidates.learned.values())))
    if candidates.scorer is None or not (candidates.unseen or candidates.concepts):
        yield from learned
        return
    vectors = items.vector_modes[candidates.scorer.mode].vectors
    score_unseen = candidates.scorer.scorer(candidates.unseen) if candidates.unseen else None
    step, concepts = 1 + _GRID_CELLS // len(candidates.words), list(candidates.concepts.values())
    for rows, grid in learned:
        for part in (slice(first, first + step) for first in range(0, len(rows), step)):
            pictures = vectors[rows[part]]
            scores = [score_unseen(pictures)] if score_unseen else []
            if concepts:
                scores.append(expit(explain_away(concept_log_odds(pictures))[:, concepts]))
            zero_shot = np.where(pictures.any(axis=1, keepdims=True), np.hstack(scores), -1)
            yield rows[part], np.hstack([grid[part], zero_shot])


def _own(items: Collection, candidates: Candidates) -> csr_array:
    """Return items × candidates, which is not zero where the item has the word already."""
    learned = csr_array((len(items), 0), dtype=np.int32)
    if candidates.mode is not None:
        columns = np.array(list(candidates.learned.values()), np.intp)
        mode = all_tags(items).get(candidates.mode, items.token_modes[candidates.mode])
        learned = mode.counts[:, columns]
    if not (others := candidates.words[learned.shape[1] :]):
        return learned
    own = csr_array((len(items), len(others)), dtype=np.int32)
    for mode in all_tags(items).values():
        singulars = [singular(word) for word in others]
        positions = {word: at for at, word in enumerate(dict.fromkeys(singulars))}
        tags = replace(mode, vocabulary=tuple(map(singular, mode.vocabulary)))
        own += map_words(tags, tuple(positions))[:, [positions[word] for word in singulars]]
    return hstack([learned, own], format="csr")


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
