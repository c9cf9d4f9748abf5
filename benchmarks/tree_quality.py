"""The tree of SIFT, colour and tags: agreement with labels, shape, and held-out tags."""

from collections import Counter, defaultdict

import numpy as np
from common import (
    PHOTO_SETS,
    best_ami,
    featurised,
    held_out_score,
    hide_tags,
    parser,
    report,
    scored_tags,
    training_photos,
    with_tags,
)

import topicgrove as tg


def measure(data, name: str, seed: int) -> dict[str, float]:
    def fit(items, **settings):
        return tg.HSymCorrLDA(random_state=seed, **settings).fit(items)

    photos = training_photos(data, name)
    items = featurised(photos, seed)
    tags = items.modes["tags"]
    # The tree that is shown is the first chain's, so one chain gives the same AMI as all.
    model = fit(items, n_chains=1)
    children = Counter(topic.parent for topic in model.tree_ if topic.parent is not None)
    half = with_tags(items, tags.counts * (np.arange(len(items)) % 2 == 0)[:, None])
    shuffled = photos.take(np.random.default_rng(seed).permutation(len(photos)))
    everything = with_tags(items, shuffled.modes["tags"].counts, shuffled.modes["tags"].vocabulary)
    vocabulary = scored_tags(data) if name == "corel5k" else tags.vocabulary
    seen, hidden = hide_tags(everything, vocabulary, seed)
    return {
        "AMI": best_ami(model),
        "AMI of the start": best_ami(fit(items, n_chains=1, max_iter=0)),
        "AMI, every second item untagged": best_ami(fit(half, n_chains=1)),
        "log probability of a held-out tag": held_out_score(fit(seen), hidden),
        "the same, of the start": held_out_score(fit(seen, max_iter=0), hidden),
        "children of the root": children[0],
        "share of inner topics with one child": np.mean([n == 1 for n in children.values()]),
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=PHOTO_SETS)
    options = arguments.parse_args()
    for name in options.sets:
        figures = defaultdict(list)
        for seed in range(options.seeds):
            for figure, value in measure(options.data, name, seed).items():
                figures[figure].append(value)
        for figure, values in figures.items():
            report(f"{name}: {figure}", values)
