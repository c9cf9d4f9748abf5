"""Cut Chinese and Japanese, which have no spaces, into words."""

import re
import threading
from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import find_spec
from typing import Any

from topicgrove.errors import InputError, warn

CHARACTERS = "characters"  # No segmenter: a word is an ideograph, or a run of one kana script.
_PACKAGES = {"jieba": ("rjieba",), "sudachi": ("sudachipy", "sudachidict_small")}

_INSTALL = 'Run `pip install ".[cjk]"` in a clone of topicgrove'
_HAN = re.compile("[\u3400-\u9fff]+")
_KANA = re.compile("[\u3041-\u30fa]+")
_NOTICEABLE = 0.01  # Of all characters. A few names in other text call for no segmenter.
_JAPANESE = 0.1  # Kana, of the Chinese and Japanese characters.
_PIECE = 4000  # Characters at a time: Sudachi refuses over 49,149 bytes.
_one_at_a_time = threading.Lock()


def choose_segmenter(texts: Iterable[str], name: str, place: str) -> str | None:
    """For all the texts of the mode `name`. None where they need none."""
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


def segment(run: str, segmenter: str) -> list[str]:
    """The words of a run of ideographs and kana."""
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
