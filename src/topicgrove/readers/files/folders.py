"""List a folder's files, without the clutter that systems and programs leave there."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from topicgrove.data.text import listed
from topicgrove.errors import warn

_HIDDEN, _LOOPS = "hidden and system files", "links that lead back"  # Skipped, but no loss.
_CLUTTER = re.compile(
    r"\..*|(eh)?thumbs(_vista)?\.db|desktop\.ini|picasa\.ini|icon\r|__macosx|__pycache__|@eadir"
    r"|@__thumb|[@#]recycle|[@#]snapshot|@recently-snapshot|\$recycle\.bin|recycler|lost\+found"
    r"|system volume information|.*\.(lrdata|lrcat-data|lrlibrary|photoslibrary)",
    re.DOTALL,
)


def is_clutter(name: str) -> bool:
    """Return whether a file or a folder is hidden, or a system's or a program's own."""
    return _CLUTTER.fullmatch(name.lower()) is not None


def names_in(folder: Path, *, folders: bool = False) -> list[str]:
    """Return a folder's files, or its folders, in order. One that cannot be listed has none."""
    try:
        with os.scandir(folder) as listing:
            names = [e.name for e in listing if (e.is_dir() if folders else e.is_file())]
    except OSError:
        return []
    return sorted(name for name in names if not is_clutter(name))


def walk(folder: Path) -> tuple[list[str], dict[str, list[str]]]:
    """The files below a folder, and what was passed over by reason, as sorted relative paths.

    A folder that several paths lead to is read once, by a path without links if there is one.
    """
    skipped: dict[str, list[str]] = defaultdict(list)
    files = sorted(_files(folder, skipped))
    return files, {reason: sorted(skipped[reason]) for reason in sorted(skipped)}


def holds(folder: Path, is_wanted: Callable[[str], bool]) -> bool:
    return any(map(is_wanted, _files(folder, defaultdict(list))))


def warn_of_skipped(folder: Path, skipped: Mapping[str, Sequence[str]]) -> None:
    """Warn of the files that `walk` passed over and that the user may miss."""
    for reason, names in skipped.items():
        if reason not in (_HIDDEN, _LOOPS):
            warn(f"{folder}: {reason} are skipped: {listed(names, 5)}.")


def _files(folder: Path, skipped: dict[str, list[str]]) -> Iterator[str]:
    seen: set[str] = set()
    plain, linked = [""], list[str]()
    while plain or linked:
        here = (plain or linked).pop()
        real = os.path.realpath(folder / here)
        if real in seen or (here and Path(os.path.realpath(folder)).is_relative_to(real)):
            skipped[_LOOPS].append(here)
            continue
        seen.add(real)
        try:
            with os.scandir(real) as listing:
                entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        except OSError:
            skipped["unreadable folders"].append(here or ".")
            continue
        for entry in entries:
            path = here + entry.name
            if reason := reason_to_skip(entry):
                skipped[reason].append(os.fsencode(path).decode(errors="backslashreplace"))
            elif entry.is_dir():
                (linked if entry.is_symlink() else plain).append(path + "/")
            else:
                yield path


def reason_to_skip(entry: os.DirEntry[str]) -> str | None:
    if is_clutter(entry.name):
        return _HIDDEN
    try:
        entry.name.encode()
        return None if entry.is_file() or entry.is_dir() else "broken links and special files"
    except UnicodeError:
        return "names that are not UTF-8"
    except OSError:
        return "broken links and special files"
