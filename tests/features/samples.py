"""Small collections for the feature tests."""

from collections import Counter
from functools import cache
from io import BytesIO

import numpy as np
from PIL import Image
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions


def words(documents, kind="text"):
    """A mode from strings of words."""
    vocabulary = tuple(dict.fromkeys(" ".join(documents).split()))
    bags = [Counter(document.split()) for document in documents]
    counts = np.array([[bag[word] for word in vocabulary] for bag in bags], np.int32)
    return TokenMode(csr_array(counts), vocabulary, kind)


def matrix(rows, vocabulary=None):
    counts = csr_array(np.array(rows, np.int32))
    return TokenMode(counts, vocabulary or tuple(map(str, range(counts.shape[1]))), "counts")


def items(options=None, **modes):
    ids = tuple(map(str, range(len(next(iter(modes.values()))))))
    return Collection(ids, modes, source="items.csv", options=options or ReadOptions())


def stripes(number):
    """Even numbers are red with upright stripes, and odd ones blue with level stripes."""
    rng = np.random.default_rng(number)
    wave = 140 + 90 * np.sin(np.arange(128) / 2 + number)
    pixels = rng.uniform(0, 25, (128, 128, 3))
    if number % 2:
        pixels[:, :, 2] += wave[:, None]
    else:
        pixels[:, :, 0] += wave
    return Image.fromarray(pixels.astype(np.uint8))


@cache
def _png(number):
    stripes(number).save(file := BytesIO(), "PNG", compress_level=0)
    return file.getvalue()


def photos(folder, count, modes=None, **options):
    names = tuple(f"{number}.png" for number in range(count))
    for number, name in enumerate(names):
        (folder / name).write_bytes(_png(number))
    options = ReadOptions().updated(**{"codebook_size": 16, **options})
    return Collection(names, modes or {}, names, root=folder, source="photos.csv", options=options)


def dense(collection):
    return {name: mode.counts.toarray().tolist() for name, mode in collection.modes.items()}
