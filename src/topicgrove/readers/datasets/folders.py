"""Look around a downloaded data set's folder."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.files.folders import names_in
from topicgrove.readers.files.lines import open_bytes
from topicgrove.readers.files.packed import open_parquet
from topicgrove.readers.files.paths import split_folder, split_in

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
PAPERWORK = re.compile(r"(readme|licen[cs]e|copying|citation)(\.\w+)?", re.IGNORECASE)

_DERIVED = re.compile("depth|disp|mask|seg|normal|label|annot|edge|canny|cond|control|alpha|thumb")
_PHOTO = re.compile("rgb|colou?r|image|img|photo")
_MOST_FOLDERS = 20  # A download has few. Looking into a photo library's many would be slow.
_SAMPLE = 20


def nearby(folder: Path, depth: int) -> list[Path]:
    """Return a folder and those a little below it, the nearest first."""
    found, level = [folder], [folder]
    for _ in range(depth):
        level = [each / name for each in level for name in names_in(each, folders=True)]
        if len(level) > _MOST_FOLDERS:
            break
        found += level
    return found


def head(path: Path, size: int) -> bytes:
    """Return a file's first bytes, without the byte-order mark and the zeros of UTF-16."""
    with suppress(InputError, OSError):
        if path.is_file():
            with open_bytes(path) as raw:
                return bytes(raw.read(size)).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return b""


def parquet_columns(path: Path) -> list[str] | None:
    """The names of a Parquet file's columns, or None if the file is damaged."""
    with suppress(Exception), path.open("rb") as file:  # Arrow raises many types of error.
        return list(open_parquet(file).schema.names)
    return None


def split_of(path: str) -> str | None:
    """Return the split that a file's folders name. As for Hugging Face, `train_set` is `train`."""
    return split_folder(path) or next(filter(None, map(split_in, path.split("/")[:-1])), None)


def picture_rank(role: str) -> tuple[bool, bool, bool]:
    """Order an item's pictures by what they are called, so that a depth map or a mask is last."""
    return bool(_DERIVED.search(role.lower())), bool(role), not _PHOTO.search(role.lower())


def folder_of(pictures: Sequence[str], folders: Iterable[Path]) -> Path | None:
    """Return the first folder with half a sample of these pictures, else the one with the most."""
    sample = pictures[:: max(1, len(pictures) // _SAMPLE)]
    best, most = None, 0
    for folder in folders:
        held = sum(os.path.isfile(folder / name) for name in sample)  # noqa: PTH113 (never raises)
        if held > most:
            best, most = folder, held
        if 2 * most >= len(sample):
            break
    return best
