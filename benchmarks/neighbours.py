"""The graph of neighbours against exact search, on mixtures of Corel5k's DINOv2 vectors."""

import time

import numpy as np
from common import parser
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from topicgrove.answers.neighbours import find_neighbours
from topicgrove.numerics.blas import one_thread
from topicgrove.numerics.graph import Graph
from topicgrove.numerics.projection import fit_projection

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
    graph, seconds = timed(Graph, points)
    print(f"{len(points):,} items: the graph takes {seconds:.1f} s of CPU to build")
    asked = {"mixtures": mixtures(photos[QUERIES:], QUERIES, random), "unseen": photos[:QUERIES]}
    for name, queries in asked.items():
        exact, slow = timed(find_neighbours, queries, points, usable, barred)
        found, quick = timed(find_neighbours, queries, points, usable, barred, graph)
        kept = exact.votes * (found.votes > 0)
        print(
            f"{name}: recall {kept.count_nonzero() / exact.votes.count_nonzero():.3f}, "
            f"share of the exact vote {kept.sum() / QUERIES:.3f}, "
            f"{1000 * quick / QUERIES:.2f} ms a query against {1000 * slow / QUERIES:.2f} ms"
        )

    copies = normalize(points[:QUERIES] + 0.02 * random.standard_normal(points[:QUERIES].shape))
    near = np.vstack([rows for _, rows, _ in graph.search(copies.astype(np.float32), 32)])
    print(f"near copies: {(near == np.arange(QUERIES)[:, None]).any(axis=1).mean():.3f} are found")


if __name__ == "__main__":
    with one_thread():
        main()
