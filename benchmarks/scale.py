"""Planted collections like MIRFLICKR-25000, up to a million items, on threads and on Dask."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter
from unittest import mock

import numpy as np
from common import run_parts
from scipy.sparse import load_npz, save_npz
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.models.tree.chains import advance
from topicgrove.models.tree.simulate import ModeShape, simulate

BRANCHES = (10, 5, 4)
MODES = {"visual": ModeShape(1000, 215), "tags": ModeShape(1386, 4)}
TOKENS = sum(mode.tokens for mode in MODES.values())
SETTINGS = {"n_chains": 1, "detail": 0.2, "max_iter": 4, "tol": 0}  # 200 leaves at each size.


def in_a_process(*arguments) -> str:
    """So that each peak of memory is its own."""
    return subprocess.check_output([sys.executable, __file__, "--child", *map(str, arguments)])


def plant(folder: str, n_items: str, seed: str) -> None:
    planted = simulate(int(n_items), BRANCHES, MODES, seed=int(seed))
    np.save(Path(folder, "paths.npy"), planted.paths)
    for name, counts in planted.counts.items():
        save_npz(Path(folder, name), counts, compressed=False)


def fit(folder: str, seed: str) -> None:
    counts, began = {name: load_npz(Path(folder, f"{name}.npz")) for name in MODES}, perf_counter()
    model = tg.HSymCorrLDA(random_state=int(seed), **SETTINGS).fit(counts)
    seconds = perf_counter() - began
    model.save(Path(folder, "m.grove"))
    peak, planted = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        np.load(Path(folder, "paths.npy")),
    )
    tokens, every = TOKENS * len(planted), slice(None, None, len(planted) // 25_000)
    figures = {
        "nanoseconds a token and sweep": 1e9 * sweep_seconds(model) / tokens,
        "nodes": median(record["nodes"] for record in model.history_),
        "seconds of the fit": seconds,
        "peak bytes a token": 1024 * peak / tokens,
    }
    for level in range(1, planted.shape[1]):
        pair = planted[every, level], model.paths_[every, level]
        figures[f"AMI at level {level}"] = adjusted_mutual_info_score(*pair)
    print(json.dumps(figures))


def sweep_seconds(model) -> float:
    return median(record["seconds"] for record in model.history_)


def sizes(data, seed: int) -> dict[str, float]:
    """On all cores. The peak is resident memory, with the input matrices and the save."""
    figures = {}
    for n_items in (25_000, 250_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            in_a_process("plant", folder, n_items, seed)
            found = json.loads(in_a_process("fit", folder, seed))
        figures |= {f"{n_items:,}, {name}": value for name, value in found.items()}
    times = [figures[f"{n}, nanoseconds a token and sweep"] for n in ("25,000", "1,000,000")]
    return figures | {"time a token, largest to smallest": times[1] / times[0]}


def workers(data, seed: int) -> dict[str, float]:
    """Two one-thread workers against one thread. Bytes are those that crossed loopback."""
    import psutil
    from distributed import Client, LocalCluster

    counts, sent = simulate(250_000, BRANCHES, MODES, seed=seed).counts, []
    alone, spread = (tg.HSymCorrLDA(random_state=seed, n_jobs=1, **SETTINGS) for _ in range(2))

    def counting(*arguments, **options):
        sent.append(psutil.net_io_counters(pernic=True)["lo"].bytes_sent)
        return advance(*arguments, **options)

    seconds = [timed(alone.fit, counts)]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster) as client,
        mock.patch("topicgrove.models.tree.fitting.advance", counting),
    ):
        seconds.append(timed(spread.fit, counts, scheduler=client))
    if not np.array_equal(alone.paths_, spread.paths_):
        raise SystemExit("The two models differ.")
    return {
        "seconds a sweep on one thread": sweep_seconds(alone),
        "on two workers": sweep_seconds(spread),
        "times as fast, a sweep": sweep_seconds(alone) / sweep_seconds(spread),
        "times as fast, the whole fit": seconds[0] / seconds[1],
        "nodes": spread.history_[-1]["nodes"],
        "MB moved with the shards": (sent[1] - sent[0]) / 1e6,
        "MB moved in a sweep": (sent[-1] - sent[-2]) / 1e6,
    }


def timed(function, *arguments, **options) -> float:
    began = perf_counter()
    function(*arguments, **options)
    return perf_counter() - began


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        {"plant": plant, "fit": fit}[sys.argv[2]](*sys.argv[3:])
    else:
        run_parts(__doc__, sizes, workers)
