"""The items as the updates see them: scaled regions and words, in batches of like length."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from topicgrove.data.collection import Collection
from topicgrove.data.modes import VectorMode
from topicgrove.numerics.arrays import Floats
from topicgrove.numerics.projection import Projection, fit_projection

MAX_COORDINATE = 1e4  # In standard deviations. It keeps the squares of a far outlier finite.
_COMPONENTS = 200
_WIDE = 32  # From here on, a `Projection` takes vectors for embeddings.
_BATCH_CELLS = 2**17  # Observations × topics, which stay in the processor's cache.
BATCH_ITEMS = 512


class Batch(NamedTuple):
    """An item's observations are the regions of each mode of vectors, and then its words."""

    rows: NDArray[np.intp]
    points: list[Floats]  # By mode of vectors: [item, region, coordinate]
    words: NDArray[np.int32]  # [item, position], numbered through all modes.
    times: Floats  # [item, observation]: 0 where it only fills a gap.
    leading: int  # So many first observations lend their topics to the rest; or 0.

    def spans(self) -> list[slice]:
        """Return where each mode of vectors, and then the words, lie among the observations."""
        ends = np.cumsum([0, *(points.shape[1] for points in self.points)]).tolist()
        return [slice(*pair) for pair in zip(ends, [*ends[1:], None], strict=True)]


def split_regions(mode: VectorMode) -> Floats:
    """Return a row for each region of each item."""
    return mode.vectors.reshape(-1, mode.vectors.shape[1] // mode.regions)


def fit_scaling(mode: VectorMode) -> Projection:
    """Standardise narrow vectors, and project embeddings onto their principal components."""
    regions = split_regions(mode)
    if regions.shape[1] < _WIDE:
        present = regions[regions.any(axis=1)].astype(np.float64)
        mean, spread = present.mean(axis=0), present.std(axis=0)
        spread = np.where(spread > 1e-6 * abs(mean), spread, abs(mean))
        scale = 1 / np.where(spread > 0, np.maximum(spread, 1e-30), 1)
        axes = np.diag(scale).astype(np.float32)
        return Projection(axes, (mean @ axes).astype(np.float32), None)
    projection = fit_projection(regions, _COMPONENTS)
    sample = regions[regions.any(axis=1)]
    spread = projection(sample[:: 1 + len(sample) // 20_000]).std(axis=0)
    unit = max(float(np.sqrt(np.mean(spread**2))), 1e-6)
    return Projection(
        projection.axes / np.float32(unit), projection.centre / np.float32(unit), None
    )


def batches(
    items: Collection, scalings: Mapping[str, Projection], led: bool, n_topics: int
) -> list[Batch]:
    """Cut the items into batches. With `led`, the first of `scalings` is the pivot. The data alone
    decide the batches."""
    modes = [items.vector_modes[name] for name in scalings]
    counts = hstack(
        [csr_array((len(items), 0), dtype=np.int32)]
        + [mode.counts for mode in items.token_modes.values()],
        format="csr",
    )
    lengths = np.diff(counts.indptr) + sum(mode.regions for mode in modes)
    has_pivot = modes[0].present if led else np.zeros(len(items), bool)
    result = []
    for leading in (False, True):
        waiting = np.flatnonzero(has_pivot == leading)
        waiting = waiting[np.argsort(-lengths[waiting], kind="stable")]
        while len(waiting):
            size = np.clip(_BATCH_CELLS // (n_topics * (lengths[waiting[0]] + 1)), 1, BATCH_ITEMS)
            rows, waiting = waiting[:size], waiting[size:]
            scaled = [
                _scaled(m.take(rows), s) for m, s in zip(modes, scalings.values(), strict=True)
            ]
            words, times = _padded(counts[rows])
            times = np.hstack([*(present for _, present in scaled), times], dtype=np.float32)
            points = [points for points, _ in scaled]
            result.append(Batch(rows, points, words, times, modes[0].regions if leading else 0))
    return result


def _scaled(mode: VectorMode, scaling: Projection) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the scaled regions, and which are present. An item lacks a region of zeros."""
    regions, shape = split_regions(mode), (len(mode), mode.regions)
    with np.errstate(over="ignore"):
        points = scaling(regions).clip(-MAX_COORDINATE, MAX_COORDINATE)
    return points.reshape(*shape, -1), np.asarray(regions.any(axis=1)).reshape(shape)


def _padded(counts: csr_array) -> tuple[NDArray[np.int32], Floats]:
    lengths = np.diff(counts.indptr)
    filled = np.arange(lengths.max()) < lengths[:, None]
    words, times = np.zeros(filled.shape, np.int32), np.zeros(filled.shape, np.float32)
    words[filled], times[filled] = counts.indices, counts.data
    return words, times
