"""One pass over a collection's pictures, with its progress bar and its unreadable files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.text import counted, printable
from topicgrove.errors import InputError, warn
from topicgrove.features.distributed import current_client, describe_on_workers
from topicgrove.features.extract import BATCH, Describer, Descriptors, describe_files
from topicgrove.storage.cache import DiskCache

T = TypeVar("T")

_NAMED_IN_WARNING = 10


@dataclass
class _Describe:
    """Describes some of a collection's pictures per call, and remembers the unreadable ones."""

    collection: Collection
    describers: Sequence[Describer]
    n_jobs: int
    advance: Callable[[int], None]
    batch_size: int
    cache: DiskCache | None
    unreadable: dict[int, str] = field(default_factory=dict)

    def __call__(self, rows: Sequence[int], keep: Callable[[list[Descriptors]], T]) -> dict[int, T]:
        """Return what `keep`, which may be pickled, makes of each readable picture, by row."""
        collection = self.collection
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

        task, advance, size = (paths, self.describers, keep, refuse), self.advance, self.batch_size
        if (client := current_client()) is None:
            results = describe_files(
                *task, cache=self.cache, n_jobs=self.n_jobs, advance=advance, batch_size=size
            )
        else:
            results = describe_on_workers(client, *task, cached=bool(self.cache), advance=advance)
        return {rows[position]: result for position, result in results.items()}


@contextmanager
def picture_pass(
    collection: Collection,
    describers: Sequence[Describer],
    total: int,
    n_jobs: int,
    verb: str = "Describing",
    batch_size: int = BATCH,
) -> Iterator[_Describe]:
    """Yield a function that describes rows. Its calls share one bar, cache trim and warning."""
    with progress.task(f"{verb} {counted(total, 'picture')}", total) as advance:
        cache = DiskCache.from_environment() if collection.cache else None
        describe = _Describe(collection, describers, n_jobs, advance, batch_size, cache)
        try:
            yield describe
        finally:
            if cache:
                cache.trim()
    if failures := [failure for _, failure in sorted(describe.unreadable.items())]:
        more = len(failures) - _NAMED_IN_WARNING
        warn(
            f"{collection.source}: cannot read {len(failures):,} of {counted(total, 'picture')}: "
            + "; ".join(failures[:_NAMED_IN_WARNING])
            + (f"; and {more:,} more" if more > 0 else "")
            + ". Such items keep their other modes; --strict stops instead."
        )


def rows_with_pictures(collection: Collection) -> list[int]:
    return [row for row, picture in enumerate(collection.pictures or ()) if picture]
