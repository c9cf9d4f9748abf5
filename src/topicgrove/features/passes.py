"""One pass over a collection's pictures, with its progress bar and its unreadable files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.text import counted, printable
from topicgrove.errors import InputError, warn
from topicgrove.features.cache import DiskCache
from topicgrove.features.distributed import current_client, describe_on_workers
from topicgrove.features.extract import BATCH, Describer, Descriptors, describe_files

T = TypeVar("T")

_NAMED_IN_WARNING = 10


class _Describe:
    """Describes some of a collection's pictures per call, and remembers the unreadable ones."""

    def __init__(
        self,
        collection: Collection,
        describers: Sequence[Describer],
        n_jobs: int,
        advance: Callable[[int], None],
        batch_size: int,
    ) -> None:
        self._collection = collection
        self._describers = describers
        self._n_jobs = n_jobs
        self._advance = advance
        self._batch_size = batch_size
        self.cache = DiskCache.from_environment() if collection.cache else None
        self.unreadable: dict[int, str] = {}

    def __call__(self, rows: Sequence[int], keep: Callable[[list[Descriptors]], T]) -> dict[int, T]:
        """What `keep` makes of each readable picture, by row. It may have to be pickled."""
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

        task, advance = (paths, self._describers, keep, refuse), self._advance
        if (client := current_client()) is None:
            results = describe_files(
                *task,
                cache=self.cache,
                n_jobs=self._n_jobs,
                advance=advance,
                batch_size=self._batch_size,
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
    """One progress bar, one trim of the cache and one warning, however many calls are made."""
    with progress.task(f"{verb} {counted(total, 'picture')}", total) as advance:
        describe = _Describe(collection, describers, n_jobs, advance, batch_size)
        try:
            yield describe
        finally:
            if describe.cache:
                describe.cache.trim()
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
