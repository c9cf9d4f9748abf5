"""Find the pictures that show the same: fingerprints and vectors propose, and pixels confirm."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.text import counted
from topicgrove.features.fingerprints import FINGERPRINT, fingerprint, turned_cosines
from topicgrove.features.previews import load_pixels, map_previews, picture_stamps
from topicgrove.numerics.projection import Points, unit_rows
from topicgrove.queries.duplicates.links import (
    Links,
    Pairs,
    Rows,
    distinct,
    equal_pairs,
    near_pairs,
)
from topicgrove.storage.section import Section

if TYPE_CHECKING:
    from topicgrove.features.registration import View

_NEIGHBOURS = 4  # Of one picture, by each measure.
_LEAST_LAYOUT, _LEAST_COLOURS, _LEAST_TOGETHER = 0.85, 0.95, 0.87  # Cosines.
_DETAILED_AREA = 1_500_000  # Pixels.
_BATCH = 2000  # Pairs whose pictures are in memory at one time.


class Compared(NamedTuple):
    """What has been learned from a collection's pictures. It holds until their files change."""

    prints: NDArray[np.void]  # [item]: a FINGERPRINT.
    matches: NDArray[np.int32]  # [match, 4]: two rows, their `Likeness`, and which is `derived`.

    @classmethod
    def nothing(cls) -> Self:
        return cls(np.zeros(0, FINGERPRINT), np.empty((0, 4), np.int32))

    @classmethod
    def from_state(cls, state: Section, n_items: int) -> Self:
        prints = np.zeros(n_items, FINGERPRINT)
        rows = state.array("rows", np.int32, (None,), 0, n_items - 1)
        for name in FINGERPRINT.names or ():
            field = FINGERPRINT[name]
            prints[name][rows] = state.array(name, field.base, (len(rows), *field.shape))
        return cls(prints, state.array("matches", np.int32, (None, 4), -1, max(n_items - 1, 2)))

    def to_state(self) -> dict[str, Any]:
        rows = np.flatnonzero(self.is_seen).astype(np.int32)
        fields = {name: self.prints[name][rows] for name in FINGERPRINT.names or ()}
        return {"rows": rows, "matches": self.matches, **fields}

    @property
    def is_seen(self) -> NDArray[np.bool_]:
        return self.prints["stamp"] != 0

    def equal_files(self) -> tuple[Pairs, Rows]:
        rows = np.flatnonzero(self.is_seen)
        return equal_pairs(rows, self.prints["digest"][rows].tolist())


def compare_pictures(
    items: Collection, rows: Rows, points: Points, least: float, earlier: Compared, n_jobs: int
) -> Compared:
    """Compare the pictures of these rows. `points` propose pairs too, above the `least` cosine.

    Whatever `earlier` knows of an unchanged file is taken over, without opening the file.
    """
    found = Compared(_fingerprints(items, rows, earlier.prints, n_jobs), earlier.matches)
    firsts, old = found.equal_files()[1], earlier.prints["digest"]
    by_digest = dict(zip(found.prints["digest"][firsts].tolist(), firsts.tolist(), strict=True))
    now = np.array([by_digest.get(digest, -1) for digest in old.tolist()], np.int32)
    kept = np.column_stack([now[earlier.matches[:, :2]], earlier.matches[:, 2:]])
    is_new = ~np.isin(np.arange(len(items)), now)
    # The copies of a file that is gone may have been linked only through it.
    is_whole = (kept[:, :2] >= 0).all(axis=1)
    is_new[kept[~is_whole, :2][kept[~is_whole, :2] >= 0]] = True
    pairs = _proposed(found.prints, firsts, is_new, points, least)
    matches = np.vstack([kept[is_whole], *_confirmed(items, pairs, n_jobs)])
    return found._replace(matches=np.unique(matches, axis=0).astype(np.int32))


def _fingerprints(
    items: Collection, rows: Rows, earlier: NDArray[np.void], n_jobs: int
) -> NDArray[np.void]:
    prints, stamps = np.zeros(len(items), FINGERPRINT), np.zeros(len(items), np.int64)
    stamps[rows] = picture_stamps(items.take(rows))
    known = {stamp: at for at, stamp in enumerate(earlier["stamp"].tolist())}
    before = np.array([known.get(stamp, -1) if stamp else -1 for stamp in stamps.tolist()], np.intp)
    prints[before >= 0] = earlier[before[before >= 0]]
    wanted = np.flatnonzero((stamps != 0) & (before < 0))
    repeats, firsts = equal_pairs(wanted, stamps[wanted].tolist())  # Rows may share a picture.
    title = f"Looking for copies among {counted(len(firsts), 'picture')}"
    for row, fields in map_previews(items, firsts.tolist(), fingerprint, n_jobs, title).items():
        prints[row] = (stamps[row], *fields)
    prints[repeats[:, 1]] = prints[repeats[:, 0]]
    return prints


def _proposed(
    prints: NDArray[np.void], rows: Rows, is_new: NDArray[np.bool_], points: Points, least: float
) -> Pairs:
    layouts, colours = (
        unit_rows(prints[name].astype(np.float32)) for name in ("layout", "colours")
    )
    both = np.hstack([0.5 * layouts, 0.75**0.5 * colours])
    by_colours = near_pairs(colours, rows, _NEIGHBOURS, _LEAST_COLOURS, is_new, stands_out=True)
    turned = turned_cosines(*layouts[by_colours.T]).max(axis=1)
    each = [(layouts, _LEAST_LAYOUT), (both, _LEAST_TOGETHER), (points, least)]
    found = [near_pairs(view, rows, _NEIGHBOURS, cosine, is_new, True) for view, cosine in each]
    return distinct(np.vstack([by_colours[turned > _LEAST_LAYOUT], *found]))


def _confirmed(items: Collection, pairs: Pairs, n_jobs: int) -> Iterator[NDArray[np.intp]]:
    """Yield batches of matches. The pairs of one cluster come together, and share their views."""
    if not len(pairs):
        return
    from topicgrove.features.extract import quiet_libraries
    from topicgrove.features.registration import View, compare  # It loads OpenCV.

    pairs = pairs[np.argsort(Links.of((pairs, 0)).groups(len(items))[pairs[:, 0]], kind="stable")]
    with progress.task(
        f"Comparing {counted(len(pairs), 'pair')} of pictures", len(pairs)
    ) as advance:
        for batch in np.split(pairs, range(_BATCH, len(pairs), _BATCH)):
            views = map_previews(items, np.unique(batch).tolist(), View, n_jobs)

            def match(pair: list[int], views: dict[int, View] = views) -> list[int] | None:
                first, second = map(views.get, pair)
                found = first and second and compare(first, second)
                if found and first and second and _needs_detail(first, second):
                    larger = [load_pixels(items, row, _DETAILED_AREA) for row in pair]
                    if larger[0] is not None and larger[1] is not None:
                        found = compare(
                            View(first.preview, larger[0]), View(second.preview, larger[1])
                        )
                advance(1)
                return [*pair, *found] if found else None

            with quiet_libraries(), ThreadPoolExecutor(n_jobs) as pool:
                found = list(filter(None, pool.map(match, batch.tolist())))
            yield np.array(found, np.intp).reshape(-1, 4)


def _needs_detail(*views: "View") -> bool:
    """Return whether these are screenshots or documents whose previews are too small to be read."""
    is_reduced = all(each.preview.n_pixels > 1.5 * each.grey.size for each in views)
    return is_reduced and any(each.is_graphic for each in views)
