"""A list of items with their modes."""

import posixpath
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topicgrove.data.locations import Location
from topicgrove.data.modes import OF_TEXT, Mode, TokenMode, VectorMode
from topicgrove.data.options import ReadOptions
from topicgrove.data.shots import Shot

T = TypeVar("T")

ABSOLUTE = re.compile("/|[A-Za-z]:/")
SEPARATOR = "; "  # An item with several labels holds them in one string, sorted.


@dataclass(frozen=True)
class SourceInfo:
    """How one source was understood. `inspect` shows this, and no model keeps it."""

    layout: str  # As --format names it.
    details: Mapping[str, str] = field(default_factory=dict)  # Such as {"encoding": "utf-16"}.
    skipped: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The files or lines that were passed over, by a reason that reads on from "skipped as"."""


@dataclass(frozen=True)
class Origin:
    """How to read a source again."""

    source: str | None  # An absolute path or pattern; None where counts alone were given.
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """Those of `read` that `ReadOptions` does not keep. The files among them are absolute."""
    stamp: int = 0  # Of all files of a folder of photos, when it was read; otherwise 0.


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """Items with ids, modes and, optionally, pictures, labels and times.

    As `read` returns it, a collection holds all words and no visual modes: a fit chooses the
    vocabularies and codebooks. `len()`, `take` and these fields are for users; all else may change.

    Attributes
    ----------
    ids : tuple of str
    modes : dict
        By name. Each has `counts` (items × words) and `vocabulary`, or `vectors` (items × width).
    pictures, labels, times : tuple or None
        A string for each item, or None where it has no value. A collection of over 300,000 items
        may keep these and its ids on disk, in a sequence that reads as a tuple does.
    """

    ids: Sequence[str]
    modes: Mapping[str, Mode]
    pictures: Sequence[str | None] | None = None  # Paths, absolute or relative to `root`.
    labels: Sequence[str | None] | None = None
    times: Sequence[str | None] | None = None  # Dates in ISO form; others as written.
    snippets: Sequence[str | None] | None = None  # How each item's text begins.
    columns: Mapping[str, Sequence[str | None]] = field(default_factory=dict)  # To group by.
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Tags as their owner writes them: {"paris": ("Places", "France", "Paris")}."""
    shots: tuple[Shot | None, ...] | None = None  # A shot's picture is its keyframe.
    root: Path = Path()
    source: str = "the collection"  # What messages call it.
    options: ReadOptions = field(default_factory=ReadOptions)
    reading: SourceInfo | None = None
    strict: bool = False  # Whether an unreadable picture is an error rather than a warning.
    cache: bool = True  # Whether pictures' descriptors go through the disk cache.
    inputs: tuple[str, ...] = ()  # The files that it was read from, pictures aside.
    dropped_tags: Mapping[str, TokenMode] = field(default_factory=dict)
    """By mode, the items' tags that the model does not learn from, such as rare ones."""
    locations: tuple[Location | None, ...] | None = None
    people: frozenset[str] = frozenset()  # The tags that a photo program has marked as faces.
    stamps: NDArray[np.int64] | None = None
    """Items × 2: the stamps of an item's picture or video, and of all files with its metadata."""
    origin: Origin | None = None  # None where the items came from memory.
    texts: Sequence[str | None] | None = None  # The whole text, where the snippet is only a part.

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        parts = [*self.modes, *(["pictures"] if self.pictures else [])]
        return f"<Collection of {len(self):,} items with {', '.join(parts) or 'nothing'}>"

    @property
    def token_modes(self) -> dict[str, TokenMode]:
        return {name: mode for name, mode in self.modes.items() if isinstance(mode, TokenMode)}

    @property
    def vector_modes(self) -> dict[str, VectorMode]:
        return {name: mode for name, mode in self.modes.items() if isinstance(mode, VectorMode)}

    @property
    def word_modes(self) -> list[str]:
        """The modes that a person can read, the most telling first: that of `name_in`, tags, text,
        then counts."""
        kinds = ("tags", "text", "counts")
        names = [name for kind in kinds for name, mode in self.modes.items() if mode.kind == kind]
        return sorted(names, key=lambda name: name != self.options.vocabulary.name_in)

    @property
    def picture_modes(self) -> list[str]:
        """The modes that were computed from the pictures, rather than given."""
        encoded = (n for n, m in self.vector_modes.items() if m.encoder)
        own = {n for n in encoded if not str(self.vector_modes[n].encoder).startswith(OF_TEXT)}
        return [name for name, mode in self.modes.items() if mode.kind == "visual" or name in own]

    @property
    def files(self) -> list[str | None]:
        """Each item's picture or, of a shot, its video."""
        nothing = [None] * len(self)
        pairs = zip(self.shots or nothing, self.pictures or nothing, strict=True)
        return [shot.video if shot else picture for shot, picture in pairs]

    @property
    def documents(self) -> list[str] | None:
        """If the items are passages, the id of each one's document."""
        if not self.options.vocabulary.passages:
            return None
        return [id.rpartition("#")[0] or id for id in self.ids]

    def text(self, row: int) -> str | None:
        """Return all of an item's text that the collection has kept."""
        return next((each[row] for each in (self.texts, self.snippets) if each and each[row]), None)

    @property
    def headings(self) -> frozenset[str]:
        """The tags that stand at the top of others, as "places" does in `Places|Italy|Rome`."""
        tops = {levels[0].casefold() for levels in self.spellings.values() if len(levels) > 1}
        pairs = self.spellings.items()
        return frozenset(
            tag for tag, levels in pairs if len(levels) == 1 and levels[0].casefold() in tops
        )

    @property
    def informed(self) -> NDArray[np.bool_]:
        """A mask of the items that have any mode at all."""
        return np.any(
            [np.zeros(len(self), bool), *(m.present for m in self.modes.values())], axis=0
        )

    def without(self, modes: Container[str]) -> Self:
        """Return the same items, as if none had these modes."""
        if not any(name in modes for name in self.modes):
            return self
        kept = {name: m.emptied() if name in modes else m for name, m in self.modes.items()}
        dropped = {name: m for name, m in self.dropped_tags.items() if name not in modes}
        return replace(self, modes=kept, dropped_tags=dropped)

    def moved(self, root: Path) -> Self:
        """The same items with their pictures under `root`, where absolute paths lose the folder
        that they all share."""
        paths = [PurePosixPath(path) for path in self.pictures or () if path]
        folders = [str(path.parent) for path in paths if ABSOLUTE.match(str(path))]
        if not folders or len({folder[0] for folder in folders}) > 1:
            return replace(self, root=root)
        shared = posixpath.commonpath(folders)

        def shortened(path: str) -> str:
            return posixpath.relpath(path, shared) if ABSOLUTE.match(path) else path

        pictures = tuple(path and shortened(path) for path in self.pictures or ())
        shots = tuple(s and replace(s, video=shortened(s.video)) for s in self.shots or ())
        return replace(self, root=root, pictures=pictures, shots=shots or None)

    def take(self, rows: ArrayLike) -> Self:
        """Return the items at these positions, or where this mask is true."""
        are_rows = isinstance(rows, np.ndarray) and rows.dtype.kind == "i"
        chosen = np.atleast_1d(rows if are_rows else np.arange(len(self))[rows])  # type: ignore[index]
        positions = chosen.tolist()

        def pick(values: Sequence[T] | None) -> tuple[T, ...] | None:
            return None if values is None else tuple(values[row] for row in positions)

        return replace(
            self,
            ids=pick(self.ids) or (),
            modes={name: mode.take(chosen) for name, mode in self.modes.items()},
            pictures=pick(self.pictures),
            shots=pick(self.shots),
            labels=pick(self.labels),
            times=pick(self.times),
            snippets=pick(self.snippets),
            texts=pick(self.texts),
            locations=pick(self.locations),
            origin=self.origin and replace(self.origin, stamp=0),  # These are not all its items.
            stamps=None if self.stamps is None else self.stamps[chosen],
            columns={name: pick(values) or () for name, values in self.columns.items()},
            dropped_tags={name: mode.take(chosen) for name, mode in self.dropped_tags.items()},
        )


def all_labels(cells: Sequence[str | list[str] | None]) -> str | None:
    """Join the labels in these cells into one item's string of labels."""
    lists = (cell.split(SEPARATOR) if isinstance(cell, str) else cell or () for cell in cells)
    return SEPARATOR.join(sorted({label for labels in lists for label in labels})) or None


def item_folders(items: Collection) -> list[tuple[str, ...]]:
    """Return the names of the folders above each item's picture, from the top down.

    Absolute paths lose the folders that they all share, such as a user's home.
    """
    paths = [path or "" for path in items.pictures or [None] * len(items)]
    folders = {path: tuple(re.split("/|::", path)[:-1]) for path in paths}
    absolute = [path for path in folders if ABSOLUTE.match(path)]
    levels = zip(*(folders[path] for path in absolute), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    folders |= {path: folders[path][shared:] for path in absolute}
    return [folders[path] for path in paths]
