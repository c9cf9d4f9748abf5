"""Turn a collection's pictures into bags of visual words.

k-means learns each codebook from 30,000 patches, or 20 for each entry if that is more, of up to
1,000 pictures drawn with the seed. On one machine, a picture gets the same words with any number of
threads, with or without the cache, and alone or in a batch.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode, numbered_words
from topicgrove.data.options import PictureOptions
from topicgrove.errors import InputError
from topicgrove.features import patches
from topicgrove.features.codebook import DEFAULT_CODEBOOK_SIZE, MAX_CODEBOOK_SIZE, Codebook
from topicgrove.features.extract import Descriptors
from topicgrove.features.passes import picture_pass, rows_with_pictures
from topicgrove.numerics.blas import one_thread

PatchDescriber = patches.Sift | patches.Color
Bag = tuple[NDArray[np.int32], NDArray[np.int32]]  # One picture's distinct words and their counts.

SAMPLE_PICTURES = 1000
_SAMPLE_BYTES = 100_000_000


def describers(options: PictureOptions) -> dict[str, PatchDescriber]:
    """Return the describer of each mode of visual words that the options ask for."""
    grid = _in_range("grid", options.grid, *patches.GRID_RANGE) or patches.DEFAULT_GRID
    scale = _in_range("scale", options.scale, *patches.SCALE_RANGE) or patches.DEFAULT_SCALE
    _in_range("codebook-size", options.codebook_size, 2, MAX_CODEBOOK_SIZE)
    known: dict[str, PatchDescriber] = {
        "sift": patches.Sift(grid, scale),
        "color": patches.Color(grid),
    }
    return {name: known[name] for name in options.chosen_features if name in known}


def learn_visual_modes(collection: Collection, *, seed: int, n_jobs: int) -> dict[str, TokenMode]:
    """Learn codebooks on a sample of the pictures and count every picture's words.

    The sample's descriptors are the only ones held at once, and no picture is decoded twice.
    The result is empty where no picture can be read.
    """
    options = collection.options.pictures
    chosen = describers(options)
    rows = rows_with_pictures(collection)
    if not chosen or not rows:
        return {}
    rng = np.random.default_rng(seed)
    waiting: list[int] = rng.permutation(rows).tolist()
    wanted = _sample_size(chosen, options.grid or patches.DEFAULT_GRID)
    with picture_pass(collection, list(chosen.values()), len(rows), n_jobs) as describe:
        sample: dict[int, list[Descriptors]] = {}
        while waiting and (lacking := wanted - len(sample)):
            sample |= describe(waiting[:lacking], list)
            waiting = waiting[lacking:]
        if not sample:
            return {}
        codebooks = {
            name: Codebook.train(
                np.concatenate([descriptors[position] for descriptors in sample.values()]),
                options.codebook_size or DEFAULT_CODEBOOK_SIZE,
                np.random.default_rng([seed, *name.encode()]),
            )
            for position, name in enumerate(chosen)
        }
        with one_thread():
            bags = {row: _bags(codebooks, sample.pop(row)) for row in list(sample)}
        bags |= describe(sorted(waiting), partial(_bags, codebooks))
    return _modes(codebooks, bags, len(collection))


def count_visual_words(
    collection: Collection,
    codebooks: Mapping[str, Codebook],
    options: PictureOptions,
    *,
    n_jobs: int,
) -> dict[str, TokenMode]:
    """Count the pictures' words under codebooks that were learned with these options."""
    known = describers(options)
    bags: dict[int, list[Bag]] = {}
    if codebooks and (rows := rows_with_pictures(collection)):
        with picture_pass(
            collection, [known[name] for name in codebooks], len(rows), n_jobs
        ) as describe:
            bags = describe(rows, partial(_bags, codebooks))
    return _modes(codebooks, bags, len(collection))


def _sample_size(chosen: Mapping[str, PatchDescriber], grid: int) -> int:
    """Return how many pictures the codebooks are learned from: fewer on a very fine grid."""
    n_patches = max(patches.WORKING_AREA[1] // grid**2, 1)
    picture_bytes = n_patches * sum(describer.row_type.itemsize for describer in chosen.values())
    return min(SAMPLE_PICTURES, _SAMPLE_BYTES // picture_bytes)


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
        modes[name] = TokenMode(matrix, numbered_words(len(codebook)), "visual", codebook.centres)
    return modes


def _in_range(option: str, value: int | None, low: int, high: int) -> int | None:
    if value is not None and not low <= value <= high:
        raise InputError(f"--{option} is {value!r}. Give a whole number from {low} to {high:,}.")
    return value
