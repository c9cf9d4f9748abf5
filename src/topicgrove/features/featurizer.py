"""Fix the modes of a fit, and give any later collection exactly those modes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, cast, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenKind, TokenMode, VectorMode
from topicgrove.data.options import SEGMENTERS, ReadOptions
from topicgrove.errors import InputError, warn
from topicgrove.features import patches
from topicgrove.features.bridges import warn_of_separate_modes
from topicgrove.features.codebook import MAX_CODEBOOK_SIZE, Codebook
from topicgrove.features.vectors import FittedVectors, encoded_modes, fitted_vector_modes
from topicgrove.features.visual import count_visual_words, describers, learn_visual_modes
from topicgrove.features.vocabulary import Choice, map_words
from topicgrove.features.wording import Wording, choose_wording, cut_alike
from topicgrove.readers.counts.modes import SETTLE, CountMode
from topicgrove.storage.section import Section

_ENCODER_NOTE = (
    "An image encoder tags and finds pictures far better than SIFT: --features "
    'facebook/dinov2-small, after `pip install ".[neural]"` in a clone of topicgrove.'
)


@dataclass(frozen=True, eq=False)
class FittedMode:
    """What a fit remembers of one mode of tokens."""

    kind: TokenKind
    vocabulary: tuple[str, ...]
    codebook: NDArray[np.uint8] | None = None
    width: int | None = None  # Before pruning, of a matrix whose words are its column numbers.
    segmenter: str | None = None
    phrases: tuple[str, ...] = ()
    words_by_id: tuple[str, ...] = ()  # Of counts, where pruning or repeats moved their words.
    first_id: int | None = None  # As in `CountMode`.

    def matches(self, mode: Mode) -> bool:
        return isinstance(mode, TokenMode) and mode.vocabulary == self.vocabulary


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
        """The collection with exactly the fitted modes, in their order and vocabularies.

        A mode that it lacks gets empty rows, and unknown words are dropped. Pictures are described
        unless the collection already has their words under the same codebook.
        """
        vectors = fitted_vector_modes(collection, self._vectors, n_jobs=n_jobs)
        given = {
            name: self._counts(name, mode, collection)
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
            encoders = [mode.encoder for mode in self._vectors.values() if mode.encoder]
            options = replace(
                options, features=(*codebooks, *encoders), grid=self.grid, scale=self.scale
            )
        if lacking := {name: codebooks[name] for name in codebooks if name not in counts}:
            described = count_visual_words(collection, lacking, options, n_jobs=n_jobs)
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
        return replace(collection, modes=modes, options=options)

    def to_state(self) -> dict[str, Any]:
        return {
            "grid": self.grid,
            "scale": self.scale,
            "modes": [
                {"name": name, "kind": mode.kind, **vars(mode)} for name, mode in self.modes.items()
            ],
        }

    @classmethod
    def from_state(cls, section: Section) -> Self:
        parts = section.sections("modes")
        modes = {part.text("name"): _mode_from(part) for part in parts}
        section.require(parts, "modes", "must not be empty")
        section.require(len(modes) == len(parts), "modes", "must have different names")
        grid = section.integer("grid", *patches.GRID_RANGE)
        return cls(modes, grid, section.integer("scale", *patches.SCALE_RANGE))

    def _counts(self, name: str, mode: Mode, collection: Collection) -> csr_array | None:
        """A given mode over the fitted vocabulary, or None if the pictures must supply it."""
        fitted = self._tokens[name]
        where = f"{collection.source}, mode {name!r}"
        if isinstance(mode, VectorMode):
            raise InputError(
                f"{where}: these are vectors, but the model was fitted on counts of words there. "
                "Give raw counts, not tf-idf or shares."
            )
        if fitted.kind == "visual" and not _same_visual_words(fitted, mode):
            if fitted.codebook is not None and any(collection.pictures or ()):
                return None
            raise InputError(
                f"{where}: these are not the visual words of the model's codebook. "
                "Give the pictures themselves, so that the model can describe them."
            )
        if isinstance(mode, CountMode) and fitted.kind == "counts":
            return map_words(_in_fitted_words(mode, fitted, where), fitted.vocabulary)
        mode = cut_alike(mode, fitted.segmenter, fitted.phrases)
        if mode.vocabulary == fitted.vocabulary:
            return mode.counts
        if mode.kind != "counts" or (fitted.width is None and not _numbered(mode)):
            return map_words(mode, fitted.vocabulary)
        # One side has no words of its own, so columns are matched by their position.
        width = fitted.width or len(fitted.vocabulary)
        if len(mode.vocabulary) != width:
            raise InputError(
                f"{where}: the matrix has {len(mode.vocabulary):,} columns, but the model was "
                f"fitted on {width:,}, and without a vocabulary on both sides columns are matched "
                "by position. Count the same words in the same order as for the fit."
            )
        if fitted.width is None:
            return mode.counts
        return map_words(replace(mode, vocabulary=_numbers(width)), fitted.vocabulary)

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


def fit_features(
    collection: Collection, *, seed: int, n_jobs: int
) -> tuple[Featurizer, Collection]:
    """Choose vocabularies, learn codebooks and run encoders. Returns the collection under them too.

    A collection that already has visual modes keeps them, and its pictures are not read.
    """
    options = collection.options
    wanted = describers(options)
    modes: dict[str, Mode] = {}
    emptied: dict[str, str] = {}
    wordings: dict[str, Wording] = {}
    for name, mode in collection.modes.items():
        if isinstance(mode, VectorMode):
            if mode.present.any():
                modes[name] = mode
            else:
                emptied[name] = "no item has it"
            continue
        wording = choose_wording(name, mode, options)
        counts = map_words(wording.mode, wording.choice.kept)
        if counts.nnz:
            modes[name] = TokenMode(counts, wording.choice.kept, mode.kind, mode.codebook)
            wordings[name] = wording
        else:
            emptied[name] = _why_empty(mode, wording.choice)

    for name, encoded in encoded_modes(collection, n_jobs=n_jobs).items():
        if encoded is None:
            emptied[name] = "no picture could be read"
        else:
            modes[name] = encoded

    is_featurised = any(mode.kind == "visual" for mode in collection.modes.values())
    if wanted and not is_featurised and any(collection.pictures or ()):
        if clash := next((name for name in wanted if name in collection.modes), None):
            raise InputError(
                f"{collection.source} has a mode called {clash!r}, which is also the name of the "
                f"pictures' visual words. Rename its column, or leave {clash} out of --features."
            )
        visual = learn_visual_modes(collection, seed=seed, n_jobs=n_jobs)
        emptied |= {name: "no picture could be read" for name in wanted if name not in visual}
        if "sift" in visual and not any(mode.kind == "vectors" for mode in modes.values()):
            progress.note(_ENCODER_NOTE)
        modes |= visual

    reasons = "; ".join(f"{name!r}: {reason}" for name, reason in emptied.items())
    if not modes:
        raise InputError(
            f"{collection.source} leaves nothing to fit"
            + (f" ({reasons})" if reasons else "")
            + ". Give items with pictures, tags or text; `topicgrove inspect` shows what was read."
        )
    if emptied:
        warn(f"{collection.source}: modes with nothing in them are left out ({reasons}).")

    fitted = {
        name: _fitted(mode, collection.token_modes.get(name), wordings.get(name))
        for name, mode in modes.items()
    }
    grid, scale = options.grid or patches.DEFAULT_GRID, options.scale or patches.DEFAULT_SCALE
    items = replace(collection, modes=modes, options=_settled(options, wordings))
    warn_of_separate_modes(items)
    return Featurizer(fitted, int(grid), int(scale)), items


def _settled(options: ReadOptions, wordings: Mapping[str, Wording]) -> ReadOptions:
    """The options with what the fit chose for each mode of text, for queries and refits."""
    pairs = wordings.items()
    return replace(
        options,
        languages=tuple((name, each.language) for name, each in pairs if each.language),
        segmenters=tuple((name, each.segmenter) for name, each in pairs if each.segmenter),
        learned_phrases=tuple((name, phrase) for name, each in pairs for phrase in each.phrases),
    )


def _fitted(
    mode: Mode, given: TokenMode | None, wording: Wording | None
) -> FittedMode | FittedVectors:
    """`given` is the mode before the fit chose its words."""
    if isinstance(mode, VectorMode):
        return FittedVectors(mode.vectors.shape[1], mode.encoder, mode.regions)
    segmenter, phrases = (wording.segmenter, wording.phrases) if wording else (None, ())
    width = len(given.vocabulary) if given is not None and _numbered(given) else None
    fitted = FittedMode(mode.kind, mode.vocabulary, mode.codebook, width, segmenter, phrases)
    if not isinstance(given, CountMode):
        return fitted
    moved = width is None and given.words_by_id != mode.vocabulary
    return replace(fitted, words_by_id=given.words_by_id if moved else (), first_id=given.first_id)


def _in_fitted_words(mode: CountMode, fitted: FittedMode, where: str) -> TokenMode:
    """Where either side has no words of its own, an id means what it meant in the fit."""
    shift = int(mode.may_start_at_0 and fitted.first_id == 0)
    by_id = fitted.width is not None or _numbered(mode)
    if not (by_id or shift):
        return mode
    if mode.words_by_id != mode.vocabulary:
        cure = "The fit had none, so give --vocabulary none." if by_id else SETTLE
        raise InputError(f"{where}: its vocabulary repeats words, so its ids are lost. {cure}")
    words = mode.vocabulary
    if by_id:
        words = fitted.words_by_id or fitted.vocabulary
        if fitted.width is not None:
            words = _numbers(min(fitted.width, len(mode.vocabulary) + shift))
    known = mode.counts[:, : len(words) - shift]
    if beyond := mode.counts.sum() - known.sum():
        warn(f"{where}: {beyond:,} tokens have higher ids than the fit knows, and are left out.")
    return TokenMode(known, words[shift : shift + known.shape[1]], "counts")


def _why_empty(mode: TokenMode, choice: Choice) -> str:
    if not mode.counts.nnz:
        return "no item has it"
    return f"every word was dropped as {' or '.join(choice.dropped)}"


def _same_visual_words(fitted: FittedMode, mode: TokenMode) -> bool:
    """Without a codebook on both sides to compare, a matrix of the right width is trusted."""
    if mode.kind not in ("visual", "counts") or len(mode.vocabulary) != len(fitted.vocabulary):
        return False
    if mode.codebook is None or fitted.codebook is None:
        return True
    return np.array_equal(mode.codebook, fitted.codebook)


def _numbers(width: int) -> tuple[str, ...]:
    return tuple(map(str, range(width)))


def _numbered(mode: TokenMode) -> bool:
    """Whether this is a matrix that came without a vocabulary."""
    return mode.kind == "counts" and mode.vocabulary == _numbers(len(mode.vocabulary))


def _mode_from(part: Section) -> FittedMode | FittedVectors:
    if part.text("kind") == FittedVectors.kind:
        return FittedVectors.from_state(part)
    kind = cast(TokenKind, part.text("kind", get_args(TokenKind)))
    vocabulary = part.texts("vocabulary")
    part.require(vocabulary, "vocabulary", "must not be empty")
    part.require(len(set(vocabulary)) == len(vocabulary), "vocabulary", "repeats a word")
    codebook = None
    if part.has("codebook"):
        known = describers(ReadOptions())
        row_type = known[part.text("name", known)].row_type
        part.require(kind == "visual", "codebook", "belongs to visual modes only")
        part.require(len(vocabulary) <= MAX_CODEBOOK_SIZE, "codebook", "has too many entries")
        codebook = part.array("codebook", np.uint8, (len(vocabulary), *row_type.shape))
    width = part.integer("width", len(vocabulary)) if part.has("width") else None
    segmenter = part.text("segmenter", SEGMENTERS) if part.has("segmenter") else None
    phrases = part.texts("phrases") if part.has("phrases") else ()
    by_id = part.texts("words_by_id") if part.has("words_by_id") else ()
    first_id = part.integer("first_id", 0, 1) if part.has("first_id") else None
    return FittedMode(kind, vocabulary, codebook, width, segmenter, phrases, by_id, first_id)
