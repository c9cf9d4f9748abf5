"""The time and memory of `topicgrove fit` on Corel5k, against OpenCV's dense SIFT alone.

The kernels are compiled and the cache of descriptors is empty. Needs an otherwise idle machine.
"""

import os
import subprocess
import sys
import tempfile
from time import perf_counter

import cv2
from common import parser, report, training_photos

import topicgrove as tg
from topicgrove.features.patches import dense_sift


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


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    tg.HSymCorrLDA(depth=2).fit(["red car", "green tree"] * 20)  # Compiles.
    photos = training_photos(options.data, "corel5k")
    table = options.data / "images/corel5k/data.csv"
    runs = [(sift_seconds(photos), *run_command(table, seed)) for seed in range(options.seeds)]
    report("dense SIFT alone, seconds", [run[0] for run in runs], 1)
    report("the command, seconds", [run[1] for run in runs], 1)
    report("their ratio", [run[1] / run[0] for run in runs], 2)
    report("the command's peak memory, MB", [run[2] for run in runs], 0)
