"""Stop lists, and which language's list suits a mode.

The English list is scikit-learn's, with contractions added and without nouns such as "bill" and
"fire". In a user's file, a line that starts with `#` and whatever follows a `|` are remarks.
"""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from runpy import run_path

import regex
import stopwordsiso

from topicgrove.data.modes import TokenMode
from topicgrove.errors import warn
from topicgrove.numerics.blocks import column_sums

_ENGLISH = {"en", "english"}
_SEGMENTED = {"jieba": "zh", "sudachi": "ja"}
_LETTER = regex.compile(r"\p{Latin}")
_TELLING_SHARE = 0.15  # Of the tokens. A language's own list covers 30 to 60% of its prose.
_TELLING_WORDS = 3
_COMMONEST = 10
# Words of the lists that are the subject of many a text.
_SUBJECTS = {
    "de": "mann mensch menschen gott ei",
    "en": "amount bill bottom cry detail empty fire front interest mill serious side sincere "
    "system thick thin top",
    "es": "trabajo estado estados pais",
    "fr": "gens personne personnes dos force pièce",
    "it": "casa uomo città governo ministro lavoro mondo paese vita",
    "pt": "estado sistema trabalho pessoas grupo",
    "ru": "человек люди жизнь",
    "zh": "人",
}


def stop_list(entries: tuple[str, ...] | None, language: str, is_prose: bool) -> frozenset[str]:
    """Return the folded words that --stop-words stands for. Without it, those of `language`."""
    return _stop_list((language,) if entries is None else tuple(entries), is_prose)


def warn_of_replaced_list(
    name: str, mode: TokenMode, kept: tuple[str, ...], entries: tuple[str, ...] | None
) -> None:
    """Say so if the user's own list lets English stop words be among the commonest `kept` words."""
    if not entries or not stop_list(entries, "en", is_prose=True):
        return
    counts = dict(zip(mode.vocabulary, column_sums(mode.counts).tolist(), strict=True))
    commonest = sorted(kept, key=lambda word: -counts[word])[:_COMMONEST]
    left = [word for word in commonest if fold(word) in _language("en")]
    if len(left) >= _TELLING_WORDS:
        warn(
            f"--stop-words replaces the English list, so the commonest words of {name!r} include "
            f"{', '.join(map(repr, left[:3]))}. To drop both lists, put en first, as in "
            "--stop-words en,stop.txt."
        )


def named_language(name: str) -> str | None:
    """Return the code in a mode's name, such as `de`, `tags_de` or `pt-BR`."""
    parts = re.split(r"[\W_]+", name.lower())
    return next((part for part in (parts[0], parts[-1]) if part in stopwordsiso.langs()), None)


def choose_language(name: str, mode: TokenMode, segmenter: str | None) -> str:
    """Choose a language by name or segmenter, else by the best stop list, else English.

    The words overrule a name that only looks like a language, as `it_ticket` does.
    """
    totals: Counter[str] = Counter()
    counts = column_sums(mode.counts).tolist()
    for word, count in zip(mode.vocabulary, counts, strict=True):
        if count and not is_bare(word):
            totals[fold(word)] += count
    found = {code: totals.keys() & _language(code) for code in sorted(stopwordsiso.langs())}
    covered = {code: sum(totals[word] for word in words) for code, words in found.items()}
    best = max(covered, key=covered.__getitem__)
    named = named_language(name) or _SEGMENTED.get(segmenter or "")
    is_telling = (
        len(found[best]) >= _TELLING_WORDS
        and covered[best] >= _TELLING_SHARE * totals.total()
        and covered[best] > (2 * covered[named] if named else covered["en"])
    )
    return best if is_telling else named or "en"


def is_bare(word: str) -> bool:
    """Return whether this is a bare number or a single Latin letter."""
    return word.isdecimal() or (len(word) == 1 and _LETTER.match(word) is not None)


def fold(word: str) -> str:
    return unicodedata.normalize("NFC", word.casefold())


@lru_cache(maxsize=64)
def _stop_list(entries: tuple[str, ...], is_prose: bool) -> frozenset[str]:
    """Entries name languages if all of them are codes; among other words, only English is one.

    A language's list spares tags, since "fire" and "back" are good tags.
    """
    words = {fold(entry) for entry in entries}
    if words <= {"none"}:
        return frozenset()
    languages = words if words <= _ENGLISH | stopwordsiso.langs() else words & _ENGLISH
    return frozenset(words - languages).union(*map(_language, languages if is_prose else ()))


@cache
def _language(code: str) -> frozenset[str]:
    if code in _ENGLISH:  # The ISO list has 1,300 words, "home" and "world" too.
        words = _english() | {word for word in stopwordsiso.stopwords("en") if "'" in word}
        return words.difference(_SUBJECTS["en"].split())
    words = frozenset(map(fold, stopwordsiso.stopwords(code)))
    return words.difference(_SUBJECTS.get(code, "").split())


def _english() -> frozenset[str]:
    """Return scikit-learn's list. Importing all of that would take longer than a search."""
    [package] = find_spec("sklearn").submodule_search_locations  # type: ignore[union-attr,misc]
    if (file := Path(package, "feature_extraction", "_stop_words.py")).is_file():
        return run_path(str(file))["ENGLISH_STOP_WORDS"]
    return import_module("sklearn.feature_extraction.text").ENGLISH_STOP_WORDS
