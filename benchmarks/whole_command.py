"""Whole jobs: a tree of vectors against EVoC, what compiling adds, and `fit` against SIFT alone.

Needs an otherwise idle machine. `compiling` needs the git history, for the first release.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import cv2
import numpy as np
from common import featurised, run_parts, training_photos
from neighbours import mixtures
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import topicgrove as tg
from topicgrove.features.patches import dense_sift

FIRST_RELEASE, ROOT = "d2e8217", Path(__file__).parents[1]


def sift_seconds(photos: tg.Collection) -> float:
    """On one thread, without the time that decoding takes."""
    cv2.setNumThreads(1)
    greys = [cv2.imread(str(photos.root / path), cv2.IMREAD_GRAYSCALE) for path in photos.pictures]
    began = perf_counter()
    for grey in greys:
        dense_sift(grey)
    return perf_counter() - began


def run_command(table, seed: int) -> tuple[float, float]:
    """Its seconds and its peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "topicgrove", "fit", table, "--where", "split=train"]
        command += ["--seed", str(seed), "--quiet", "-o", f"{folder}/corel.grove"]
        environment = {**os.environ, "TOPICGROVE_CACHE_DIR": folder}
        began = perf_counter()
        child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit("The command failed.")
        return perf_counter() - began, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def sift(data, seed: int) -> dict[str, float]:
    """The kernels are compiled, and the cache of descriptors is empty."""
    tg.HSymCorrLDA(depth=2).fit(["red car", "green tree"] * 20)
    alone = sift_seconds(training_photos(data, "corel5k"))
    seconds, peak = run_command(data / "images/corel5k/data.csv", seed)
    return {"SIFT alone, seconds": alone, "the command over that": seconds / alone, "MB": peak}


def vectors(data, seed: int) -> dict[str, float]:
    """Processor time on one thread, as the better of two fits. The AMI is the best level's.

    Each of the 50,000 vectors mixes two photos, and has the label of the one that weighs more.
    """
    import numba
    from evoc import EVoC

    numba.set_num_threads(1)
    photos = featurised(training_photos(data, "corel5k", features="siglip2", tags=[]), seed)
    everything = tg.read(data / "images/corel5k/data.csv")
    dinov2 = normalize(np.load(data / "images/corel5k/dinov2-small.npy").astype(np.float32))
    mixed = mixtures(dinov2, 50_000, np.random.default_rng(seed))
    sets = {
        "4,500": (photos.modes["siglip2"].vectors, photos.labels),
        "50,000": (mixed, np.array(everything.labels)[(mixed @ dinov2.T).argmax(axis=1)]),
    }
    tools = {
        "ours": lambda X: tg.HSymCorrLDA(random_state=seed, n_jobs=1).fit({"v": X}).paths_.T[1:],
        "EVoC": lambda X: EVoC(random_state=seed).fit(X).cluster_layers_,
    }
    figures = {}
    for size, (X, labels) in sets.items():
        for tool, fit in tools.items():
            times = []
            for _ in range(2):
                with threadpool_limits(1):
                    began, levels = process_time(), fit(X)
                    times.append(process_time() - began)
            figures[f"{size}, {tool}, seconds"] = min(times)
            scores = (adjusted_mutual_info_score(labels, level) for level in levels)
            figures[f"{size}, {tool}, AMI"] = max(scores)
        ours, theirs = (figures[f"{size}, {tool}, seconds"] for tool in tools)
        figures[f"{size}, our time over EVoC's"] = ours / theirs
    return figures


def compiling(data, seed: int) -> dict[str, float]:
    """The demo's fit without compiled kernels, less the same fit with them."""
    added = {}
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", FIRST_RELEASE, "src"])
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        command = [sys.executable, "-m", "topicgrove", "fit", ROOT / "examples/openmoji/data.csv"]
        for name, source in {"the first release": Path(folder), "now": ROOT}.items():
            times = []
            for run, kernels in enumerate(["unused", "kept", "kept"]):  # The first warms the disk.
                variables = {
                    "PYTHONPATH": str(source / "src"),
                    "NUMBA_CACHE_DIR": f"{folder}/{name} {kernels}",
                    "TOPICGROVE_CACHE_DIR": f"{folder}/{name} {run}",
                }
                began, output = perf_counter(), ["-o", f"{folder}/{name} {run}.grove"]
                subprocess.run(
                    command + output, env=os.environ | variables, check=True, capture_output=True
                )
                times.append(perf_counter() - began)
            added[f"{name}, seconds added"] = times[1] - times[2]
    before, now = added.values()
    return added | {"now over the first release": now / before}


if __name__ == "__main__":
    run_parts(__doc__, sift, vectors, compiling)  # A child's peak includes its parent's so far.
