"""Decide whether a vision tower may run in int8 on this machine.

Processors without a dot-product instruction add pairs of products in 16 bits, which can saturate,
and some weights do not survive rounding. So int8 is compared with float32, once.
"""

import hashlib
from collections.abc import Callable

import numpy as np
from PIL import Image

from topicgrove.features.cache import DiskCache
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_runtime import VisionTower
from topicgrove.features.pictures import Pixels, Shape

LEAST_COSINE = 0.99


def int8_agrees(checkpoint: SiglipCheckpoint, key: str, int8: Callable[[], VisionTower]) -> bool:
    """Return the remembered verdict for this processor and `key`, or reach one.

    `key` names the weights and the runtime. `int8` loads the tower, if it has to be tried.
    """
    from llvmlite import binding

    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    entry = hashlib.sha256(repr(("int8", LEAST_COSINE, processor, key)).encode()).hexdigest()
    cache = DiskCache.from_environment()
    if cache and (verdict := cache.get(entry)):
        return verdict == b"int8"
    photos = _photos(checkpoint.shape)
    exact = VisionTower(checkpoint, int8=False)(photos)  # It is freed before the other is loaded.
    agrees = bool(np.vecdot(exact, int8()(photos)).min() >= LEAST_COSINE)
    if cache:
        cache.put(entry, b"int8" if agrees else b"float32")
    return agrees


def _photos(shape: Shape) -> list[Pixels]:
    """Return the two photos that come with scikit-learn."""
    from sklearn.datasets import load_sample_images

    images = map(Image.fromarray, load_sample_images().images)
    return [np.asarray(image.resize(shape[:2], shape.resample)) for image in images]
