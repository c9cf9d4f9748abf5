"""A few coordinates per item from all its modes, for the start of the sampler alone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn.preprocessing import normalize

from topicgrove.data.modes import Mode, TokenMode, VectorMode
from topicgrove.models.tree.gaussian import MAX_COMPONENTS
from topicgrove.models.tree.reliability import reliability
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import Points, Projection, fit_projection
from topicgrove.training.executor import Executor

_NEIGHBOURS, _GRAPH_NEIGHBOURS = 10, 15
_EMBEDDING_WIDTH, _WHITENING = MAX_COMPONENTS, 0.3
_WHITENED_ITEMS = (1000, 3000)  # From none to all of that power.
_LONG_BAG = 40  # Tokens an item.
_REFERENCE_ITEMS = 10_000  # Neighbours are sought among this many, which keeps the search linear.


class Embedding(NamedTuple):
    views: list[Points]  # One block of coordinates for each view.
    reliabilities: dict[str, float]  # Of each mode of words.
    projections: dict[str, Projection]  # Of each embedding.


def embed(modes: Mapping[str, Mode], seed: int, executor: Executor) -> Embedding:
    """Make a view of each mode of words, and one of the visual words and vectors together, which
    weighs as much as all reliable words.

    Where an item lacks a view, it takes the mean of the items that resemble it in the others:
    with zeros, the first split of the tree would be tagged against untagged.
    """
    each = list(modes.values())
    width = int(np.clip(1.7 * len(each[0]) ** 0.5, 8, 128))

    def project(mode: Mode) -> Projection:
        return fit_projection(mode.rows, _EMBEDDING_WIDTH if _is_embedding(mode) else width, seed)

    projections = dict(zip(modes, executor.map(project, each), strict=True))
    points = executor.map(lambda name: _reduced(modes[name], projections[name]), list(modes))
    reduced = dict(zip(modes, points, strict=True))
    words = [name for name, mode in modes.items() if mode.readable]

    def judge(name: str) -> float:
        rest = [points for other, points in reduced.items() if other != name]
        counts = modes[name].rows
        return reliability(counts, normalize(np.hstack(rest)), width, seed) if rest else 1.0

    weights, trust = list(executor.map(judge, words)), _trust_in_words(each)
    views = [reduced[name] / len(words) ** 0.5 for name in words]
    if others := [reduced[name] for name in modes if name not in words]:
        pictures = normalize(np.hstack(others))
        lean = trust * max(weights, default=0)
        views.append(_lean_toward(pictures, np.hstack(views), lean) if views else pictures)
    else:
        weights = [weight / max(weights) for weight in weights]
    random = np.random.default_rng(seed)
    filled = [_filled(view, views[:i] + views[i + 1 :], random) for i, view in enumerate(views)]
    filled[: len(words)] = [trust * w * view for w, view in zip(weights, filled, strict=False)]
    kept = {name: projections[name] for name, mode in modes.items() if _is_embedding(mode)}
    return Embedding(filled, dict(zip(words, weights, strict=True)), kept)


def _trust_in_words(modes: Sequence[Mode]) -> float:
    """Return 1, or less where under half of the items have words and an embedding is at hand.

    The other items borrow the words of their neighbours, so a few keywords would otherwise count
    as much as all the pictures.
    """
    with_words = [mode.present for mode in modes if mode.readable]
    if not with_words or not any(map(_is_embedding, modes)):
        return 1.0
    return min(1.0, 2 * float(np.any(with_words, axis=0).mean()))


def _is_embedding(mode: Mode) -> bool:
    return isinstance(mode, VectorMode) and mode.vectors.shape[1] >= _EMBEDDING_WIDTH


def _reduced(mode: Mode, projection: Projection) -> Points:
    """Return a mode's principal directions.

    An embedding and a long bag of tokens are partly whitened, since their small components still
    tell subjects apart. Among few items those components are mostly noise.
    """
    points = projection.directions(mode.rows)
    is_long = isinstance(mode, TokenMode) and mode.counts.sum() > _LONG_BAG * mode.present.sum()
    if not (is_long or _is_embedding(mode)):
        return points
    spreads, power = (
        points.std(axis=0),
        float(np.interp(len(mode), _WHITENED_ITEMS, (0, _WHITENING))),
    )
    return normalize(points / (spreads + 1e-3 * spreads.max() + 1e-30) ** power)


def smooth(points: Points, steps: int = 6) -> Points:
    """Diffuse the points over their neighbour graph, which draws groups together."""
    n = len(points)
    k = min(_GRAPH_NEIGHBOURS, n // 30)
    if k < 2:
        return points
    nearest, _ = nearest_points(points, points, k + 1)
    graph = csr_array(
        (np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(n + 1) * (k + 1)), (n, n)
    )
    walk = normalize(graph + graph.T - eye_array(n, dtype=np.float32) * graph.diagonal(), "l1")
    for _ in range(steps):
        points = walk @ points
    return normalize(points)


def _lean_toward(pictures: Points, words: Points, trust: float) -> Points:
    """Give up to half the pictures' weight to their ridge regression on the words: the look that
    has a meaning."""
    both = pictures.any(axis=1) & words.any(axis=1)
    if not both.any():
        return pictures
    gram = pictures[both].T @ pictures[both]
    gram += np.trace(gram) / len(gram) * np.eye(len(gram), dtype=np.float32)
    expected = pictures @ np.linalg.solve(gram, pictures[both].T @ words[both])
    return normalize(np.hstack([pictures, trust * normalize(expected)]))


def _filled(view: Points, others: list[Points], random: np.random.Generator) -> Points:
    present = view.any(axis=1)
    if not others or present.all():
        return view
    clues = normalize(np.hstack(others))
    has_clues = clues.any(axis=1)
    known, wanted = np.flatnonzero(present & has_clues), np.flatnonzero(~present & has_clues)
    if not len(known) or not len(wanted):
        return view
    known = random.permutation(known)[:_REFERENCE_ITEMS]
    nearest, similarity = nearest_points(clues[wanted], clues[known], min(_NEIGHBOURS, len(known)))
    weights = normalize(np.exp((similarity - similarity.max(axis=1, keepdims=True)) / 0.05), "l1")
    view = view.copy()
    for rank in range(nearest.shape[1]):
        view[wanted] += weights[:, [rank]] * view[known[nearest[:, rank]]]
    return view
