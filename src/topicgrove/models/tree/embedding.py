"""A few coordinates per item from all its modes, for the start of the sampler alone."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array
from sklearn.preprocessing import normalize

from topicgrove.data.modes import Mode, VectorMode
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import Points, fit_projection
from topicgrove.training.executor import Executor

_NEIGHBOURS = 10
_EMBEDDING_WIDTH, _WHITENING = 128, 0.3
_REFERENCE_ITEMS = 10_000  # Neighbours are sought among this many, which keeps the search linear.


def embed(modes: Sequence[Mode], seed: int, executor: Executor) -> list[Points]:
    """Return one block of coordinates per view. Visual words and vectors together are one view,
    which weighs as much as all the modes of words.

    Where an item lacks a view, it takes the mean of the items that resemble it in the others:
    with zeros, the first split of the tree would be tagged against untagged.
    """
    width = int(np.clip(1.7 * len(modes[0]) ** 0.5, 8, 128))
    reduced = executor.map(lambda mode: _reduced(mode, width, seed), modes)
    pairs, trust = list(zip(modes, reduced, strict=True)), _trust_in_words(modes)
    words = [points for mode, points in pairs if mode.readable]
    views = [points / len(words) ** 0.5 for points in words]
    if others := [points for mode, points in pairs if not mode.readable]:
        pictures = normalize(np.hstack(others))
        views.append(_lean_toward(pictures, np.hstack(views), trust) if views else pictures)
    random = np.random.default_rng(seed)
    filled = [_filled(view, views[:i] + views[i + 1 :], random) for i, view in enumerate(views)]
    return [trust * view for view in filled[: len(words)]] + filled[len(words) :]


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


def _reduced(mode: Mode, width: int, seed: int) -> Points:
    """Return a mode's principal directions. An embedding keeps more of them, and is partly
    whitened, since its small components still tell subjects apart."""
    if not _is_embedding(mode):
        return fit_projection(mode.rows, width, seed).directions(mode.rows)
    points = fit_projection(mode.rows, _EMBEDDING_WIDTH, seed).directions(mode.rows)
    spreads = points.std(axis=0)
    return normalize(points / (spreads + 1e-3 * spreads.max() + 1e-30) ** _WHITENING)


def smooth(points: Points, steps: int = 6) -> Points:
    """Diffuse the points over their neighbour graph, which draws groups together."""
    n = len(points)
    k = min(_NEIGHBOURS, n // 30)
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
