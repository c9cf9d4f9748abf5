"""LDA on AP against tomotopy: the time to its perplexity, sweeps a second, and two threads.

Needs the `benchmarks` extra and an otherwise idle machine. Times are of whole fits, after the
kernels have compiled. Where sweeps are compared, the two sides take turns.
"""

from statistics import median
from time import perf_counter

import tomotopy
from common import add_documents, parser, peer_topics, report, text_split
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.evaluation import topic_perplexity

PEER_SWEEPS, TURN = 200, 10
LADDER = (20, 25, 30, 35, 40, 50, 60, 70, 80, 95, 120, 160, 200, 300)


def timed(work) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def time_to_perplexity(train: csr_array, test, k: int, seed: int) -> dict[str, float]:
    """Ours is the shortest fit on the ladder that is as good, with default settings."""
    peer = add_documents(tomotopy.LDAModel(k=k, seed=seed), train)
    peer_seconds = timed(lambda: peer.train(PEER_SWEEPS, workers=1))
    target = topic_perplexity(peer_topics(peer, k, train.shape[1]), *test)
    for sweeps in LADDER[0 if k < 100 else 4 :]:
        model = tg.LDA(k, max_iter=sweeps, n_jobs=1, random_state=seed, verbose=False)
        seconds = timed(lambda model=model: model.fit(train))
        if (reached := topic_perplexity(model.components_, *test)) <= target:
            break
    return {
        "tomotopy's perplexity": target,
        "our perplexity": reached,
        "our sweeps": sweeps,
        "tomotopy's seconds": peer_seconds,
        "times as fast to its perplexity": peer_seconds / seconds if reached <= target else 0,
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
            report(f"{k} topics: {figure}", [run[figure] for run in runs], 1)
    models = [tg.LDA(50, random_state=seed, verbose=False).fit(train) for seed in seeds]
    report("defaults: perplexity", [topic_perplexity(m.components_, *test) for m in models], 0)
    report("defaults: sweeps", [len(model.history_) for model in models], 0)
