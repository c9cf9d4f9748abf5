"""Remember the files that sources and models were read from, so that no output replaces one.

The memory lasts as long as the process, since a result outlives the collection that it came from.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from topicgrove.errors import InputError
from topicgrove.storage.paths import StrPath, resolved

if TYPE_CHECKING:
    from topicgrove.data.collection import Collection
    from topicgrove.storage.section import Section

_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
_NEVER_PICTURES = (".csv", ".xlsx", ".grove", ".html", ".checkpoint")

_recording: ContextVar[dict[str, None] | None] = ContextVar("recording", default=None)
_files: set[str] = set()
_models: set[str] = set()
_patterns: set[tuple[str, str]] = set()  # Sources, each with a pattern of its tables' names.
_pictures: set[tuple[Path, Sequence[str | None]]] = set()  # Each with the folder it starts from.


@contextmanager
def recording() -> Iterator[dict[str, None]]:
    """Yield a dict whose keys become the files that the block reads, which are then protected."""
    files: dict[str, None] = {}
    token = _recording.set(files)
    try:
        yield files
    finally:
        _recording.reset(token)
    protect(files)


@contextmanager
def unrecorded() -> Iterator[None]:
    """A file that is only looked at, to tell a source's layout, is no input."""
    token = _recording.set(None)
    try:
        yield
    finally:
        _recording.reset(token)


def record(path: Path) -> Path:
    """Note that a reader opens this file, and return it. Items name their pictures themselves."""
    if (files := _recording.get()) is not None:
        files[os.path.abspath(path)] = None  # noqa: PTH100 (a link may later point elsewhere)
    return path


def protect(paths: Iterable[StrPath | None]) -> None:
    _files.update(os.path.abspath(os.path.expanduser(path)) for path in paths if path)  # noqa: PTH100, PTH111


def protect_model(path: StrPath) -> None:
    """Only another model may replace this file."""
    _models.add(str(resolved(path)))


def protect_items(items: "Collection") -> None:
    """Protect the items' pictures and the files that they were read from."""
    if items.pictures:
        _pictures.add((items.root.absolute(), items.pictures))
    protect(items.inputs)


def protect_source(
    state: "Section", inputs: Sequence[str], source: str, pattern: str = "*"
) -> tuple[str, ...]:
    """Protect and return a loaded model's inputs, both where they were and where they moved.

    The first release kept no list of inputs. For its models, every table in the source counts
    whose name has this pattern.
    """
    folder, moved = resolved(state.file).parent, (moved_with(state, file) for file in inputs)
    protect(inputs := tuple(dict.fromkeys([*inputs, *filter(os.path.exists, moved)])))
    if not inputs:
        protect(places := [Path(source), folder / source, folder / Path(source).name])
        _patterns.update((str(resolved(place)), pattern) for place in places)
    return inputs


def moved_with(state: "Section", path: StrPath) -> str:
    """Return where a path leads now, if it was moved along with this model's file."""
    folder = resolved(state.file).parent
    if state.has("folder") and state.text("folder") != str(folder):
        with suppress(ValueError):  # On Windows, no path leads from one drive to another.
            real = resolved(Path(path).parent) / Path(path).name  # As `folder` was.
            return os.path.normpath(folder / os.path.relpath(real, state.text("folder")))
    return os.fspath(path)


def check_not_input(path: StrPath, is_model: bool = False) -> None:
    """Refuse a path that leads to a protected file, by whatever name, link or case."""
    try:
        status = resolved(path).stat()
    except (OSError, ValueError):
        return
    known: Iterable[StrPath] = [*_files, *(() if is_model else _models)]
    # A large library takes long to visit, so that is spared where the file can be no picture.
    if status.st_nlink > 1 or resolved(path).suffix.lower() not in _NEVER_PICTURES:
        known = chain(known, _picture_files())
    is_sidecar = resolved(path).suffix.lower() == ".xmp"
    if (
        is_sidecar
        or _is_in_source(resolved(path))
        or any(_is_same(status, other) for other in known)
    ):
        raise InputError(
            f"Cannot write {path}: it is the source, or a file that the items or the model were "
            "read from. Give another name."
        )


def _is_in_source(file: Path) -> bool:
    return file.suffix.lower() in _TABLES and any(
        fnmatchcase(file.name, name)
        and (file.is_relative_to(place) or fnmatchcase(str(file), place))
        for place, name in list(_patterns)
    )


def _picture_files() -> Iterator[str]:
    """A picture in an archive, a table or a video stands for that file."""
    for root, pictures in list(_pictures):
        names = {part for name in pictures if name for part in (name, name.partition("::")[0])}
        yield from (os.path.join(root, name) for name in names)  # noqa: PTH118 (for speed)


def _is_same(status: os.stat_result, other: StrPath) -> bool:
    try:
        return os.path.samestat(status, os.stat(other))  # noqa: PTH116 (for speed)
    except (OSError, ValueError):
        return False
