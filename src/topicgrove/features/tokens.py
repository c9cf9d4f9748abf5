"""Modes of tokens: what a fit remembers of one, and a later collection's counts under that."""

from dataclasses import dataclass, replace
from typing import Any, Self, cast, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenKind, TokenMode, VectorMode, map_words, numbered_words
from topicgrove.data.options import SEGMENTERS, PictureOptions
from topicgrove.errors import InputError, warn
from topicgrove.features.boilerplate import without_lines
from topicgrove.features.codebook import MAX_CODEBOOK_SIZE
from topicgrove.features.lemmas import Lemmas
from topicgrove.features.visual import describers
from topicgrove.features.vocabulary import count_phrased
from topicgrove.readers.counts.modes import SETTLE, CountMode
from topicgrove.readers.words.texts import TextMode, clauses
from topicgrove.storage.section import Section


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
    lemmas: Lemmas | None = None
    boilerplate: tuple[str, ...] = ()

    def cut_alike(self, mode: TokenMode) -> TokenMode:
        """Return new text as the fit would have counted it, however it was read."""
        if not isinstance(mode, TextMode):
            return mode
        cut: TokenMode = (own := without_lines(mode, self.boilerplate))
        if (self.phrases or own.segmenter != self.segmenter) and own.is_intact:
            cut = count_phrased([clauses(text, self.segmenter) for text in own.texts], self.phrases)
        return self.lemmas.apply(cut) if self.lemmas else cut

    def matches(self, mode: Mode) -> bool:
        return isinstance(mode, TokenMode) and mode.vocabulary == self.vocabulary

    def to_state(self) -> dict[str, Any]:
        return vars(self) | {"lemmas": self.lemmas and self.lemmas._asdict()}

    @classmethod
    def from_state(cls, part: Section) -> Self:
        kind = cast(TokenKind, part.text("kind", get_args(TokenKind)))
        vocabulary = part.texts("vocabulary")
        part.require(vocabulary, "vocabulary", "must not be empty")
        part.require(len(set(vocabulary)) == len(vocabulary), "vocabulary", "repeats a word")
        codebook = None
        if part.has("codebook"):
            known = describers(PictureOptions())
            row_type = known[part.text("name", known)].row_type
            part.require(kind == "visual", "codebook", "belongs to visual modes only")
            part.require(len(vocabulary) <= MAX_CODEBOOK_SIZE, "codebook", "has too many entries")
            codebook = part.array("codebook", np.uint8, (len(vocabulary), *row_type.shape))
        width = part.integer("width", len(vocabulary)) if part.has("width") else None
        segmenter = part.text("segmenter", SEGMENTERS) if part.has("segmenter") else None
        phrases = part.texts("phrases") if part.has("phrases") else ()
        by_id = part.texts("words_by_id") if part.has("words_by_id") else ()
        first_id = part.integer("first_id", 0, 1) if part.has("first_id") else None
        lemmas, lines = None, part.texts("boilerplate") if part.has("boilerplate") else ()
        if part.has("lemmas"):
            own = part.section("lemmas")
            lemmas = Lemmas(own.text("language"), own.texts("stop_words"))
        return cls(
            kind, vocabulary, codebook, width, segmenter, phrases, by_id, first_id, lemmas, lines
        )


def fitted_counts(
    fitted: FittedMode, name: str, mode: Mode, collection: Collection
) -> csr_array | None:
    """Return a given mode over the fitted vocabulary, or None if the pictures must supply it."""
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
    mode = fitted.cut_alike(mode)
    if mode.vocabulary == fitted.vocabulary:
        return mode.counts
    if mode.kind != "counts" or (fitted.width is None and not is_numbered(mode)):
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
    return map_words(replace(mode, vocabulary=numbered_words(width)), fitted.vocabulary)


def is_numbered(mode: TokenMode) -> bool:
    """Return whether this is a matrix that came without a vocabulary."""
    return mode.kind == "counts" and mode.vocabulary == numbered_words(len(mode.vocabulary))


def _in_fitted_words(mode: CountMode, fitted: FittedMode, where: str) -> TokenMode:
    """Give ids the words that they had in the fit, where either side has no words of its own."""
    shift = int(mode.may_start_at_0 and fitted.first_id == 0)
    by_id = fitted.width is not None or is_numbered(mode)
    if not (by_id or shift):
        return mode
    if mode.words_by_id != mode.vocabulary:
        cure = "The fit had none, so give --vocabulary none." if by_id else SETTLE
        raise InputError(f"{where}: its vocabulary repeats words, so its ids are lost. {cure}")
    words = mode.vocabulary
    if by_id:
        words = fitted.words_by_id or fitted.vocabulary
        if fitted.width is not None:
            words = numbered_words(min(fitted.width, len(mode.vocabulary) + shift))
    known = mode.counts[:, : len(words) - shift]
    if beyond := mode.counts.sum() - known.sum():
        warn(f"{where}: {beyond:,} tokens have higher ids than the fit knows, and are left out.")
    return TokenMode(known, words[shift : shift + known.shape[1]], "counts")


def _same_visual_words(fitted: FittedMode, mode: TokenMode) -> bool:
    """Return whether the codebooks agree. Where one is missing, an equal width is trusted."""
    if mode.kind not in ("visual", "counts") or len(mode.vocabulary) != len(fitted.vocabulary):
        return False
    if mode.codebook is None or fitted.codebook is None:
        return True
    return np.array_equal(mode.codebook, fitted.codebook)
