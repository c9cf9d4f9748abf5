"""What every tabular format is read into: named columns of cells that nothing has interpreted."""

import reprlib
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from topicgrove.data.locations import Location
from topicgrove.data.modes import TokenMode
from topicgrove.data.text import listed
from topicgrove.errors import InputError, did_you_mean

Cell = str | list[str] | None

MAX_COLUMNS = 20_000  # Enough for the widest vector, with a column for each number.
MAX_CELL_CHARACTERS = 50_000_000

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
    vocabulary: Any = None  # Of counts: a path, a list or "none". None looks beside the file.
    for_model: bool = False  # Whether a model's fit settles where the ids of counts start.
    videos: bool = False  # Whether the videos among photos are items too.
    transcribes: bool = False  # Whether files of sound are items too.
    unchanged: Container[tuple[str, int]] = ()
    """Pictures' paths, each with a stamp of its metadata, for which that need not be read again."""


@dataclass(frozen=True)
class Table:
    """`values(position)` gives one column, so that those that play no role are never converted."""

    source: str  # What messages call it.
    root: Path  # What relative paths in its cells start from.
    header: Sequence[str]
    values: Callable[[int], Sequence[Any]]
    lines: Sequence[int | str]  # For each row, its place as the user would count it.
    unit: str = "line"
    layout: str = "data frame"  # `open_table` fills it in.
    details: Mapping[str, str] = field(default_factory=dict)  # These two as in `SourceInfo`.
    skipped: Mapping[str, Sequence[str]] = field(default_factory=dict)
    modes: Mapping[str, TokenMode] = field(default_factory=dict)  # Counts, row by row.
    hierarchies: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Of a photo library's tags, as in `Collection.spellings`."""
    folders: Sequence[str] = ()  # Where shards differ: each row's own root, as "" or "train/".
    names: Sequence[str | None] = ()  # Of embedded pictures: the ids, if they are all different.
    locations: Sequence[Location | None] = ()  # For each row, where a layout knows them.
    people: frozenset[str] = frozenset()  # As in `Collection`.
    stamps: Sequence[int] = ()  # For each row, of the files that hold its metadata.
    stamp: int = 0  # Of all files of a folder of photos.
    first_row: int = 0  # Of a part, within its whole source.

    @classmethod
    def of(
        cls, source: Path, root: Path, columns: Mapping[str, Sequence[Any]], **rest: Any
    ) -> Self:
        """Build from equal columns. A layout that names its own columns leaves out empty ones,
        and the first holds the rows' names."""
        header = list(columns)
        rest = {"lines": columns[header[0]], "unit": "item", **rest}
        return cls(str(source), root, header, lambda at: columns[header[at]], **rest)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def option(self, name: str) -> str:
        """Spell an option for a message. A data frame comes from Python, which has no flags."""
        return f"`{name}=`" if self.layout == "data frame" else f"--{name}"

    def find(self, name: str) -> int | None:
        """A column's position. Letter case and spaces count only where they tell two apart."""
        found = [i for i, title in enumerate(self.header) if title == name] or [
            i for i, title in enumerate(self.header) if plain_name(title) == plain_name(name)
        ]
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename one.")
        return found[0] if found else None

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def require(self, name: str, option: str) -> None:
        if not self.has(name):
            raise InputError(
                f"{self.source} has no column {name!r} for {self.option(option)}."
                f"{did_you_mean(name, self.header)} Its columns are {listed(self.header)}."
            )

    def with_column(self, name: str, cells: Sequence[Any]) -> Self:
        """Return the table with this column, in place of any that has its name."""
        found = self.find(name)
        position = len(self.header) if found is None else found
        header = [*self.header[:position], name, *self.header[position + 1 :]]
        return replace(
            self, header=header, values=lambda at: cells if at == position else self.values(at)
        )

    def cells(self, name: str) -> list[Cell]:
        """Return a column whose cells may be lists."""
        position = self.find(name)
        assert position is not None
        values = self.values(position)
        if set(map(type, values)) <= {str, type(None)}:
            if max(map(len, filter(None, values)), default=0) > MAX_CELL_CHARACTERS:
                row = max(range(len(values)), key=lambda row: len(values[row] or ""))
                raise InputError(
                    f"{self.place(row)}: the column {name!r} holds over {MAX_CELL_CHARACTERS:,} "
                    "characters. Split the item into several."
                )
            return [(value and value.strip()) or None for value in values]
        cells = []
        for row, value in enumerate(values):
            try:
                cells.append(_cell(value))
            except TypeError:
                raise InputError(
                    f"{self.place(row)}: the column {name!r} holds {reprlib.repr(value):.60}. "
                    "Put a text, a number or a flat list of them there."
                ) from None
        return cells

    def texts(self, name: str) -> list[str | None]:
        """Return a column with at most one value a cell."""
        texts = []
        for row, cell in enumerate(self.cells(name)):
            if isinstance(cell, list):
                if len(cell) > 1:
                    raise InputError(
                        f"{self.place(row)}: the column {name!r} holds the list {cell!r:.60}. "
                        "Put one value there."
                    )
                cell = cell[0] if cell else None
            texts.append(cell)
        return texts


def as_text(value: Any) -> str | None:
    """Return a value as stripped text, or None if it is missing. `NA` and `null` are text."""
    if isinstance(value, str):
        return value.strip() or None
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        # A data frame turns a column of whole numbers into floats once one is missing.
        return None if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, dict | bytes | list | tuple | set | frozenset | np.ndarray):
        raise TypeError(value)
    if isinstance(value, Real) or type(value).__str__ is not object.__str__:
        return str(value)  # Whole numbers, dates, paths and the like.
    raise TypeError(value)


def filled(columns: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """Return the first column, and the others that hold anything."""
    return {name: cells for at, (name, cells) in enumerate(columns.items()) if not at or any(cells)}


def check_columns(count: int, source: object) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{source} has {count:,} columns, and the limit is {MAX_COLUMNS:,}. Give a table with "
            "one item a row, or a matrix to --counts or --embedding."
        )


def _cell(value: Any) -> Cell:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return [text for entry in value if (text := as_text(entry))]
    return as_text(value)


def plain_name(name: str) -> str:
    """Return a column's name in the form in which names are compared."""
    return name.strip().casefold()
