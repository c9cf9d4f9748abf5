"""Whole commands against another version's, in CPU seconds on one thread.

    git worktree add /tmp/release d2e8217
    python benchmarks/queries.py --other /tmp/release/src

The items are mixtures of two of Corel5k's photos, with their DINOv2 vectors and their tags.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import parser

import topicgrove

SIZES = (5000, 50_000)
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def write_items(corel: Path, count: int, stem: Path) -> None:
    with (corel / "data.csv").open(encoding="utf-8") as file:
        tags = [row["tags"] for row in csv.DictReader(file)]
    photos, random = (
        np.load(corel / "dinov2-small.npy").astype(np.float32),
        np.random.default_rng(0),
    )
    first, second = random.integers(len(photos), size=(2, count))
    noise = photos.std() * random.standard_normal((count, photos.shape[1]), np.float32)
    np.save(f"{stem}.npy", photos[first] + 0.6 * photos[second] + 0.4 * noise)
    with Path(f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((f"p{row}", tags[photo]) for row, photo in enumerate(first))
        csv.writer(file).writerows([("id", "tags"), *rows])


def cpu_seconds(source: Path, *arguments: object) -> float:
    command = [sys.executable, "-m", "topicgrove", *map(str, arguments)]
    environment = {**os.environ, **ONE_THREAD, "PYTHONPATH": str(source)}
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"This failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime


def measure(source: Path, corel: Path, folder: Path, repeats: int) -> dict[str, float]:
    """A short command runs several times, and the median counts."""

    def run(*arguments: object) -> float:
        first = cpu_seconds(source, *arguments)
        more = [cpu_seconds(source, *arguments) for _ in range((repeats - 1) * (first < 5))]
        return float(np.median([first, *more]))

    model, alone = folder / "model.grove", ("--jobs", 1, "--quiet")
    vectors = ("--embedding", corel / "dinov2-small.npy")
    cpu_seconds(source, "fit", corel / "data.csv", *vectors, "-o", model, *alone)  # It compiles.
    times = {
        "topics, Corel5k": run("topics", model),
        "rename, Corel5k": run("rename", model, 1, "a"),
    }
    for size in (100, *SIZES):
        given = (folder / f"{size}.csv", "--embedding", folder / f"{size}.npy")
        times[f"fit, {size}"] = run("fit", *given, "--set", "n_chains=1", "-o", model, *alone)
        times[f"search, {size}"] = run("search", model, "water", *alone)
        for command in ("annotate", "items"):
            times[f"{command}, {size}"] = run(command, model, *alone)
        print(f"{source}: the file of {size} items has {model.stat().st_size / 1e6:.0f} MB")
    return times


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--other", type=Path, required=True, help="its folder `src`")
    options, (small, large) = arguments.parse_args(), SIZES
    corel, own = options.data / "images/corel5k", Path(topicgrove.__file__).parents[1]
    with tempfile.TemporaryDirectory() as name:
        for size in (100, *SIZES):
            write_items(corel, size, Path(name, str(size)))
        new, old = (
            measure(each, corel, Path(name), options.seeds) for each in (own, options.other)
        )
    for key in new:
        print(f"{key:18} {new[key]:7.2f} s against {old[key]:7.2f} s: {old[key] / new[key]:6.2f}×")
    for name, times in (("this", new), ("other", old)):
        ratios = {"search": times[f"search, {large}"] / times[f"search, {small}"]}
        for command in ("annotate", "items"):  # The time for 100 items stands for the start-up.
            few, some, many = (times[f"{command}, {size}"] for size in (100, *SIZES))
            ratios[f"{command} without start-up"] = (many - few) / (some - few)
        print(f"{name}, {large} over {small}:", *(f"{k} {v:.1f}×;" for k, v in ratios.items()))


if __name__ == "__main__":
    main()
