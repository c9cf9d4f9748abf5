"""Draw a subset that is balanced over the topics, and diverse within them."""

from collections.abc import Iterator
from heapq import merge
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.findings import SampledItem
from topicgrove.errors import InputError
from topicgrove.models import checks
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.projection import Points, unit_rows
from topicgrove.queries.index import Index
from topicgrove.queries.space import Space
from topicgrove.storage.tables import Results

_BANDWIDTH = 0.35  # Of the cosine distance between two unlike items.
_WORDS_WEIGHT = 0.7
_SAME_LEAF = 0.05  # What a chosen item adds to the density of its whole leaf.
_LEAST_POOL = 50_000
_LARGEST_BLOCK = 2000  # Items. More siblings are dealt into several blocks.


def sample(index: Index, size: int, seed: int) -> Results[SampledItem]:
    """Keep taking the item around which the chosen ones are least dense.

    Density is measured among sibling leaves, so every such family gets its first item before any
    gets its second, and a varied one then gets more than a uniform one. Of a group of duplicates,
    only the keeper can be chosen.
    """
    items, taxonomy = index.items, index.taxonomy
    size = checks.whole("size (--size)", size, 1, 10**12)
    random = np.random.default_rng(checks.whole("random_state (--seed)", seed, 0, 2**32 - 1))
    leaves = taxonomy.leaves
    if index.is_large:  # Each leaf offers the same number of items, or all that it has.
        pool = taxonomy.even_sample(
            0, _quota(np.bincount(leaves) * index.outline.shown[: leaves.max() + 1], size)
        )
        items, leaves = items.take(pool), leaves[pool]
    is_spare = index.predictor.duplicates.find(items, opens_all=True).groups().are_spare()
    rows = random.permutation(np.flatnonzero(index.outline.shown[leaves] & ~is_spare))
    if size > len(rows):
        raise InputError(
            f"--size is {size:,}, but {items.source} has only {len(rows):,} items that are neither "
            "duplicates nor hidden. Give a smaller size."
        )
    points = _points(items, index.predictor.space, random)
    parents = taxonomy.parents[leaves[rows]]
    families = np.where(parents > 0, parents, leaves[rows])
    by_family = np.argsort(families, kind="stable")
    queues = []
    for family in np.split(rows[by_family], np.flatnonzero(np.diff(families[by_family])) + 1):
        blocks = np.array_split(family, 1 + len(family) // _LARGEST_BLOCK)
        queues += [
            _in_turn(block, points[block], leaves[block], len(blocks), random) for block in blocks
        ]
    with one_thread():
        chosen = [row for *_, row in islice(merge(*queues), size)]
    return Results(SampledItem(items.ids[row], int(leaves[row])) for row in chosen)


def _quota(sizes: NDArray[np.intp], size: int) -> int:
    """Return how many items each leaf has to offer, for a pool of a few times the `size`."""
    quota = 1
    while np.minimum(sizes, quota).sum() < min(max(3 * size, _LEAST_POOL), sizes.sum()):
        quota += 1 + quota // 4
    return quota


def _points(items: Collection, space: Space, random: np.random.Generator) -> Points:
    """Return coordinates in which half a squared distance is in units of the bandwidth.

    Vectors are not centred, since that would make a subject look varied if it is most of the items.
    """
    parts = [unit_rows(mode.vectors) for mode in items.vector_modes.values()]
    if items.token_modes:
        parts.append(_WORDS_WEIGHT * space.points(items, list(items.token_modes)))
    points = unit_rows(np.hstack(parts))
    some = points[random.permutation(len(points))[:500]]
    return points / np.sqrt(_BANDWIDTH * np.quantile(1 - some @ some.T, 0.9).clip(1e-4))


def _in_turn(
    rows: NDArray[np.intp],
    points: Points,
    leaves: NDArray[np.int32],
    weight: int,
    random: np.random.Generator,
) -> Iterator[tuple[float, float, int]]:
    """Yield the rows by rising density, each after that density and a number that breaks ties.

    The first is a typical item. Those without any mode come last.
    """
    density = np.where(points.any(axis=1), 0, 1e6)
    typicality = unit_rows(points) @ unit_rows(points).mean(axis=0)
    at = int((typicality + random.normal(0, 0.03, len(rows)) - density).argmax())
    for _ in rows:
        yield weight * float(density[at]), random.random(), int(rows[at])
        density += np.exp(points @ points[at] - points[at] @ points[at]) + _SAME_LEAF * (
            leaves == leaves[at]
        )
        density[at] = np.inf
        at = int(density.argmin())
