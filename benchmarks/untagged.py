"""Topics, names, tags and search for photos with few tags or none, through SigLIP 2."""

import csv
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
from common import best_ami, parser, report, scored_tags, with_tags
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.data.modes import VectorMode, map_words
from topicgrove.data.own_tags import tag_lists
from topicgrove.evaluation import mean_average_precision, tag_scores
from topicgrove.features.encoders.inference import encode_pictures
from topicgrove.features.queries import singular

SHARES = {"no tags": 0, "a fiftieth tagged": 0.02, "a tenth tagged": 0.1, "all tagged": 1}


@cache
def encoded(data, name: str, ready: bool) -> tg.Collection:
    """The whole set with its SigLIP 2 vectors, and without its labels' folders."""
    items = tg.read(data / "images" / name / "data.csv", features="siglip2")
    if ready:
        vectors = np.load(data / "images" / name / "siglip2-base.npy").astype(np.float32)
        mode = VectorMode(vectors, "siglip2")
    else:
        mode = encode_pictures(items, "siglip2", n_jobs=2)
    return replace(items, modes={**items.modes, "siglip2": mode})


def split(items: tg.Collection, seed: int, validate: bool) -> tuple[tg.Collection, tg.Collection]:
    is_test = np.array(items.columns["split"]) == "test"
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~is_test))
    if validate:
        return items.take(rows[500:]), items.take(rows[:500])
    return items.take(rows), items.take(is_test)


def partly_tagged(items: tg.Collection, share: float) -> tg.Collection:
    """Only the first items keep their tags."""
    if not share:
        return replace(items, modes={"siglip2": items.modes["siglip2"]})
    keeps = np.arange(len(items)) < share * len(items)
    return with_tags(items, items.modes["tags"].counts * keeps[:, None])


def name_hits(model, hidden: list[tuple[str, ...]]) -> float:
    """The share of topics of five or more items whose name has one of their commonest tags."""
    hits = []
    for topic in model.tree_:
        if topic.level and topic.size >= 5:
            rows = np.flatnonzero(model.paths_[:, topic.level] == topic.id)
            commonest = Counter(tag for row in rows for tag in hidden[row]).most_common(3)
            words = set(map(singular, topic.name.split(", ")[:3]))
            hits.append(any(singular(tag) in words for tag, _ in commonest))
    return float(np.mean(hits))


def answer_figures(model, test: tg.Collection, tags: tuple[str, ...]) -> dict:
    truth, photos = map_words(test.modes["tags"], tags).toarray() > 0, partly_tagged(test, 0)
    scores, rankings = np.zeros((2, *truth.shape))
    for row, item in enumerate(model.annotate(photos, candidates=tags)):
        for tag, score in item.suggestions:
            scores[row, tags.index(tag)] = score
    for column, tag in enumerate(tags):
        hits = model.search(tag, within=photos, top=len(test), collapse=False)
        found = {hit.id: hit.score for hit in hits}
        rankings[:, column] = [found[id] for id in test.ids]
    return {
        "tag F1": 100 * tag_scores(truth, scores > 0).f1,
        "search, mean average precision": 100 * mean_average_precision(truth, rankings),
        "mean score of the five tags": scores[scores > 0].mean(),
        "share of the five tags that are right": truth[scores > 0].mean(),
    }


def corel5k(options, seed: int) -> dict:
    train, test = split(encoded(options.data, "corel5k", options.ready), seed, options.validate)
    figures = {}
    for case, share in SHARES.items():
        model = tg.HSymCorrLDA(random_state=seed).fit(partly_tagged(train, share))
        found = {"AMI": best_ami(model), "names that hit a tag": name_hits(model, tag_lists(train))}
        found |= answer_figures(model, test, scored_tags(options.data))
        figures |= {f"{case}: {name}": value for name, value in found.items()}
    return figures


def imagenet(options, seed: int) -> dict:
    """Diverse photos, as DINOv2 vectors. The few tags are the names of their coarse classes."""
    folder = options.data / "images/imagenet-samples"
    with (folder / "data.csv").open() as file:
        classes = [(row["coarse"], row["fine"]) for row in csv.DictReader(file)]
    rows = np.random.default_rng(seed).permutation(len(classes))
    vectors, figures = np.load(folder / "dinov2-small.npy").astype(np.float32)[rows], {}
    tags = [[classes[row][0]] if at < len(rows) / 10 else [] for at, row in enumerate(rows)]
    for case, words in {"no tags": {}, "a tenth tagged": {"tags": tags}}.items():
        paths = tg.HSymCorrLDA(random_state=seed).fit({"vectors": vectors, **words}).paths_
        fine = [classes[row][1] for row in rows]
        figures[f"{case}: fine AMI"] = max(adjusted_mutual_info_score(fine, p) for p in paths.T[1:])
        figures[f"{case}: largest leaf's share"] = np.bincount(paths[:, -1]).max() / len(paths)
    return figures


if __name__ == "__main__":
    parts, arguments = {"corel5k": corel5k, "imagenet": imagenet}, parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments.add_argument("--ready", action="store_true", help="use Corel5k's ready vectors")
    arguments.add_argument(
        "--validate", action="store_true", help="test on 500 of the training photos, for tuning"
    )
    options = arguments.parse_args()
    for name in options.parts:
        runs = [parts[name](options, seed) for seed in range(options.seeds)]
        for figure in runs[0]:
            report(f"{name}, {figure}", [run[figure] for run in runs])
