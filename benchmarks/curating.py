"""Duplicates, wrong labels and balanced samples on Corel5k with planted faults, beside peers."""

import tempfile
import warnings
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from time import process_time

import numpy as np
from common import run_parts, training_photos
from PIL import Image, ImageEnhance, ImageFilter
from planted_copies import plant
from scipy.stats import entropy
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, pairwise_distances_argmin
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import topicgrove as tg

HASH_BITS = 10


def vectors(data: Path, seed: int, tags: bool) -> tg.Collection:
    """The training photos' DINOv2 vectors, without their files."""
    items = training_photos(data, "corel5k", embedding=data / "images/corel5k/dinov2-small.npy")
    items = replace(items, pictures=None, modes=items.modes if tags else items.vector_modes)
    return items.take(np.random.default_rng(seed).permutation(len(items)))


def files(data: Path, seed: int) -> list[Path]:
    items = training_photos(data, "corel5k")
    return [items.root / items.pictures[at] for at in np.random.default_rng(seed).permutation(4500)]


def quick_fit(folder: Path):
    """A tree that never opened a picture, so that `duplicates` has all its work ahead."""
    items = tg.read(folder, cache=False, features="none")
    noise = np.random.default_rng(0).poisson(1, (len(items), 8))
    items = tg.read(folder, cache=False, features="none", counts=noise)
    return tg.HSymCorrLDA(n_chains=1, max_iter=0, n_jobs=1).fit(items)


def pairs_of(groups) -> set[tuple[str, str]]:
    return {pair for group in groups for pair in combinations(sorted(group), 2)}


def duplicates(data: Path, seed: int) -> dict[str, float]:
    import imagehash

    figures, seconds = {}, []
    for size in (450, 4500):
        with tempfile.TemporaryDirectory() as temporary:
            truth = plant(files(data, seed)[:size], folder := Path(temporary), seed)
            model, began = quick_fit(folder), process_time()
            groups = model.duplicates()
            seconds.append(process_time() - began)
            names = sorted(truth)
            bits = np.array([imagehash.phash(Image.open(folder / n)).hash.ravel() for n in names])
    planted = defaultdict(list)
    for name, (group, _) in truth.items():
        planted[group].append(name)
    signs = np.where(bits, 1, -1).astype(np.float32)
    near = np.argwhere(np.triu((64 - signs @ signs.T) / 2 <= HASH_BITS, 1))
    true = pairs_of(planted.values())
    found = {
        "ours": pairs_of(g.ids for g in groups),
        "pHash": {(names[a], names[b]) for a, b in near},
    }
    for who, pairs in found.items():
        screens = [
            pair for pair in pairs - true if pair[0].endswith("png") or pair[1].endswith("png")
        ]
        figures[f"{who}, precision"] = len(pairs & true) / len(pairs)
        figures[f"{who}, recall"] = len(pairs & true) / len(true)
        figures[f"{who}, false pairs of screenshots"] = len(screens)
        figures[f"{who}, pairs of two Corel5k photos"] = len(pairs - true) - len(screens)
    pure = [group for group in groups if len({truth[id][0] for id in group.ids}) == 1]
    figures["the keeper is the original"] = np.mean(
        [truth[g.keep][1] in ("original", "exact") for g in pure]
    )
    figures["milliseconds a picture"] = 1000 * seconds[1] / len(truth)
    figures["time for ten times the items"] = seconds[1] / seconds[0]
    return figures


def labels(data: Path, seed: int) -> dict[str, float]:
    from cleanlab.rank import get_label_quality_scores

    figures = {}
    for case in ("vectors", "vectors and tags"):
        items, random = vectors(data, seed, "tags" in case), np.random.default_rng(seed)
        names, classes = np.unique(items.labels, return_inverse=True)
        is_flipped = random.random(len(items)) < 0.05
        classes = (classes + is_flipped * random.integers(1, len(names), len(items))) % len(names)
        items = replace(items, labels=tuple(names[classes].tolist()))
        found = tg.HSymCorrLDA(n_chains=1, random_state=seed).fit(items).audit()
        by_id = {each.id: each.score for each in found if each.issue == "label"}
        scores = np.array([by_id.get(id, 0) for id in items.ids])
        figures[f"{case}, average precision"] = average_precision_score(is_flipped, scores)
        figures[f"{case}, precision of the likely"] = is_flipped[scores >= 0.5].mean()
        figures[f"{case}, recall of the likely"] = (scores >= 0.5)[is_flipped].mean()
    points = normalize(next(iter(items.vector_modes.values())).vectors)
    chances = cross_val_predict(LogisticRegression(C=10), points, classes, method="predict_proba")
    quality = get_label_quality_scores(classes, chances)
    return figures | {"cleanlab, vectors": average_precision_score(is_flipped, -quality)}


def pictures(data: Path, seed: int) -> dict[str, float]:
    """Of 1,000 photos, 50 are blurred by 1.5 pixels and 50 darkened to a fifth."""
    faults = {
        "blurry": lambda image: image.filter(ImageFilter.GaussianBlur(1.5)),
        "dark": lambda image: ImageEnhance.Brightness(image).enhance(0.2),
    }
    with tempfile.TemporaryDirectory() as temporary:
        for at, file in enumerate(files(data, seed)[:1000]):
            fault = [*faults, "sound"][min(at // 50, 2)]
            faults.get(fault, Image.Image.copy)(Image.open(file)).save(
                f"{temporary}/{fault} {at}.jpg"
            )
        found = quick_fit(Path(temporary)).audit()
    figures = {}
    for fault in faults:
        hits = [
            each.id.startswith(fault) for each in found if each.issue == fault and each.score >= 0.5
        ]
        figures |= {f"{fault}, precision": np.mean(hits), f"{fault}, recall": sum(hits) / 50}
    return figures


def samples(data: Path, seed: int) -> dict[str, float]:
    """The themes have from 90 photos down to 2. The entropy is a share of a uniform one's."""
    figures = {}
    for case in ("vectors", "vectors and tags"):
        items, random = vectors(data, seed, "tags" in case), np.random.default_rng(seed)
        themes = enumerate(random.permutation(np.unique(items.labels)))
        rows = [
            np.flatnonzero(np.array(items.labels) == t)[: round(90 / 50 ** (at / 49))]
            for at, t in themes
        ]
        items = items.take(np.sort(np.concatenate(rows)))
        drawn = (
            tg.HSymCorrLDA(n_chains=1, random_state=seed)
            .fit(items)
            .sample(size := len(items) // 10)
        )
        figures[case] = [items.ids.index(each.id) for each in drawn]
    points = normalize(next(iter(items.vector_modes.values())).vectors)
    centres = KMeans(size, random_state=seed).fit(points).cluster_centers_
    figures["k-means, vectors"] = pairwise_distances_argmin(centres, points)
    figures["random"] = random.permutation(len(items))[:size]
    classes = np.unique(items.labels, return_inverse=True)[1]
    return {who: entropy(np.bincount(classes[rows])) / np.log(50) for who, rows in figures.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore", tg.TopicgroveWarning)
    run_parts(__doc__, duplicates, labels, pictures, samples)
