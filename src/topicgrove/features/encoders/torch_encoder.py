"""Any image encoder that Transformers runs. PyTorch is imported only when something is encoded."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError
from topicgrove.features.encoders.download import REPOSITORY
from topicgrove.features.encoders.hub import HUB_NAME, cached_configuration, configuration
from topicgrove.features.extract import BATCH
from topicgrove.features.pictures import Pixels
from topicgrove.storage.cache import folder_state

if TYPE_CHECKING:
    from topicgrove.features.encoders.torch_network import Network

_INSTALL = 'Run `pip install ".[neural]"` in a clone of topicgrove'
# The types of model whose two sides share one space.
_DUAL = {"clip", "siglip", "siglip2", "altclip", "chinese_clip", "metaclip_2", "align"}
_TEXT_BATCH = 64
_KEY_VERSION = 2  # It rises when the same files give other vectors, so that the cache forgets them.
_VOCABULARIES = ("tokenizer.json", "*.model", "vocab.txt")
_loading = threading.Lock()


@dataclass(frozen=True)
class Checkpoint:
    """An encoder as it is now. `state` is its commit on the hub, or its files' sizes and times."""

    name: str
    state: str
    is_folder: bool
    is_dual: bool

    @property
    def revision(self) -> str | None:
        return None if self.is_folder else self.state


class TorchEncoder:
    """An `Encoder` that loads the network for the first picture or text that the cache lacks."""

    area = (1, 1024 * 768)  # The encoder's own preprocessing takes it from there.
    row_type = np.dtype(np.float32)

    def __init__(self, checkpoint: Checkpoint, side: int) -> None:
        self.key = self.text_key = repr(
            (_KEY_VERSION, checkpoint, side, version("transformers"), version("torch"))
        )
        self._checkpoint, self.side = checkpoint, side
        self.revision, self.has_text_side = checkpoint.revision, checkpoint.is_dual
        self._threads: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the settings, so that a worker's key names the worker's own libraries."""
        return TorchEncoder, (self._checkpoint, self.side)

    def fetch(self) -> None:
        """Fetch the files that later commands need, or refuse an encoder that lacks them.

        A fit needs no tokenizer itself, and no weights either if the cache has its vectors.
        """
        name, revision = self._checkpoint.name, self.revision
        config = cached_configuration(name, revision) if revision else Path(name, "config.json")

        def has(*patterns: str) -> bool:
            return any(config and any(config.parent.glob(pattern)) for pattern in patterns)

        if not has("*.safetensors", "*.bin"):
            _network(self._checkpoint)
        if self.has_text_side and self.side == 1 and not has(*_VOCABULARIES):
            _network(self._checkpoint).encode_texts([""])

    @contextmanager
    def running(self) -> Iterator[int]:
        try:
            yield BATCH
        finally:
            if self._threads:
                sys.modules["torch"].set_num_threads(self._threads)

    def describe(self, pictures: Sequence[Pixels]) -> list[NDArray[Any]]:
        network = _network(self._checkpoint)
        import torch

        with _loading:  # Batches run side by side, so each takes one thread.
            self._threads = self._threads or torch.get_num_threads()
            torch.set_num_threads(1)
        return list(network.encode_pictures(pictures, self.side))

    def encode_texts(self, texts: Sequence[str], n_jobs: int = 1) -> Iterator[NDArray[np.float32]]:
        network = _network(self._checkpoint)
        starts = range(0, len(texts), _TEXT_BATCH)
        return (network.encode_texts(texts[start : start + _TEXT_BATCH]) for start in starts)


def locate(encoder: str, side: int) -> TorchEncoder:
    """Read the configuration of a folder or of a model on the hub."""
    is_folder = not HUB_NAME.fullmatch(encoder)
    if is_folder and not os.path.isdir(encoder):  # noqa: PTH112 (never raises)
        raise InputError(
            f"The image encoder's folder {encoder} is not there. If it was moved, put it back or "
            "leave a link to it at that path. Ready vectors can stand in for pictures: --embedding."
        )
    if not all(map(find_spec, ("torch", "transformers"))):
        is_built_in = (encoder, side) == (REPOSITORY, 1)
        raise InputError(
            f"The image encoder {encoder} needs PyTorch and Transformers. "
            + ("--features siglip2 runs the same model without them. " if is_built_in else "")
            + f"{_INSTALL}, or give ready vectors with --embedding."
        )
    try:
        path = configuration(encoder)
        is_dual = json.loads(path.read_bytes()).get("model_type") in _DUAL
        state = folder_state(path.parent) if is_folder else path.parent.name
    except InputError:
        raise
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise InputError(
            f"Cannot read config.json of the image encoder {encoder} "
            f"({getattr(error, 'strerror', None) or error}). It must be a folder that "
            "Transformers' `save_pretrained` wrote. Ready vectors can stand in: --embedding."
        ) from None
    return TorchEncoder(Checkpoint(encoder, state, is_folder, is_dual), side)


def _network(checkpoint: Checkpoint) -> "Network":
    with _loading:
        return _loaded(checkpoint)


@lru_cache(maxsize=2)
def _loaded(checkpoint: Checkpoint) -> "Network":
    from topicgrove.features.encoders.torch_network import Network

    return Network(checkpoint.name, checkpoint.revision, checkpoint.is_dual)
