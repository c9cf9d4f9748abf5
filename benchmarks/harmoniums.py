"""The harmoniums and their rivals on Corel5k, each without the blend of neighbours."""

from dataclasses import replace
from time import process_time

import numpy as np
from answers import answer_figures
from common import featurised, run_parts, scored_tags, training_photos
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.data.modes import TokenMode, map_words
from topicgrove.evaluation import mean_average_precision, tag_scores

TOPICS = (10, 50, 200)
TEMPERATURES = (0.01, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1)
CENTRES, NEAREST, CLASSES = 1000, 10, 50


def photos(data, seed: int) -> tuple[tg.Collection, tg.Collection]:
    folder = data / "images/corel5k"
    train, test = (
        tg.read(folder / "data.csv", where={"split": split}, embedding=folder / "dinov2-small.npy")
        for split in ("train", "test")
    )
    return featurised(train, seed), test


def figures(data, name: str, model, train, test) -> dict[str, float]:
    began = process_time()
    model.fit(train)
    seconds, found = process_time() - began, answer_figures(model, test, scored_tags(data), False)
    labels = np.array([item.label for item in model.classify(test, blend=False)])
    return {
        f"{name}, tag F1": found["tag F1"],
        f"{name}, search": found["search, mean average precision"],
        f"{name}, accuracy": 100 * np.mean(labels == test.labels),
        f"{name}, CPU seconds": seconds,
    }


def defaults(data, seed: int) -> dict[str, float]:
    (train, test), found = photos(data, seed), {}
    for name, model in {
        "contrastive divergence": tg.Harmonium(),
        "mean field": tg.Harmonium(method="mean-field"),
        "hierarchical": tg.HierarchicalHarmonium(),
        "family": tg.HarmoniumFamily(),
        "Corr-LDA": tg.CorrLDA(),
        "GM-LDA": tg.GMLDA(),
    }.items():
        found |= figures(data, name, model.set_params(random_state=seed), train, test)
    return found


def peers(data, seed: int) -> dict[str, float]:
    """No topic model. The softmax's temperature, and C, are chosen on the training photos."""
    both = photos(data, seed)
    vectors = [normalize(items.modes["embedding"].vectors) for items in both]
    tags = [map_words(items.modes["tags"], scored_tags(data)).toarray() > 0 for items in both]
    cut = len(tags[0]) // 5

    def votes(queries, rows: slice, temperature: float) -> np.ndarray:
        return softmax(queries @ vectors[0][rows].T / temperature, axis=1) @ tags[0][rows]

    best = max(
        TEMPERATURES,
        key=lambda t: (
            tag_scores(tags[0][:cut], votes(vectors[0][:cut], slice(cut, None), t), top=5).f1
        ),
    )
    scores = votes(vectors[1], slice(None), best)
    found = {
        "neighbours, tag F1": 100 * tag_scores(tags[1], scores, top=5).f1,
        "the same, at the temperature that suits the test": max(
            100 * tag_scores(tags[1], votes(vectors[1], slice(None), t), top=5).f1
            for t in TEMPERATURES
        ),
        "neighbours, search": 100 * mean_average_precision(tags[1], scores),
    }
    joined = [np.hstack([v, normalize(t)]) for v, t in zip(vectors, tags, strict=True)]
    for name, (train, test) in {"the vector": vectors, "the vector and the tags": joined}.items():
        model = GridSearchCV(LogisticRegression(max_iter=500), {"C": [1, 10, 100]}, cv=3)
        accuracy = model.fit(train, both[0].labels).score(test, both[1].labels)
        found[f"logistic regression on {name}, accuracy"] = 100 * accuracy
    return found


def as_words(train, test, seed: int) -> list[tg.Collection]:
    """LDA reads tokens, so a vector becomes its ten nearest of 1,000 centres."""
    kmeans = MiniBatchKMeans(CENTRES, random_state=seed)
    kmeans.fit(normalize(train.modes["embedding"].vectors))
    both = []
    for items in (train, test):
        distances = kmeans.transform(normalize(items.modes["embedding"].vectors))
        counts = csr_array(distances.argsort().argsort() < NEAREST, dtype=np.int32)
        words = TokenMode(counts, tuple(map(str, range(CENTRES))), "visual")
        both.append(
            replace(items, modes={"tags": items.modes["tags"], "words": words}, pictures=None)
        )
    return both


def lecture(data, seed: int) -> dict[str, float]:
    """The family shares the topics among its classes, and needs one for each."""
    (train, test), found = photos(data, seed), {}
    quantised = as_words(train, test, seed)
    for n in TOPICS:
        for model in [
            tg.Harmonium(n),
            tg.HierarchicalHarmonium(n),
            *([tg.HarmoniumFamily(n // CLASSES)] if n >= CLASSES else []),
            tg.GMLDA(n),
            tg.CorrLDA(n),
            tg.LDA(n),
            tg.LSI(n),
        ]:
            sides = quantised if isinstance(model, tg.LDA) else (train, test)
            name = f"{type(model).__name__}, {n}"
            found |= figures(data, name, model.set_params(random_state=seed), *sides)
    return found


def transform(data, seed: int) -> dict[str, float]:
    """On one thread, for the training photos' SIFT words. The best of three runs."""
    items = featurised(training_photos(data, "corel5k", features="sift"), seed)
    counts, found = items.modes["sift"].counts, {}
    for n in (50, 200):
        rates = []
        for model in (tg.Harmonium(n, max_iter=3), tg.LDA(n, max_iter=100)):
            model.set_params(random_state=seed, n_jobs=1).fit(counts)
            seconds = []
            for _ in range(3):
                began = process_time()
                model.transform(counts)
                seconds.append(process_time() - began)
            rates.append(counts.shape[0] / min(seconds))
        found |= {f"{n} topics, items a second": rates[0], f"{n}, to LDA": rates[0] / rates[1]}
    return found


if __name__ == "__main__":
    run_parts(__doc__, defaults, peers, lecture, transform)
