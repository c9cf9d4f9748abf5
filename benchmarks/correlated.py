"""CTM, PAM and the dynamic CTM against tomotopy and LDA, and planted graphs.

Needs the `benchmarks` extra. Each fit has one thread, and is timed by its CPU seconds.
"""

import warnings
from itertools import pairwise
from time import process_time

import numpy as np
import tomotopy
from common import add_documents, peer_topics, run_parts, text_split
from scipy.optimize import linear_sum_assignment

import topicgrove as tg
from topicgrove.evaluation import perplexity, topic_perplexity
from topicgrove.models.logistic_normal.simulate import simulate

QUIET = {"n_jobs": 1, "verbose": False}


def timed(work, *arguments, **keywords) -> float:
    began = process_time()
    work(*arguments, **keywords)
    return process_time() - began


def ctm(data, seed: int) -> dict[str, float]:
    train, test = text_split(data / "text/ap/ap.dat")
    peer = add_documents(tomotopy.CTModel(k=50, seed=seed), train)
    model, lda = (kind(50, random_state=seed, **QUIET) for kind in (tg.CTM, tg.LDA))
    ratio = timed(peer.train, 50, workers=1) / timed(model.fit, train)
    ours, ldas = (perplexity(each, sum(test), seen=10) for each in (model, lda.fit(train)))
    return {
        "perplexity": topic_perplexity(model.components_, *test),
        "times as fast as tomotopy's 50 sweeps": ratio,
        "with ten words seen, % better than LDA": 100 * (1 - ours / ldas),
    }


def pam(data, seed: int) -> dict[str, float]:
    """Ours is the shortest of a few fits that is as good."""
    train, test = text_split(data / "text/ap/ap.dat")
    peer = add_documents(tomotopy.PAModel(k1=10, k2=50, seed=seed), train)
    peer_seconds = timed(peer.train, 160, workers=1)
    target = topic_perplexity(peer_topics(peer, 50, train.shape[1]), *test)
    for sweeps in (15, 20, 30, 50, 100):
        model = tg.PAM(50, n_supers=10, max_iter=sweeps, random_state=seed, **QUIET)
        seconds = timed(model.fit, train)
        if (reached := topic_perplexity(model.components_, *test)) <= target:
            break
    return {
        "tomotopy's perplexity": target,
        "our perplexity": reached,
        "times as fast to it": peer_seconds / seconds * (reached <= target),
    }


def graph(data, seed: int) -> dict[str, float]:
    """An edge with the wrong sign is wrong."""
    planted = simulate(2000, 20, 1000, 150, seed=seed)
    model = tg.SparseCTM(20, random_state=seed, **QUIET).fit(planted.counts)
    _, order = linear_sum_assignment(np.abs(planted.topics[:, None] - model.components_).sum(2))
    found = {(frozenset((t.id, b)), value > 0) for t in model.topics_ for b, value in t.links}
    true = {(frozenset(order[list(pair)]), value > 0) for pair, value in planted.edges.items()}
    return {"edge F1": 2 * len(found & true) / (len(found) + len(true))}


def dynamic(data, seed: int) -> dict[str, float]:
    papers = tg.read(data / "text/nips/nips.ldac.gz", time=str(data / "text/nips/years.txt"))
    years = np.array(papers.times, int) - 1987
    train, test = papers.take(years < 12), papers.take(years == 12)
    model, static = (kind(20, random_state=seed, **QUIET) for kind in (tg.DynamicCTM, tg.CTM))
    peer, counts = tomotopy.DTModel(k=20, t=12, seed=seed), train.modes["words"].counts
    for year, (first, last) in zip(years[years < 12], pairwise(counts.indptr), strict=True):
        words = np.repeat(counts.indices[first:last], counts.data[first:last])
        peer.add_doc(words.astype(str).tolist(), timepoint=int(year))
    ratio = timed(peer.train, 100, workers=1) / timed(model.fit, train)
    gain = 1 - perplexity(model, test) / perplexity(static.fit(train), test)
    return {"times as fast as tomotopy's 100 sweeps": ratio, "% better in 1999": 100 * gain}


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        for kind in (tg.CTM, tg.PAM):  # Compiles the kernels.
            kind(2, max_iter=1, start_iter=1, **QUIET).fit(["a b", "b c"])
    run_parts(__doc__, ctm, pam, graph, dynamic)
