"""MIRFLICKR: `im<N>.jpg`, `meta/tags/tags<N>.txt`, and a file of picture numbers for each class."""

import re
from collections import defaultdict
from pathlib import Path

from topicgrove.errors import InputError
from topicgrove.readers.datasets.folders import PAPERWORK, head, nearby
from topicgrove.readers.datasets.small_texts import SmallTexts
from topicgrove.readers.files.folders import names_in
from topicgrove.readers.files.paths import absolute, prefix
from topicgrove.readers.table import Hints, Table, filled

_PICTURE = re.compile(r"im([0-9]+)\.jpe?g", re.IGNORECASE)
_TAGS = re.compile(r"tags([0-9]+)\.txt", re.IGNORECASE)
_NUMBERS = re.compile(rb"\s*[0-9]+[ \t]*(\r|\n|$)")  # How a class's file begins.


def is_mirflickr(path: Path) -> bool:
    return _home(path) is not None


def read_mirflickr(source: Path, hints: Hints) -> Table:
    if (home := _home(source)) is None:
        raise InputError(f"{source} has no meta/tags/tags1.txt. Give mirflickr25k.zip's folder.")
    pictures, tag_files = _numbered(home, _PICTURE), _numbered(home / "meta/tags", _TAGS)
    numbers = sorted({*pictures, *tag_files})
    small = SmallTexts(source, hints)

    def tags(name: str) -> list[str]:
        data = small.read(home / name, name)
        # One file's lines come from several keyboards, so each is decoded alone.
        parts = [data] if b"\0" in data else data.splitlines()
        return [tag for part in parts for tag in small.decode(part, name).splitlines()]

    ids = [pictures.get(number, f"im{number}.jpg") for number in numbers]
    within = prefix(home, source)
    columns: dict[str, list] = {
        "id": ids,
        "image": [within + name for name in ids] if pictures else [],
        "tags": [tags(f"meta/tags/{tag_files[n]}") if n in tag_files else [] for n in numbers],
    }
    files = _class_files(absolute(home), absolute(source))
    classes = {column: defaultdict[int, set[str]](set) for column in ("label", "label_r1")}
    strays, known = [], set(numbers)
    for file in files:
        name = file.stem.removesuffix("_r1")
        for number in _members(file, small):
            classes["label" if name == file.stem else "label_r1"][number].add(name)
            if number not in known:
                strays.append(f"{file.name}: {number}")
    for column, found in classes.items():
        columns[column] = ["; ".join(sorted(found.get(number, ()))) or None for number in numbers]
    details, skipped = small.finish()
    details["classes"] = f"{len(files)} files in {files[0].parent}" if files else "no files found"
    if strays:
        skipped["numbers of no picture"] = strays
    return Table.of(source, source, filled(columns), details=details, skipped=skipped)


def _home(source: Path) -> Path | None:
    return next((each for each in nearby(source, 2) if _numbered(each / "meta/tags", _TAGS)), None)


def _numbered(folder: Path, pattern: re.Pattern[str]) -> dict[int, str]:
    return {int(match[1]): match[0] for match in map(pattern.fullmatch, names_in(folder)) if match}


def _class_files(home: Path, source: Path) -> list[Path]:
    """Find the classes' files, which lie wherever their zip, with no folder, was unpacked."""
    around = [home, home.parent, home.parent.parent]
    beside = [
        folder / name
        for folder in around
        for name in names_in(folder, folders=True)
        if "annot" in name.lower() and (folder != around[2] or "flickr" in name.lower())
    ]
    for folder in [*beside, *nearby(source, 1), *around[:2]]:
        names = [name for name in names_in(folder) if name.lower().endswith(".txt")]
        is_ours = folder.is_relative_to(source) or "flickr" in folder.name.lower()
        if is_ours or "sky.txt" in names or any(name.endswith("_r1.txt") for name in names):
            paths = (folder / name for name in names if not PAPERWORK.fullmatch(name))
            if files := [path for path in paths if _NUMBERS.match(head(path, 99))]:
                return files
    return []


def _members(file: Path, small: SmallTexts) -> list[int]:
    lines = small.decode(small.read(file, file.name), file.name).splitlines()
    for at, line in enumerate(lines, 1):
        if not re.fullmatch("[0-9]{0,18}", line.strip()):
            raise InputError(
                f"{file}, line {at}: {line!r:.60} is not a picture's number. Put one number on "
                "each line of a class's file, or move the file away."
            )
    return [int(line) for line in map(str.strip, lines) if line]
