"""Split running text into words, in any script. Chinese and Japanese need a segmenter."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import find_spec
from typing import Any

import regex

from topicgrove.errors import InputError, warn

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

CHARACTERS = "characters"  # No segmenter: a word is an ideograph, or a run of one kana script.
_PACKAGES = {"jieba": ("rjieba",), "sudachi": ("sudachipy", "sudachidict_small")}

_INSTALL = 'Run `pip install ".[cjk]"` in a clone of topicgrove'
_HAN = re.compile("[\u3400-\u9fff]+")
_KANA = re.compile("[\u3041-\u30fa]+")
_NOTICEABLE = 0.01  # Of all characters. A few names in other text call for no segmenter.
_JAPANESE = 0.1  # Kana, of the Chinese and Japanese characters.
_PIECE = 4000  # Characters at a time: Sudachi refuses over 49,149 bytes.
_one_at_a_time = threading.Lock()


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
        words = [w for one, run in parts for w in ([one] if one else _segment(run, segmenter))]
    return [word.removesuffix("'s") for word in words] if "'s" in text else words


def choose_segmenter(texts: Iterable[str], name: str, place: str) -> str | None:
    """Choose one segmenter for all texts of the mode `name`, or None where they need none."""
    total = han = kana = 0
    for text in texts:
        total += len(text)
        if not text.isascii():
            han += sum(map(len, _HAN.findall(text)))
            kana += sum(map(len, _KANA.findall(text)))
    if han + kana <= _NOTICEABLE * total:
        return None
    is_japanese = kana > _JAPANESE * (han + kana) or "ja" in re.split(r"[\W_]", name.lower())
    segmenter = "sudachi" if is_japanese else "jieba"
    if _is_installed(segmenter):
        return segmenter
    warn(
        f"{place} is in {'Japanese' if is_japanese else 'Chinese'}, and without a word segmenter "
        f"each ideograph counts as a word. {_INSTALL}, or give --pretokenized text."
    )
    return CHARACTERS


def _segment(run: str, segmenter: str) -> list[str]:
    """Return the words of a run of ideographs and kana."""
    cut = _load(segmenter)
    return [word for at in range(0, len(run), _PIECE) for word in cut(run[at : at + _PIECE])]


def _is_installed(segmenter: str) -> bool:
    return all(map(find_spec, _PACKAGES[segmenter]))


@cache
def _load(segmenter: str) -> Callable[[str], list[str]]:
    if not _is_installed(segmenter):
        raise InputError(
            f"The model's text was cut into words by {segmenter}, and new text must be cut alike. "
            f"{_INSTALL}."
        )
    if segmenter == "jieba":
        import rjieba

        return rjieba.cut
    import sudachipy

    tokenizer: Any = sudachipy.Dictionary(dict="small").tokenizer()

    def cut(run: str) -> list[str]:
        with _one_at_a_time:
            return [morpheme.dictionary_form() for morpheme in tokenizer.tokenize(run)]

    return cut
