"""Keep a tree of Corel5k's DINOv2 vectors current by syncs, and correct it by edits."""

import os
import shutil
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import best_ami, run_parts, timed, training_photos
from PIL import Image

import topicgrove as tg

SYNCS, LATE_THEMES, LARGE = 20, 10, 50_000


def photos(data: Path, seed: int, tags: bool = True) -> tg.Collection:
    items = training_photos(data, "corel5k", embedding=data / "images/corel5k/dinov2-small.npy")
    if not tags:
        items = replace(items, modes=items.vector_modes)
    return items.take(np.random.default_rng(seed).permutation(len(items)))


def syncs(data: Path, seed: int) -> dict[str, float]:
    """The first fifth lacks ten themes. Their photos are spread over all the later syncs."""
    figures = {}
    for case in ("tagged", "untagged"):
        items, random = photos(data, seed, case == "tagged"), np.random.default_rng(seed)
        is_late = np.isin(items.labels, random.permutation(np.unique(items.labels))[:LATE_THEMES])
        first = np.flatnonzero(~is_late)[: len(items) // 5]
        order = np.append(first, random.permutation(np.setdiff1d(np.arange(len(items)), first)))
        grown = tg.HSymCorrLDA(random_state=seed).fit(items.take(first))
        for size in np.linspace(len(first), len(items), SYNCS + 1)[1:].astype(int):
            grown.sync(items.take(order[:size]))
        fresh = tg.HSymCorrLDA(random_state=seed).fit(items)
        figures |= {
            f"{case}, AMI after the syncs": best_ami(grown),
            f"{case}, AMI of a fresh fit": best_ami(fresh),
            f"{case}, leaves after the syncs": len(set(grown.paths_[:, -1])),
            f"{case}, leaves of a fresh fit": len(set(fresh.paths_[:, -1])),
        }
    return figures


def following(data: Path, seed: int) -> dict[str, float]:
    """Half of a theme's photos are moved to a new topic, and the test photos are placed."""
    figures, folder = {}, data / "images/corel5k"
    test = tg.read(
        folder / "data.csv", where={"split": "test"}, embedding=folder / "dinov2-small.npy"
    )
    for case in ("tagged", "untagged"):
        items, follow, stray = photos(data, seed, case == "tagged"), [], []
        model = tg.HSymCorrLDA(random_state=seed).fit(items)
        unseen = test if case == "tagged" else replace(test, modes=test.vector_modes)
        for theme in np.unique(items.labels):
            own = np.array(items.ids)[np.array(items.labels) == theme]
            topic = model.new_topic("mine")
            model.move(own[: len(own) // 2].tolist(), topic)
            arrived = np.array([topic in each.path for each in model.place(unseen)])
            follow.append(arrived[np.array(test.labels) == theme].mean())
            stray.append(arrived[np.array(test.labels) != theme].mean())
            model.undo().undo()
        figures[f"{case}, share of the theme that follows"] = np.mean(follow)
        figures[f"{case}, share of the others that follow"] = np.mean(stray)
    return figures


def seconds(work, repeats: int = 3) -> float:
    return min(timed(work) for _ in range(repeats))


def large(data: Path, seed: int) -> dict[str, float]:
    """A folder of small files, whose vectors are mixtures of Corel5k's."""
    known, random = np.load(data / "images/corel5k/dinov2-small.npy"), np.random.default_rng(seed)
    first, second = random.integers(len(known), size=(2, LARGE))
    with tempfile.TemporaryDirectory() as temporary:
        folder, path = Path(temporary) / "photos", Path(temporary) / "photos.grove"
        Image.new("RGB", (8, 8)).save(sample := Path(temporary) / "sample.jpg")
        for at in range(LARGE):
            (folder / f"album {at // 200}").mkdir(parents=True, exist_ok=True)
            shutil.copyfile(sample, folder / f"album {at // 200}/{at}.jpg")
        np.save(vectors := Path(temporary) / "vectors.npy", known[first] + known[second] / 2)
        model, items = tg.HSymCorrLDA(random_state=seed), tg.read(folder, embedding=vectors)
        fit = seconds(lambda: model.fit(items).save(path), 1)

        def walk():
            for above, _, names in os.walk(folder):
                for name in names:
                    os.stat(f"{above}/{name}")  # noqa: PTH116

        def stored(change):
            def work():
                with tg.editing(path) as opened:
                    change(opened)

            return seconds(work)

        leaves = iter(np.unique(model.paths_[:, -1]).tolist())
        edits = {
            "merge": lambda opened: opened.merge(next(leaves), next(leaves)),
            "move": lambda opened: opened.move(items.ids[:100], next(leaves)),
            "split": lambda opened: opened.split(next(leaves)),
        }
        bare = seconds(walk)
        return {
            "sync of an open model over a walk": seconds(model.sync) / bare,
            "the same with opening the file": stored(lambda opened: opened.sync()) / bare,
            "seconds of the fit": fit,
            **{f"the fit over a stored {name}": fit / stored(each) for name, each in edits.items()},
        }


if __name__ == "__main__":
    warnings.simplefilter("ignore", tg.TopicgroveWarning)
    run_parts(__doc__, syncs, following, large)
