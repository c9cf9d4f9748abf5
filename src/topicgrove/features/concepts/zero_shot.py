"""Score words against pictures with an image-text encoder, without any tagged example."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from topicgrove.data.collection import Collection
from topicgrove.errors import InputError
from topicgrove.features.concepts.vocabulary import PROMPT, load_concepts
from topicgrove.features.encoders.inference import encode_texts, has_text_side, why_out_of_reach
from topicgrove.features.encoders.lookup import is_siglip2
from topicgrove.features.queries import singular
from topicgrove.numerics.projection import Points
from topicgrove.readers.words.tokenizer import tokenize

Grid = NDArray[np.float32]  # Pictures × words.

# A logistic regression from the cosine to the tags of three collections' training pictures.
_SLOPE, _INTERCEPT = 28.0, -6.5
# A common concept is a likelier tag than a rare one.
_ZIPF_SLOPE, _USUAL_ZIPF, _HIGHEST_ZIPF = 0.7, 3.6, 5.3
_EXPLAINING, _EXPLAINED_SHARE = 6, 0.4
# These would insult a person. They need this many log odds more than any concept of people.
_GUARDED, _GUARD_MARGIN = ("primate", "fantasy"), 2.0
_IMPOSSIBLE = -30.0
_WIDTH = 768


class ZeroShot(Protocol):
    """Scores any text against the vectors of one mode."""

    @property
    def mode(self) -> str: ...

    def scorer(self, words: Sequence[str]) -> Callable[[Points], Grid]:
        """Return a function from pictures' vectors to pictures × words, from 0 to 1."""


@dataclass(frozen=True)
class Siglip2:
    """SigLIP 2, whose cosines have a known scale, and for which the concepts have vectors."""

    mode: str
    encoder: str

    def directions(self, words: Sequence[str]) -> Points:
        """Return a unit vector for each word, without the part that all texts share."""
        concepts, plain = load_concepts(), [_plain(word) for word in words]
        shipped = dict(zip(concepts.names, concepts.vectors, strict=True))
        plain = [w if w in shipped or singular(w) not in shipped else singular(w) for w in plain]
        if others := [word for word in plain if word not in shipped]:
            shipped.update(zip(others, _encoded(self.encoder, others), strict=True))
        return _centred(np.array([shipped[word] for word in plain]))

    def scorer(self, words: Sequence[str]) -> Callable[[Points], Grid]:
        """A score is the probability that a tagger would give the word to the picture."""
        texts = self.directions(words).T
        guarded = np.array([_names_a_primate(word) for word in words])

        def score(pictures: Points) -> Grid:
            log_odds = self.log_odds(pictures @ texts)
            if guarded.any():
                log_odds[np.ix_(_may_show_people(pictures), guarded)] = _IMPOSSIBLE
            return expit(log_odds)

        return score

    @staticmethod
    def log_odds(cosines: Grid) -> Grid:
        return _SLOPE * cosines + _INTERCEPT


@dataclass(frozen=True, eq=False)
class Standardised:
    """Any other image-text encoder. Its cosines have no known scale, so a score says how far a
    picture stands out from the fitted ones."""

    mode: str
    encoder: str
    fitted: Points

    def scorer(self, words: Sequence[str]) -> Callable[[Points], Grid]:
        texts = _encoded(self.encoder, words, prompt="{}").T
        usual = self.fitted @ texts
        mean, spread = usual.mean(axis=0), np.maximum(usual.std(axis=0), 1e-6)
        return lambda pictures: expit(1.5 * ((pictures @ texts - mean) / spread - 2.5))


def find_siglip2(items: Collection) -> Siglip2 | None:
    """Return the scorer for the items' mode of SigLIP 2 vectors. No model is loaded."""
    for name, mode in items.vector_modes.items():
        if mode.encoder and mode.vectors.shape[1] == _WIDTH and is_siglip2(mode.encoder):
            return Siglip2(name, mode.encoder)
    return None


