"""Places for the topics of a graph: the same on every run and in every epoch."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from topicgrove.data.relations import RelatedTopic

_CELL = (150, 72)  # Pixels for a node and its name.
_CELLS_PER_TOPIC, _STEPS = 1.7, 60


def graph_layout(topics: list[RelatedTopic]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The x and y of each id, and the size of the whole. Topics that go together are near, and each
    has a cell of a staggered grid to itself, so that no names overlap."""
    across = math.ceil(math.sqrt(len(topics) * _CELLS_PER_TOPIC * 0.7))
    down = math.ceil(len(topics) * _CELLS_PER_TOPIC / across)
    rows, columns = np.divmod(np.arange(across * down), across)
    cells = np.column_stack([columns + rows % 2 / 2, rows]) * _CELL
    points = _embed(_distances(topics))
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    _, taken = linear_sum_assignment(cdist(points * cells.max(axis=0), cells, "sqeuclidean"))
    places = cells[taken] - cells[taken].min(axis=0)
    by_id = np.zeros((max(topic.id for topic in topics) + 1, 2))
    by_id[[topic.id for topic in topics]] = places + np.divide(_CELL, 2)
    return by_id, places.max(axis=0) + _CELL + (0, 12)


def _distances(topics: list[RelatedTopic]) -> NDArray[np.float64]:
    """Along the positive links, the strong ones being short."""
    pull = np.zeros((len(topics), len(topics)))
    positions = {topic.id: at for at, topic in enumerate(topics)}
    for topic in topics:
        weighted = [(1.0, topic.links), *((1 / len(topic.trend), m.links) for m in topic.trend)]
        for weight, links in weighted:
            for other, value in links:
                pull[positions[topic.id], positions[other]] += weight * max(value, 0)
    lengths = np.where(pull > 0, 1 / (0.25 + pull / (pull.max() or 1)), 0)
    paths = shortest_path(lengths, directed=False)
    return np.minimum(paths, paths[np.isfinite(paths)].max() + 1)


def _embed(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Stress majorisation, from classical scaling with a nudge that parts equal topics."""
    size = len(distances)
    centred = distances**2 - (distances**2).mean(axis=0)
    values, vectors = np.linalg.eigh((centred.mean(axis=1, keepdims=True) - centred) / 2)
    angles = np.arange(size) * 2.4
    points = 0.05 * np.column_stack([np.cos(angles), np.sin(angles)])
    points[:, :size] += (vectors * np.sqrt(np.abs(values)))[:, ::-1][:, :2]
    for _ in range(_STEPS):
        ratios = distances / np.maximum(cdist(points, points), 1e-9)
        points = (ratios.sum(axis=1, keepdims=True) * points - ratios @ points) / size
    return points
