"""Turn a collection's pictures into bags of visual words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.data.text import printable
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features import patches
from topicgrove.features.cache import DiskCache
from topicgrove.features.codebook import DEFAULT_CODEBOOK_SIZE, MAX_CODEBOOK_SIZE, Codebook
from topicgrove.features.describing import Descriptors, describe_files

T = TypeVar("T")
PatchDescriber = patches.Sift | patches.Color
Bag = tuple[NDArray[np.int32], NDArray[np.int32]]  # One picture's distinct words and their counts.

_SAMPLE_PICTURES = 1000
_SAMPLE_BYTES = 100_000_000
_NAMED_IN_WARNING = 10


def describers(options: ReadOptions) -> dict[str, PatchDescriber]:
    """The describer of each mode that the options ask for."""
    grid = _whole("grid", options.grid, *patches.GRID_RANGE) or patches.DEFAULT_GRID
    scale = _whole("scale", options.scale, *patches.SCALE_RANGE) or patches.DEFAULT_SCALE
    _whole("codebook-size", options.codebook_size, 2, MAX_CODEBOOK_SIZE)
    known: dict[str, PatchDescriber] = {
        "sift": patches.Sift(grid, scale),
        "color": patches.Color(grid),
    }
    names = [name for name in options.picture_features if name != "none"]
    for name in names:
        if name not in known:
            raise InputError(
                f"--features has {name!r}. Choose from {', '.join(known)} and none."
                + did_you_mean(name, known)
            )
    return {name: known[name] for name in names}


def learn_visual_modes(collection: Collection, *, seed: int, n_jobs: int) -> dict[str, TokenMode]:
    """Learn codebooks on a sample of the pictures and count every picture's words.

    The sample's descriptors are the only ones held at once, and no picture is decoded twice.
    The result is empty where no picture can be read.
    """
    chosen = describers(collection.options)
    rows = _rows_with_pictures(collection)
    if not chosen or not rows:
        return {}
    rng = np.random.default_rng(seed)
    waiting: list[int] = rng.permutation(rows).tolist()
    wanted = _sample_size(chosen, collection.options.grid or patches.DEFAULT_GRID)
    with _describing(collection, chosen, len(rows), n_jobs) as describe:
        sample: dict[int, list[Descriptors]] = {}
        while waiting and (lacking := wanted - len(sample)):
            sample |= describe(waiting[:lacking], lambda descriptors: descriptors)
            waiting = waiting[lacking:]
        if not sample:
            return {}
        codebooks = {
            name: Codebook.train(
                np.concatenate([descriptors[position] for descriptors in sample.values()]),
                collection.options.codebook_size or DEFAULT_CODEBOOK_SIZE,
                np.random.default_rng([seed, *name.encode()]),
            )
            for position, name in enumerate(chosen)
        }
        with threadpool_limits(1):
            bags = {row: _bags(codebooks, sample.pop(row)) for row in list(sample)}
        bags |= describe(sorted(waiting), lambda descriptors: _bags(codebooks, descriptors))
    return _modes(codebooks, bags, len(collection))


def count_visual_words(
    collection: Collection, codebooks: Mapping[str, Codebook], options: ReadOptions, *, n_jobs: int
) -> dict[str, TokenMode]:
    """Count the pictures' words under codebooks that were learned with these options."""
    known = describers(options)
    bags: dict[int, list[Bag]] = {}
    if codebooks and (rows := _rows_with_pictures(collection)):
        chosen = {name: known[name] for name in codebooks}
        with _describing(collection, chosen, len(rows), n_jobs) as describe:
            bags = describe(rows, lambda descriptors: _bags(codebooks, descriptors))
    return _modes(codebooks, bags, len(collection))


