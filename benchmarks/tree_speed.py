"""hLDA sweeps against tomotopy's at about as many nodes, and two threads against one.

Needs the `benchmarks` extra and an otherwise idle machine. The two sides take turns, since a
shared machine's speed drifts.
"""

from itertools import pairwise
from statistics import median
from time import perf_counter

import numpy as np
import tomotopy
from common import featurised, parser, report, training_photos
from scipy.sparse import csr_array, hstack

import topicgrove as tg

SWEEPS = 12


def read_ldac(path) -> csr_array:
    cells = [
        (row, *map(int, pair.split(":")))
        for row, line in enumerate(path.read_text().splitlines())
        for pair in line.split()[1:]
    ]
    rows, words, counts = np.array(cells).T
    return csr_array((counts, (rows, words)))


def our_sweep(model, X, **settings) -> tuple[float, float]:
    """The median seconds and nodes of a sweep of one chain."""
    history = model(n_chains=1, max_iter=SWEEPS, tol=0, **settings).fit(X).history_
    return median(s["seconds"] for s in history), median(s["nodes"] for s in history)


def grown_peer(counts: csr_array, nodes: int, seed: int) -> tomotopy.HLDAModel:
    """tomotopy's hLDA with the γ that brings it nearest to so many nodes."""
    rows = pairwise(counts.indptr)
    tokens = (np.repeat(counts.indices[a:b], counts.data[a:b]) for a, b in rows)
    documents = [words.astype(str).tolist() for words in tokens]
    low, high, tried = -6.0, 1.0, []
    for _ in range(7):
        exponent = (low + high) / 2
        peer = tomotopy.HLDAModel(depth=4, alpha=0.1, eta=0.1, gamma=10**exponent, seed=seed)
        for document in documents:
            peer.add_doc(document)
        peer.train(8, workers=1)
        tried.append(peer)
        if abs(peer.live_k / nodes - 1) < 0.15:
            break
        low, high = (exponent, high) if peer.live_k < nodes else (low, exponent)
    return min(tried, key=lambda peer: abs(peer.live_k - nodes))


def against_peer(counts: csr_array, nodes: int, seed: int) -> dict[str, float]:
    peer, detail = grown_peer(counts, nodes, seed), 1.0
    for _ in range(3):
        ours = our_sweep(tg.HLDA, counts, n_jobs=1, detail=detail, random_state=seed)
        if 0.97 < ours[1] / peer.live_k < 1.1:
            break
        detail *= 1.03 * peer.live_k / ours[1]
    turns = []
    for _ in range(3):
        ours = our_sweep(tg.HLDA, counts, n_jobs=1, detail=detail, random_state=seed)
        began = perf_counter()
        peer.train(3, workers=1)
        turns.append((*ours, (perf_counter() - began) / 3, peer.live_k))
    seconds, our_nodes, peer_seconds, peer_nodes = np.median(turns, axis=0)
    return {
        "our nodes": our_nodes,
        "tomotopy's nodes": peer_nodes,
        "our seconds a sweep": seconds,
        "sweeps a second over tomotopy's": peer_seconds / seconds,
    }


def two_threads(items: tg.Collection, seed: int) -> float:
    turns = [
        [our_sweep(tg.HSymCorrLDA, items, n_jobs=n, random_state=seed)[0] for n in (1, 2)]
        for _ in range(3)
    ]
    return median(one / two for one, two in turns)


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    seeds = range(options.seeds)
    corel = featurised(training_photos(options.data, "corel5k"), 0)
    visual_and_tags = hstack([corel.modes[name].counts for name in ("sift", "tags")], format="csr")
    for name, counts, nodes in [
        ("Corel5k", visual_and_tags, 370),
        ("AP", read_ldac(options.data / "text/ap/ap.dat"), 160),
    ]:
        runs = [against_peer(counts, nodes, seed) for seed in seeds]
        for figure in runs[0]:
            report(f"{name}: {figure}", [run[figure] for run in runs])
    report("Corel5k: two threads over one", [two_threads(corel, seed) for seed in seeds])
