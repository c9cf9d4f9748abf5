"""A few coordinates per item from all its modes, for the start of the sampler alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, eye_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from topicgrove.data.modes import TokenMode
from topicgrove.training.executor import Executor

Points = NDArray[np.float32]

_NEIGHBOURS = 10
_REFERENCE_ITEMS = 10_000  # Neighbours are sought among this many, which keeps the search linear.


def embed(modes: Sequence[TokenMode], seed: int, executor: Executor) -> list[Points]:
    """One block of coordinates per view. The pictures' modes together are one view.

    Where an item lacks a view, it takes the mean of the items that resemble it in the others:
    with zeros, the first split of the tree would be tagged against untagged.
    """
    width = int(np.clip(1.7 * len(modes[0]) ** 0.5, 8, 128))
    reduced = executor.map(lambda mode: _reduce(mode.counts, width, seed), modes)
    pairs = list(zip(modes, reduced, strict=True))
    views = [points for mode, points in pairs if mode.kind != "visual"]
    if visual := [points for mode, points in pairs if mode.kind == "visual"]:
        pictures = normalize(np.hstack(visual))
        views.append(_lean_toward(pictures, np.hstack(views)) if views else pictures)
    random = np.random.default_rng(seed)
    return [_filled(view, views[:i] + views[i + 1 :], random) for i, view in enumerate(views)]


def smooth(points: Points, steps: int = 6) -> Points:
    """Diffuse the points over their neighbour graph, which draws groups together."""
    n = len(points)
    k = min(_NEIGHBOURS, n // 30)
    if k < 2:
        return points
    nearest, _ = _nearest(points, points, k + 1)
    graph = csr_array(
        (np.ones(nearest.size, np.float32), nearest.ravel(), np.arange(n + 1) * (k + 1)), (n, n)
    )
    walk = normalize(graph + graph.T - eye_array(n, dtype=np.float32) * graph.diagonal(), "l1")
    for _ in range(steps):
        points = walk @ points
    return normalize(points)


def _reduce(counts: csr_array, width: int, seed: int) -> Points:
    """Latent semantic analysis of root counts × idf, centred, at unit length; zeros if absent."""
    present = np.diff(counts.indptr) > 0
    items_with = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = 1 + np.log((1 + present.sum()) / (1 + items_with))
    weighted = normalize(counts.astype(np.float32).sqrt() @ diags_array(idf.astype(np.float32)))
    *_, axes = randomized_svd(weighted, min(width, *counts.shape), n_iter=3, random_state=seed)
    points = weighted @ axes.T
    if present.any():
        points[present] -= points[present].mean(axis=0)
    points[np.linalg.norm(points, axis=1) < 1e-5] = 0  # Rounding alone gives no direction.
    return normalize(points)


def _lean_toward(pictures: Points, words: Points) -> Points:
    """Give half the pictures' weight to their ridge regression on the words: the look that has
    a meaning."""
    both = pictures.any(axis=1) & words.any(axis=1)
    if not both.any():
        return pictures
    gram = pictures[both].T @ pictures[both]
    gram += np.trace(gram) / len(gram) * np.eye(len(gram), dtype=np.float32)
    expected = pictures @ np.linalg.solve(gram, pictures[both].T @ words[both])
    return normalize(np.hstack([pictures, normalize(expected)]))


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
    nearest, similarity = _nearest(clues[wanted], clues[known], min(_NEIGHBOURS, len(known)))
    weights = normalize(np.exp((similarity - similarity.max(axis=1, keepdims=True)) / 0.05), "l1")
    view = view.copy()
    for rank in range(nearest.shape[1]):
        view[wanted] += weights[:, [rank]] * view[known[nearest[:, rank]]]
    return view


def _nearest(queries: Points, points: Points, k: int) -> tuple[NDArray[np.intp], Points]:
    """Each query's k points of greatest dot product, in no order, and those products."""
    found, products = [], []
    for first in range(0, len(queries), 512):
        block = queries[first : first + 512] @ points.T
        found.append(np.argpartition(block, -k, axis=1)[:, -k:].copy())
        products.append(np.take_along_axis(block, found[-1], axis=1))
    return np.vstack(found), np.vstack(products)
