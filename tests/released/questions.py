"""What a stored model is asked, and the input of the stored checkpoints."""

import csv
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

import topicgrove as tg
from topicgrove.estimators.base import index_of

FOLDERS = [Path(__file__).parent / f"format{version}" for version in (1, 2)]
PAIRS = ["chat chien ||| dog cat", "mer inconnu ciel ||| sea sky unknown"]


def answers(model):
    """As JSON values, without the order of words and paths that may tie."""
    found = {
        "settings": model.get_params(),
        "info": model.info(),
        "history": model.history_,
        "topics": [asdict(topic) for topic in model.topics_],
        "places": [asdict(place) for place in model.place()],
        **(_of_pairs(model) if hasattr(model, "align") else _of_items(model)),
    }
    for topic in found["topics"]:
        topic["top"] = {mode: [share for _, share in top] for mode, top in topic["top"].items()}
    for place in found["places"]:
        place.pop("alternatives", None)
    return json.loads(json.dumps(found, default=list))


def _of_pairs(model):
    return {
        "links": list(model.align(PAIRS).lines()),
        "transform": model.transform(PAIRS).tolist(),
        "score": model.score(PAIRS),
        "gloss": model.gloss(["chien mer"]),
    }


def _of_items(model):
    items, options = model.items_, {"blend": False}
    new = tg.read(FOLDERS[0] / "new.csv", like=model, embedding={"v": FOLDERS[0] / "new.npy"})
    tags = model.annotate(new, only_tags=["pets", "coast"], **options)
    found = {
        "items": [items.ids, items.pictures, items.labels, items.times],
        "groups": [share.share for share in model.topic_shares("camera")],
        "transform": model.transform(new).tolist(),
        "score": model.score(new),
        "labels": [item.label for item in model.classify(new, **options)],
        "tags": [item.suggestions[0][0] for item in tags],
    }
    if "color" in items.modes:  # The descriptors still suit the codebooks.
        photos = tg.read(FOLDERS[0] / "pictures.csv", like=model)
        modes = index_of(model).featurise(photos).token_modes
        found["pictures"] = [
            modes[name].counts.argmax(axis=1).tolist() for name in ("sift", "color")
        ]
    return found


def counts():
    with (FOLDERS[0] / "counts.csv").open() as file:
        table = np.array(list(csv.reader(file)), int)
    return {"a": table[:, :6], "b": table[:, 6:]}
