"""LDA on AP against tomotopy: the time to its perplexity, sweeps a second, and two threads.

Needs the `benchmarks` extra and an otherwise idle machine. Times are of whole fits, after the
kernels have compiled. Where sweeps are compared, the two sides take turns.
"""

from functools import partial
from itertools import pairwise
from math import inf
from statistics import median

import tomotopy
from common import add_documents, parser, peer_topics, report, text_split, timed
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.evaluation import topic_perplexity

PEER_SWEEPS, TURN = 200, 10
PEER_PRIORS = ((5, 0.01), (5, 0.05), (20, 0.025), (50, 0.05))  # The sum of α, and η.
LADDER = (20, 25, 30, 35, 40, 50, 60, 70, 80, 95, 120, 160, 200, 300)


def our_time(train, test, k: int, seed: int, target: float, threads: int) -> tuple[int, float]:
    """The sweeps and seconds of the shortest fit on the ladder that is as good as the target."""
    for sweeps in LADDER[0 if k < 100 else 4 :]:
        model = tg.LDA(k, max_iter=sweeps, n_jobs=threads, random_state=seed, verbose=False)
        seconds = timed(lambda model=model: model.fit(train))
        if topic_perplexity(model.components_, *test) <= target:
            return sweeps, min(seconds, timed(lambda model=model: model.fit(train)))
    return sweeps, inf


def peer_time(train, test, k: int, seed: int, target: float, threads: int, **priors) -> float:
    """The same for tomotopy, whose one run is scored at every rung."""
    peer, seconds = add_documents(tomotopy.LDAModel(k=k, seed=seed, **priors), train), 0.0
    for done, rung in pairwise((0, *LADDER)):
        seconds += timed(partial(peer.train, rung - done, workers=threads))
        if topic_perplexity(peer_topics(peer, k, train.shape[1]), *test) <= target:
            return seconds
    return inf


def time_to_perplexity(train: csr_array, test, k: int, seed: int) -> dict[str, float]:
    """The target is the perplexity of tomotopy's defaults. Its tuned priors are the quickest to
    get there, judged on the test documents, which favours it."""
    peer = add_documents(tomotopy.LDAModel(k=k, seed=seed), train)
    usual = timed(lambda: peer.train(PEER_SWEEPS, workers=1))
    target = topic_perplexity(peer_topics(peer, k, train.shape[1]), *test)
    task = (train, test, k, seed, target)
    (sweeps, alone), (_, together) = (our_time(*task, threads) for threads in (1, 2))
    grid = [{"alpha": mass / k, "eta": eta} for mass, eta in PEER_PRIORS]
    times = [peer_time(*task, 1, **priors) for priors in grid]
    best = grid[times.index(min(times))]
    return {
        "tomotopy's perplexity": target,
        "our sweeps": sweeps,
        "our seconds": alone,
        "times as fast as its defaults": usual / alone,
        "as its tuned priors on the ladder": min(times) / alone,
        "the same, each on two threads": peer_time(*task, 2, **best) / together,
    }


def our_sweep(train: csr_array, k: int, seed: int, n_jobs: int = 1, **priors) -> float:
    """The median seconds of the sweeps from 21 to 40."""
    model = tg.LDA(k, max_iter=40, tol=0, n_jobs=n_jobs, random_state=seed, verbose=False, **priors)
    return median(sweep["seconds"] for sweep in model.fit(train).history_[20:])


def sweep_ratio(train: csr_array, k: int, seed: int) -> float:
    peer = add_documents(tomotopy.LDAModel(k=k, alpha=0.1, eta=0.01, seed=seed), train)
    peer.optim_interval = 0
    peer.train(TURN, workers=1)
    return median(
        timed(lambda: peer.train(TURN, workers=1))
        / TURN
        / our_sweep(train, k, seed, alpha=0.1, eta=0.01)
        for _ in range(3)
    )


def two_threads(train: csr_array, seed: int) -> float:
    return median(our_sweep(train, 50, seed) / our_sweep(train, 50, seed, 2) for _ in range(9))


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    seeds = range(options.seeds)
    train, test = text_split(options.data / "text/ap/ap.dat")
    tg.LDA(max_iter=1, verbose=False).fit(train)
    report("two threads over one", [two_threads(train, seed) for seed in seeds], 2)
    for k in (50, 400):
        ratios = [sweep_ratio(train, k, seed) for seed in seeds]
        report(f"{k} topics: sweeps a second over tomotopy's", ratios, 2)
        runs = [time_to_perplexity(train, test, k, seed) for seed in seeds]
        for figure in runs[0]:
            report(f"{k} topics: {figure}", [run[figure] for run in runs], 2)
    models = [tg.LDA(50, random_state=seed, verbose=False).fit(train) for seed in seeds]
    report("defaults: perplexity", [topic_perplexity(m.components_, *test) for m in models], 0)
    report("defaults: sweeps", [len(model.history_) for model in models], 0)
