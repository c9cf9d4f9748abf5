"""Add a stored file, with its answers, for each model that has none in the latest format.
It never replaces one.

cd tests && python -m released.make
"""

import csv
import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from contract.roster import OF_ITEMS, quick
from features.samples import stripes
from released.questions import FOLDERS, answers, counts

import topicgrove as tg
from topicgrove.data.shots import Shot
from topicgrove.estimators.registry import create
from topicgrove.library.stored_topics import log_rename
from topicgrove.models import registry
from topicgrove.numerics import scratch
from topicgrove.storage.container import read_grove, write_grove

FOLDER = FOLDERS[-1]
THEMES = [("red", "pets", "cat dog fur"), ("blue", "coast", "sea sky sand")]
FRENCH = {
    "cat": "chat",
    "dog": "chien",
    "fur": "poil",
    "sea": "mer",
    "sky": "ciel",
    "sand": "sable",
}
N_ITEMS = 24


def album(**options):
    """Two themes, with every kind of mode and of fact about an item."""
    random, rows = np.random.default_rng(0), []
    for item in range(N_ITEMS):
        colour, label, words = THEMES[item % 2]
        stripes(item).resize((48, 48)).save(f"{item}.png")
        text = " ".join(random.choice(words.split(), 4)) + " New York" * (item % 4 == 1)
        tags = f"{colour}; {label.title()}; " + random.choice(["café", "猫", "=1+1"])
        rows.append([f"{item}.png", tags, text, label, f"{2020 + item % 3}-05", "AB"[item % 3 % 2]])
    with Path("album.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["image", "tags", "text", "label", "date", "camera"], *rows])
    np.save("album.npy", random.normal(4 * (np.arange(N_ITEMS)[:, None] % 2) - 2, 1, (N_ITEMS, 3)))
    items = tg.read("album.csv", embedding={"v": "album.npy"}, codebook_size=4, **options)
    return replace(items, spellings={**items.spellings, "coast": ("Places", "Coast")})


def bitext():
    random = np.random.default_rng(0)
    english = [random.permutation(THEMES[pair % 2][2].split())[:2] for pair in range(N_ITEMS)]
    return [
        (" ".join(map(FRENCH.get, words)), " ".join(words), f"document {pair % 4}")
        for pair, words in enumerate(english)
    ]


def fits():
    photos, vectors = album(features="sift,color", phrases=True), album()
    for name in registry.MODELS:
        if "harmonium" in name:
            yield name, create(name, n_components=2, max_iter=25), photos
        elif name in OF_ITEMS:
            yield name, quick(name, max_iter=10), photos
        else:
            yield name, create(name, n_components=2), bitext()
    shots = tuple(Shot("clip.mp4", 1.5 * item, 1.5 * item + 1.5) for item in range(N_ITEMS))
    yield "corr-lda.regions", quick("corr-lda"), vectors
    yield "h-symcorr-lda.shots", quick("h-symcorr-lda"), replace(vectors, shots=shots)
    yield "h-symcorr-lda.paper", quick("h-symcorr-lda", preset="paper"), photos
    yield "h-symcorr-lda.edited", quick("h-symcorr-lda"), vectors
    halves = replace(vectors.modes["v"], vectors=vectors.modes["v"].vectors.astype(np.float16))
    with patch.object(scratch, "LARGE_ITEMS", 10):  # Its strings are packed.
        large = replace(vectors, modes={**vectors.modes, "v": halves})
        yield "h-symcorr-lda.large", quick("h-symcorr-lda"), large


def edit(model):
    """Make an edit of every kind."""
    first, second = model.new_topic("mine"), model.new_topic("yours")
    model.move(model.items_.ids[:2], first).move(model.items_.ids[2:4], second)
    model.attach(second, 2).split(1, 2).hide(2).show(2).merge(first, second).hide(first)


def main():
    for stem, model, X in fits():
        if not (path := FOLDER / f"{stem}.grove").exists():
            model.fit(X).rename(1, "my own name")
            if stem.endswith(".edited"):
                edit(model)
            model.save(path)
            state = read_grove(path).to_state() | {"folder": "/photos"}
            if "items" in state:
                state["items"] |= {"root": "/photos", "inputs": ["/photos/album.csv"]}
            write_grove(path, state)
            log_rename(path, 0, "a name from the log")
            text = json.dumps(answers(tg.load(path)), ensure_ascii=False, allow_nan=False)
            path.with_suffix(".json").write_text(text + "\n", encoding="utf-8")
    for name in registry.models_with(registry.Trait.CHECKPOINTS):
        if not (path := FOLDER / f"{name}.checkpoint").exists():
            quick(name, max_iter=3, tol=0).fit(counts(), checkpoint=path, checkpoint_every=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
