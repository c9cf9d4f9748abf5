"""Modes of vectors: those that a fit encodes, and the same for a later collection."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import OF_TEXT, Mode, VectorMode
from topicgrove.data.shots import HISTOGRAM
from topicgrove.errors import InputError, warn
from topicgrove.features.encoders.inference import encode_pictures, encode_sentences
from topicgrove.features.encoders.lookup import REGIONS, encoders, fetch_encoder, reads_sentences
from topicgrove.features.encoders.sentences import ALIASES
from topicgrove.readers.items.embeddings import DEFAULT_NAME
from topicgrove.readers.vectors import MAX_REGIONS, MAX_VECTOR_WIDTH, check_width
from topicgrove.readers.words.texts import TextMode
from topicgrove.storage.section import Section


@dataclass(frozen=True)
class FittedVectors:
    """What a fit remembers of one mode of vectors. `encoder` is None where they came ready."""

    width: int
    encoder: str | None = None
    regions: int = 1
    revision: str | None = field(default=None, compare=False)

    kind: ClassVar[Literal["vectors"]] = "vectors"

    def matches(self, mode: Mode) -> bool:
        return isinstance(mode, VectorMode) and (
            FittedVectors(mode.vectors.shape[1], mode.encoder, mode.regions) == self
        )

    def to_state(self) -> dict[str, Any]:
        return {"kind": self.kind, **vars(self)}

    @classmethod
    def from_state(cls, part: Section) -> Self:
        encoder, revision = (part.text(k) if part.has(k) else None for k in ("encoder", "revision"))
        regions = part.integer("regions", 1, MAX_REGIONS)
        return cls(part.integer("width", 1, regions * MAX_VECTOR_WIDTH), encoder, regions, revision)


def encoded_modes(collection: Collection, *, n_jobs: int) -> dict[str, VectorMode | None]:
    """Return a mode for each encoder in --features, or None where no picture could be read.

    A collection that has an encoder's mode already, such as a model's items, is not encoded again.
    """
    done = {name for name, mode in collection.vector_modes.items() if mode.encoder}
    chosen = collection.options.pictures.chosen_features
    features = [entry for entry in chosen if Path(entry).name not in done]
    wanted = _applicable(encoders(features), collection)
    taken = {*collection.modes, *({"sift", "color"} & set(features))}
    for name, encoder in wanted.items():
        if name in taken:
            raise InputError(
                f"{collection.source} has a mode called {name!r}, which is also the name of the "
                f"vectors from {encoder}. Rename one, or leave the encoder out of --features."
            )
        if not encoder.startswith(OF_TEXT):
            fetch_encoder(encoder)
    return {name: _encode(collection, each, n_jobs) for name, each in wanted.items()}


def _applicable(wanted: dict[str, str], collection: Collection) -> dict[str, str]:
    """Mark the sentence encoders, and leave out the encoders that have nothing to read."""
    has_pictures = any(collection.pictures or ())
    has_texts = any(isinstance(mode, TextMode) for mode in collection.modes.values())
    found = {}
    for name, encoder in wanted.items():
        if encoder in ALIASES or (has_texts and reads_sentences(encoder)):
            if not has_texts:
                raise InputError(
                    f"--features has {encoder}, which reads texts, and {collection.source} has "
                    "none. Name their column with --text, or leave the encoder out."
                )
            found[name] = OF_TEXT + encoder
        elif has_pictures:
            found[name] = encoder
        elif has_texts and encoder != REGIONS:
            warn(
                f"{collection.source} has no pictures, so {encoder} is not used. To encode its "
                "texts, give --features minilm."
            )
    return found


def _encode(collection: Collection, encoder: str, n_jobs: int) -> VectorMode | None:
    encode = encode_sentences if encoder.startswith(OF_TEXT) else encode_pictures
    return encode(collection, encoder, n_jobs=n_jobs)


def fitted_vector_modes(
    collection: Collection, fitted: Mapping[str, FittedVectors], *, n_jobs: int
) -> dict[str, VectorMode]:
    """Return each fitted mode from the collection's vectors, else by its encoder, else empty."""
    given = dict(collection.modes)
    if len(fitted) == 1 and list(collection.vector_modes) == [DEFAULT_NAME]:
        given.setdefault(next(iter(fitted)), given[DEFAULT_NAME])
    modes = {}
    for name, wanted in fitted.items():
        mode, where = given.get(name), f"{collection.source}, mode {name!r}"
        if mode is None and wanted.encoder:
            mode = _encode(collection, wanted.encoder, n_jobs)
        elif mode is None and name != HISTOGRAM:  # Only a shot has one.
            option = "FILE" if len(fitted) == 1 else f"{name}=FILE"
            warn(
                f"{collection.source} has no vectors for the mode {name!r}, which the model was "
                f"fitted with, so only its other modes count. Give them with --embedding {option} "
                "(`embedding=` in Python)."
            )
        if mode is None:
            mode = VectorMode(np.zeros((len(collection), wanted.width), np.float32), wanted.encoder)
        if not isinstance(mode, VectorMode):
            raise InputError(
                f"{where}: these are words, but the model was fitted on vectors there. "
                "Give them with --embedding."
            )
        check_width(mode, wanted.width, wanted.encoder, where)
        if mode.revision and wanted.revision not in (None, mode.revision):
            warn(
                f"The model was fitted with commit {wanted.revision} of {wanted.encoder}, and this "
                f"machine has {mode.revision}. If their weights differ, fit the model again."
            )
        if mode.regions not in (1, wanted.regions):
            raise InputError(
                f"{where}: each item has {mode.regions:,} regions, but the model was fitted on "
                f"{wanted.regions:,}. Give vectors of the same shape as for the fit."
            )
        vectors = mode.vectors
        if wanted.encoder not in (None, REGIONS) and not mode.encoder:  # Its own have unit length.
            parts = vectors.reshape(-1, wanted.width // wanted.regions).astype(np.float64)
            lengths = np.linalg.norm(parts, axis=1, keepdims=True)
            parts /= np.where(lengths > 0, lengths, 1)
            vectors = parts.astype(np.float32).reshape(vectors.shape)
        modes[name] = VectorMode(vectors, wanted.encoder, wanted.regions)
    return modes
