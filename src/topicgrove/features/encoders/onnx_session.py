"""Open sessions of ONNX Runtime. This is the only module that imports it."""

import os
from pathlib import Path
from types import ModuleType
from typing import Any

from topicgrove.errors import InputError
from topicgrove.features.encoders.graph import Graph, serialise
from topicgrove.storage.cache import DiskCache

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_WITHOUT_COPYING = "session.use_external_initializer_file_buffers_directly"


def runtime() -> ModuleType:
    """Import ONNX Runtime with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read during the import.
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(
            f"This encoder needs ONNX Runtime ({error}). Run `pip install onnxruntime`. If there "
            "is no build for this Python, install topicgrove under Python 3.11 to 3.14."
        ) from None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def has_cuda() -> bool:
    """Return whether this build of ONNX Runtime can use an NVIDIA GPU."""
    return _CUDA in runtime().get_available_providers()


class Session:
    """A graph, or an ONNX file, that runs on the thread that calls it.

    A graph's matrices are read where they lie. `pack` copies them into the layout that the kernels
    like best, which only int8 repays.
    """

    def __init__(
        self,
        model: Graph | Path,
        *,
        cuda: bool = False,
        pack: bool = False,
        cache: DiskCache | None = None,
    ) -> None:
        ort = runtime()
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        if isinstance(model, Graph):
            options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.add_session_config_entry("session.disable_prepacking", "0" if pack else "1")
            options.add_session_config_entry(_WITHOUT_COPYING, "1")
            self._matrices = list(model.matrices.values())  # They must outlive the session.
            options.add_external_initializers_from_files_in_memory(
                list(model.matrices), self._matrices, [each.nbytes for each in self._matrices]
            )
        content = serialise(model, cache) if isinstance(model, Graph) else str(model)
        providers = [(_CUDA, {"use_tf32": 0}), _CPU] if cuda else [_CPU]
        self._session = ort.InferenceSession(content, options, providers=providers)
        self.is_on_gpu = _CUDA in self._session.get_providers()

    def run(self, **offered: Any) -> list[Any]:
        """Return the outputs. The model takes those of the inputs that it has."""
        names = (each.name for each in self._session.get_inputs())
        return self._session.run(None, {name: offered[name] for name in names})
