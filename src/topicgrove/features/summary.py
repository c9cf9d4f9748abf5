"""`inspect`: how a source was understood, and which words a fit would keep."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from topicgrove.data.collection import Collection, SourceInfo
from topicgrove.data.modes import TokenMode
from topicgrove.data.options import ReadOptions
from topicgrove.data.text import counted, printable
from topicgrove.features.encoders.lookup import encoders
from topicgrove.features.passes import rows_with_pictures
from topicgrove.features.phrases import spelled
from topicgrove.features.visual import describers
from topicgrove.features.vocabulary import build_vocabulary
from topicgrove.readers.files.paths import is_path
from topicgrove.readers.locations import picture_exists
from topicgrove.readers.memory import as_collection
from topicgrove.readers.source import read
from topicgrove.readers.words.tags import LISTS, name_of

EXAMPLES = 8
# The option that governs each reason to drop a word, by the reason's first word.
_OPTIONS = {
    "stop": "--stop-words",
    "numbers": "--stop-words",
    "rare": "--min-df",
    "common": "--max-df",
}


@dataclass(frozen=True)
class Words:
    """How many different words there are, and the commonest of them."""

    count: int
    examples: list[str]

    def __str__(self) -> str:
        more = ", …" if self.count > len(self.examples) else ""
        return ", ".join(self.examples) + more


@dataclass(frozen=True)
class Dropped(Words):
    option: str | None  # That would keep them.
    words: list[str]  # All of them, the commonest first.


@dataclass(frozen=True)
class ModeSummary:
    kind: str
    separator: str | None  # Of tags: "space", "comma", "list" and so on.
    language: str | None  # Of text.
    segmenter: str | None
    items: int  # That have the mode.
    tokens: int
    kept: Words
    phrases: Words
    dropped: dict[str, Dropped]  # By reason.


def summarise(name: str, mode: TokenMode, options: ReadOptions) -> ModeSummary:
    built = build_vocabulary(name, mode, options)
    mode, choice = built.mode, built.choice
    totals = mode.counts.sum(axis=0, dtype=np.int64)
    count_of = dict(zip(mode.vocabulary, totals.tolist(), strict=True))

    def words(group: Sequence[str]) -> Words:
        return Words(len(group), sorted(group, key=lambda word: -count_of.get(word, 0))[:EXAMPLES])

    def dropped(reason: str) -> Dropped:
        ranked = sorted(choice.dropped[reason], key=lambda word: -count_of[word])
        return Dropped(len(ranked), ranked[:EXAMPLES], _OPTIONS.get(reason.split()[0]), ranked)

    separator = dict(options.columns.separators).get(name)
    return ModeSummary(
        kind=mode.kind,
        separator="list" if separator == LISTS else separator and name_of(separator),
        language=built.language,
        segmenter=built.segmenter,
        items=int(mode.present.sum()),
        tokens=int(totals.sum()),
        kept=words(choice.kept),
        phrases=words(list(map(spelled, built.phrases))),
        dropped={reason: dropped(reason) for reason in choice.dropped},
    )


class Summary:
    """What `inspect` found. Print it, or take `to_dict()` and `items()`."""

    def __init__(self, collection: Collection) -> None:
        describers(
            collection.options.pictures
        )  # Refuses the picture options that a fit would refuse.
        encoders(collection.options.pictures.chosen_features)
        self._collection = collection
        self._modes = {
            name: summarise(name, mode, collection.options)
            for name, mode in collection.token_modes.items()
        }

    def items(self) -> Iterator[dict[str, Any]]:
        """Yield each item as it was read, before any word is dropped. What it lacks is left out."""
        collection = self._collection
        extras = {
            "image": collection.pictures,
            "label": collection.labels,
            "time": collection.times,
            "place": _places(collection),
            "rating": collection.columns.get("rating"),
        }
        has_vector = {key: mode.present for key, mode in collection.vector_modes.items()}
        for row, name in enumerate(collection.ids):
            bags = {key: _bag(mode, row) for key, mode in collection.token_modes.items()}
            shot = collection.shots[row] if collection.shots else None
            vectors = [key for key, present in has_vector.items() if present[row]]
            yield {
                "id": name,
                "tokens": {key: bag for key, bag in bags.items() if bag},
                **({"vectors": vectors} if vectors else {}),
                **(asdict(shot) if shot else {}),
                **{key: values[row] for key, values in extras.items() if values and values[row]},
            }

    def to_dict(self) -> dict[str, Any]:
        """JSON values. Pictures are looked for, but not opened."""
        collection, options = self._collection, self._collection.options
        paths = [path for path in collection.pictures or () if path]
        missing = [path for path in paths if not picture_exists(collection.root, path)]
        filled = collection.informed
        filled[rows_with_pictures(collection)] = True
        vectors = {
            name: {
                "kind": mode.kind,
                "items": int(mode.present.sum()),
                "width": mode.vectors.shape[1],
            }
            for name, mode in collection.vector_modes.items()
        }
        roles = ["id", "image", "label", "time", *(["video"] if collection.shots else [])]
        reading = collection.reading or SourceInfo("in memory")
        return {
            "source": collection.source,
            "layout": reading.layout,
            "details": dict(reading.details),
            "skipped": {why: list(names) for why, names in reading.skipped.items() if names},
            "items": len(collection),
            "empty_items": int((~filled).sum()),
            "columns": {role: getattr(options.columns, role) for role in roles},
            "pictures": {
                "items": len(paths),
                "missing": asdict(_commonest(missing)),
                "features": list(options.pictures.chosen_features) if paths else [],
            },
            "modes": {name: asdict(mode) for name, mode in self._modes.items()} | vectors,
            "labels": asdict(_commonest(collection.labels)),
            "times": asdict(_commonest(collection.times)),
            "locations": {
                "items": sum(map(bool, collection.locations or ())),
                "places": asdict(_commonest(_places(collection))),
            },
        }

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    __repr__ = __str__

    def _lines(self) -> Iterator[str]:
        facts = self.to_dict()
        columns, pictures = facts["columns"], facts["pictures"]
        empty = f", {facts['empty_items']:,} of them empty" if facts["empty_items"] else ""
        yield f"{facts['source']}: {counted(facts['items'], 'item')}{empty}"
        yield f"layout: {facts['layout']}"
        for key, value in facts["details"].items():
            yield f"  {key}: {value}"
        for reason, names in facts["skipped"].items():
            yield f"  {len(names):,} skipped as {reason}: {Words(len(names), names[:EXAMPLES])}"
        fallback = "the pictures' paths" if pictures["items"] else "row numbers, from 0"
        origin = f"column {columns['image']!r}"
        if "video" in columns:
            fallback, origin = "the videos' paths", f"keyframes from column {columns['video']!r}"
        ids = f"column {columns['id']!r}" if columns["id"] else fallback
        yield f"ids: {ids}, with each shot's start" if "video" in columns else f"ids: {ids}"
        if pictures["items"]:
            yield (
                f"pictures: {origin}, in {counted(pictures['items'], 'item')}; "
                f"features: {', '.join(pictures['features']) or 'none'}"
            )
            if (missing := Words(**pictures["missing"])).count:
                yield f"  {missing.count:,} not found from {self._collection.root}: {missing}"
        for name, mode in self._modes.items():
            traits = {key: getattr(mode, key) for key in ("separator", "language", "segmenter")}
            split = "".join(f"; {key}: {value}" for key, value in traits.items() if value)
            sizes = f"{counted(mode.tokens, 'token')} in {counted(mode.items, 'item')}"
            yield f"mode {name!r} ({mode.kind}): {sizes}{split}"
            yield f"  {counted(mode.kept.count, 'word')} kept: {mode.kept}"
            if mode.phrases.count:
                yield f"  {mode.phrases.count:,} of them phrases: {mode.phrases}"
            for reason, words in mode.dropped.items():
                option = f" [{words.option}]" if words.option else ""
                yield f"  {words.count:,} dropped as {reason}: {words}{option}"
        for name in self._collection.vector_modes:
            width, count = facts["modes"][name]["width"], facts["modes"][name]["items"]
            yield f"mode {name!r} (vectors): width {width:,}, in {counted(count, 'item')}"
        for role in ("label", "time"):
            if (values := Words(**facts[f"{role}s"])).count:
                yield f"{role}s: column {columns[role]!r}, {values.count:,} different: {values}"
        if located := facts["locations"]["items"]:
            places = Words(**facts["locations"]["places"])
            quoted = Words(places.count, list(map(repr, places.examples)))
            names = f"; {counted(places.count, 'place')}: {quoted}" if places.count else ""
            yield f"locations: in {counted(located, 'item')}{names}"


def inspect(source: Any = None, **options: Any) -> Summary:
    """Say how a source is understood, without fitting anything.

    `source` is what `read` takes, with the same keywords, or anything that a model's `fit` takes.
    """
    if options or source is None or is_path(source):
        return Summary(read(source, **options))
    return Summary(as_collection(source))


def _places(collection: Collection) -> list[str | None]:
    return [location.label if location else None for location in collection.locations or ()]


def _commonest(values: Sequence[str | None] | None) -> Words:
    counts = Counter(value for value in values or () if value is not None)
    return Words(len(counts), [value for value, _ in counts.most_common(EXAMPLES)])


def _bag(mode: TokenMode, row: int) -> dict[str, int]:
    counts = mode.counts
    span = slice(counts.indptr[row], counts.indptr[row + 1])
    words = (mode.vocabulary[word] for word in counts.indices[span])
    return dict(zip(words, counts.data[span].tolist(), strict=True))
