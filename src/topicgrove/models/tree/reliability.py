"""How much a mode of words can be trusted, judged without labels."""

import numpy as np
from scipy.sparse import csr_array

from topicgrove.numerics.nearest import largest
from topicgrove.numerics.projection import Points, fit_projection, weighted_rows

_ITEMS, _QUERIES, _FEWEST_ITEMS = 3000, 1000, 100
_NEIGHBOURS = 20
_HIDDEN_EVERY = 4
_LEAST = 0.1


def reliability(counts: csr_array, others: Points, width: int, seed: int) -> float:
    """Return a weight of at most 1 for a mode of words, beside the items' `others` coordinates.

    A quarter of each item's words are hidden, and its neighbours predict them. Where neighbours by
    its remaining words do worse than neighbours by the other modes, these words are mostly noise
    or say nothing new, and the weight is that ratio. Too few items prove nothing.
    """
    random = np.random.default_rng(seed)
    rows = random.permutation(np.flatnonzero((np.diff(counts.indptr) > 1) & others.any(axis=1)))
    if len(rows) < _FEWEST_ITEMS:
        return 1.0
    counts = counts[rows[:_ITEMS]]
    seen, hidden = _split(counts, random)
    projection = fit_projection(seen, width, seed)
    asked, known = (csr_array(weighted_rows(part, projection.idf)) for part in (hidden, counts))
    # Neighbours' hidden words alone give a noisy figure. All their words give a steady one, which
    # is unfair to this mode, since it finds neighbours that lack the query's hidden words.
    shared = (asked[:_QUERIES] @ (2 * asked + known).T).toarray()
    np.fill_diagonal(shared, 0)
    shared -= shared.mean(axis=1, keepdims=True)
    own, theirs = (
        _among_neighbours(shared, points)
        for points in (projection.directions(seen), others[rows[:_ITEMS]])
    )
    return float(np.clip(own / theirs, _LEAST, 1)) if theirs > 0 else 1.0


def _split(counts: csr_array, random: np.random.Generator) -> tuple[csr_array, csr_array]:
    owners = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    ranks = np.lexsort((random.random(counts.nnz), owners)).argsort() - counts.indptr[owners]
    seen = counts.copy()
    seen.data[ranks % _HIDDEN_EVERY == 0] = 0
    seen.eliminate_zeros()
    return seen, counts - seen


def _among_neighbours(values: Points, points: Points) -> float:
    """Return the mean of queries × items over each query's nearest items. They are the first."""
    cosines = points[: len(values)] @ points.T
    np.fill_diagonal(cosines, -np.inf)
    return float(np.take_along_axis(values, largest(cosines, _NEIGHBOURS)[0], axis=1).mean())
