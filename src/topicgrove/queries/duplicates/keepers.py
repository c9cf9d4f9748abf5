"""Rank duplicates by how much each deserves to be kept."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.own_tags import tag_lists
from topicgrove.features.fingerprints import Likeness
from topicgrove.queries.duplicates.links import COPY, EXACT, Links, Rows
from topicgrove.queries.duplicates.pictures import Compared
from topicgrove.readers.photos.files import photos_in

_FAR_SMALLER = 5  # Times fewer pixels.
_SOFTER = 0.8


def rank_keepers(items: Collection, links: Links, pictures: Compared) -> NDArray[np.int32]:
    """Rank the copies of each picture, and then the frames of a burst by their best copies."""
    rows, ranks = np.unique(links.pairs), np.zeros(len(items), np.int32)
    if not len(rows):
        return ranks
    own, prints, nothing = items.take(rows), pictures.prints[rows], [None] * len(rows)
    files, copies = (links.groups(len(items), kind)[rows] for kind in (EXACT, COPY))
    stars = np.array([_stars(each) for each in own.columns.get("rating", nothing)])
    facts = zip(own.times or nothing, own.locations or nothing, tag_lists(own), strict=True)
    metadata = np.array([list(map(bool, each)) for each in facts])
    pixels, sharpness = prints["n_pixels"], prints["sharpness"]
    texts = (mode.counts.sum(axis=1) for mode in own.token_modes.values() if mode.kind == "text")
    names = [name or "" for name in own.pictures or nothing]
    order = _best_first(
        stars,
        _have_partners([own.root / name for name in names], prints["stamp"] != 0),
        pixels * _FAR_SMALLER > _highest(pixels, copies),
        -_highest(np.isin(rows, _derived(pictures, Likeness.SAME)), files),
        metadata[:, 0],
        pixels,
        sharpness >= _SOFTER * _highest(sharpness * (pixels == _highest(pixels, copies)), copies),
        metadata.sum(axis=1),
        prints["n_bytes"],
        sum(texts, np.zeros(len(rows))),
        [-len(name.rpartition("/")[2]) for name in names],
    )
    is_best = np.isin(np.arange(len(rows)), order[np.unique(copies[order], return_index=True)[1]])
    is_large = pixels * 2 > _highest(pixels, links.groups(len(items))[rows])
    is_unmarked = 1 - _highest(np.isin(rows, _derived(pictures, Likeness.ALTERED)), files)
    of_frames = (each * is_best for each in (stars, is_large, is_unmarked, sharpness))
    ranks[rows[_best_first(is_best, *of_frames, -order.argsort())]] = np.arange(len(rows))
    return ranks


def _best_first(*keys: ArrayLike) -> Rows:
    """Sort by the first key, the highest first, and break its ties by the next."""
    return np.lexsort(-np.array(keys[::-1], np.float64))


def _highest(values: NDArray, groups: NDArray[np.int32]) -> NDArray[np.float64]:
    """Return the highest value in each item's group."""
    most = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(most, groups, values)
    return most[groups]


def _derived(pictures: Compared, least: Likeness) -> Rows:
    """Return the rows that are a cropped, framed or marked copy of another."""
    first, second, likeness, derived = pictures.matches.T
    return np.where(derived, second, first)[(derived >= 0) & (likeness >= least)]


def _have_partners(paths: list[Path], is_there: NDArray[np.bool_]) -> list[int]:
    """Count each picture's RAW, HEIC and Live Photo files."""
    listing = cache(photos_in)
    photos = (
        listing(p.parent).get(p.name) if known else None
        for p, known in zip(paths, is_there, strict=True)
    )
    return [len(photo.pictures + photo.companions) - 1 if photo else 0 for photo in photos]


def _stars(rating: str | None) -> int:
    """A rejected photo has -1."""
    return int(rating) if rating in ("-1", "1", "2", "3", "4", "5") else 0
