"""Run the towers of SigLIP. This is the only module that imports ONNX Runtime."""

import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError
from topicgrove.features.cache import DiskCache
from topicgrove.features.encoders.graph import Graph, serialise
from topicgrove.features.encoders.siglip_checkpoint import SiglipCheckpoint
from topicgrove.features.encoders.siglip_graph import text_graph, vision_graph
from topicgrove.features.encoders.siglip_int8 import int8_vision_graph
from topicgrove.features.encoders.siglip_tokens import Tokenizer
from topicgrove.features.pictures import Pixels

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_WITHOUT_COPYING = "session.use_external_initializer_file_buffers_directly"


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
    """Return whether this build of ONNX Runtime can use an NVIDIA GPU."""
    return _CUDA in runtime().get_available_providers()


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


class _Session:
    """A graph that runs on the thread that calls it, and reads its matrices where they lie.

    `pack` copies them into the layout that the kernels like best, which only int8 repays.
    """

    def __init__(
        self,
        checkpoint: SiglipCheckpoint,
        graph: Graph,
        *,
        cuda: bool = False,
        pack: bool = False,
        cache: DiskCache | None = None,
    ) -> None:
        ort = runtime()
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "0" if pack else "1")
        options.add_session_config_entry(_WITHOUT_COPYING, "1")
        self._matrices = list(graph.matrices.values())  # They must outlive the session.
        options.add_external_initializers_from_files_in_memory(
            list(graph.matrices), self._matrices, [each.nbytes for each in self._matrices]
        )
        providers = [(_CUDA, {"use_tf32": 0}), _CPU] if cuda else [_CPU]
        self._session = ort.InferenceSession(serialise(graph, cache), options, providers=providers)
        self._path = checkpoint.weights.path
        self.is_on_gpu = _CUDA in self._session.get_providers()

    def __call__(self, features: NDArray[np.float32]) -> list[NDArray[Any]]:
        """Return the unit vectors, followed by any other outputs."""
        vectors, *others = self._session.run(None, {"input": features})
        if not np.isfinite(vectors).all():
            raise InputError(
                f"The weights in {self._path} give numbers that are not finite. Replace the file."
            )
        return [vectors[:, 0] / np.maximum(np.linalg.norm(vectors, axis=2), 1e-12), *others]
