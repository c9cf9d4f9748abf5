"""Flickr8k and Flickr30k: a caption a line, as their authors and as Kaggle give them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.datasets.folders import folder_of, nearby
from topicgrove.readers.files.folders import names_in
from topicgrove.readers.files.lines import file_encoding, first_lines, text_lines, unpacked_name
from topicgrove.readers.files.paths import SPLIT, absolute, common_folder, prefix
from topicgrove.readers.photos.files import is_picture
from topicgrove.readers.table import Hints, Table, filled
from topicgrove.readers.tables.delimited import read_delimited

_TOKEN = re.compile(r'"?([^\t]+?)#[0-9]+"?(?:[\s,;](.*))?', re.DOTALL)
_BARS = re.compile(r"([^|]+)\|\s*[0-9]+\s*\|?(.*)", re.DOTALL)  # One row lacks its second bar.
_BARS_HEADER = "image_name| comment_number| comment"
_NUMBERED, _PLAIN = ["comment", "comment_number", "image_name"], ["caption", "image"]
_SPLIT_LIST = re.compile(rf"(?:flickr_?\d+k\.)?({SPLIT})(?:images)?\.txt")


def is_flickr(path: Path) -> bool:
    return _caption_file(path) is not None if path.is_dir() else _has_captions(path)


def read_flickr(source: Path, hints: Hints) -> Table:
    """Read one item a picture. A picture that is not there keeps its captions."""
    if (file := _caption_file(source) if source.is_dir() else source) is None:
        raise InputError(f"{source} has no *.token, captions.txt or results.csv. Give that file.")
    encoding = file_encoding(file, hints.encoding)
    captions: dict[str, list[str]] = defaultdict(list)
    for name, caption in _captions(file, replace(hints, encoding=encoding)):
        captions[name.strip().replace("\\", "/")].append(caption.strip())
    names, here = list(captions), absolute(file).parent
    around = [here.parent / name for name in names_in(here.parent, folders=True)]
    likely = [each for each in around if re.search("flick|image", each.name, re.IGNORECASE)]
    folders = [*nearby(here, 2), *(below for each in likely for below in nearby(each, 1))]
    found = folder_of(names, [*folders, here.parent])
    root = common_folder([here, found or here])
    within, splits = prefix(found or here, root), _splits(here)
    columns: dict[str, list] = {
        "id": names,
        "image": [posixpath.join(within, name) for name in names],
        "text": list(captions.values()),
        "split": [splits.get(name) or splits.get(name.rpartition(".")[0]) for name in names],
    }
    details = {"captions": file.name, "encoding": encoding, "pictures": str(found or "not found")}
    listing = names_in(found) if found else []
    others = [within + name for name in listing if is_picture(name) and name not in captions]
    skipped = {"pictures without a caption": others} if others else {}
    return Table.of(source, root, filled(columns), details=details, skipped=skipped)


def _caption_file(folder: Path) -> Path | None:
    """Find the file of captions. Flickr8k's lemmatised copy of it comes last."""
    files = [
        each / name
        for each in nearby(folder, 2)
        for name in names_in(each)
        if re.search(r"\.token(\.txt)?(\.gz)?$|^(results\.csv|captions\.txt)$", name.lower())
        if each == folder or ".token" in name or "flick" in (prefix(each, folder) + name).lower()
    ]
    files.sort(key=lambda file: ("lemma" in file.name.lower(), ".token" not in file.name.lower()))
    return next(filter(_has_captions, files), None)


def _has_captions(path: Path) -> bool:
    if not (name := unpacked_name(path)).endswith((".token", ".txt", ".csv", ".tsv")):
        return False
    lines = first_lines(path, 4096)[:10]
    headers = [_cells(line) for line in lines]
    token = _TOKEN.fullmatch(lines[0].strip()) if lines else None
    return (
        name.endswith((".token", ".token.txt"))
        or _NUMBERED in headers
        or (_PLAIN in headers and name == "captions.txt")
        or (token is not None and is_picture(token[1]) and not re.search("[,;| ]", token[1]))
    )


def _cells(line: str) -> list[str]:
    """A header's names, sorted."""
    cells = (cell.strip('" ').lower().replace(" ", "_") for cell in re.split("[|,;\t]", line))
    return sorted(filter(None, cells))


def _captions(file: Path, hints: Hints) -> Iterator[tuple[str, str]]:
    """Yield each line's picture and caption. Only Kaggle's forms with commas quote as CSV does."""
    lines = [line.strip() for line in first_lines(file, 4096)[:10]]
    has_bars = _BARS_HEADER in lines[:1]
    header = next((cells for cells in map(_cells, lines) if cells in (_NUMBERED, _PLAIN)), None)
    if header and not has_bars:
        table = read_delimited(file, replace(hints, columns=tuple(header)))
        table = replace(table, header=["".join(_cells(title)) for title in table.header])
        for title in header:
            table.require(title, "format flickr")
        names, captions = table.texts(header[-1]), table.texts(header[0])
        for row, (name, caption) in enumerate(zip(names, captions, strict=True)):
            if name is None:
                raise InputError(f"{table.place(row)}: the caption has no picture. Name one.")
            yield name, caption or ""
        return
    for number, line in enumerate(map(str.strip, text_lines(file, hints.encoding)), 1):
        if match := (_BARS if has_bars else _TOKEN).fullmatch(line):
            yield match[1], match[2] or ""
        elif line.strip("|,;") and line != _BARS_HEADER:
            form = "name.jpg| 0| the caption" if has_bars else "name.jpg#0, a tab and the caption"
            raise InputError(f"{file}, line {number}: {line!r:.60} is not a caption. Write {form}.")


def _splits(folder: Path) -> dict[str, str]:
    """Read each picture's split from lists such as Flickr_8k.trainImages.txt or val.txt."""
    return {
        line.strip(): match[1]
        for name in names_in(folder)
        if (match := _SPLIT_LIST.fullmatch(name.lower()))
        for line in text_lines(folder / name)
        if not line.isspace()
    }
