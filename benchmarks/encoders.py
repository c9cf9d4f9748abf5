"""`siglip2` against Transformers with the same model, in CPU time. Needs the `neural` extra.

It prints the speed, the cosine with float32, the cost of large JPEGs and the peak memory.
"""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from common import PHOTO_SETS, parser, report, training_photos
from PIL import Image

from topicgrove.features.encoders import download
from topicgrove.features.encoders.inference import encode_pictures

PHOTOS = 32  # For each seed.
TURN = 8  # The encoders take turns, so that a change in the machine's load meets them all.
# In a new process with an empty cache, so that the peak includes the check of int8.
PEAK = """
import re, sys, topicgrove as tg
from topicgrove.features.encoders.inference import encode_pictures
from topicgrove.features.encoders.inference import encode_texts
encode_pictures(tg.read(sys.argv[1]), "siglip2", n_jobs=int(sys.argv[2]))
encode_texts("siglip2", ["a dog on the beach"])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def enlarged(photos, folder: Path):
    """The same photos at 12 megapixels, with grain that makes the files as large as a phone's."""
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16)
    names = tuple(f"{at}.jpg" for at in range(len(photos)))
    for name, picture in zip(names, photos.pictures, strict=True):
        image = Image.open(photos.root / picture).convert("RGB").resize((4000, 3000))
        pixels = (np.asarray(image) + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(folder / name, quality=92)
    return replace(photos, pictures=names, root=folder)


def timed(runs: dict) -> tuple[dict, dict]:
    """The CPU seconds a picture and the vectors, for each named collection and encoder."""
    seconds, vectors = dict.fromkeys(runs, 0.0), {name: [] for name in runs}
    for photos, encoder in runs.values():
        encode_pictures(photos.take([0]), encoder, n_jobs=1)  # Loads it.
    for start in range(0, PHOTOS, TURN):
        for name, (photos, encoder) in runs.items():
            some, began = photos.take(range(start, start + TURN)), process_time()
            vectors[name].extend(encode_pictures(some, encoder, n_jobs=1).vectors)
            seconds[name] += (process_time() - began) / PHOTOS
    return seconds, vectors


def against_transformers(photos, folder: Path) -> dict[str, float]:
    seconds, vectors = timed(
        {
            "ours": (photos, "siglip2"),
            "theirs": (photos, download.REPOSITORY),
            "large": (enlarged(photos, folder), "siglip2"),
        }
    )
    cosines = np.vecdot(vectors["ours"], vectors["theirs"])
    return {
        "siglip2: pictures a CPU second": 1 / seconds["ours"],
        "Transformers: pictures a CPU second": 1 / seconds["theirs"],
        "speed over Transformers": seconds["theirs"] / seconds["ours"],
        "mean cosine with float32": cosines.mean(),
        "lowest cosine with float32": cosines.min(),
        "time of 12 megapixels over small": seconds["large"] / seconds["ours"],
        "MB of a large file": np.mean([path.stat().st_size for path in folder.iterdir()]) / 1e6,
    }


def peak_megabytes(folder: Path, n_jobs: int) -> float:
    with TemporaryDirectory() as cache:
        command = [sys.executable, "-c", PEAK, folder, str(n_jobs)]
        output = subprocess.check_output(command, env=os.environ | {"TOPICGROVE_CACHE_DIR": cache})
    return int(output) * 1024 / 1e6


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--encoders", nargs="+", help="give only these encoders' speeds")
    arguments.add_argument("--set", choices=PHOTO_SETS, default="corel5k")
    options = arguments.parse_args()
    everything = training_photos(options.data, options.set, cache=False)
    samples = [
        everything.take(np.random.default_rng(seed).permutation(len(everything))[:PHOTOS])
        for seed in range(options.seeds)
    ]
    for encoder in options.encoders or ():
        times = [timed({encoder: (photos, encoder)})[0][encoder] for photos in samples]
        report(f"{encoder}: pictures a CPU second", 1 / np.array(times), 1)
    if not options.encoders:
        with TemporaryDirectory() as name:
            runs = [against_transformers(photos, Path(name)) for photos in samples]
            for figure in runs[0]:
                report(figure, [run[figure] for run in runs], 4 if "cosine" in figure else 2)
            report("peak MB on four threads, then a query", [peak_megabytes(Path(name), 4)], 0)
