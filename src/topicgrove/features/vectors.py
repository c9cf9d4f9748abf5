"""Give a later collection the modes of vectors that a fit had."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, VectorMode
from topicgrove.errors import InputError, warn
from topicgrove.readers.embeddings import DEFAULT_NAME, check_width
from topicgrove.readers.vectors import MAX_VECTOR_WIDTH
from topicgrove.storage.section import Section


@dataclass(frozen=True)
class FittedVectors:
    """What a fit remembers of one mode of vectors. `encoder` is None where they came ready."""

    width: int
    encoder: str | None = None

    kind: ClassVar[Literal["vectors"]] = "vectors"

    def matches(self, mode: Mode) -> bool:
        return isinstance(mode, VectorMode) and (
            (mode.vectors.shape[1], mode.encoder) == (self.width, self.encoder)
        )

    @classmethod
    def from_state(cls, part: Section) -> Self:
        encoder = part.text("encoder") if part.has("encoder") else None
        return cls(part.integer("width", 1, MAX_VECTOR_WIDTH), encoder)


def fitted_vector_modes(
    collection: Collection, fitted: Mapping[str, FittedVectors], *, n_jobs: int
) -> dict[str, VectorMode]:
    """Each fitted mode: from the collection's own vectors, else with every row missing."""
    given = dict(collection.modes)
    if len(fitted) == 1 and list(collection.vector_modes) == [DEFAULT_NAME]:
        given.setdefault(next(iter(fitted)), given[DEFAULT_NAME])
    modes = {}
    for name, wanted in fitted.items():
        mode, where = given.get(name), f"{collection.source}, mode {name!r}"
        if mode is None:
            option = "FILE" if len(fitted) == 1 else f"{name}=FILE"
            warn(
                f"{collection.source} has no vectors for the mode {name!r}, which the model was "
                f"fitted with, so only its other modes count. Give them with --embedding {option} "
                "(`embedding=` in Python)."
            )
            mode = VectorMode(np.zeros((len(collection), wanted.width), np.float32))
        if not isinstance(mode, VectorMode):
            raise InputError(
                f"{where}: these are words, but the model was fitted on vectors there. "
                "Give them with --embedding."
            )
        check_width(mode, wanted.width, wanted.encoder, where)
        modes[name] = VectorMode(mode.vectors, wanted.encoder)
    return modes
