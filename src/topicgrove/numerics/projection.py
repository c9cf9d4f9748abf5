"""Principal components that can be kept, and applied to later rows."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from topicgrove.numerics.blocks import has_values

Points = NDArray[np.float32]
Rows: TypeAlias = csr_array | Points  # Counts or vectors. A row of zeros lacks the mode.

_SAMPLE_ROWS = 20_000
_ANGULAR_WIDTH = 32  # Vectors this wide are taken for embeddings, whose length means little.


class Projection(NamedTuple):
    axes: Points  # [column, component]
    centre: Points  # [component]
    idf: Points | None  # [column], for counts.

    def __call__(self, rows: Rows) -> Points:
        """Return centred coordinates; zeros for an absent row."""
        points = weighted_rows(rows, self.idf) @ self.axes - self.centre
        points[~is_present(rows)] = 0
        return points.astype(np.float32)

    def to_state(self) -> dict[str, Points]:
        """Return what a file keeps of a projection of vectors, which has no idf."""
        return {"axes": self.axes, "centre": self.centre}

    def directions(self, rows: Rows) -> Points:
        """Return the centred coordinates at unit length."""
        points = self(rows)
        points[np.linalg.norm(points, axis=1) < 1e-5] = 0  # Rounding alone gives no direction.
        return unit_rows(points)


def unit_rows(rows: Any) -> Any:
    """Scale dense or sparse rows to length 1, and leave zeros as they are.

    The result is that of scikit-learn's `normalize`, whose import takes longer than a query.
    """
    if isinstance(rows, np.ndarray):
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        return rows / np.where(lengths < 10 * np.finfo(rows.dtype).eps, 1, lengths)[:, None]
    rows, owners = rows.copy(), np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    lengths = np.sqrt(np.bincount(owners, np.square(rows.data)))
    rows.data /= np.where(lengths == 0, 1, lengths)[owners]
    return rows


def is_present(rows: Rows) -> NDArray[np.bool_]:
    return np.diff(rows.indptr) > 0 if isinstance(rows, csr_array) else has_values(rows)


def fit_projection(rows: Rows, width: int, seed: int = 0) -> Projection:
    """Fit at most `width` components; for counts, by latent semantic analysis of √count × idf."""
    from sklearn.utils.extmath import randomized_svd

    present = np.flatnonzero(is_present(rows))
    idf = None
    if isinstance(rows, csr_array):
        items_with = np.bincount(rows.indices, minlength=rows.shape[1])
        idf = (1 + np.log((1 + len(present)) / (1 + items_with))).astype(np.float32)
    if not len(present):
        return Projection(np.zeros((rows.shape[1], 1), np.float32), np.zeros(1, np.float32), idf)
    sample = weighted_rows(rows[present[:: 1 + len(present) // _SAMPLE_ROWS]], idf)
    mean, unit = sample.mean(axis=0), 1.0
    if idf is None:
        sample = sample - mean
        unit = float(np.abs(sample).max()) or 1.0  # Any scale of vectors gives the same points.
        sample = (sample / unit).astype(np.float32)
    *_, axes = randomized_svd(sample, min(width, *sample.shape), n_iter=3, random_state=seed)
    axes = (axes.T / max(unit, 1e-30)).astype(np.float32)
    return Projection(axes, (mean @ axes).astype(np.float32), idf)


def weighted_rows(rows: Rows, idf: Points | None) -> Rows:
    """Return counts as √count × idf. Those rows, and embeddings, get the length 1."""
    if isinstance(rows, csr_array):
        return unit_rows(rows.astype(np.float32).sqrt() @ diags_array(idf))
    wide = rows.astype(np.float32 if rows.dtype == np.float16 else np.float64)  # For the squares.
    return unit_rows(wide) if rows.shape[1] >= _ANGULAR_WIDTH else wide
