"""A layout is one way to keep a collection. Each is read into a `Table`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from topicgrove.readers.table import Table

# The usual names of the columns, by role.
DEFAULTS = {
    "image": ("image", "file_name"),
    "video": ("video",),
    "tags": ("tags", "keywords"),
    "text": ("text", "caption", "captions"),
    "id": ("id",),
    "label": ("label",),
    "time": ("time", "date", "year"),
    "language": (),
}
CONTENT = (*DEFAULTS["image"], *DEFAULTS["video"], *DEFAULTS["tags"], *DEFAULTS["text"])
USUAL = {name for names in DEFAULTS.values() for name in names}


@dataclass(frozen=True)
class Hints:
    """The options of `read` that bear on opening a source."""

    encoding: str | None = None  # Of text files. None leaves it to `lines.text_lines`.
    strict: bool = False  # Whether one bad file among many is an error rather than a warning.
    columns: tuple[str, ...] = ()  # That the user or a model named, which helps to find a header.
    tag_separator: str | None = None  # For a layout that has to split tags itself.


@dataclass(frozen=True)
class Layout:
    """`recognises` gets a file or a folder that exists. It is quick, and never raises."""

    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Path, Hints], Table]
    read_several: Callable[[Path, Path, list[str], Hints], Table] | None = None
    """Of a pattern, a folder and the paths within it, where joining their tables would not do."""
