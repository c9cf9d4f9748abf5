"""Encode a collection's pictures, or texts, through the disk cache."""

import hashlib
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topicgrove import progress
from topicgrove.data.collection import Collection
from topicgrove.data.modes import OF_TEXT, VectorMode
from topicgrove.data.text import counted
from topicgrove.errors import InputError
from topicgrove.features.encoders.hub import HUB_NAME
from topicgrove.features.encoders.lookup import POOLED, REGIONS, TextEncoder, open_encoder
from topicgrove.features.encoders.sentences import SentenceEncoder
from topicgrove.features.extract import BATCH
from topicgrove.features.passes import picture_pass, rows_with_pictures
from topicgrove.features.patches import Regions
from topicgrove.readers.words.texts import whole_texts
from topicgrove.storage.cache import DiskCache

_MOST_TEXTS_WITHOUT_A_BAR = 16


def encode_pictures(collection: Collection, encoder: str, *, n_jobs: int) -> VectorMode | None:
    """Return the vectors of the readable pictures, or None where there is none."""
    if not (rows := rows_with_pictures(collection)):
        return None
    network = None if encoder == REGIONS else open_encoder(encoder, cached=collection.cache)
    describer = network or Regions()
    with (
        network.running() if network else nullcontext(BATCH) as batch,
        picture_pass(collection, [describer], len(rows), n_jobs, "Encoding", batch) as describe,
    ):
        encoded = describe(rows, _vector)
    if not encoded:
        return None
    vectors = np.zeros((len(collection), len(next(iter(encoded.values())))), np.float32)
    for row, vector in encoded.items():
        vectors[row] = vector
    return VectorMode(vectors, encoder, describer.side**2, network.revision if network else None)


def encode_sentences(collection: Collection, encoder: str, *, n_jobs: int) -> VectorMode | None:
    """Return the vectors of the items' texts, or None where there is no text."""
    texts = whole_texts(collection.modes.values())
    if not (rows := [row for row, text in enumerate(texts) if text]):
        return None
    network = _sentence_encoder(encoder.removeprefix(OF_TEXT))
    given = [network.document_prefix + " ".join(texts[row].split()) for row in rows]
    encoded = _through_cache(network, given, collection.cache, n_jobs)
    vectors = np.zeros((len(collection), encoded.shape[1]), np.float32)
    vectors[rows] = encoded.astype(np.float16)  # The model's file then takes half the room.
    return VectorMode(vectors, encoder, revision=network.revision)


def has_text_side(encoder: str) -> bool:
    """Whether `encode_texts` gives vectors. False if the encoder or its runtime is out of reach.

    For `siglip2` it is always true, and `encode_texts` says what is missing.
    """
    return _text_encoder(encoder)[0] is not None


def why_out_of_reach(encoder: str) -> str | None:
    """Return the cause and the cure if the encoder cannot be opened to look for a text side."""
    return _text_encoder(encoder)[1]


def encode_texts(encoder: str, texts: Sequence[str]) -> NDArray[np.float32] | None:
    """Return a unit vector for each text, as a query; None without a text side.

    Texts that the disk cache holds need no network to be loaded. An encoder that is out of reach
    raises an InputError.
    """
    network, problem = _text_encoder(encoder)
    if problem:
        raise InputError(problem)
    if network is None:
        return None
    if not len(texts):
        return next(network.encode_texts([""]))[:0]
    prefix = getattr(network, "query_prefix", "")
    return _through_cache(network, [prefix + text for text in texts], True, 1)


def _through_cache(
    network: TextEncoder, texts: Sequence[str], is_cached: bool, n_jobs: int
) -> NDArray[np.float32]:
    cache, prefix = DiskCache.from_environment() if is_cached else None, network.text_key
    keys = {text: hashlib.sha256(ascii((prefix, text)).encode()).hexdigest() for text in texts}
    vectors = {
        text: np.frombuffer(entry, np.float32)
        for text, key in keys.items()
        if cache and (entry := cache.get(key))
    }
    if missing := [text for text in keys if text not in vectors]:
        batches, waiting = network.encode_texts(missing, n_jobs), iter(missing)
        bar = progress.task(f"Encoding {counted(len(missing), 'text')}", len(missing))
        is_many = len(missing) > _MOST_TEXTS_WITHOUT_A_BAR
        with bar if is_many else nullcontext(lambda steps: None) as advance:
            for batch in batches:
                for vector, text in zip(batch, waiting, strict=False):
                    vectors[text] = vector
                    if cache:
                        cache.put(keys[text], vector.tobytes())
                advance(len(batch))
        if cache and is_many:  # A trim visits every entry, which would delay a single query.
            cache.trim()
    return np.stack([vectors[text] for text in texts])


def _vector(descriptors: list[NDArray[Any]]) -> NDArray[Any]:
    return descriptors[0].ravel()


def _text_encoder(encoder: str) -> tuple[TextEncoder | None, str | None]:
    """Return the encoder if it has a text side, and the message if it cannot be opened."""
    return (_open_once if HUB_NAME.fullmatch(encoder) else _open_for_texts)(encoder)


def _open_for_texts(encoder: str) -> tuple[TextEncoder | None, str | None]:
    if encoder == REGIONS or encoder.endswith(POOLED):  # Texts meet only whole pictures.
        return None, None
    try:
        if encoder.startswith(OF_TEXT):
            return _sentence_encoder(encoder.removeprefix(OF_TEXT)), None
        network = open_encoder(encoder)
    except InputError as error:
        return None, str(error)
    return network if network.has_text_side else None, None


_sentence_encoder = lru_cache(maxsize=2)(SentenceEncoder)
# A hub that cannot be reached delays one query and not each.
_open_once = lru_cache(maxsize=16)(_open_for_texts)
