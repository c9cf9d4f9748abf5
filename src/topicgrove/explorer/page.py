"""Write the explorer: one HTML file that holds its data, pictures, scripts and styles."""

import hashlib
from base64 import b64encode
from importlib.resources import files
from pathlib import PurePath
from string import Template
from typing import Any

from topicgrove.data.collection import Collection
from topicgrove.data.survey import Survey
from topicgrove.errors import warn
from topicgrove.explorer.content import page_json
from topicgrove.explorer.thumbnails import make_thumbnails
from topicgrove.storage.atomic import StrPath, atomic_write, check_writable

# The scripts share one scope, and a view shows its panels in the order in which they are added.
SCRIPTS = (
    "dom", "data", "panels", "cards", "csv", "treemap", "map", "outline",
    "topic", "item", "review", "search", "keys", "app",
)  # fmt: skip
STYLES = ("base", "frame", "map", "panels")

# Base64 adds a third to the pictures, so a page takes at most 32 + 16 MB.
_CONTENT_BYTES = 16_000_000
_PICTURE_BYTES = (13_000_000, 24_000_000)
_BYTES_PER_PICTURE = 2_800


def write_page(survey: Survey, path: StrPath, *, n_jobs: int) -> None:
    """Write a page of under 50 MB that opens offline and makes no request."""
    check_writable(path)
    pictures, about_pictures = _pictures(survey.items, n_jobs)
    title = PurePath(*PurePath(survey.items.source).parts[-2:])  # A file may be just data.csv.
    extra = {"title": str(title), "pictures": about_pictures}
    content = page_json(survey, extra, _CONTENT_BYTES)
    script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    style = "\n".join(_asset(f"{name}.css") for name in STYLES)
    page = Template(_asset("page.html")).substitute(
        script=script,
        script_hash=_digest(script),
        style=style,
        style_hash=_digest(style),
        content=content.decode(),
        pictures=pictures,
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def _pictures(items: Collection, n_jobs: int) -> tuple[str, dict[str, Any]]:
    """A line of Base64 for each file, empty where it is missing, and how the items use them."""
    names = items.pictures or ()
    rows = {name: row for row, name in enumerate(names) if name is not None}
    least, most = _PICTURE_BYTES
    budget = min(max(least, len(rows) * _BYTES_PER_PICTURE), most)
    thumbnails = make_thumbnails(items, list(rows.values()), budget, n_jobs)
    missing = [name for name, made in zip(rows, thumbnails, strict=True) if made is None]
    if missing:
        _warn_of_missing(items, missing, len(rows))
    lines: dict[str | None, int] = {name: line for line, name in enumerate(rows)}
    about = {
        "line": [lines.get(name) for name in names],
        "files": len(rows),
        "missing": len(missing),
        "cutouts": 2 * sum(made.cutout for made in thumbnails if made) > len(rows) - len(missing),
    }
    return "\n".join(b64encode(made.webp).decode() if made else "" for made in thumbnails), about


def _warn_of_missing(items: Collection, missing: list[str], total: int) -> None:
    example = items.root / missing[0]
    if len(missing) == total:
        warn(
            f"The model has moved away from its pictures: none can be read, such as {example}. "
            f"Give --root DIR (root= in Python), where DIR is the folder that holds {missing[0]}."
        )
    else:
        warn(
            f"{len(missing):,} of {total:,} pictures cannot be read, such as {example}. "
            "The page shows them as missing."
        )


def _asset(name: str) -> str:
    return (files("topicgrove.explorer") / "assets" / name).read_text("utf-8")


def _digest(text: str) -> str:
    return b64encode(hashlib.sha256(text.encode()).digest()).decode()
