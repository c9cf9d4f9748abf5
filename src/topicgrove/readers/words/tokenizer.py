"""Split running text into words, in any script."""

import re
import unicodedata

import regex

from topicgrove.readers.words.segmenters import CHARACTERS, segment

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_FIRST = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
# Combining marks and joiners belong to a word, or Hindi and Persian would fall apart.
_NEXT = rf"[[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--{_UNSPACED}]"
_SPACED = rf"{_FIRST}{_NEXT}*(?:'{_FIRST}{_NEXT}*)*"
# Without a segmenter, an ideograph is a word, and so is a run of one kana script.
_WORD = regex.compile(rf"{_SPACED}|\p{{Han}}|[\p{{Katakana}}ー]+|\p{{Hiragana}}+", regex.VERSION1)
_WORD_OR_RUN = regex.compile(rf"({_SPACED})|({_UNSPACED}+)", regex.VERSION1)
# The apostrophe of an elided French, Italian or Catalan article or pronoun: l'ouest, dell'arte.
_ELISION = regex.compile(
    r"'(?<=\b(?:[cdjlmnst]|un|(?:jus|lors|puis)?qu|(?:a|da|de|ne|su)ll)')(?=[aeiouhàâéèêëìîïòôùœ])"
)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")  # The same, several times as fast.


def normalise(text: str) -> str:
    """Lower case, composed. Case folding would go further, and respell "große" as "grosse"."""
    return unicodedata.normalize("NFC", text.lower())


def tokenize(text: str, segmenter: str | None = None) -> list[str]:
    """Runs of letters and digits, in lower case. Inner apostrophes stay, and a final 's goes."""
    text = normalise(text).replace("’", "'").replace("\N{SOFT HYPHEN}", "")
    if "'" in text:
        text = _ELISION.sub(" ", text)
    if text.isascii():
        words = _ASCII_WORD.findall(text)
    elif segmenter is None or segmenter == CHARACTERS:
        words = _WORD.findall(text)
    else:
        parts = _WORD_OR_RUN.findall(text)
        words = [word for one, run in parts for word in ([one] if one else segment(run, segmenter))]
    return [word.removesuffix("'s") for word in words] if "'s" in text else words
