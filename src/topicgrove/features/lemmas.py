"""Count words as their dictionary forms, which simplemma knows for some fifty languages."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topicgrove.data.modes import TokenMode


@lru_cache(maxsize=2**18)
def lemma(word: str, language: str) -> str:
    """A phrase, a number and an unknown word stay as they are."""
    from simplemma import lemmatize  # Its dictionary takes a fifth of a second to load.

    return lemmatize(word, language).lower() if word.isalpha() else word


def has_lemmas(language: str) -> bool:
    try:
        lemma("a", language)
    except ValueError:
        return False
    return True


class Lemmas(NamedTuple):
    language: str
    stop_words: tuple[str, ...]  # They keep their forms, so that a list can drop just "said".

    def apply(self, mode: TokenMode) -> TokenMode:
        """Add up the counts of each word's forms."""
        columns, spared = dict[str, int](), set(self.stop_words)
        lemmas = (
            word if word in spared else lemma(word, self.language) for word in mode.vocabulary
        )
        targets = np.array([columns.setdefault(each, len(columns)) for each in lemmas], np.int32)
        parts = (mode.counts.data.copy(), targets[mode.counts.indices], mode.counts.indptr.copy())
        counts = csr_array(parts, (len(mode), len(columns)))
        counts.sum_duplicates()
        return TokenMode(counts, tuple(columns), mode.kind)