class _Describe:
    """Describes some of a collection's pictures per call, and remembers the unreadable ones."""

    def __init__(
        self,
        collection: Collection,
        chosen: Mapping[str, PatchDescriber],
        n_jobs: int,
        advance: Callable[[int], None],
    ) -> None:
        self._collection = collection
        self._describers = list(chosen.values())
        self._n_jobs = n_jobs
        self._advance = advance
        self.cache = DiskCache.from_environment() if collection.cache else None
        self.unreadable: dict[int, str] = {}

    def __call__(self, rows: Sequence[int], keep: Callable[[list[Descriptors]], T]) -> dict[int, T]:
        """What `keep` makes of each readable picture, by row."""
        collection = self._collection
        pictures = collection.pictures or ()
        paths = [collection.root / str(pictures[row]) for row in rows]

        def refuse(position: int, reason: str) -> None:
            row, path = rows[position], printable(str(paths[position]))
            if collection.strict:
                raise InputError(
                    f"{collection.source}, item {collection.ids[row]!r}: cannot read {path} "
                    f"({printable(reason)}). Mend or remove the picture, or leave out --strict "
                    "to keep the item without it."
                )
            self.unreadable[row] = f"{path} ({printable(reason)})"

        results = describe_files(
            paths,
            self._describers,
            keep,
            refuse,
            cache=self.cache,
            n_jobs=self._n_jobs,
            advance=self._advance,
        )
        return {rows[position]: result for position, result in results.items()}


@contextmanager
def _describing(
    collection: Collection, chosen: Mapping[str, PatchDescriber], total: int, n_jobs: int
) -> Iterator[_Describe]:
    """One progress bar, one trim of the cache and one warning, however many calls are made."""
    with progress.task(f"Describing {_pictures(total)}", total) as advance:
        describe = _Describe(collection, chosen, n_jobs, advance)
        try:
            yield describe
        finally:
            if describe.cache:
                describe.cache.trim()
    if failures := [failure for _, failure in sorted(describe.unreadable.items())]:
        more = len(failures) - _NAMED_IN_WARNING
        warn(
            f"{collection.source}: cannot read {len(failures):,} of {_pictures(total)}: "
            + "; ".join(failures[:_NAMED_IN_WARNING])
            + (f"; and {more:,} more" if more > 0 else "")
            + ". Such items keep their other modes; --strict stops instead."
        )


def _pictures(count: int) -> str:
    return f"{count:,} picture{'' if count == 1 else 's'}"


def _rows_with_pictures(collection: Collection) -> list[int]:
    return [row for row, picture in enumerate(collection.pictures or ()) if picture]


def _sample_size(chosen: Mapping[str, PatchDescriber], grid: int) -> int:
    """How many pictures the codebooks are learned from: fewer where the grid is very fine."""
    n_patches = max(patches.WORKING_AREA[1] // grid**2, 1)
    picture_bytes = n_patches * sum(describer.row_type.itemsize for describer in chosen.values())
    return min(_SAMPLE_PICTURES, _SAMPLE_BYTES // picture_bytes)


def _bags(codebooks: Mapping[str, Codebook], descriptors: list[Descriptors]) -> list[Bag]:
    bags = []
    for codebook, rows in zip(codebooks.values(), descriptors, strict=True):
        counts = np.bincount(codebook.nearest(rows))
        words = np.flatnonzero(counts)
        bags.append((words.astype(np.int32), counts[words].astype(np.int32)))
    return bags


def _modes(
    codebooks: Mapping[str, Codebook], bags: Mapping[int, list[Bag]], n_items: int
) -> dict[str, TokenMode]:
    rows = sorted(bags)
    nothing = np.empty(0, np.int32)
    modes = {}
    for position, (name, codebook) in enumerate(codebooks.items()):
        words = [bags[row][position][0] for row in rows]
        counts = [bags[row][position][1] for row in rows]
        lengths = np.zeros(n_items + 1, np.int32)
        lengths[1:][rows] = [len(distinct) for distinct in words]
        parts = np.concatenate([nothing, *counts]), np.concatenate([nothing, *words])
        matrix = csr_array((*parts, lengths.cumsum(dtype=np.int32)), (n_items, len(codebook)))
        vocabulary = tuple(map(str, range(len(codebook))))
        modes[name] = TokenMode(matrix, vocabulary, "visual", codebook.centres)
    return modes


def _whole(option: str, value: int | None, low: int, high: int) -> int | None:
    if value is None:
        return None
    if not isinstance(value, Integral) or not low <= value <= high:
        raise InputError(f"--{option} is {value!r}. Give a whole number from {low} to {high:,}.")
    return int(value)
