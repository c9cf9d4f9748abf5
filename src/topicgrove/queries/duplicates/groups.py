"""Group a collection's duplicates, and choose the item of each group to keep."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.periods import moments
from topicgrove.features.fingerprints import Likeness
from topicgrove.numerics.nearest import nearest_points
from topicgrove.queries.duplicates.keepers import rank_keepers
from topicgrove.queries.duplicates.links import (
    BURST,
    COPY,
    EXACT,
    Links,
    equal_pairs,
    near_pairs,
)
from topicgrove.queries.duplicates.pictures import Compared, compare_pictures
from topicgrove.queries.duplicates.texts import text_links
from topicgrove.queries.space import Space
from topicgrove.storage.section import Section

_LEAST_COSINE = 0.85
_CLOSENESS = 0.25  # Of the usual distance (1 − cosine) to an item's tenth neighbour.
_PROPOSING = 2  # Times that distance.
_LEAST_WIDTH = 16  # Narrower vectors often point the same way by chance.
_NEIGHBOURS = 10
_LONGEST_BURST = 120  # Seconds from one frame to the next.


class Groups(NamedTuple):
    numbers: NDArray[np.int32]  # [item]: its group.
    ranks: NDArray[np.int32]  # [item]: the lowest of a group is the one to keep.

    def are_spare(self) -> NDArray[np.bool_]:
        """Return which items have a duplicate that is better to keep."""
        best = np.full(len(self.ranks), len(self.ranks))
        np.minimum.at(best, self.numbers, self.ranks)
        return self.ranks > best[self.numbers]


class Found(NamedTuple):
    links: Links
    ranks: NDArray[np.int32]
    pictures: Compared

    def groups(self, loosest: int = BURST) -> Groups:
        return Groups(self.links.groups(len(self.ranks), loosest), self.ranks)


class Duplicates:
    """Pixels decide where pictures can be read; otherwise vectors do, and otherwise texts. Equal
    tags make no duplicates."""

    def __init__(self, space: Space) -> None:
        self._space, modes = space, space.fitted.modes
        self.n_jobs, self.earlier = 1, Compared.nothing()
        self._looks = [
            name
            for name, mode in modes.items()
            if mode.kind == "visual" or (not mode.readable and mode.rows.shape[1] >= _LEAST_WIDTH)
        ]
        self._texts = [name for name, mode in modes.items() if mode.kind in ("text", "counts")]

    def groups(self, items: Collection) -> Groups:
        """Return the groups of these items. Those of the fitted items are kept with the model."""
        if items is not self._space.fitted:
            return self.find(items).groups()

        def build() -> dict[str, Any]:
            found = self.find(items)
            self.earlier = found.pictures
            return {**found.groups()._asdict(), "pictures": found.pictures.to_state()}

        def read(state: Section) -> Groups:
            shape = (len(items),)
            return Groups(
                *(state.array(key, np.int32, shape, 0, len(items)) for key in Groups._fields)
            )

        return self._space.cache.get(("duplicates",), build, read)

    def known(self) -> Compared:
        """Return what the model's file, or a search before this one, says of the pictures."""
        state = self._space.cache.stored(("duplicates",))
        if state is None or len(self.earlier.prints):
            return self.earlier
        return Compared.from_state(state.section("pictures"), len(self._space.fitted))

    def find(self, items: Collection, opens_all: bool = False) -> Found:
        """Link the items as their files are now.

        Where the fit did not read the pictures, only those that have a near vector are opened,
        unless this `opens_all`.
        """
        points, rows = self._space.points(items, self._looks), np.arange(len(items))
        least = 1 - _PROPOSING * (1 - self._threshold)
        if not (opens_all or self._space.fitted.picture_modes) and items.pictures:
            rows = np.unique(near_pairs(points, rows, 1, least))
        pictures = compare_pictures(items, rows, points, least, self.known(), self.n_jobs)
        parts: list[tuple] = [(pictures.equal_files()[0], EXACT), _picture_links(items, pictures)]

        rest = np.arange(len(items))
        if items.pictures and pictures.is_seen.any():
            rest = np.flatnonzero([name is None for name in items.pictures])
        has_look = points[rest].any(axis=1)
        equal, firsts = equal_pairs(rest[has_look], map(np.ndarray.tobytes, points[rest[has_look]]))
        # The threshold suits the usual subject, and a tighter one would become a single group.
        near = near_pairs(points, firsts, _NEIGHBOURS, self._threshold, stands_out=True)
        parts += [(equal, EXACT), (near, COPY)]
        if self._texts:
            is_text = np.array([name is None for name in items.pictures or [None] * len(items)])
            rows = np.flatnonzero(is_text & ~points.any(axis=1))
            parts.append(
                text_links(items, self._texts, self._space.points(items, self._texts), rows)
            )
        links = Links.of(*parts)
        return Found(links, rank_keepers(items, links, pictures), pictures)

    @cached_property
    def _threshold(self) -> float:
        """The cosine above which two vectors are duplicates. Where all is alike, it is higher."""
        points = self._space.points(self._space.fitted, self._looks)
        points = points[points.any(axis=1)]
        if len(points) < 3:
            return 0.99
        sample, rank = points[:: 1 + len(points) // 500], min(10, len(points) // 3) + 1
        usual = 1 - np.median(nearest_points(sample, points, rank)[1].min(axis=1))
        return float(np.clip(1 - _CLOSENESS * usual, _LEAST_COSINE, 1 - 1e-4))


def _picture_links(items: Collection, pictures: Compared) -> Links:
    """A copy keeps its original's time or loses it, so two different times make at most a burst.

    So do equal times and sizes where a part differs, since a camera takes several frames in one
    second. A copy without a time is judged by that of the picture it equals.
    """
    pairs, likeness = pictures.matches[:, :2].astype(np.intp), pictures.matches[:, 2]
    times = moments(items.times or [None] * len(items), of_days=True)
    seconds = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    is_same, pixels = likeness == Likeness.SAME, pictures.prints["n_pixels"]
    equal = Links.of((pictures.equal_files()[0], 0), (pairs[is_same], 0)).groups(len(items))
    earliest, latest = np.full((2, len(items)), np.nan)
    np.fmin.at(earliest, equal, seconds)
    np.fmax.at(latest, equal, seconds)
    is_undated = np.isnan(seconds)
    gaps = np.abs(np.diff(np.where(is_undated, earliest[equal], seconds)[pairs])[:, 0])
    is_burst = (likeness == Likeness.SHIFTED) | (gaps > 0)
    is_burst |= (is_undated & (earliest < latest)[equal])[pairs].any(
        axis=1
    )  # It could be either's.
    is_alike = (np.diff(seconds[pairs])[:, 0] == 0) & (np.diff(pixels[pairs])[:, 0] == 0)
    is_burst |= (likeness == Likeness.ALTERED) & is_alike
    is_linked = is_same | ~(gaps > _LONGEST_BURST)
    return Links(pairs[is_linked], np.where(is_burst, BURST, COPY)[is_linked])
