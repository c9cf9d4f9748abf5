"""Whole trees against coarse and fine labels, beside average linkage and EVoC.

Also planted trees, a guide, and items on several paths.
"""

import warnings
from collections import defaultdict
from itertools import combinations

import numpy as np
from common import parser, report, text_split
from labelled_sets import NAMES, Labelled, load
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import pairwise_distances_argmin
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.estimators.base import index_of
from topicgrove.evaluation import hierarchy_scores
from topicgrove.evaluation.splits import featurise
from topicgrove.models.tree.embedding import embed
from topicgrove.models.tree.simulate import ModeShape, simulate
from topicgrove.training.executor import threads

PLANTED = {(2, 2): 400, (2, 3): 600, (3, 3): 900, (10, 5, 4): 10_000}
PLANTED_MODES = {
    "words": {"words": ModeShape(500, 80)},
    "visual words and noisy tags": {"visual": ModeShape(1000, 215), "tags": ModeShape(1386, 4)},
}


def fitted(items, seed: int, **settings):
    """The tree that is shown is the first chain's, so one chain gives the same scores as all."""
    return tg.HSymCorrLDA(n_chains=1, random_state=seed, **settings).fit(items)


def shuffled(labelled: Labelled, seed: int, options) -> tuple[Labelled, np.ndarray]:
    """The tables are grouped by label. The second result undoes the shuffle."""
    labelled = labelled.training_rows() if options.validate else labelled
    order = np.random.default_rng(seed).permutation(len(labelled.items))
    return labelled.take(order), np.argsort(order)


def average_linkage(points, paths, seed: int):
    """Cut into as many nodes at each level as our tree has."""
    merges = linkage(points + 1e-9, "average", "cosine")
    return np.column_stack([fcluster(merges, len(set(nodes)), "maxclust") for nodes in paths.T])


def evoc(points, paths, seed: int):
    """All its layers from the coarsest down. An item that it calls noise joins the nearest mean."""
    from evoc import EVoC

    levels = [np.zeros(len(points), int)]
    for layer in EVoC(random_state=seed).fit(points).cluster_layers_[::-1]:
        means = np.array([points[layer == group].mean(axis=0) for group in range(layer.max() + 1)])
        groups = np.where(layer < 0, pairwise_distances_argmin(points, normalize(means)), layer)
        levels.append(np.unique(levels[-1] * len(points) + groups, return_inverse=True)[1])
    return np.column_stack(levels)


def sets(options) -> None:
    everything = defaultdict(list)
    for name in options.sets:
        figures, tops = defaultdict(list), []
        for seed in range(options.seeds):
            (items, *labels), back = shuffled(load(options.data, name, seed), seed, options)
            trees = {"ours": (paths := fitted(items, seed).paths_)}
            if options.peers:
                with threads(1) as executor:
                    points = normalize(np.hstack(embed(items.modes, seed, executor).views))
                trees |= {f.__name__: f(points, paths, seed) for f in (average_linkage, evoc)}
            for tool, tree in trees.items():
                for score, value in hierarchy_scores(tree, *labels)._asdict().items():
                    figures[f"{tool}, {score}"].append(value)
            start = hierarchy_scores(fitted(items, seed, max_iter=0), *labels).fine_ami
            figures["what sampling adds"].append(figures["ours, fine_ami"][-1] - start)
            figures["children of the root"].append(len(set(paths[:, 1])))
            figures["largest child's share"].append(np.bincount(paths[:, 1]).max() / len(paths))
            tops.append(paths[back, 1])
        if len(tops) > 1:
            figures["AMI of two seeds' top levels"] = [ami(*two) for two in combinations(tops, 2)]
        for figure, values in figures.items():
            report(f"{name}: {figure}", values)
            everything[figure].append(np.mean(values))
    for figure, values in everything.items():
        report(f"mean: {figure}", values)


def sentences(options) -> None:
    """SIB-200's English sentences, as MiniLM vectors with their words."""
    folder, scores = options.data / "text/sib200_multi", []
    items = tg.read(folder / "docs.jsonl.gz", text="en", embedding=folder / "minilm-en.npy")
    for seed in range(options.seeds):
        whole = Labelled(featurise(items), *[np.array(items.labels)] * 2)
        (shown, *labels), _ = shuffled(whole, seed, options)
        scores.append(hierarchy_scores(fitted(shown, seed), *labels).fine_ami)
    report("SIB-200: AMI", scores)


def planted(options) -> None:
    for kind, modes in PLANTED_MODES.items():
        for branches, n_items in PLANTED.items():
            runs = []
            for seed in range(options.seeds):
                truth = simulate(n_items, branches, modes, seed=seed)
                levels = zip(truth.paths.T, fitted(truth.counts, seed).paths_.T, strict=False)
                runs.append([ami(*pair) for pair in levels][1:])
            for level, values in enumerate(np.transpose(runs), 1):
                report(f"{branches}, {kind}: level {level}", values)


def guided(options) -> None:
    """Corel5k's training photos without tags, under the bare names of its eight groups."""
    figures = defaultdict(list)
    for seed in range(options.seeds):
        (items, *labels), _ = shuffled(load(options.data, "corel-siglip2", seed), seed, options)
        names = [group.replace("_", " ") for group in sorted(set(labels[0]))]
        for case, guide in {"unguided": None, "guided": names}.items():
            figures[case].append(
                hierarchy_scores(fitted(items, seed, guide=guide), *labels).top_ami
            )
    for case, values in figures.items():
        report(f"Corel5k, {case}: top AMI", values)


def mixture(options) -> None:
    """AP's perplexity by document completion. Both readings average four chains."""
    train, (seen, scored) = text_split(options.data / "text/ap/ap.dat")
    cells, figures = scored.tocoo(), defaultdict(list)
    for seed in range(options.seeds):
        index = index_of(tg.HSymCorrLDA(random_state=seed).fit({"words": train}))
        tree, items = index.model.posterior, index.featurise({"words": seen})
        words = tree.words("words", np.arange(train.shape[1]))
        chains = [
            np.vstack([*tree.leaf_shares(items, chain)]) for chain in range(len(tree.samples))
        ]
        readings = {"one path": tree.weights(items), "mixture": np.hstack(chains) / len(chains)}
        for case, shares in readings.items():
            logs = np.log((shares @ words.T)[cells.row, cells.col])
            figures[case].append(np.exp(-np.average(logs, weights=cells.data)))
    for case, values in figures.items():
        report(f"AP, {case}: perplexity", values, 0)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sets, sentences, planted, guided, mixture)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument("--sets", nargs="+", choices=NAMES, default=NAMES)
    arguments.add_argument("--peers", action="store_true", help="run the peers too")
    arguments.add_argument("--validate", action="store_true", help="use training rows, for tuning")
    chosen = arguments.parse_args()
    warnings.simplefilter("ignore", tg.TopicgroveWarning)
    for part in chosen.parts:
        parts[part](chosen)
