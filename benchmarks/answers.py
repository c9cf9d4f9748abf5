"""Tags, search and labels for Corel5k's test photos, and the trees of DINOv2 and of text."""

from collections import defaultdict
from statistics import median
from time import perf_counter

import numpy as np
from common import best_ami, featurised, held_out_score, hide_tags, parser, report, scored_tags

import topicgrove as tg
from topicgrove.data.modes import map_words
from topicgrove.estimators.base import index_of
from topicgrove.evaluation import mean_average_precision, tag_scores


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between score and hit rate, over ten bins of score."""
    bins = np.minimum((scores * 10).astype(int), 9)
    return np.abs(np.bincount(bins, scores - right)).sum() / len(scores)


def answer_figures(model, test: tg.Collection, tags: tuple[str, ...], blend: bool) -> dict:
    truth = map_words(test.modes["tags"], tags).toarray() > 0
    untagged = index_of(model).featurise(test).without(["tags"])
    known = set(model.items_.modes["tags"].vocabulary)
    scores = np.zeros(truth.shape)
    only = [tag for tag in tags if tag in known]
    for row, item in enumerate(model.annotate(untagged, only_tags=only, blend=blend)):
        for tag, score in item.suggestions:
            scores[row, tags.index(tag)] = score

    rankings, seconds = np.zeros(truth.shape), []
    for column in np.flatnonzero(truth.any(axis=0)):
        if tags[column] in known:
            options = {"top": len(test), "collapse": False, "blend": blend}
            found = {h.id: h.score for h in model.search(tags[column], within=untagged, **options)}
            rankings[:, column] = [found[id] for id in test.ids]
    for tag in only[:50]:
        began = perf_counter()
        model.search(tag, blend=blend)
        seconds.append(perf_counter() - began)
    labels = [item.label for item in model.classify(untagged, blend=blend)]
    return {
        "tag F1": 100 * tag_scores(truth, scores > 0).f1,
        "calibration error of the five tags": calibration_error(
            scores[scores > 0], truth[scores > 0]
        ),
        "search, mean average precision": 100 * mean_average_precision(truth, rankings),
        "milliseconds a query of the fitted items": 1000 * median(seconds),
        "classify, accuracy": 100 * np.mean(np.array(labels) == test.labels),
    }


def photo_figures(data, features: str, seed: int, validate: bool) -> dict:
    folder, tags = data / "images/corel5k", scored_tags(data)
    options = {"embedding": folder / "dinov2-small.npy"} if features == "dinov2" else {}
    train, test = (
        tg.read(folder / "data.csv", where={"split": split}, **options)
        for split in ("train", "test")
    )
    if validate:
        held = np.random.default_rng(seed).permutation(len(train)) < len(train) // 5
        train, test = train.take(~held), train.take(held)
    items = featurised(train, seed)
    model = tg.HSymCorrLDA(random_state=seed).fit(items)
    figures = {
        f"{name}{'' if blend else ', tree alone'}": value
        for blend in (True, False)
        for name, value in answer_figures(model, test, tags, blend).items()
    }
    if features == "dinov2":
        seen, hidden = hide_tags(items, tags, seed)
        figures["AMI"] = best_ami(model)
        figures["log probability of a held-out tag"] = held_out_score(
            tg.HSymCorrLDA(random_state=seed).fit(seen), hidden
        )
    return figures


def text_figures(data, seed: int) -> dict:
    posts = tg.read(data / "text/20newsgroups/docs.jsonl.gz", where={"split": "train"})
    model = tg.HSymCorrLDA(n_chains=1, random_state=seed).fit(featurised(posts, seed))
    return {"AMI": best_ami(model)}


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=["dinov2", "sift", "20newsgroups"])
    arguments.add_argument(
        "--validate", action="store_true", help="test on a fifth of the training photos, for tuning"
    )
    options = arguments.parse_args()
    for name in options.sets:
        runs = defaultdict(list)
        for seed in range(options.seeds):
            if name == "20newsgroups":
                figures = text_figures(options.data, seed)
            else:
                figures = photo_figures(options.data, name, seed, options.validate)
            for figure, value in figures.items():
                runs[figure].append(value)
        for figure, values in runs.items():
            report(f"{name}: {figure}", values)