def find_zero_shot(fitted: Collection, is_needed: bool = True) -> ZeroShot | None:
    """Return a scorer if any of the fitted items' encoders has a text side.

    If one `is_needed`, an encoder that is out of reach raises an InputError with the cause.
    """
    if siglip2 := find_siglip2(fitted):
        return siglip2
    for name, mode in fitted.vector_modes.items():
        if mode.encoder and has_text_side(mode.encoder):
            return Standardised(name, mode.encoder, mode.vectors[mode.present])
    for mode in fitted.vector_modes.values():
        if is_needed and mode.encoder and (problem := why_out_of_reach(mode.encoder)):
            raise InputError(problem)
    return None


def concept_log_odds(pictures: Points, guarded: bool = True) -> Grid:
    """Return pictures × concepts, with each concept judged by itself.

    If `guarded`, a picture that may show a person gets no concept that would insult one.
    """
    log_odds = Siglip2.log_odds(pictures @ concept_directions().T) + concept_prior()
    if guarded:
        barred = np.ix_(_may_show_people(pictures), load_concepts().below(*_GUARDED))
        log_odds[barred] = _IMPOSSIBLE
    return log_odds


def concept_prior() -> Grid:
    """Return what each concept's log odds gain or lose by how common its name is."""
    zipf = np.minimum(load_concepts().zipf, _HIGHEST_ZIPF)
    return (_ZIPF_SLOPE * (zipf - _USUAL_ZIPF)).astype(np.float32)


def explain_away(log_odds: Grid) -> Grid:
    """Lower the concepts that score only because they resemble a better one.

    A picture of a horse also scores high for "unicorn". As in matching pursuit, each picture takes
    its best concepts one by one, and each takes some evidence from those whose texts resemble its
    own. Hypernyms and hyponyms are spared, since they apply together.
    """
    rows, rivalry = np.arange(len(log_odds)), _rivalry()
    penalty, taken = np.zeros_like(log_odds), np.zeros(log_odds.shape, bool)
    for _ in range(_EXPLAINING):
        best = np.where(taken, -np.inf, log_odds - penalty).argmax(axis=1)
        taken[rows, best] = True
        evidence = _EXPLAINED_SHARE * (log_odds[rows, best, None] - _INTERCEPT)
        np.maximum(penalty, evidence * rivalry[best], out=penalty, where=~taken)
    return log_odds - penalty


@cache
def concept_cosines() -> Grid:
    """Return concepts × concepts: how much their texts resemble each other."""
    return concept_directions() @ concept_directions().T


@cache
def _rivalry() -> Grid:
    is_a = load_concepts().is_a
    return concept_cosines().clip(0) * ~(is_a | is_a.T)


@cache
def concept_directions() -> Points:
    """Return concepts × 768: unit vectors, without the part that all texts share."""
    return _centred(load_concepts().vectors)


def _centred(texts: Points) -> Points:
    centred = texts - load_concepts().vectors.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def _may_show_people(pictures: Points) -> NDArray[np.bool_]:
    people, guarded = (
        (pictures @ concept_directions()[load_concepts().below(*names)].T).max(axis=1)
        for names in (("people",), _GUARDED)
    )
    return _SLOPE * (guarded - people) < _GUARD_MARGIN


def _names_a_primate(text: str) -> bool:
    """Return whether a text is about apes or monkeys, and not about people too or "monkey bars"."""
    concepts = load_concepts()
    words = [text] if concepts.find(text) is not None else tokenize(text)
    found = [at for at in map(concepts.find, words) if at is not None]
    primates, people = (concepts.below(name)[found].any() for name in ("primate", "people"))
    return bool(primates and not people)


def _plain(word: str) -> str:
    return " ".join(word.lower().replace("_", " ").split())


def _encoded(encoder: str, words: Sequence[str], prompt: str = PROMPT) -> Points:
    vectors = encode_texts(encoder, [prompt.format(word) for word in words])
    if vectors is None:
        raise InputError(f"The encoder {encoder} cannot be opened. Put its folder back.")
    return vectors
