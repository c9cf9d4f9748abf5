"""Run the towers of SigLIP.

The first run on a machine encodes two sample photos in both int8 and float32, and keeps int8 only
if both cosines reach 0.99. The cache remembers the outcome for the processor and the version of
ONNX Runtime. A processor without VNNI may fail the check. Texts are always encoded in float32.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError
from topicgrove.features.encoders.graph import Graph
from topicgrove.features.encoders.onnx_session import Session, has_cuda
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_graph import text_graph, vision_graph
from topicgrove.features.encoders.siglip_int8 import int8_vision_graph
from topicgrove.features.encoders.siglip_tokens import Tokenizer
from topicgrove.features.pictures import Pixels
from topicgrove.storage.cache import DiskCache


class VisionTower:
    """Encodes pictures of the checkpoint's shape. Any number of threads may call it at once.

    With the `moments` of `calibrate` it runs in int8, and without them in float32.
    """

    def __init__(
        self, checkpoint: SiglipCheckpoint, moments: NDArray[np.float32] | None = None
    ) -> None:
        self._checkpoint, self.is_int8 = checkpoint, moments is not None
        if moments is None:
            self._session = _Session(checkpoint, vision_graph(checkpoint), cuda=has_cuda())
        else:
            self._session = _Session(checkpoint, int8_vision_graph(checkpoint, moments), pack=True)

    def __call__(self, pictures: Sequence[Pixels]) -> NDArray[np.float32]:
        # On a CPU each picture runs alone, so that its batch cannot change a bit of its vector.
        batches = [pictures] if self._session.is_on_gpu else [[each] for each in pictures]
        inputs = (_patches(self._checkpoint, batch) for batch in batches)
        return np.concatenate([self._session(each)[0] for each in inputs])


def calibrate(
    checkpoint: SiglipCheckpoint, pictures: Sequence[Pixels]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the pictures' vectors in float32, and each tapped channel's mean and deviation."""
    session = _Session(checkpoint, vision_graph(checkpoint, tapped=True))
    vectors, *taps = session(_patches(checkpoint, pictures))
    return vectors, np.array([(tap.mean(axis=(0, 1)), tap.std(axis=(0, 1))) for tap in taps])


def _patches(checkpoint: SiglipCheckpoint, pictures: Sequence[Pixels]) -> NDArray[np.float32]:
    patch, across = checkpoint.patch, checkpoint.shape.width // checkpoint.patch
    pixels = np.stack(pictures)[:, : across * patch, : across * patch]
    grid = pixels.reshape(-1, across, patch, across, patch, 3).transpose(0, 1, 3, 5, 2, 4)
    return grid.reshape(len(pictures), across**2, -1).astype(np.float32) / 127.5 - 1


class TextTower:
    """Encodes texts in float32. Of the token table, only the texts' own rows are read."""

    def __init__(self, checkpoint: SiglipCheckpoint) -> None:
        self._weights = checkpoint.weights
        cache = DiskCache.from_environment()
        self._session = _Session(checkpoint, text_graph(checkpoint), cache=cache)
        self._tokenizer = Tokenizer(checkpoint.tokenizer, checkpoint.text.tokens)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        table = "text_model.embeddings.token_embedding.weight"
        return self._session(self._weights.rows(table, self._tokenizer(texts)))[0]


class _Session(Session):
    def __init__(self, checkpoint: SiglipCheckpoint, graph: Graph, **options: Any) -> None:
        super().__init__(graph, **options)
        self._path = checkpoint.weights.path

    def __call__(self, features: NDArray[np.float32]) -> list[NDArray[Any]]:
        """Return the unit vectors, followed by any other outputs."""
        vectors, *others = self.run(input=features)
        if not np.isfinite(vectors).all():
            raise InputError(
                f"The weights in {self._path} give numbers that are not finite. Replace the file."
            )
        return [vectors[:, 0] / np.maximum(np.linalg.norm(vectors, axis=2), 1e-12), *others]
