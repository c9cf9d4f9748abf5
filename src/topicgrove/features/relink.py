"""Recognise fitted pictures whose files have moved, by what they show."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.preprocessing import normalize

from topicgrove.data.collection import Collection
from topicgrove.data.join import repointed
from topicgrove.numerics.nearest import nearest_points
from topicgrove.numerics.projection import Points
from topicgrove.readers.locations import picture_exists

# Cosines. Another computer describes a picture a little differently.
_SAME_NAME, _OTHER_NAME = 0.98, 0.995
_COPIES = 8  # Of one picture, that can each be found again.


def lost_rows(old: Collection) -> list[int]:
    """Return the items whose picture was described, and whose file is gone."""
    described = old.without(old.modes.keys() - old.picture_modes).informed
    pairs = enumerate(old.pictures or ())
    return [
        at for at, path in pairs if path and described[at] and not picture_exists(old.root, path)
    ]


def relink(old: Collection, lost: list[int], new: Collection) -> tuple[Collection, Collection]:
    """Return the old items with their pictures' new paths, and the new ones that are left.

    One of those that shares its id with a lost picture is named by its whole path.
    """
    if not lost or not new.pictures:
        return old, new
    before, now = _looks(old.take(lost)), _looks(new)
    by_id = {old.ids[row]: at for at, row in enumerate(lost)}
    found = {
        by_id[id]: at
        for at, id in enumerate(new.ids)
        if id in by_id and (before[by_id[id]] @ now[at] >= _SAME_NAME or not now[at].any())
    }
    if len(rest := np.setdiff1d(np.arange(len(new)), list(found.values()))):
        nearest, cosines = nearest_points(now[rest], before, min(_COPIES, len(lost)))
        pairs, taken = np.argwhere(cosines >= _OTHER_NAME), set()
        for at, rank in pairs[np.argsort(-cosines[tuple(pairs.T)], kind="stable")].tolist():
            if at not in taken and (match := int(nearest[at, rank])) not in found:
                found[match] = int(rest[at])
                taken.add(at)
    old = repointed(old, [lost[at] for at in found], new.take(np.array([*found.values()], np.intp)))
    new = new.take(np.setdiff1d(np.arange(len(new)), list(found.values())))
    ids = ((new.root.absolute() / id).as_posix() if id in by_id else id for id in new.ids)
    return old, replace(new, ids=tuple(ids))


def _looks(items: Collection) -> Points:
    """Rows whose dot product is the mean cosine in the pictures' modes."""
    parts = [csr_array(items.modes[name].rows, dtype=np.float32) for name in items.picture_modes]
    return normalize(hstack([normalize(part) for part in parts]).toarray())
