"""A bilingual model's part of a .grove file."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from topicgrove.data.alignments import AlignedPair
from topicgrove.data.bitext import Bitext
from topicgrove.models.alignment.lexicon import MAX_PAIRS, Lexicon
from topicgrove.models.alignment.settings import Settings
from topicgrove.models.alignment.state import JUMPS, Rows
from topicgrove.models.alignment.words import Words
from topicgrove.numerics.arrays import Floats
from topicgrove.storage.section import Section

_MOST = 2**33


@dataclass(frozen=True, eq=False)
class Fitted:
    settings: Settings
    seed: int
    lexicon: Lexicon
    source: str
    n_pairs: int
    sha256: str
    documents: tuple[str, ...] | None  # None where each pair is one.
    proportions: Floats  # [document, topic]
    sample: list[AlignedPair]
    inputs: tuple[str, ...]

    def to_state(self) -> dict[str, Any]:
        lexicon = self.lexicon
        arrays = {
            key: getattr(lexicon, key)
            for key in ("tokens", "counts", "topic_counts", "unlinked", "jumps")
        }
        rows = {"pairs": lexicon.pairs._asdict(), "topic_pairs": lexicon.topic_pairs._asdict()}
        return vars(self) | {
            "settings": vars(self.settings),
            "lexicon": {"source": lexicon.words.source, "target": lexicon.words.target}
            | arrays
            | rows,
            "sample": [vars(pair) | _pair_arrays(pair) for pair in self.sample],
        }

    @classmethod
    def from_state(cls, state: Section, is_chain: bool) -> Self:
        given = state.section("settings")
        settings = Settings(
            n_components=given.integer("n_components", 1),
            variant=given.integer("variant", 1, 3),
            is_chain=is_chain,
            alpha=given.number("alpha", 1e-6, 1e6),
            topic_smoothing=given.number("topic_smoothing", 1e-3, 1e9),
            max_iter=given.integer("max_iter"),
            tol=given.number("tol"),
            reads_alike=not given.has("reads_alike") or given.flag("reads_alike"),
        )
        n_pairs, n_topics = state.integer("n_pairs", 1), settings.n_components
        documents = state.texts("documents") if state.has("documents") else None
        state.require(documents != (), "documents", "must not be empty")
        shape = (len(documents) if documents else n_pairs, n_topics)
        return cls(
            settings,
            state.integer("seed"),
            _lexicon_from(state.section("lexicon"), n_topics),
            state.text("source"),
            n_pairs,
            state.text("sha256"),
            documents,
            state.array("proportions", np.float32, shape, 0, 1),
            [_pair_from(part, n_topics) for part in state.sections("sample")],
            state.texts("inputs") if state.has("inputs") else (),
        )


def fingerprint(bitext: Bitext) -> str:
    digest = hashlib.sha256(json.dumps(bitext.documents).encode())
    for side in (bitext.source, bitext.target):
        digest.update(json.dumps(side.vocabulary).encode())
        digest.update(side.tokens.astype("<i4").tobytes() + side.starts.astype("<i8").tobytes())
    return digest.hexdigest()


def _lexicon_from(part: Section, n_topics: int) -> Lexicon:
    words = Words(part.texts("source"), part.texts("target"))
    for side, names in (("source", words.source), ("target", words.target)):
        part.require(0 < len(names) == len(set(names)), side, "must be different words")

    def rows(key: str) -> Rows:
        own, n = part.section(key), len(words.source)
        entries = own.array("entries", np.int32, (None,), n, len(words) - 1)
        starts = own.array("starts", np.int64, (n + 1,), 0, min(len(entries), MAX_PAIRS))
        rising = starts[0] == 0 and starts[-1] == len(entries) and (np.diff(starts) >= 0).all()
        own.require(rising, "starts", "must rise from 0 to the number of entries")
        keys = np.repeat(np.arange(n), np.diff(starts)) * len(words) + entries
        own.require((np.diff(np.sort(keys)) > 0).all(), "entries", "must not repeat a pair")
        return Rows(starts, entries)

    pairs, topic_pairs = rows("pairs"), rows("topic_pairs")
    return Lexicon(
        words,
        part.array("tokens", np.float32, (len(words), n_topics), 0, _MOST),
        pairs,
        part.array("counts", np.float32, pairs.entries.shape, 1e-9, _MOST),
        topic_pairs,
        part.array("topic_counts", np.float32, (len(topic_pairs.entries), n_topics), 0, _MOST),
        part.array("unlinked", np.float32, (len(words),), 0, _MOST),
        part.array("jumps", np.float32, (2, JUMPS), 1e-12, 1),
    )


def _pair_arrays(pair: AlignedPair) -> dict[str, Any]:
    return {"links": list(map(list, pair.links)), "cells": list(map(list, pair.cells))}


def _pair_from(part: Section, n_topics: int) -> AlignedPair:
    source, target = list(part.texts("source")), list(part.texts("target"))
    part.require(source and target, "source", "and target must not be empty")

    def places(key: str, kinds: list[type]) -> list[Any]:
        rows, limits = part.value(key), (len(source) - 1, len(target) - 1, 1)
        sound = isinstance(rows, list) and all(
            isinstance(row, list)
            and list(map(type, row)) == kinds
            and all(0 <= value <= limit for value, limit in zip(row, limits, strict=False))
            for row in rows
        )
        part.require(sound, key, "must be places in the pair")
        return list(map(tuple, rows))

    return AlignedPair(
        part.integer("line", 1),
        part.text("document") if part.has("document") else None,
        part.integer("topic", 0, n_topics - 1),
        source,
        target,
        places("links", [int, int]),
        places("cells", [int, int, float]),
    )
