"""hLDA sweeps against tomotopy's at about as many nodes, and two threads against one.

Needs the `benchmarks` extra and an otherwise idle machine. The two sides take turns, since a
shared machine's speed drifts.
"""

from statistics import median
from time import perf_counter

import numpy as np
import tomotopy
from common import add_documents, counted, featurised, parser, read_ldac, report, training_photos
from scipy.sparse import csr_array, hstack

import topicgrove as tg

SWEEPS = 7


def our_sweep(model, X, **settings) -> tuple[float, float]:
    """The median seconds and nodes of a sweep of one chain."""
    history = model(n_chains=1, max_iter=SWEEPS, tol=0, **settings).fit(X).history_
    return median(s["seconds"] for s in history), median(s["nodes"] for s in history)


def against_peer(counts: csr_array, gamma: float, seed: int) -> dict[str, float]:
    """tomotopy grows its tree under this γ, and `detail` then gives ours as many nodes.

    Our tokens have full weight, as tomotopy's do. Otherwise the start would prune most leaves.
    """
    peer = tomotopy.HLDAModel(depth=4, alpha=0.1, eta=0.1, gamma=gamma, seed=seed)
    add_documents(peer, counts)
    peer.train(4, workers=1)
    detail, turns = 1.0, []
    for turn in range(5):
        seconds, nodes = our_sweep(
            tg.HLDA, counts, n_jobs=1, mode_weights=1, detail=detail, random_state=seed
        )
        if turn < 2:
            detail *= peer.live_k / nodes
            continue
        began = perf_counter()
        peer.train(1, workers=1)
        turns.append((seconds, nodes, perf_counter() - began, peer.live_k))
    seconds, nodes, peer_seconds, peer_nodes = np.median(turns, axis=0)
    return {
        "our nodes": nodes,
        "tomotopy's nodes": peer_nodes,
        "our seconds a sweep": seconds,
        "tomotopy's seconds a sweep": peer_seconds,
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
    for name, counts, gamma in [
        ("Corel5k", visual_and_tags, 2.1),
        ("AP", counted(*read_ldac(options.data / "text/ap/ap.dat")), 1.3),
    ]:
        runs = [against_peer(counts, gamma, seed) for seed in seeds]
        for figure in runs[0]:
            report(f"{name}: {figure}", [run[figure] for run in runs])
    report("Corel5k: two threads over one", [two_threads(corel, seed) for seed in seeds])
