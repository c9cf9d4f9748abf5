"""SigLIP under ONNX Runtime, as an `Encoder`: the built-in `siglip2`, or a folder."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from topicgrove.features.encoders import download, siglip_checkpoint
from topicgrove.features.encoders.onnx_session import has_cuda, runtime
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_runtime import (
    TextTower,
    VisionTower,
    calibrate,
)
from topicgrove.features.extract import BATCH
from topicgrove.features.pictures import Pixels, Shape
from topicgrove.storage.cache import DiskCache

_VERSION = 3  # Raise it whenever a tower gives other numbers than before.
_GPU_BATCH = 64
_TEXT_BATCH = 4
LEAST_COSINE = 0.99  # Between the vectors in int8 and in float32.
_loading = threading.Lock()


class SiglipEncoder:
    """The model in a folder, or `siglip2` for None, which is downloaded when it is first needed."""

    side = 1
    has_text_side = True
    row_type = np.dtype(np.float32)

    def __init__(self, folder: Path | None, cached: bool) -> None:
        self._folder, self._cached = folder, cached
        self.revision = None if folder else download.REVISION

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the settings: a worker finds the files and chooses the precision itself."""
        return SiglipEncoder, (self._folder, self._cached)

    @property
    def area(self) -> Shape:
        return self._checkpoint.shape

    @cached_property
    def key(self) -> str:
        return repr((self._runtime_key, self._tower.is_int8, has_cuda()))

    @property
    def text_key(self) -> str:
        """The cache key. It omits the runtime, since float32 gives equal vectors up to rounding."""
        source = self.revision or (str(self._folder), self._checkpoint.state)
        return repr(("siglip", _VERSION, source))

    @contextmanager
    def running(self) -> Iterator[int]:
        _ = self._checkpoint  # A download shows its progress only from the caller's thread.
        yield _GPU_BATCH if has_cuda() else BATCH

    def describe(self, pictures: Sequence[Pixels]) -> list[NDArray[Any]]:
        return list(self._tower(pictures))

    def encode_texts(self, texts: Sequence[str], n_jobs: int = 1) -> Iterator[NDArray[np.float32]]:
        with _loading:
            tower = _text_tower(self._checkpoint)
        return _on_all_cores(tower, texts)

    @cached_property
    def _checkpoint(self) -> SiglipCheckpoint:
        runtime()  # Without it, a download would be of no use.
        return siglip_checkpoint.read(self._folder or download.fetch())

    @property
    def _runtime_key(self) -> str:
        return repr((self.text_key, runtime().__version__))

    @cached_property
    def _tower(self) -> VisionTower:
        with _loading:
            return _vision_tower(self._checkpoint, self._runtime_key, self._cached)


def _on_all_cores(tower: TextTower, texts: Sequence[str]) -> Iterator[NDArray[np.float32]]:
    from joblib import cpu_count

    batches = (texts[start : start + _TEXT_BATCH] for start in range(0, len(texts), _TEXT_BATCH))
    pool = ThreadPoolExecutor(cpu_count(), "encode")
    try:
        yield from pool.map(tower, batches)
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=1)
def _vision_tower(checkpoint: SiglipCheckpoint, key: str, cached: bool) -> VisionTower:
    cache = DiskCache.from_environment() if cached else None
    int8 = None if has_cuda() else int8_tower(checkpoint, key, cache)
    return int8 or VisionTower(checkpoint)


@lru_cache(maxsize=1)
def _text_tower(checkpoint: SiglipCheckpoint) -> TextTower:
    return TextTower(checkpoint)


def int8_tower(
    checkpoint: SiglipCheckpoint, key: str, cache: DiskCache | None
) -> VisionTower | None:
    """Return the tower in int8, or None if it disagrees with float32 on this processor.

    Processors without a dot-product instruction add pairs of products in 16 bits, which can
    saturate, and some weights do not survive rounding. So int8 is compared with float32, once.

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
