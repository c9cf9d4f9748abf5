"""A collection and its reading options, as a part of a .grove file."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from topicgrove.data.collection import ABSOLUTE, Collection, Origin
from topicgrove.data.locations import Location
from topicgrove.data.modes import MAX_ITEM_TOKENS, Mode, TokenKind, TokenMode, VectorMode
from topicgrove.data.options import SEGMENTERS, ReadOptions
from topicgrove.data.shots import MAX_SECONDS, Shot
from topicgrove.numerics.blocks import dense_blocks, row_sums
from topicgrove.numerics.scratch import is_large
from topicgrove.storage.inputs import moved_with
from topicgrove.storage.paths import resolved
from topicgrove.storage.section import Section, counts_state
from topicgrove.storage.texts import texts_from, texts_state

_NO_DEGREES = 999.0  # A file holds no NaN.


def collection_state(collection: Collection) -> dict[str, Any]:
    return {
        "ids": texts_state(collection.ids),
        "modes": [{"name": name, **_mode_state(mode)} for name, mode in collection.modes.items()],
        "dropped_tags": [
            {"name": name, **_mode_state(mode)} for name, mode in collection.dropped_tags.items()
        ],
        "pictures": texts_state(collection.pictures),
        "shots": _shots_state(collection.shots) if collection.shots else None,
        "labels": texts_state(collection.labels),
        "times": texts_state(collection.times),
        "snippets": texts_state(collection.snippets),
        "texts": texts_state(collection.texts, packs=True),
        "columns": [
            {"name": name, "values": texts_state(values)}
            for name, values in collection.columns.items()
        ],
        "spellings": _spellings_state(collection),
        "root": str(collection.root.absolute() if collection.pictures else collection.root),
        "source": collection.source,
        "inputs": collection.inputs,
        "options": collection.options.flat(),
        "locations": collection.locations and _locations_state(collection.locations),
        "people": sorted(collection.people),
        "stamps": collection.stamps,
        "origin": collection.origin and vars(collection.origin),
    }


def collection_from(section: Section) -> Collection:
    ids = texts_from(section, "ids", None)
    parts = section.sections("modes")
    modes = {part.text("name"): _mode_from(part, len(ids)) for part in parts}
    section.require(len(modes) == len(parts), "modes", "must have different names")
    dropped = section.sections("dropped_tags") if section.has("dropped_tags") else []

    def per_item(key: str) -> Sequence[str | None] | None:
        return texts_from(section, key, len(ids)) if section.has(key) else None

    return Collection(
        ids=ids,
        modes=modes,
        pictures=per_item("pictures"),
        shots=_shots_from(section.section("shots"), len(ids)) if section.has("shots") else None,
        labels=per_item("labels"),
        times=per_item("times"),
        snippets=per_item("snippets"),
        texts=per_item("texts"),
        columns={
            part.text("name"): texts_from(part, "values", len(ids))
            for part in section.sections("columns")
        },
        spellings=dict(map(_spelling_from, section.sections("spellings"))),
        root=Path(section.text("root")),
        source=section.text("source"),
        inputs=section.texts("inputs") if section.has("inputs") else (),
        options=_options_from(section.section("options")),
        dropped_tags={part.text("name"): _tokens_from(part, len(ids)) for part in dropped},
        locations=_locations_from(section, len(ids)) if section.has("locations") else None,
        people=frozenset(section.texts("people") if section.has("people") else ()),
        stamps=section.array("stamps", np.int64, (len(ids), 2)) if section.has("stamps") else None,
        origin=origin_from(section),
    )


def origin_from(section: Section) -> Origin | None:
    if not section.has("origin"):
        return None
    part = section.section("origin")
    part.section("keywords")
    source = part.text("source") if part.has("source") else None
    return Origin(source, part.value("keywords"), part.integer("stamp", 0))


def relocated(items: Collection, state: Section) -> Collection:
    """Point the items to their pictures, if those were moved or copied along with this file."""
    if not ((items.pictures or items.shots) and state.has("folder")):
        return items
    if state.text("folder") == str(resolved(state.file).parent):
        return items

    def have_moved(names: list[str]) -> bool:
        sample = [items.root / name.partition("::")[0] for name in names[:: 1 + len(names) // 20]]
        moved = [moved_with(state, path) for path in sample]
        old, new = (sum(map(os.path.isfile, paths)) for paths in (sample, moved))
        return 2 * new > old and moved != list(map(str, sample))

    def follow(name: str) -> str:
        return Path(moved_with(state, name)).as_posix() if ABSOLUTE.match(name) else name

    names = list(filter(None, items.files))
    if have_moved([name for name in names if ABSOLUTE.match(name)]):
        shots = tuple(s and replace(s, video=follow(s.video)) for s in items.shots or ())
        pictures = tuple(name and follow(name) for name in items.pictures or ())
        items = replace(items, pictures=pictures or None, shots=shots or None)
    if have_moved([name for name in names if not ABSOLUTE.match(name)]):
        items = replace(items, root=Path(moved_with(state, items.root)))
    return items


def _options_from(section: Section) -> ReadOptions:
    """Read the stored options. One that is absent or null takes its default."""

    def frequency(key: str) -> int | float:
        is_sound = section.number(key, low=0) <= 1 or isinstance(section.value(key), int)
        section.require(is_sound, key, "must be a number of items or a share")
        return section.value(key)  # An int counts items and a float is a share, so keep the type.

    def pairs_of(key: str) -> tuple[tuple[str, str], ...]:
        return tuple(section.pairs(key, str))

    def segmenters(key: str) -> tuple[tuple[str, str], ...]:
        known = all(segmenter in SEGMENTERS for _, segmenter in pairs_of(key))
        section.require(known, key, f"must each be one of {list(SEGMENTERS)}")
        return pairs_of(key)

    getters: dict[str, Any] = {
        **dict.fromkeys(
            ["image", "video", "id", "label", "time", "language", "tag_separator", "name_in"],
            section.text,
        ),
        **dict.fromkeys(["tags", "text", "features", "stop_words"], section.texts),
        **dict.fromkeys(["grid", "scale", "codebook_size"], lambda key: section.integer(key, 1)),
        **dict.fromkeys(["min_df", "max_df"], frequency),
        **dict.fromkeys(["pretokenized", "phrases", "lemmas"], section.flag),
        **dict.fromkeys(["separators", "languages", "learned_phrases", "common_words"], pairs_of),
        "segmenters": segmenters,
        "passages": lambda key: section.integer(key, 0),
    }
    stored = {key: get(key) for key, get in getters.items() if section.has(key)}
    return ReadOptions().updated(**stored)


def fingerprint(collection: Collection) -> str:
    """A SHA-256 of the ids and the modes. Labels, times and where the files lie play no part."""
    digest, ids, gap = hashlib.sha256(b"["), iter(collection.ids), ""
    while block := list(islice(ids, 2**16)):  # As one JSON list.
        digest.update((gap + json.dumps(block)[1:-1]).encode())
        gap = ", "
    digest.update(b"]")
    for name, mode in sorted(collection.modes.items()):
        if isinstance(mode, VectorMode):
            digest.update(json.dumps([name, mode.kind, mode.vectors.shape]).encode())
            for part in dense_blocks(mode.vectors):
                digest.update(np.ascontiguousarray(part, "<f4").data)
            continue
        digest.update(json.dumps([name, mode.kind, mode.vocabulary]).encode())
        for array in (mode.counts.indptr, mode.counts.indices, mode.counts.data):
            digest.update(np.ascontiguousarray(array, "<i4").data)
    return digest.hexdigest()


def _shots_state(shots: tuple[Shot | None, ...]) -> dict[str, Any]:
    seconds = np.array([(shot.start, shot.end) if shot else (0, 0) for shot in shots])
    return {
        "videos": [shot and shot.video for shot in shots],
        "milliseconds": np.rint(1000 * seconds).astype(np.int64),
    }


def _shots_from(part: Section, n_items: int) -> tuple[Shot | None, ...]:
    videos = part.optional_texts("videos", n_items)
    starts, ends = part.array("milliseconds", np.int64, (n_items, 2)).T / 1000
    sound = (starts >= 0) & (starts <= ends) & (ends <= MAX_SECONDS)
    part.require(sound.all(), "milliseconds", "must each be a start and a later end")
    spans = zip(videos, starts.tolist(), ends.tolist(), strict=True)
    return tuple(Shot(video, start, end) if video else None for video, start, end in spans)


def _locations_state(locations: tuple[Location | None, ...]) -> dict[str, Any]:
    """Many items share their names, so each list of names is stored once."""
    known = [location or Location() for location in locations]
    places: dict[tuple, int] = {}
    degrees = np.array([location[:2] for location in known], np.float64)
    return {
        "degrees": np.nan_to_num(degrees, nan=_NO_DEGREES),
        "places": np.array([places.setdefault(each[2:], len(places)) for each in known], np.int32),
        "names": [name for names in places for name in names],
    }


def _locations_from(section: Section, n_items: int) -> tuple[Location | None, ...]:
    part, width = section.section("locations"), len(Location._fields) - 2
    names = part.optional_texts("names")
    places = part.array("places", np.int32, (n_items,), 0, len(names) // width - 1)
    degrees = part.array("degrees", np.float64, (n_items, 2), -180, _NO_DEGREES)
    locations = (
        Location._make([*(pair if pair[0] <= 90 else [None] * 2), *names[at : at + width]])
        for pair, at in zip(degrees.tolist(), (places * width).tolist(), strict=True)
    )
    return tuple(None if each == Location() else each for each in locations)


def _spellings_state(collection: Collection) -> list[dict[str, Any]]:
    modes = [*collection.token_modes.values(), *collection.dropped_tags.values()]
    words = {word for mode in modes for word in mode.vocabulary}
    kept = sorted(words.intersection(collection.spellings))
    return [{"word": word, "levels": collection.spellings[word]} for word in kept]


def _spelling_from(part: Section) -> tuple[str, tuple[str, ...]]:
    levels = part.texts("levels")
    part.require(levels and all(map(str.strip, levels)), "levels", "must not be empty")
    return part.text("word"), levels


def _mode_state(mode: Mode) -> dict[str, Any]:
    if isinstance(mode, VectorMode):
        with np.errstate(over="ignore"):
            parts = dense_blocks(mode.vectors)
            are_halves = not is_large(len(mode)) and all(
                np.array_equal(part.astype(np.float16), part) for part in parts
            )
        vectors = mode.vectors.astype(np.float16) if are_halves else mode.vectors
        return {
            "vectors": vectors,
            "encoder": mode.encoder,
            "regions": mode.regions,
            "kind": mode.kind,
        }
    return {
        "kind": mode.kind,
        "vocabulary": mode.vocabulary,
        "counts": counts_state(mode.counts),
        "codebook": mode.codebook,
    }


def _mode_from(part: Section, n_items: int) -> Mode:
    if part.text("kind") == VectorMode.kind:
        vectors = part.floats("vectors", (n_items, None), keeps_halves=is_large(n_items))
        part.require(vectors.shape[1], "vectors", "must have a width")
        regions = part.integer("regions", 1)
        part.require(vectors.shape[1] % regions == 0, "regions", "must divide the width")
        return VectorMode(vectors, part.text("encoder") if part.has("encoder") else None, regions)
    return _tokens_from(part, n_items)


def _tokens_from(part: Section, n_items: int) -> TokenMode:
    vocabulary = part.texts("vocabulary")
    part.require(len(set(vocabulary)) == len(vocabulary), "vocabulary", "repeats a word")
    counts = part.counts("counts", (n_items, len(vocabulary)))
    longest = row_sums(counts).max(initial=0)
    part.require(longest <= MAX_ITEM_TOKENS, "counts", "has an item with too many tokens")
    kind = cast(TokenKind, part.text("kind", get_args(TokenKind)))
    codebook = None
    if part.has("codebook"):
        part.require(kind == "visual", "codebook", "belongs to visual modes only")
        codebook = part.array("codebook", np.uint8, (len(vocabulary), None))
    return TokenMode(counts, vocabulary, kind, codebook)
