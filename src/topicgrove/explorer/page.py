"""Write the explorer: one HTML file that holds its data, pictures, scripts and styles."""

import os
from base64 import b64encode
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.report import ReportData
from topicgrove.errors import warn
from topicgrove.explorer.content import page_json
from topicgrove.explorer.frame import write_frame
from topicgrove.explorer.thumbnails import make_thumbnails
from topicgrove.storage.atomic import check_output
from topicgrove.storage.paths import StrPath, resolved

STYLES = ("map", "mixture", "relations")

# Base64 adds a third to the pictures, so a page takes at most 32 + 16 MB.
_CONTENT_BYTES = 16_000_000
_PICTURE_BYTES = (13_000_000, 24_000_000)
_BYTES_PER_PICTURE = 2_800
_CHUNK = 100  # Pictures in one element.


def write_page(report: ReportData, path: StrPath, *, n_jobs: int) -> None:
    """Write a page of under 50 MB that opens offline and makes no request."""
    check_output(path)
    pictures, about_pictures = _pictures(report, n_jobs)
    title = PurePath(*PurePath(report.items.source).parts[-2:])  # A file may be just data.csv.
    extra = {
        "title": str(title),
        "pictures": about_pictures,
        "originals": _originals(report.items, path),
    }
    content = page_json(report, extra, _CONTENT_BYTES)
    write_frame(path, content, "offline", STYLES, pictures)


def _pictures(report: ReportData, n_jobs: int) -> tuple[str, dict[str, Any]]:
    """Elements with a line of Base64 for each readable file, and how the items use them."""
    items, names = report.items, report.items.pictures or ()
    order = _prominent_first(report).tolist() if names else []
    rows: dict[str | None, int] = {names[row]: row for row in order if names[row] is not None}
    least, most = _PICTURE_BYTES
    budget = min(max(least, len(rows) * _BYTES_PER_PICTURE), most)
    thumbnails = make_thumbnails(items, list(rows.values()), budget, n_jobs)
    made = {name: each for name, each in zip(rows, thumbnails, strict=True) if each}
    missing = [name for name in dict.fromkeys(names) if name is not None and name not in made]
    if missing:
        _warn_of_missing(items, missing, len(rows))
    positions = {name: at for at, name in enumerate(made)}
    about = {
        "line": [positions.get(name) for name in names],
        "chunk": _CHUNK,
        "files": len(rows),
        "missing": len(missing),
        "cutouts": 2 * sum(each.cutout for each in made.values()) > len(made),
    }
    lines = [b64encode(each.webp).decode() for each in made.values()]
    chunks = ("\n".join(lines[at : at + _CHUNK]) for at in range(0, len(lines), _CHUNK))
    elements = (f'<script class="thumbnails" type="text/plain">{each}</script>' for each in chunks)
    return "\n".join(elements), about


def _originals(items: Collection, page: StrPath) -> list[str | None]:
    """Return the address of each item's picture or video, unless that is packed in another file.

    Addresses are relative, so that a page and its files can move or be served together.
    """
    here = resolved(page).parent

    @cache
    def folder(path: Path) -> str:
        try:
            return "./" + quote(
                os.fsencode(os.path.relpath(resolved(path), here).replace(os.sep, "/"))
            )
        except ValueError:  # On another drive.
            return resolved(path).as_uri()

    files = (items.root / name if name and "::" not in name else None for name in items.files)
    return [
        f"{folder(file.parent)}/{quote(os.fsencode(file.name))}" if file else None for file in files
    ]


def _prominent_first(report: ReportData) -> NDArray[np.intp]:
    """Rows by their best rank in any subtopic, which is how maps and mosaics choose pictures."""
    size, depth = report.paths.shape
    best = np.full(size, size)
    if report.mixtures is not None:
        entries = report.mixtures.tocoo()
        np.minimum.at(best, entries.row, _ranks(entries.col, entries.data))
    for level in range(1, depth):
        topics = report.paths[:, min(level + 1, depth - 1)]
        best = np.minimum(best, _ranks(topics, report.typicality[:, level]))
    return np.argsort(best, kind="stable")


def _ranks(topics: NDArray[np.integer], scores: NDArray[np.floating]) -> NDArray[np.intp]:
    """Of each entry among those of its topic, from 0 for the highest score."""
    order = np.lexsort((-scores, topics))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(topics[order], topics[order])
    return ranks


def _warn_of_missing(items: Collection, missing: list[str], total: int) -> None:
    videos = {
        p: shot.video
        for p, shot in zip(items.pictures or (), items.shots or (), strict=False)
        if shot
    }
    file = videos.get(missing[0], missing[0])
    example = items.root / file
    if len(missing) == total:
        warn(
            f"The model has moved away from its pictures: none can be read, such as {example}. "
            f"Give --root DIR (root= in Python), where DIR is the folder that holds {file}."
        )
    else:
        warn(
            f"{len(missing):,} of {total:,} pictures cannot be read, such as {example}. "
            "The page shows them as missing."
        )
