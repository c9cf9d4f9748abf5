"""Run the towers of SigLIP. This is the only module that imports ONNX Runtime."""

import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_tokens import Tokenizer
from topicgrove.features.pictures import Pixels

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def runtime() -> ModuleType:
    """Import ONNX Runtime with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read during the import.
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(
            f"siglip2 needs ONNX Runtime ({error}). Run `pip install onnxruntime`. If there is "
            "no build for this Python, install topicgrove under Python 3.11 to 3.14."
        ) from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def has_cuda() -> bool:
    """Whether this build of ONNX Runtime can use an NVIDIA GPU."""
    return _CUDA in runtime().get_available_providers()


class VisionTower:
    """Encodes pictures of the checkpoint's shape. Any number of threads may call it at once."""

    def __init__(self, checkpoint: SiglipCheckpoint, *, int8: bool, cuda: bool = False) -> None:
        from topicgrove.features.encoders.siglip_graph import vision_graph

        self._checkpoint = checkpoint
        self._session = _Session(checkpoint, vision_graph(checkpoint, int8=int8), cuda=cuda)

    def __call__(self, pictures: Sequence[Pixels]) -> NDArray[np.float32]:
        # On a CPU each picture runs alone, so that its batch cannot change a bit of its vector.
        batches = [pictures] if self._session.is_on_gpu else [[each] for each in pictures]
        return np.concatenate([self._session(self._patches(batch)) for batch in batches])

    def _patches(self, pictures: Sequence[Pixels]) -> NDArray[np.float32]:
        patch = self._checkpoint.patch
        across = self._checkpoint.shape.width // patch
        pixels = np.stack(pictures)[:, : across * patch, : across * patch]
        grid = pixels.reshape(-1, across, patch, across, patch, 3).transpose(0, 1, 3, 5, 2, 4)
        return grid.reshape(len(pictures), across**2, -1).astype(np.float32) / 127.5 - 1


class TextTower:
    """Encodes texts in float32. Of the token table, only the texts' own rows are read."""

    def __init__(self, checkpoint: SiglipCheckpoint) -> None:
        from topicgrove.features.encoders.siglip_graph import text_graph

        self._weights = checkpoint.weights
        self._session = _Session(checkpoint, text_graph(checkpoint), cuda=False)
        self._tokenizer = Tokenizer(checkpoint.tokenizer, checkpoint.text.tokens)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        table = "text_model.embeddings.token_embedding.weight"
        return self._session(self._weights.rows(table, self._tokenizer(texts)))


class _Session:
    """A graph that runs on the thread that calls it, and gives unit vectors."""

    def __init__(self, checkpoint: SiglipCheckpoint, graph: Any, *, cuda: bool) -> None:
        ort = runtime()
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._values = [ort.OrtValue.ortvalue_from_numpy(each) for each in graph.tensors.values()]
        options.add_external_initializers(list(graph.tensors), self._values)
        providers = [(_CUDA, {"use_tf32": 0}), _CPU] if cuda else [_CPU]
        self._session = ort.InferenceSession(graph.model, options, providers=providers)
        self._path = checkpoint.weights.path
        self.is_on_gpu = _CUDA in self._session.get_providers()

    def __call__(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        vectors = self._session.run(None, {"input": features})[0][:, 0]
        if not np.isfinite(vectors).all():
            raise InputError(
                f"The weights in {self._path} give numbers that are not finite. Replace the file."
            )
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
