"""The app at 100,000 and 10,000 items, which are mixtures of Corel5k's SigLIP 2 vectors."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import numpy as np
import psutil
from common import parser, timed, training_photos
from playwright.sync_api import sync_playwright
from sklearn.preprocessing import normalize

import topicgrove as tg
from topicgrove.data.modes import VectorMode
from topicgrove.features.concepts.zero_shot import find_siglip2

SUBJECTS = ("a dog", "two boats", "an old man", "red flowers", "a tall tower")
PLACES = ("at dusk", "in the rain", "by the sea")
DRAWN = "() => [...document.querySelectorAll('.map img')].some((image) => image.naturalWidth)"


def library(data: Path, size: int) -> tg.Collection:
    """Each item has the picture, the tags and most of the vector of one photo, and a time."""
    photos = training_photos(data, "corel5k", embedding=data / "images/corel5k/siglip2-base.npy")
    random, [known] = np.random.default_rng(0), photos.vector_modes.values()
    first, second = random.integers(len(photos), size=(2, size))
    vectors = normalize(normalize(known.vectors)[first] + normalize(known.vectors)[second] / 2)
    seconds = random.integers(3e8, size=size // 50).repeat(50) + random.integers(9000, size=size)
    return replace(
        items := photos.take(first),
        ids=tuple(f"photo {at}" for at in range(size)),
        times=tuple(map(str, np.datetime64("2012-01-01T00:00:00") + seconds)),
        modes={**items.token_modes, "siglip2": VectorMode(vectors, encoder="siglip2")},
    )


@contextmanager
def served(path: Path):
    command = [sys.executable, "-m", "topicgrove", "open", path, "--no-browser", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip(), psutil.Process(server.pid)
        finally:
            server.terminate()


def requests(address: str) -> dict[str, tuple]:
    """Return each kind of request, with its cases. They all differ, so no cache answers."""

    def get(name, **params):
        return json.load(urlopen(f"{address}api/{name}?{urlencode(params)}"))

    def edit(**given):
        return json.load(urlopen(f"{address}api/edit", json.dumps(given).encode()))

    topics, numbers = get("overview")["topics"], count()
    main = [each["id"] for each in topics if each["parent"] == 0]
    leaves = sorted({each["id"] for each in topics} - {each["parent"] for each in topics})
    get("items", query="a first query", count=96)
    queries = [f"{subject} {place}" for subject in SUBJECTS for place in PLACES]
    return {
        "search": (lambda query: get("items", query=query, count=96), queries),
        "page": (lambda topic: get("items", topic=topic, count=96), (main + leaves)[:20]),
        "rename": (lambda topic: edit(edit="rename", topic=topic, name="x"), leaves[:9]),
        "move": (lambda to: edit(edit="move", ids=[f"photo {next(numbers)}"], to=to), leaves[:9]),
        "merge": (
            lambda at: edit(edit="merge", topic=leaves[at], to=leaves[at + 1]),
            range(10, 28, 2),
        ),
        "overview after an edit": (lambda _: get("overview"), [0]),
    }


def in_turns(*sides: tuple) -> np.ndarray:
    """Return each side's median seconds. They take turns, since a shared machine's speed drifts."""
    runs = [map(partial(timed, work), cases) for work, cases in sides]
    return np.median(list(zip(*runs, strict=True)), axis=0)


def bare_search(path: Path) -> float:
    items = tg.load(path).items_
    encoder, vectors = find_siglip2(items), items.modes["siglip2"].vectors.astype(np.float32)
    queries = [f"{subject} {place}, far off" for subject in SUBJECTS for place in PLACES]
    return in_turns((lambda query: vectors @ encoder.directions([query])[0], queries))[0]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the fitted models")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        kept = options.keep or Path(temporary)
        if not (offline := kept / "corel5k.html").exists():
            photos = training_photos(
                options.data, "corel5k", embedding=options.data / "images/corel5k/dinov2-small.npy"
            )
            tg.HSymCorrLDA(n_chains=1).fit(photos).report(offline)
        for size in (10_000, 100_000):
            if not (fitted := kept / f"{size}.grove").exists():
                tg.HSymCorrLDA(n_chains=1, max_iter=3).fit(library(options.data, size)).save(fitted)
        os.environ["TOPICGROVE_CACHE_DIR"] = str(Path(temporary) / "cache")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_offline(_):
            (page := browser.new_page()).goto(offline.absolute().as_uri(), wait_until="commit")
            page.wait_for_function(DRAWN)
            page.close()

        def open_app(_):
            with served(fitted) as (address, _):
                (page := browser.new_page()).goto(address, wait_until="commit")
                page.wait_for_function(DRAWN)
                page.close()

        opening = in_turns((open_app, range(3)), (open_offline, range(3)))
        copies = [
            shutil.copy(kept / f"{size}.grove", Path(temporary) / f"edited {size}.grove")
            for size in (10_000, 100_000)
        ]
        with served(copies[0]) as (other, _), served(copies[1]) as (address, server):
            small, large = requests(other), requests(address)
            times = {name: in_turns(small[name], large[name]) for name in large}
            (page := browser.new_page()).goto(f"{address}#items")
            for _ in range(100):
                page.wait_for_selector(".members .card")
                page.mouse.wheel(0, 3000)
            page.wait_for_timeout(1000)
            reached = page.locator(".members .card").last.get_attribute("data-at")
            nodes = page.evaluate("document.querySelectorAll('*').length")
            memory = server.memory_full_info()
            page.close()
        search, bare = times.pop("search")[1], bare_search(fitted)
    print(f"search: {search:.3f} s, {search / bare:.2f} times the bare work")
    for name, (few, many) in times.items():
        print(f"{name}: {1000 * many:.1f} ms, {many / few:.2f} times 10,000's")
    print(f"to the overview: {opening[0]:.2f} s, {opening[0] / opening[1]:.2f} times offline")
    print(f"the server's resident memory: {memory.rss / 1e9:.2f} GB")
    print(f"elements after scrolling to item {reached}: {nodes}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", tg.TopicgroveWarning)
    main()
