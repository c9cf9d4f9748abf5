"""Find collocations, and make each a single word. A phrase is its words with spaces between."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise

Clauses = Sequence[Sequence[str]]  # One item's words, in runs that no phrase may leave.

_LEAST_ASSOCIATION = 0.5  # Normalised pointwise mutual information: 0 is chance, 1 is always.


class Joiner:
    """Replaces each phrase with its one word, from the left and the longest first."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {tuple(phrase.split(" ")): spelled(phrase) for phrase in phrases}
        self._starts = {words[0] for words in self._phrases}
        self._longest = max(map(len, self._phrases), default=0)

    def __call__(self, words: Sequence[str]) -> list[str]:
        joined, at = [], 0
        while at < len(words):
            word, length = words[at], 1
            if word in self._starts:
                for span in range(min(self._longest, len(words) - at), 1, -1):
                    if phrase := self._phrases.get(tuple(words[at : at + span])):
                        word, length = phrase, span
                        break
            joined.append(word)
            at += length
        return joined


def spelled(phrase: str) -> str:
    """Return the phrase as a word of a vocabulary."""
    return phrase.replace(" ", "_")


def learn_phrases(
    items: Sequence[Clauses], is_content: Callable[[str], bool], least_items: int
) -> list[str]:
    """Pairs of content words that keep together, and then pairs of those: up to four words."""
    words = {word for item in items for clause in item for word in clause}
    parts = {word: word for word in words if is_content(word)}
    parts = {word: word for word in parts if " " not in word and any(map(str.isalnum, word))}
    phrases = _pairs(items, parts, least_items)
    join = Joiner(phrases)
    parts |= {spelled(phrase): phrase for phrase in phrases}
    longer = _pairs([list(map(join, item)) for item in items], parts, least_items)
    return sorted({*phrases, *(phrase for phrase in longer if phrase.count(" ") > 1)})


def _pairs(items: Sequence[Clauses], parts: dict[str, str], least_items: int) -> list[str]:
    """Find collocations. `parts` maps each token that may be part of one to its words."""
    singles = Counter(chain.from_iterable(chain.from_iterable(items)))
    usable = {word for word in parts if singles[word] >= least_items}
    counts: Counter[tuple[str, str]] = Counter()
    spread: Counter[tuple[str, str]] = Counter()
    for item in items:
        pairs = [
            (left, right)
            for clause in item
            for left, right in pairwise(clause)
            if left in usable and right in usable and left != right
        ]
        counts.update(pairs)
        spread.update(set(pairs))
    total = singles.total()
    return [
        f"{parts[left]} {parts[right]}"
        for (left, right), count in counts.items()
        if spread[left, right] >= least_items
        and math.log(count * total / (singles[left] * singles[right]))
        > _LEAST_ASSOCIATION * math.log(total / count)
    ]
