"""The index of neighbours against exact search, on mixtures of Corel5k's DINOv2 vectors."""

import time

import numpy as np
from common import parser
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.ivf import InvertedFile, assign_cells
from topicgrove.numerics.projection import fit_projection
from topicgrove.queries.neighbours import find_neighbours

QUERIES = 1000


def mixtures(photos: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each is one photo, some of another, and noise."""
    first, second = random.integers(len(photos), size=(2, count))
    noise = random.standard_normal((count, photos.shape[1]), np.float32)
    return normalize(photos[first] + 0.6 * photos[second] + 0.02 * noise)


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--items", type=int, default=100_000)
    options, random = arguments.parse_args(), np.random.default_rng(0)
    vectors = np.load(options.data / "images/corel5k/dinov2-small.npy").astype(np.float32)
    photos = random.permutation(fit_projection(vectors, 256).directions(vectors))
    points = mixtures(photos[QUERIES:], options.items, random)
    usable, barred = np.ones(len(points), bool), csr_array((QUERIES, len(points)), dtype=bool)
    cells, seconds = timed(assign_cells, points)
    index = InvertedFile(points, cells)
    print(f"{len(points):,} items: the index takes {seconds:.1f} s of CPU to build")
    asked = {"mixtures": mixtures(photos[QUERIES:], QUERIES, random), "unseen": photos[:QUERIES]}
    for name, queries in asked.items():
        exact, slow = timed(find_neighbours, queries, points, usable, barred)
        found, quick = timed(find_neighbours, queries, points, usable, barred, index)
        kept = exact.votes.copy() * (found.votes.copy() > 0)
        print(
            f"{name}: precision {kept.count_nonzero() / found.votes.count_nonzero():.3f}, "
            f"share of the exact vote {kept.sum() / QUERIES:.3f}, "
            f"{1000 * quick / QUERIES:.2f} ms a query against {1000 * slow / QUERIES:.2f} ms"
        )

    copies = normalize(points[:QUERIES] + 0.02 * random.standard_normal(points[:QUERIES].shape))
    found = index.search(copies.astype(np.float32), 32)
    hits = sum((near == rows[:, None]).any(axis=1).sum() for rows, near, _ in found)
    print(f"near copies: {hits / QUERIES:.3f} are found")


if __name__ == "__main__":
    with one_thread():
        main()
