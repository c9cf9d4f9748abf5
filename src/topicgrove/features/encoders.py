"""Image encoders, by hub name or folder. PyTorch is imported only when something is encoded."""

import json
import os
import re
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.data.collection import Collection
from topicgrove.data.modes import VectorMode
from topicgrove.data.options import ReadOptions
from topicgrove.errors import InputError, did_you_mean
from topicgrove.features.passes import describing, rows_with_pictures
from topicgrove.features.patches import Regions
from topicgrove.features.pictures import Pixels

if TYPE_CHECKING:
    from topicgrove.features.network import Network

_INSTALL = 'Run `pip install ".[neural]"` in a clone of topicgrove'
REGIONS = "regions"  # As an encoder, the grid of colours and textures.
_POOLED = f":{REGIONS}"  # After an encoder's name, it asks for the pooled patches.
_POOLED_SIDE = 3
_BUILT_IN = ("sift", "color", REGIONS, "none")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
# The types of model whose two sides share one space.
_DUAL = {"clip", "siglip", "siglip2", "altclip", "chinese_clip", "metaclip_2", "align"}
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


def encoders(options: ReadOptions) -> dict[str, str]:
    """The encoders in --features by their modes' names. A folder's path is made absolute."""
    found: dict[str, str] = {}
    for entry in options.picture_features:
        if entry in _BUILT_IN:
            found |= {entry: entry} if entry == REGIONS else {}
            continue
        source = entry.removesuffix(_POOLED)
        if os.path.isdir(path := os.path.expanduser(source)):  # noqa: PTH111, PTH112 (never raise)
            entry = os.path.abspath(path) + entry[len(source) :]  # noqa: PTH100 (keeps links)
        elif not _HUB_NAME.fullmatch(source):
            raise InputError(
                f"--features has {entry!r}. Choose from sift, color, regions and none, or give an "
                "image encoder's folder or hub name, such as facebook/dinov2-small."
                + did_you_mean(entry.lower(), _BUILT_IN)
            )
        name = Path(entry).name
        if found.setdefault(name, entry) != entry:
            raise InputError(
                f"--features has {found[name]} and {entry}, whose modes would both be called "
                f"{name!r}. Leave one out, or rename a folder."
            )
    return found


def encode_pictures(collection: Collection, encoder: str, *, n_jobs: int) -> VectorMode | None:
    """The vectors of the readable pictures, or None where there is none."""
    if not (rows := rows_with_pictures(collection)):
        return None
    describer: Regions | _Describer = Regions()
    if encoder != REGIONS:
        side = _POOLED_SIDE if encoder.endswith(_POOLED) else 1
        describer = _Describer(_locate(encoder.removesuffix(_POOLED)), side)
    try:
        with describing(collection, [describer], len(rows), n_jobs, "Encoding") as describe:
            encoded = describe(rows, _vector)
    finally:
        if isinstance(describer, _Describer):
            describer.restore_threads()
    if not encoded:
        return None
    vectors = np.zeros((len(collection), len(next(iter(encoded.values())))), np.float32)
    for row, vector in encoded.items():
        vectors[row] = vector
    revision = describer.revision if isinstance(describer, _Describer) else None
    return VectorMode(vectors, encoder, describer.side**2, revision)


def has_text_side(encoder: str) -> bool:
    """By its configuration alone. False without the `neural` extra, or if it is out of reach."""
    return _dual_checkpoint(encoder) is not None


def encode_texts(encoder: str, texts: Sequence[str]) -> NDArray[np.float32] | None:
    """A unit vector for each text, in the pictures' space; None without a text side."""
    checkpoint = _dual_checkpoint(encoder)
    return None if checkpoint is None else _network(checkpoint).encode_texts(texts)


def _vector(descriptors: list[NDArray[Any]]) -> NDArray[Any]:
    return descriptors[0].ravel()


class _Describer:
    """Loads the network for the first picture that the cache lacks."""

    area = (1, 1024 * 768)  # The encoder's own preprocessing takes it from there.
    row_type = np.dtype(np.float32)

    def __init__(self, checkpoint: Checkpoint, side: int) -> None:
        self.key = repr((checkpoint, side, version("transformers"), version("torch")))
        self._checkpoint, self.side = checkpoint, side
        self.revision = checkpoint.revision
        self._threads: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker's key names the worker's own libraries."""
        return _Describer, (self._checkpoint, self.side)

    def describe(self, pictures: Sequence[Pixels]) -> list[NDArray[Any]]:
        network = _network(self._checkpoint)
        import torch

        with _loading:  # Batches run side by side, so each takes one thread.
            self._threads = self._threads or torch.get_num_threads()
            torch.set_num_threads(1)
        return list(network.encode_pictures(pictures, self.side))

    def restore_threads(self) -> None:
        if self._threads:
            sys.modules["torch"].set_num_threads(self._threads)


def _network(checkpoint: Checkpoint) -> "Network":
    with _loading:
        return _loaded(checkpoint)


@lru_cache(maxsize=2)
def _loaded(checkpoint: Checkpoint) -> "Network":
    from topicgrove.features.network import Network

    return Network(checkpoint.name, checkpoint.revision, checkpoint.is_dual)


@lru_cache(maxsize=16)
def _dual_checkpoint(encoder: str) -> Checkpoint | None:
    """Remembered, so that a hub that cannot be reached delays one query and not each."""
    if encoder == REGIONS or encoder.endswith(_POOLED):  # Texts meet only whole pictures.
        return None
    try:
        checkpoint = _locate(encoder)
    except InputError:
        return None
    return checkpoint if checkpoint.is_dual else None


def _locate(encoder: str) -> Checkpoint:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise InputError(
            f"The image encoder {encoder} needs PyTorch and Transformers. {_INSTALL}, or give "
            "ready vectors with --embedding."
        )
    is_folder = not _HUB_NAME.fullmatch(encoder)
    try:
        path = Path(encoder, "config.json") if is_folder else _configuration_from_hub(encoder)
        is_dual = json.loads(path.read_bytes()).get("model_type") in _DUAL
        state = _folder_state(path.parent) if is_folder else path.parent.name
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise InputError(
            f"Cannot read config.json of the image encoder {encoder} "
            f"({getattr(error, 'strerror', None) or error}). It must be a folder that "
            "Transformers' `save_pretrained` wrote. Ready vectors can stand in: --embedding."
        ) from None
    return Checkpoint(encoder, state, is_folder, is_dual)


def _configuration_from_hub(name: str) -> Path:
    """A copy that is on disk already is used, so that vectors do not change when the hub does."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        path = try_to_load_from_cache(name, "config.json")
        return Path(path if isinstance(path, str) else hf_hub_download(name, "config.json"))
    except Exception as error:  # The hub's client and its HTTP library have no common base.
        raise InputError(
            f"The image encoder {name} is no folder here, and the Hugging Face Hub did not give "
            f"it ({type(error).__name__}). Check the name and the connection, or give a folder."
        ) from error


def _folder_state(folder: Path) -> str:
    files = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
    return repr([(name, status.st_size, status.st_mtime_ns) for name, status in files.items()])
