"""Cut a query into the words of a fitted mode."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.features.lemmas import has_lemmas, lemma
from topicgrove.features.stop_words import fold, is_bare, named_language, stop_list
from topicgrove.readers.words.tokenizer import normalise, tokenize

_SEPARATOR = re.compile(r"""[,;"“”„«»「」，、；،]|(?<!\w)['‘’]|['‘’](?!\w)""")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_PLURAL_ENDINGS = ("s", "men", "children", "geese", "mice", "feet", "teeth")
_indexes: "WeakKeyDictionary[TokenMode, _Index]" = WeakKeyDictionary()


def query_words(
    query: str, name: str, mode: TokenMode, options: ReadOptions
) -> tuple[list[str], list[str]]:
    """Return the query's words that are in the mode's vocabulary, and those that are not, in order.

    `mode` and `options` are those of the fitted items. Tags and phrases of several words are
    matched longest first, and never across a comma or a quote. An English word that the vocabulary
    lacks matches its singular or plural, or itself with accents. A stop word that is not in the
    vocabulary is in neither list.
    """
    language = dict(options.texts.languages).get(name) or named_language(name) or "en"
    stop_words = stop_list(options.vocabulary.stop_words, language, is_prose=True)
    if (index := _indexes.get(mode)) is None:
        index = _indexes[mode] = _Index(
            mode, dict(options.texts.segmenters).get(name), language == "en"
        )
    known, unknown = [], []
    has_forms = options.vocabulary.lemmas and mode.kind == "text" and has_lemmas(language)
    for word, is_known in index.match(normalise(query)):
        if is_known:
            known.append(word)
        elif (
            has_forms and fold(word) not in stop_words and lemma(word, language) in mode.vocabulary
        ):
            known.append(lemma(word, language))
        elif fold(word) not in stop_words and not (is_bare(word) and word.isalpha()):
            unknown.append(word)
    return known, unknown


@lru_cache(maxsize=2**14)
def singular(words: str) -> str:
    """Return English words without their plurals, so that "Polar_Bears" gives "polar bear"."""
    return " ".join(map(_singular, normalise(words).replace("_", " ").split()))


def _singular(word: str) -> str:
    """Other endings are left alone, since a painting is no paint."""
    if not word.endswith(_PLURAL_ENDINGS) or word in stop_list(None, "en", is_prose=True):
        return word
    return lemma(word, "en")


def loose_spelling(words: str) -> str:
    """Return words in the singular, and without the accents of Latin letters."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", singular(words)))


class _Index:
    """A vocabulary, by the ways in which a query may spell each word."""

    def __init__(self, mode: TokenMode, segmenter: str | None, is_english: bool) -> None:
        self._segmenter, self._is_english = segmenter, is_english
        vocabulary = () if mode.kind == "visual" else mode.vocabulary
        self._words = {normalise(word): word for word in vocabulary}
        self._compounds: dict[tuple[str, ...], str] = {}
        for plain, word in self._words.items():
            if "_" in plain or " " in plain:
                self._compounds.setdefault(self._units(plain), word)
            if mode.kind != "text" and len(tokens := tuple(tokenize(plain))) > 1:
                self._compounds.setdefault(tokens, word)
        self._longest = max(map(len, self._compounds), default=1)

    def match(self, query: str) -> Iterator[tuple[str, bool]]:
        """Yield each word, and whether the vocabulary has it. A tag may hold a separator."""
        for part in [query] if query.strip() in self._words else _SEPARATOR.split(query):
            if whole := self._words.get(part.strip()):
                yield whole, True
                continue
            units, at = self._units(part), 0
            while at < len(units):
                word, length = self._longest_at(units, at)
                yield word or units[at], word is not None
                at += length

    def _longest_at(self, units: tuple[str, ...], at: int) -> tuple[str | None, int]:
        for length in range(min(self._longest, len(units) - at), 0, -1):
            part = units[at : at + length]
            word = self._compounds.get(part) if length > 1 else self._words.get(part[0])
            if word is None and self._is_english:
                word = self._loosely.get(loose_spelling(" ".join(part)))
            if word is not None:
                return word, length
        return None, 1

    @cached_property
    def _loosely(self) -> dict[str, str]:
        """The shortest word for each loose spelling."""
        longest_first = sorted(self._words.values(), key=len, reverse=True)
        return {loose_spelling(word): word for word in longest_first}

    def _units(self, text: str) -> tuple[str, ...]:
        """Tokens, except that a word of the vocabulary stays whole, as `c++` must."""
        return tuple(
            unit
            for piece in text.replace("_", " ").split()
            for unit in ([piece] if piece in self._words else tokenize(piece, self._segmenter))
        )
