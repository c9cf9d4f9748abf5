"""Find the encoder that an entry of --features names, and choose the runtime for it.

A SigLIP folder with weights in several files, or with an unusual activation or preprocessing, runs
on Transformers. If the working folder holds `siglip2/config.json`, `siglip2` means that folder.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError, did_you_mean
from topicgrove.features.encoders import download, siglip_checkpoint, torch_encoder
from topicgrove.features.encoders.hub import HUB_NAME
from topicgrove.features.encoders.sentences import ALIASES, is_sentence_encoder
from topicgrove.features.encoders.siglip import SiglipEncoder
from topicgrove.features.extract import Describer

SIGLIP2 = "siglip2"
REGIONS = "regions"  # As an encoder, the grid of colours and textures.
POOLED = f":{REGIONS}"  # After an encoder's name, it asks for the pooled patches.
_POOLED_SIDE = 3
_BUILT_IN = ("sift", "color", REGIONS, "none")


class TextEncoder(Protocol):
    """Makes unit vectors of texts. It loads its network when it first needs it."""

    @property
    def revision(self) -> str | None:
        """The commit on the hub, or None for a folder."""

    @property
    def has_text_side(self) -> bool:
        """Whether it puts texts in the space of its pictures."""

    @property
    def text_key(self) -> str:
        """The cache key: all that decides a text's vector, apart from the text."""

    def encode_texts(self, texts: Sequence[str], n_jobs: int = 1) -> Iterator[NDArray[np.float32]]:
        """Yield the texts' unit vectors in order, as a matrix for each batch."""


class Encoder(TextEncoder, Describer, Protocol):
    """A describer of pictures whose rows are unit vectors.

    It is pickled for a cluster's workers, where it uses the worker's own files and libraries.
    """

    @property
    def side(self) -> int:
        """The number of regions along each side of a picture, or 1 for the whole picture."""

    def running(self) -> AbstractContextManager[int]:
        """Surround one pass over pictures, and give the number of pictures in a batch."""


def encoders(features: Iterable[str]) -> dict[str, str]:
    """The encoders in --features by their modes' names. A folder's path is made absolute."""
    found: dict[str, str] = {}
    for entry in features:
        if entry in _BUILT_IN:
            found |= {entry: entry} if entry == REGIONS else {}
            continue
        entry = _resolve(entry)
        name = Path(entry).name
        if found.setdefault(name, entry) != entry:
            raise InputError(
                f"--features has {found[name]} and {entry}, whose modes would both be called "
                f"{name!r}. Leave one out, or rename a folder."
            )
    return found


def reads_sentences(encoder: str) -> bool:
    """Return whether a value of `encoders` is for texts, and not for pictures."""
    return not (encoder in (SIGLIP2, REGIONS) or encoder.endswith(POOLED)) and (
        is_sentence_encoder(encoder)
    )


def is_siglip2(encoder: str) -> bool:
    """Return whether the encoder is `siglip2`, or a folder that holds the same weights."""
    return encoder == SIGLIP2 or (_is_folder(encoder) and download.has_weights(Path(encoder)))


def open_encoder(encoder: str, *, cached: bool = True) -> Encoder:
    """Return the encoder for a value of `encoders`. No weights are fetched or loaded yet."""
    if encoder == SIGLIP2:
        return SiglipEncoder(None, cached)
    if encoder.endswith(POOLED):
        return torch_encoder.locate(encoder.removesuffix(POOLED), _POOLED_SIDE)
    if _is_folder(encoder) and find_spec("onnxruntime"):
        try:
            siglip_checkpoint.read(Path(encoder))
        except InputError:
            pass  # Transformers runs many more kinds of model, and words its own refusals.
        else:
            return SiglipEncoder(Path(encoder), cached)
    return torch_encoder.locate(encoder, 1)


def fetch_encoder(encoder: str) -> None:
    """Before a fit, fetch all that later commands need. `siglip2` fetches its files as a whole."""
    if encoder not in (SIGLIP2, REGIONS):
        network = open_encoder(encoder)
        if isinstance(network, torch_encoder.TorchEncoder):
            network.fetch()


def _is_folder(encoder: str) -> bool:
    return encoder != REGIONS and not HUB_NAME.fullmatch(encoder)


def _resolve(entry: str) -> str:
    if entry in ALIASES:
        return entry
    source = entry.removesuffix(POOLED)
    # The functions of `os.path` never raise, and `abspath` keeps links.
    if source == SIGLIP2 and not os.path.isfile(Path(SIGLIP2, "config.json")):  # noqa: PTH113
        if entry != source:
            raise InputError(
                f"--features has {entry!r}, but {SIGLIP2} encodes only whole pictures. For its "
                f"regions, install the `neural` extra and give {download.REPOSITORY}{POOLED}."
            )
        return entry
    if os.path.isdir(path := os.path.expanduser(source)):  # noqa: PTH111, PTH112
        return os.path.abspath(path) + entry[len(source) :]  # noqa: PTH100
    if not HUB_NAME.fullmatch(source):
        if os.path.dirname(source):  # noqa: PTH120
            raise InputError(
                f"--features has {entry!r}, but there is no such folder. Give the folder that "
                "holds the encoder's config.json, or a hub name such as facebook/dinov2-small."
            )
        raise InputError(
            f"--features has {entry!r}. Choose from {SIGLIP2}, sift, color, regions and none, or "
            f"for text {' and '.join(ALIASES)}, or give an encoder's "
            "folder or hub name, such as facebook/dinov2-small."
            + did_you_mean(entry.lower(), (SIGLIP2, *_BUILT_IN, *ALIASES))
        )
    return entry
