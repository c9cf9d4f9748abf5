"""A stand-in for `siglip2` that needs no download and no time."""

import zlib
from contextlib import nullcontext

import numpy as np

from topicgrove.features.encoders.download import REVISION
from topicgrove.features.extract import BATCH
from topicgrove.features.pictures import Shape


class QuickEncoder:
    """Patch `lookup.SiglipEncoder` with it. A picture's vector is its 16 × 16 thumbnail."""

    key = text_key = "a stand-in"
    area, row_type = Shape(16, 16, 2), np.dtype(np.float32)
    side, revision, has_text_side = 1, REVISION, True

    def __init__(self, folder, cached):
        pass

    def running(self):
        return nullcontext(BATCH)

    def describe(self, pictures):
        return [_unit(picture.ravel() - 127.5) for picture in pictures]

    def encode_texts(self, texts, n_jobs=1):
        seeds = [zlib.crc32(ascii(text).encode()) for text in texts]
        yield np.stack([_unit(np.random.default_rng(seed).normal(size=768)) for seed in seeds])


def _unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)
