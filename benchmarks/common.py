"""What the benchmarks share: the data folder, the collections, and the ways to score."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.features.featurizer import fit_features
from topicgrove.features.vocabulary import map_words
from topicgrove.training.executor import count_jobs

PHOTO_SETS = ("corel5k", "ucmerced", "openmoji")


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--data", type=Path, default=Path("../shared/data"), help="the data folder")
    result.add_argument("--seeds", type=int, default=3, help="how many seeds to average")
    return result


def featurised(items: tg.Collection, seed: int) -> tg.Collection:
    """Shuffled, since the tables are grouped by label, and in the modes that a fit would choose."""
    shuffled = items.take(np.random.default_rng(seed).permutation(len(items)))
    return fit_features(shuffled, seed=seed, n_jobs=count_jobs(-1))[1]


def training_photos(data: Path, name: str, **options) -> tg.Collection:
    return tg.read(data / "images" / name / "data.csv", where={"split": "train"}, **options)


def with_tags(items: tg.Collection, counts, vocabulary=None) -> tg.Collection:
    counts = csr_array(counts, dtype=np.int32)
    counts.eliminate_zeros()
    tags = items.modes["tags"]
    tags = replace(tags, counts=counts, vocabulary=vocabulary or tags.vocabulary)
    return replace(items, modes={**items.modes, "tags": tags})


def scored_tags(data: Path) -> tuple[str, ...]:
    """The 260 tags of Corel5k on which papers report."""
    return tuple((data / "images/corel5k/tags260.vocab").read_text().split())


def hide_tags(items: tg.Collection, vocabulary: tuple[str, ...], seed: int):
    """The items with each tag hidden with probability 0.2, and the hidden (rows, tags)."""
    tags = map_words(items.modes["tags"], vocabulary).tocoo()
    hidden = np.random.default_rng(seed).random(tags.nnz) < 0.2
    seen = csr_array((tags.data[~hidden], (tags.row[~hidden], tags.col[~hidden])), tags.shape)
    items = with_tags(items, seen, vocabulary)
    # As a matrix of counts, the mode keeps the tags that hiding has made rare.
    whole = replace(items.modes["tags"], kind="counts")
    return replace(items, modes={**items.modes, "tags": whole}), (
        tags.row[hidden],
        tags.col[hidden],
    )


def held_out_score(model, hidden) -> float:
    """The mean log probability of the hidden tags, from the trees alone."""
    forest = model._mixture()
    words = forest.words("tags", np.arange(len(model.items_.modes["tags"].vocabulary)))
    return float(np.log((forest.weights(model.items_) @ words.T)[hidden]).mean())


def best_ami(model) -> float:
    labels = model.items_.labels
    return max(adjusted_mutual_info_score(labels, level) for level in model.paths_.T[1:])


def report(name: str, values, digits: int = 3) -> None:
    each = ", ".join(f"{value:.{digits}f}" for value in values)
    print(f"{name:58} {np.mean(values):8.{digits}f}   ({each})", flush=True)
