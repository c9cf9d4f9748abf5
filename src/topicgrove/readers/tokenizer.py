"""Split running text into words, in any script."""

import re
import unicodedata

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
_FIRST = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
# Combining marks and joiners belong to a word, or Hindi and Persian would fall apart.
_NEXT = rf"[[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--{_UNSPACED}]"
# Chinese and Japanese have no spaces: an ideograph is a word, and so is a run of one kana script.
_WORD = regex.compile(
    rf"{_FIRST}{_NEXT}*(?:'{_FIRST}{_NEXT}*)*|\p{{Han}}|[\p{{Katakana}}ー]+|\p{{Hiragana}}+",
    regex.VERSION1,
)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")  # The same, several times as fast.


def normalise(text: str) -> str:
    """Lower case, composed. Case folding would go further, and respell "große" as "grosse"."""
    return unicodedata.normalize("NFC", text.lower())


def tokenize(text: str) -> list[str]:
    """Runs of letters and digits, in lower case. Inner apostrophes stay, and a final 's goes."""
    text = normalise(text).replace("’", "'").replace("\N{SOFT HYPHEN}", "")
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text)
    return [word.removesuffix("'s") for word in words] if "'s" in text else words
