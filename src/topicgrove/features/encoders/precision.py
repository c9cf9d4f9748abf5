"""Decide whether a vision tower may run in int8 on this machine.

Processors without a dot-product instruction add pairs of products in 16 bits, which can saturate,
and some weights do not survive rounding. So int8 is compared with float32, once.
"""

import hashlib

import numpy as np
from PIL import Image

from topicgrove.features.cache import DiskCache
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_runtime import VisionTower, calibrate
from topicgrove.features.pictures import Pixels, Shape

LEAST_COSINE = 0.99


def int8_tower(
    checkpoint: SiglipCheckpoint, key: str, cache: DiskCache | None
) -> VisionTower | None:
    """Return the tower in int8, or None if it disagrees with float32 on this processor.

    `key` names the weights and the runtime. The cache keeps the calibration of a tower that agreed,
    and an empty entry for one that did not.
    """
    from llvmlite import binding

    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    name = hashlib.sha256(repr(("int8", processor, key)).encode()).hexdigest()
    if cache and (entry := cache.get(name)) is not None:
        return VisionTower(checkpoint, np.frombuffer(entry, np.float32)) if entry else None
    photos = _photos(checkpoint.shape)
    exact, moments = calibrate(checkpoint, photos)
    tower = VisionTower(checkpoint, moments)
    agrees = np.vecdot(exact, tower(photos)).min() >= LEAST_COSINE
    if cache:
        cache.put(name, moments.tobytes() if agrees else b"")
    return tower if agrees else None


def _photos(shape: Shape) -> list[Pixels]:
    """Return the two photos that come with scikit-learn."""
    from sklearn.datasets import load_sample_images

    images = map(Image.fromarray, load_sample_images().images)
    return [np.asarray(image.resize(shape[:2], shape.resample)) for image in images]
