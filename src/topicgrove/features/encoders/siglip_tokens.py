"""Turn texts into the padded token numbers that a SigLIP text tower was trained on.

`tokenizer.json` can replace `tokenizer.model`, but is much slower to load.
"""

import json
import string
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tokenizer:
    """Lowers the case, cuts a text to `length` tokens with its end mark, and pads it."""

    def __init__(self, path: Path, length: int) -> None:
        self._length = length
        try:
            load = _from_json if path.suffix == ".json" else _from_sentencepiece
            self._encode, self._pad = load(path, length)
        except Exception as error:  # The tokenizers library raises a plain `Exception`.
            raise InputError(
                f"Cannot read the tokenizer {path} ({error}). Replace it with a whole copy."
            ) from None

    def __call__(self, texts: Sequence[str]) -> NDArray[np.int64]:
        tokens = np.full((len(texts), self._length), self._pad, np.int64)
        for row, text in zip(tokens, texts, strict=True):
            # Bytes of a command line that are no UTF-8 arrive as lone surrogates.
            numbers = self._encode(text.lower().encode(errors="replace").decode())
            row[: len(numbers)] = numbers
        return tokens


def _from_sentencepiece(path: Path, length: int) -> tuple[Callable[[str], list[int]], int]:
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(model_proto=path.read_bytes())
    is_first_siglip = path.name == "spiece.model"  # It drops punctuation and pads with end marks.

    def encode(text: str) -> list[int]:
        if is_first_siglip:
            text = " ".join(text.translate(_NO_PUNCTUATION).split())
        return [*pieces.encode(text)[: length - 1], pieces.eos_id()]

    return encode, pieces.eos_id() if is_first_siglip else pieces.pad_id()


def _from_json(path: Path, length: int) -> tuple[Callable[[str], list[int]], int]:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.enable_truncation(length)
    pad = json.loads(path.with_name("tokenizer_config.json").read_bytes())["pad_token"]
    number = tokenizer.get_vocab()[pad if isinstance(pad, str) else pad["content"]]
    return lambda text: tokenizer.encode(text).ids, number
