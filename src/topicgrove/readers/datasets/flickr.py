"""Flickr8k and Flickr30k: a caption a line, as their authors and as Kaggle give them."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.datasets.folders import (
    SPLIT,
    absolute,
    filled,
    folder_of,
    head,
    names_in,
    nearby,
    prefix,
)
from topicgrove.readers.layout import Hints
from topicgrove.readers.lines import file_encoding, text_lines, unpacked_name
from topicgrove.readers.photos.files import is_picture
from topicgrove.readers.table import Table

_TOKEN = re.compile(r'\s*"?([^\t]+?)#[0-9]+"?(?:\s(.*))?', re.DOTALL)
_BARS = re.compile(r"([^|]+)\|\s*[0-9]+\s*\|?(.*)", re.DOTALL)  # One row lacks its second bar.
_NUMBERED_HEADER = re.compile(r"image_name *([|,]) *comment_number *\1 *comment", re.IGNORECASE)
_PLAIN_HEADER = re.compile(r"image *(,) *caption", re.IGNORECASE)
_FIRST_TOKEN = re.compile(r'"?([^\t,;]+)#[0-9]+"?(\t| |$)')
_SPLIT_LIST = re.compile(rf"(?:flickr_?\d+k\.)?({SPLIT})(?:images)?\.txt")


def is_flickr(path: Path) -> bool:
    return _caption_file(path) is not None if path.is_dir() else _has_captions(path)


def read_flickr(source: Path, hints: Hints) -> Table:
    """One item a picture. A picture that is not there keeps its captions."""
    file = _caption_file(source) if source.is_dir() else source
    if file is None:
        raise InputError(
            f"{source} has no Flickr8k.token.txt, results_20130124.token, captions.txt or "
            "results.csv. Give the file of captions."
        )
    encoding = file_encoding(file, hints.encoding)
    captions: dict[str, list[str]] = defaultdict(list)
    for name, caption in _captions(file, encoding):
        captions[name.strip().replace("\\", "/")].append(caption.strip())
    names, here = list(captions), absolute(file).parent
    around = [here.parent / name for name in names_in(here.parent, folders=True)]
    likely = [each for each in around if re.search("flick|image", each.name, re.IGNORECASE)]
    folders = [*nearby(here, 2), *(below for each in likely for below in nearby(each, 1))]
    found = folder_of(names, [*folders, here.parent])
    root = Path(os.path.commonpath([here, found or here]))
    within, splits = prefix(found or here, root), _splits(here)
    columns: dict[str, list] = {
        "id": names,
        "image": [name if os.path.isabs(name) else within + name for name in names],  # noqa: PTH117
        "text": list(captions.values()),
        "split": [splits.get(name) or splits.get(name.rpartition(".")[0]) for name in names],
    }
    details = {"captions": file.name, "encoding": encoding, "pictures": str(found or "not found")}
    listing = names_in(found) if found else []
    others = [within + name for name in listing if is_picture(name) and name not in captions]
    skipped = {"pictures without a caption": others} if others else {}
    return Table.of(source, root, filled(columns), details=details, skipped=skipped)


def _caption_file(folder: Path) -> Path | None:
    """Flickr8k has the same captions again as lemmas."""
    files = [
        each / name
        for each in nearby(folder, 2)
        for name in names_in(each)
        if re.search(r"\.token(\.txt)?(\.gz)?$|^(results\.csv|captions\.txt)$", name.lower())
        and (
            each == folder or "flick" in f"{prefix(each, folder)}{name}".lower() or ".token" in name
        )
    ]
    files.sort(key=lambda file: ("lemma" in file.name.lower(), ".token" not in file.name.lower()))
    return next(filter(_has_captions, files), None)


def _has_captions(path: Path) -> bool:
    name = unpacked_name(path)
    if not name.endswith((".token", ".txt", ".csv", ".tsv")):
        return False
    first = next(iter(head(path, 4096).decode(errors="replace").strip().splitlines()), "").strip()
    if token := _FIRST_TOKEN.match(first):
        return is_picture(token[1]) or ".token" in name
    is_plain = name == "captions.txt" and _PLAIN_HEADER.fullmatch(first)
    return bool(is_plain or _NUMBERED_HEADER.fullmatch(first) or name.endswith(".token"))


def _captions(file: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Each line's picture and caption."""
    lines = enumerate(text_lines(file, encoding), 1)
    pattern, form = _TOKEN, "name.jpg#0, a tab and the caption"
    for number, line in lines:
        if line.isspace():
            continue
        if header := _NUMBERED_HEADER.fullmatch(line.strip()) or _PLAIN_HEADER.fullmatch(
            line.strip()
        ):
            if header[1] == ",":
                yield from _with_commas(file, lines, number, line.count(","))
            pattern, form = _BARS, "name.jpg| 0| the caption"
        elif match := pattern.fullmatch(line.strip()):
            yield match[1], match[2] or ""
        else:
            raise InputError(
                f"{file}, line {number}: {line.strip()!r:.60} is not a caption. Write {form}."
            )


def _with_commas(
    file: Path, lines: Iterator[tuple[int, str]], skipped: int, column: int
) -> Iterator[tuple[str, str]]:
    """The caption is all from `column` on, since it is not always in quotes."""
    rows = csv.reader((line for _, line in lines), strict=True)
    try:
        for row in rows:
            if len(row) > column and row[0].strip():
                yield row[0], ",".join(row[column:])
            elif any(map(str.strip, row)):
                raise csv.Error("a cell is missing")
    except csv.Error as error:
        raise InputError(
            f"{file}, line {skipped + rows.line_num}: this is not a caption ({error}). Write the "
            "cells that the header names, and double any quote within a quoted caption."
        ) from None


def _splits(folder: Path) -> dict[str, str]:
    """From lists such as Flickr_8k.trainImages.txt or val.txt, by a picture's name or stem."""
    return {
        line.strip(): match[1]
        for name in names_in(folder)
        if (match := _SPLIT_LIST.fullmatch(name.lower()))
        for line in text_lines(folder / name)
        if not line.isspace()
    }
