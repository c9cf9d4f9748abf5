"""The explorer's size and time to usable: on Corel5k, and on 100,000 items made from it.

Usable means that the map is drawn with all its pictures. Needs Chromium on the PATH.
"""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from common import parser, report, training_photos
from playwright.sync_api import sync_playwright

import topicgrove as tg
from topicgrove.data.modes import VectorMode

# Milliseconds since the navigation began.
USABLE = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const any = (selector) => document.querySelector(selector);
  while (!any(".map img") || any(".map img:not([src])")) await frame();
  await Promise.all([...document.querySelectorAll(".map img")].map((image) => image.decode()));
  await frame();
  return performance.now();
}"""


def seconds_to_open(path: Path, runs: int) -> list[tuple[float, float]]:
    """Until the page is usable, and until all of its file is read; each time in a new profile."""
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=not as_root
        )
        times = []
        for _ in range(runs):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(path.as_uri(), wait_until="commit")
            usable = page.evaluate(USABLE)
            page.wait_for_load_state()
            read = page.evaluate("performance.getEntriesByType('navigation')[0].domInteractive")
            times.append((usable / 1000, read / 1000))
            page.close()
        return times


def enlarged(photos: tg.Collection, size: int, folder: Path) -> tg.Collection:
    """Copies with short, noisy vectors. Each has a path of its own, through a link to the
    pictures' folder, since the page stores a file only once."""
    random = np.random.default_rng(0)
    copies, rows = np.divmod(np.arange(size), len(photos))
    for copy in range(copies[-1] + 1):
        (folder / str(copy)).symlink_to(photos.root.resolve())
    items = photos.take(rows)
    names = tuple(f"{copy}/{name}" for copy, name in zip(copies, items.pictures, strict=True))
    ((name, mode),) = photos.vector_modes.items()
    vectors = (mode.vectors @ random.normal(size=(mode.vectors.shape[1], 16)))[rows]
    vectors += random.normal(scale=0.3 * vectors.std(), size=vectors.shape)
    modes = {**items.modes, name: VectorMode(vectors.astype(np.float32))}
    return replace(items, ids=names, pictures=names, modes=modes, root=folder)


def measure(name: str, model, path: Path, runs: int) -> None:
    began = perf_counter()
    model.report(path)
    report(f"{name}: seconds to write the page", [perf_counter() - began], 1)
    report(f"{name}: megabytes", [path.stat().st_size / 1e6], 1)
    usable, read = zip(*seconds_to_open(path, runs), strict=True)
    report(f"{name}: seconds to usable", usable, 2)
    report(f"{name}: seconds until every picture is there", read, 2)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corel-only", action="store_true", help="leave out the 100,000 items")
    arguments = options.parse_args()
    vectors = arguments.data / "images/corel5k/dinov2-small.npy"
    photos = training_photos(arguments.data, "corel5k", embedding=vectors)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "page.html"
        measure("Corel5k", tg.HSymCorrLDA(random_state=0).fit(photos), path, arguments.seeds)
        if arguments.corel_only:
            return
        many = enlarged(photos, 100_000, Path(folder))
        model = tg.HSymCorrLDA(n_chains=1, max_iter=0, random_state=0).fit(many)
        measure("100,000 items", model, path, arguments.seeds)


if __name__ == "__main__":
    main()
