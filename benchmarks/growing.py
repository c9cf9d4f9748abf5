"""Grow a tree by photos of known and of unseen themes, against fitting all of them anew."""

from time import process_time

import numpy as np
from common import best_ami, run_parts, training_photos

import topicgrove as tg


def split(items: tg.Collection, seed: int) -> tuple[tg.Collection, tg.Collection]:
    """The later items are a fifth of the themes, and a fifth of the other themes' items."""
    random = np.random.default_rng(seed)
    items, themes = items.take(random.permutation(len(items))), np.unique(items.labels)
    is_later = np.isin(items.labels, random.permutation(themes)[: len(themes) // 5])
    is_later |= random.random(len(items)) < 0.2
    return items.take(~is_later), items.take(is_later)


def timed(work, items) -> float:
    began = process_time()
    work(items)
    return process_time() - began


def measure(items: tg.Collection, seed: int) -> dict[str, float]:
    first, later = split(items, seed)
    grown, anew = (tg.HSymCorrLDA(random_state=seed, n_jobs=1) for _ in range(2))
    n_topics = grown.fit(first).n_topics_
    seconds = timed(grown.partial_fit, later), timed(anew.fit, items)
    in_new_leaf = grown.paths_[len(first) :, -1] >= n_topics
    is_known = np.isin(later.labels, first.labels)
    return {
        "AMI, grown": best_ami(grown),
        "AMI, fitted anew": best_ami(anew),
        "share of unseen themes' items in new topics": in_new_leaf[~is_known].mean(),
        "share of known themes' items in new topics": in_new_leaf[is_known].mean(),
        "new topics": grown.n_topics_ - n_topics,
        "CPU seconds, growing": seconds[0],
        "CPU seconds, fitting anew": seconds[1],
    }


def corel5k(data, seed: int) -> dict[str, float]:
    vectors = data / "images/corel5k/dinov2-small.npy"
    items = training_photos(data, "corel5k", embedding=vectors)
    return measure(items.take(np.random.default_rng(seed).permutation(len(items))), seed)


if __name__ == "__main__":
    run_parts(__doc__, corel5k)
