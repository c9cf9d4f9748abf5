"""Planted collections of up to five million items, from disk, on threads and on Dask.

Each fit is a process of its own, from the files to the saved model. Its memory is the peak of what
is resident and not file cache, which Linux reports. The largest needs 10 GB of temporary disk.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from common import run_parts
from pyarrow.parquet import write_table
from scipy.sparse import load_npz, save_npz
from sklearn.metrics import adjusted_mutual_info_score

import topicgrove as tg
from topicgrove.models.tree.simulate import ModeShape, simulate

BRANCHES, WIDTH, SHARD_ROWS = (10, 8, 6), 256, 100_000
MIRFLICKR = {"visual": ModeShape(1000, 215), "tags": ModeShape(1386, 4)}


def plant_vectors(folder: Path, n_items: int, seed: int) -> None:
    """Write Parquet with ids and tags, and `.npy` with float16 vectors, in shards.

    An item has a tag for each of its three topics, and a fifth of the tags are wrong.
    """
    random, sizes = np.random.default_rng(seed), np.cumprod(BRANCHES)
    steps = [random.standard_normal((size, WIDTH), np.float32) for size in sizes]
    paths = random.integers(sizes[-1], size=n_items)[:, None] // (sizes[-1] // sizes)
    np.save(folder / "paths.npy", np.pad(paths, ((0, 0), (1, 0))))
    for first in range(0, n_items, SHARD_ROWS):
        own = paths[first : first + SHARD_ROWS]
        vectors = 2.5 * random.standard_normal((len(own), WIDTH), np.float32)
        vectors += sum(step[nodes] for step, nodes in zip(steps, own.T, strict=True))
        np.save(folder / f"vectors-{first:08}.npy", vectors.astype(np.float16))
        tags = np.where(random.random(own.shape) < 0.2, random.integers(sizes, size=own.shape), own)
        columns = {
            "id": [f"item{first + at}" for at in range(len(own))],
            "tags": [[f"main{a}", f"sub{b}", f"leaf{c}"] for a, b, c in tags.tolist()],
        }
        write_table(pa.table(columns), folder / f"items-{first:08}.parquet")


def plant_words(folder: Path, n_items: int, seed: int) -> None:
    planted = simulate(n_items, (10, 5, 4), MIRFLICKR, seed=seed)
    np.save(folder / "paths.npy", planted.paths)
    for name, counts in planted.counts.items():
        save_npz(folder / name, counts, compressed=False)


def fit(folder: Path, seed: int, threads: int, n_workers: int) -> None:
    """The child process. It prints its figures."""
    model = tg.HSymCorrLDA(random_state=seed, n_jobs=threads, verbose=False)
    with ExitStack() as stack:
        client = None
        if n_workers:
            from distributed import Client, LocalCluster

            options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
            cluster = stack.enter_context(LocalCluster(n_workers=n_workers, **options))
            client = stack.enter_context(Client(cluster))
        began = time.perf_counter()
        if (folder / "visual.npz").exists():
            items = tg.read(counts={name: load_npz(folder / f"{name}.npz") for name in MIRFLICKR})
        else:
            vectors = {"vectors": folder / "vectors-*.npy"}
            items = tg.read(folder / "items-*.parquet", embedding=vectors)
        read = time.perf_counter()
        model.fit(items, scheduler=client)
        fitted = time.perf_counter()
        model.save(folder / "m.grove")
        saved = time.perf_counter()
    figures = {"seconds to read": read - began, "to fit": fitted - read, "to save": saved - fitted}
    figures["microseconds an item"] = 1e6 * (saved - began) / len(items)
    planted, every = np.load(folder / "paths.npy", "r"), slice(None, None, len(items) // 25_000)
    found = model.paths_[every]
    for level in range(1, found.shape[1]):
        ami = adjusted_mutual_info_score(planted[every, level], found[:, level])
        figures[f"AMI at level {level}"] = ami
    figures |= {"leaves": len(set(found[:, -1])), "checksum": zlib.crc32(found.tobytes())}
    print(json.dumps(figures))


def measured(folder, seed: int, threads: int = -1, n_workers: int = 0) -> dict[str, float]:
    command = [sys.executable, __file__, "--child", folder, seed, threads, n_workers]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as child:
        peak = 0
        while child.poll() is None:
            now = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak = max(peak, int(now[1]) if now else 0)
            time.sleep(0.02)
        return json.loads(child.stdout.read()) | {"peak GB": peak * 1024 / 1e9}


def runs(plant, n_items: int, seed: int, *settings) -> list[dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        plant(Path(folder), n_items, seed)
        found = [measured(folder, seed, *each) for each in settings or [()]]
    if len({each.pop("checksum") for each in found}) > 1:
        raise SystemExit("The models differ.")
    return found


def labelled(**figures: dict[str, float]) -> dict[str, float]:
    return {f"{run}, {name}": v for run, own in figures.items() for name, v in own.items()}


def disk(data, seed: int) -> dict[str, float]:
    [small], [large] = (runs(plant_vectors, n, seed) for n in (500_000, 5_000_000))
    ratio = large["microseconds an item"] / small["microseconds an item"]
    return labelled(small=small, large=large) | {"time an item, large over small": ratio}


def workers(data, seed: int) -> dict[str, float]:
    """Two one-thread workers against one thread, on a million items of each kind."""
    figures = {}
    for kind, plant in {"vectors": plant_vectors, "words": plant_words}.items():
        alone, spread = runs(plant, 1_000_000, seed, (1, 0), (1, 2))
        [quarter] = runs(plant, 250_000, seed, (1, 2))
        figures |= labelled(**{f"{kind} alone": alone, f"{kind} on workers": spread})
        figures[f"{kind}, the fit is times as fast"] = alone["to fit"] / spread["to fit"]
        figures[f"{kind}, client's memory over 250,000"] = spread["peak GB"] / quarter["peak GB"]
    return figures


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        fit(Path(sys.argv[2]), *map(int, sys.argv[3:]))
    else:
        tg.HSymCorrLDA(depth=2, verbose=False).fit(["red car", "green tree"] * 20)  # Compiles.
        run_parts(__doc__, disk, workers)
