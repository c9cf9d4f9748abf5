"""Sentence encoders in the layout of Sentence Transformers, from the hub or from a folder.

Each runs with its own pooling and its own prefixes for documents and queries. A BERT runs in int8,
with a cosine of about 0.996 to its usual vectors. An item's texts are joined before they are
encoded.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove.errors import InputError
from topicgrove.features.encoders.bert_graph import Bert
from topicgrove.features.encoders.hub import HUB_NAME, configuration, fetched_files
from topicgrove.features.encoders.onnx_session import Session
from topicgrove.features.encoders.weights import Weights
from topicgrove.storage.cache import DiskCache, folder_state

Vectors = NDArray[np.float32]
Network = Callable[[NDArray[np.int64]], Vectors]  # From texts × tokens to their states.

ALIASES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "minilm-multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
_POOLING = "1_Pooling/config.json"
_SETTINGS = (
    "tokenizer.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    _POOLING,
)
_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda states: states[:, 0],
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "lasttoken": lambda states: states[:, -1],
}
_ONNX, _SAFETENSORS = "onnx/model.onnx", "model.safetensors"
_E5 = re.compile(r"(^|[/-])e5-(small|base|large)(?!.*instruct)")  # Its files name no prefixes.
_WINDOW, _BATCH_TOKENS = 512, 512  # Texts that are sorted together; tokens in a batch.
_LETTERS_A_TOKEN = 12  # Far more than the mean, so that a text can be cut before it is tokenised.
_KEY_VERSION = 1  # It rises when the same files give other vectors, so that the cache forgets them.


def is_sentence_encoder(name: str) -> bool:
    """Return whether this hub name or folder holds a model of text alone."""
    if name in ALIASES:
        return True
    config = _settings(configuration(name))
    return "vocab_size" in config and not {"vision_config", "image_size"} & config.keys()


class SentenceEncoder:
    """A `TextEncoder`. It loads its network for the first text that the cache lacks."""

    has_text_side = True

    def __init__(self, name: str) -> None:
        self._name = ALIASES.get(name, name)
        self._folder = configuration(self._name).parent
        self.revision = self._folder.name if HUB_NAME.fullmatch(self._name) else None
        self._files(*_SETTINGS)
        state = self.revision or folder_state(self._folder)
        self.text_key = repr((_KEY_VERSION, self._name, state, self._setting(_POOLING)))
        prompts = self._setting("config_sentence_transformers.json").get("prompts") or {}
        if not any(prompts.values()) and _E5.search(self._name):
            prompts = {"query": "query: ", "passage": "passage: "}
        self.query_prefix = prompts.get("query", "")
        self.document_prefix = prompts.get("document") or prompts.get("passage", "")

    def encode_texts(self, texts: Sequence[str], n_jobs: int = 1) -> Iterator[Vectors]:
        """A batch holds texts of one length, so it needs no padding."""
        network, pool = self.network, self._pooling
        with ThreadPoolExecutor(n_jobs, "encode") as executor:
            for start in range(0, len(texts), _WINDOW):
                tokens = [self._tokens(text) for text in texts[start : start + _WINDOW]]
                batches = list(_batches(list(map(len, tokens))))
                inputs = (np.array([tokens[at] for at in batch], np.int64) for batch in batches)
                pooled = np.vstack(list(executor.map(lambda each: pool(network(each)), inputs)))
                if not np.isfinite(pooled).all():
                    raise InputError(f"{self._name} gives numbers that are not finite. Replace it.")
                pooled /= np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-12)
                yield pooled[np.argsort(np.concatenate(batches))]

    @cached_property
    def max_tokens(self) -> int:
        """A longer text is cut to its beginning."""
        usual = min(self._setting("tokenizer_config.json").get("model_max_length", 512), 512)
        return int(self._setting("sentence_bert_config.json").get("max_seq_length") or usual)

    @cached_property
    def network(self) -> Network:
        """BERT runs as a graph of ours, another model from its ONNX file or under PyTorch."""
        config = self._setting("config.json")
        is_bert = config.get("model_type") == "bert" and self._files(_SAFETENSORS)
        if is_bert and Bert.can_run(weights := Weights(self._folder), config):
            bert = Bert(weights, config)
            own = Session(bert.graph(), pack=True, cache=DiskCache.from_environment())
            return lambda tokens: own.run(input=bert.inputs(tokens))[0]
        if self._files(_ONNX):
            self._files(f"{_ONNX}_data")
            session = Session(self._folder / _ONNX)
            return lambda tokens: session.run(
                input_ids=tokens,
                attention_mask=np.ones_like(tokens),
                token_type_ids=np.zeros_like(tokens),
                position_ids=np.zeros_like(tokens) + np.arange(tokens.shape[1]),
            )[0]
        if not all(map(find_spec, ("torch", "transformers"))):
            raise InputError(
                f"The encoder {self._name} has no {_ONNX}, so it needs PyTorch and Transformers. "
                "Install the `neural` extra, or give --features minilm."
            )
        from topicgrove.features.encoders.torch_network import token_states

        return token_states(self._name, self.revision)

    @cached_property
    def _pooling(self) -> Callable[[Vectors], Vectors]:
        modules = {each["type"].rpartition(".")[2] for each in self._setting("modules.json")}
        config = self._setting(_POOLING)
        modes = [
            key.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
            for key, is_on in config.items()
            if key.startswith("pooling_mode_") and is_on
        ] or [config.get("pooling_mode", "mean")]
        others = sorted(modules - {"Transformer", "Pooling", "Normalize"})
        if others or len(modes) > 1 or modes[0] not in _POOLINGS:
            raise InputError(
                f"The encoder {self._name} ends in {' and '.join(others or modes)}, which "
                "topicgrove cannot run. Encode the texts yourself, and give --embedding."
            )
        return _POOLINGS[modes[0]]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        except Exception as error:  # The library raises a plain `Exception`.
            raise InputError(
                f"Cannot read tokenizer.json of the encoder {self._name} ({error}). Give a model "
                "that has one, or ready vectors with --embedding."
            ) from None
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.max_tokens)
        return tokenizer

    def _tokens(self, text: str) -> list[int]:
        start = text[: _LETTERS_A_TOKEN * self.max_tokens].encode(errors="replace").decode()
        return self._tokenizer.encode(start).ids or [0]

    def _files(self, *names: str) -> bool:
        """Fetch those of these files that the model has, and return whether it has all."""
        if self.revision:
            try:
                fetched_files(self._name, self.revision, names)
            except InputError:  # Offline, a model that has run before has all that it needs.
                if not any((self._folder / each).is_file() for each in (_ONNX, _SAFETENSORS)):
                    raise
        return all((self._folder / name).is_file() for name in names)

    def _setting(self, name: str) -> Any:
        return _settings(path) if (path := self._folder / name).is_file() else {}


def _settings(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path} ({getattr(error, 'strerror', None) or error}). Give a whole copy "
            "of the encoder's folder. Ready vectors can stand in: --embedding."
        ) from None


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    for length, group in groupby(order, lengths.__getitem__):
        same, size = list(group), max(_BATCH_TOKENS // length, 1)
        yield from (same[start : start + size] for start in range(0, len(same), size))
