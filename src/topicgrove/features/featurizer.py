"""Give any later collection exactly the modes of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import OF_TEXT, Mode, TokenMode
from topicgrove.data.own_tags import keeping_tags
from topicgrove.errors import warn
from topicgrove.features import patches
from topicgrove.features.codebook import Codebook
from topicgrove.features.tokens import FittedMode, fitted_counts
from topicgrove.features.vectors import FittedVectors, fitted_vector_modes
from topicgrove.features.visual import count_visual_words
from topicgrove.storage.section import Section


@dataclass(frozen=True, eq=False)
class Featurizer:
    """The vocabularies and codebooks of a fit, with the grid and scale that the codebooks need."""

    modes: Mapping[str, FittedMode | FittedVectors]
    grid: int
    scale: int

    @property
    def _tokens(self) -> dict[str, FittedMode]:
        return {name: mode for name, mode in self.modes.items() if isinstance(mode, FittedMode)}

    @property
    def _vectors(self) -> dict[str, FittedVectors]:
        return {name: mode for name, mode in self.modes.items() if isinstance(mode, FittedVectors)}

    def matches(self, collection: Collection) -> bool:
        """Whether a collection has exactly the fitted modes: their order, words and widths."""
        return list(collection.modes) == list(self.modes) and all(
            fitted.matches(collection.modes[name]) for name, fitted in self.modes.items()
        )

    def apply(self, collection: Collection, *, n_jobs: int) -> Collection:
        """Return the collection with exactly the fitted modes, in their order and vocabularies.

        A mode that it lacks gets empty rows, and unknown words are dropped. Pictures are described
        unless the collection already has their words under the same codebook.
        """
        vectors = fitted_vector_modes(collection, self._vectors, n_jobs=n_jobs)
        given = {
            name: fitted_counts(self._tokens[name], name, mode, collection)
            for name, mode in collection.modes.items()
            if name in self._tokens
        }
        counts = {name: matrix for name, matrix in given.items() if matrix is not None}
        codebooks = {
            name: Codebook(fitted.codebook)
            for name, fitted in self._tokens.items()
            if fitted.codebook is not None
        }
        options = collection.options
        if codebooks:
            encoders = [
                m.encoder.removeprefix(OF_TEXT) for m in self._vectors.values() if m.encoder
            ]
            options = options.updated(
                features=(*codebooks, *encoders), grid=self.grid, scale=self.scale
            )
        if lacking := {name: codebooks[name] for name in codebooks if name not in counts}:
            described = count_visual_words(collection, lacking, options.pictures, n_jobs=n_jobs)
            counts |= {name: mode.counts for name, mode in described.items()}
        encodes = any(collection.pictures or ()) and any(mode.encoder for mode in vectors.values())
        if not (encodes or any(mode.present.any() for mode in vectors.values())):
            self._warn_of_unused_input(collection)
        modes: dict[str, Mode] = {}
        for name, fitted in self.modes.items():
            if isinstance(fitted, FittedVectors):
                modes[name] = vectors[name]
                continue
            empty = csr_array((len(collection), len(fitted.vocabulary)), dtype=np.int32)
            modes[name] = TokenMode(
                counts.get(name, empty), fitted.vocabulary, fitted.kind, fitted.codebook
            )
        return keeping_tags(replace(collection, modes=modes, options=options), collection)

    def to_state(self) -> dict[str, Any]:
        return {
            "grid": self.grid,
            "scale": self.scale,
            "modes": [{"name": name, **mode.to_state()} for name, mode in self.modes.items()],
        }

    @classmethod
    def from_state(cls, section: Section) -> Self:
        parts = section.sections("modes")
        modes = {part.text("name"): _mode_from(part) for part in parts}
        section.require(parts, "modes", "must not be empty")
        section.require(len(modes) == len(parts), "modes", "must have different names")
        grid = section.integer("grid", *patches.GRID_RANGE)
        return cls(modes, grid, section.integer("scale", *patches.SCALE_RANGE))

    def _warn_of_unused_input(self, collection: Collection) -> None:
        has_pictures = any(collection.pictures or ())
        visual = {name: mode for name, mode in self._tokens.items() if mode.kind == "visual"}
        offered = [*map(repr, collection.modes), *(["pictures"] if has_pictures else [])]
        if has_pictures and visual:
            if any(visual[name].codebook is None for name in visual.keys() - collection.modes):
                warn(
                    f"{collection.source}: the pictures are ignored, because the model was fitted "
                    "on visual words without their codebook. Fit it on the pictures themselves."
                )
        elif offered and self.modes.keys().isdisjoint(collection.modes):
            warn(
                f"{collection.source} has {', '.join(offered)}, but the model knows only "
                f"{', '.join(map(repr, self.modes))}, so every item counts as empty."
            )


def _mode_from(part: Section) -> FittedMode | FittedVectors:
    is_vectors = part.text("kind") == FittedVectors.kind
    return FittedVectors.from_state(part) if is_vectors else FittedMode.from_state(part)
