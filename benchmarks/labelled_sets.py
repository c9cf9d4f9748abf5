"""Nine real collections with coarse and fine labels, for scoring whole trees."""

import csv
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.evaluation import splits

NAMES = (
    "corel-dinov2-tags",
    "corel-dinov2",
    "corel-sift-tags",
    "corel-siglip2",
    "openmoji",
    "ucmerced",
    "imagenet",
    "clipart",
    "newsgroups",
)
_NEWS = {"alt.atheism": "religion", "soc.religion.christian": "religion"}


class Labelled(NamedTuple):
    items: tg.Collection  # In the modes that a fit would choose.
    coarse: np.ndarray
    fine: np.ndarray

    def take(self, rows) -> "Labelled":
        return Labelled(self.items.take(rows), self.coarse[rows], self.fine[rows])

    def training_rows(self) -> "Labelled":
        splits = self.items.columns.get("split")
        return self if splits is None else self.take(np.array(splits) == "train")


def load(data: Path, name: str, seed: int) -> Labelled:
    """The seed chooses the codebooks, as it does in a fit."""
    featurise = partial(splits.featurise, seed=seed)
    images = data / "images"
    if name.startswith("corel-"):
        return _corel(images / "corel5k", name, seed)
    if name == "ucmerced":
        return _grouped(featurise(tg.read(images / name / "data.csv")), images / name)
    if name == "openmoji":
        table = images / name / "data.csv"
        return Labelled(featurise(tg.read(table)), *_columns(table, "label", "subgroup"))
    if name == "clipart":
        table = images / "clipart-keywords/data.csv"
        return Labelled(featurise(tg.read(table)), *_columns(table, "coarse", "fine"))
    if name == "imagenet":
        folder = images / "imagenet-samples"
        items = featurise({"vectors": np.load(folder / "dinov2-small.npy").astype(np.float32)})
        return Labelled(items, *_columns(folder / "data.csv", "coarse", "fine"))
    posts = featurise(tg.read(data / "text/20newsgroups/docs.jsonl.gz"))
    coarse = [_NEWS.get(group, group.removeprefix("talk.").split(".")[0]) for group in posts.labels]
    return Labelled(posts, np.array(coarse), np.array(posts.labels))


def _corel(folder: Path, name: str, seed: int) -> Labelled:
    items = tg.read(folder / "data.csv")
    if "sift" not in name:
        file, encoder = ("siglip2-base", "siglip2") if "siglip2" in name else ("dinov2-small", None)
        modes = {"vectors": VectorMode(np.load(folder / f"{file}.npy").astype(np.float32), encoder)}
        items = replace(items, modes=(items.modes if "tags" in name else {}) | modes, pictures=None)
    labelled = _grouped(splits.featurise(items, seed=seed), folder)
    return labelled.training_rows() if "siglip2" in name else labelled


def _grouped(items: tg.Collection, folder: Path) -> Labelled:
    groups = dict(zip(*_columns(folder / "groups.csv", "label", "group"), strict=True))
    return Labelled(
        items, np.array([groups[label] for label in items.labels]), np.array(items.labels)
    )


def _columns(table: Path, *names: str) -> list[np.ndarray]:
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [np.array([row[name] for row in rows]) for name in names]
