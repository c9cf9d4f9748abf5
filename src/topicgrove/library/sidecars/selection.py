"""Which keywords each item is to get: from a model's suggestions, or from a reviewed table."""

import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any

from topicgrove.data.answers import Annotation
from topicgrove.data.collection import Collection
from topicgrove.data.own_tags import all_tags
from topicgrove.data.text import listed
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.readers.files.paths import is_path
from topicgrove.readers.formats import open_table
from topicgrove.readers.photos.keywords import Levels, key_of, levels_of
from topicgrove.readers.table import Hints
from topicgrove.readers.words.tags import tag_of

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GUARD = re.compile(r"^'(?=[-=+@\t\r])")  # What `Results.save` puts before a formula.
_FALSE = {"false", "0", "falsch", "faux", "falso", "onwaar", "ложь"}  # A spreadsheet translates.


def choose(
    suggestions: Any, fitted: Collection, items: Collection, min_score: float
) -> dict[str, list[Levels]]:
    """Return keywords by id, spelled as in the items' library, or else in the fitted one."""
    if not isinstance(min_score, Real) or not 0 <= min_score <= 1:
        raise InputError(f"`min_score` is {min_score!r:.60}. Give a number from 0 to 1.")
    if is_path(suggestions):
        pairs = _reviewed(suggestions, items)
    else:
        pairs = _suggested(suggestions, items, min_score)
    spellings = ChainMap(dict(items.spellings), dict(fitted.spellings))
    words = {word for m in fitted.token_modes.values() if m.readable for word in m.vocabulary}
    chosen, unfit, bare, strange = defaultdict(list), {}, {}, {}
    headings = items.headings | fitted.headings
    words.update(
        tag for each in (fitted, items) for m in all_tags(each).values() for tag in m.vocabulary
    )
    for id, word in pairs:
        tag = tag_of(word)
        levels = spellings.get(tag) or ((tag,) if tag in words else _typed(word, spellings))
        if _NOT_XML.search("".join(levels)):
            unfit[word] = None
        elif tag in headings:
            bare[word] = None
        elif levels:
            chosen[id].append(levels)
            if tag_of(levels[-1]) not in words and load_concepts().find(tag) is None:
                strange[word] = None
    if bare:
        warn(
            f"Leaving out {listed(list(bare), 5)}: a heading of other keywords is no tag by itself."
        )
    if strange and is_path(suggestions):
        warn(
            f"{suggestions} has words that the library lacks: {listed(list(strange))}. They count "
            "as typed. If a spreadsheet garbled them, take them back with --undo, and review a "
            "file from `-o FILE.xlsx` instead."
        )
    if unfit:
        warn(f"Leaving out {listed(list(unfit), 5)}: XMP cannot hold control characters.")
    return chosen


def _typed(word: str, spellings: Mapping[str, Levels]) -> Levels:
    """Split a typed keyword into levels. Those that the library has already keep their case."""
    levels = levels_of(word, "|")
    for depth in range(len(levels), 0, -1):
        known = spellings.get(tag_of(levels[depth - 1]), ())
        if key_of(known) == key_of(levels[:depth]):
            return known + levels[depth:]
    return levels


def _suggested(suggestions: Any, items: Collection, min_score: float) -> Iterator[tuple[str, str]]:
    answers: list[Any] = list(suggestions) if isinstance(suggestions, Iterable) else [None]
    if not all(isinstance(answer, Annotation) for answer in answers):
        raise InputError(
            f"`suggestions` is {suggestions!r:.60}. Give what `annotate` returned, or the path of "
            "a table of suggestions."
        )
    ids = set(items.ids)
    for answer in answers:
        if answer.id not in ids:
            raise InputError(
                f"{answer.id!r:.200} is no item of {items.source}. Give `items` the collection "
                "that was annotated."
            )
        if answer.informed:
            yield from ((answer.id, w) for w, score in answer.suggestions if score >= min_score)
    if blind := sum(not answer.informed for answer in answers):
        warn(f"{blind:,} of the items had nothing that the model knows, so they get no tags.")


def _reviewed(path: str | os.PathLike[str], items: Collection) -> Iterator[tuple[str, str]]:
    table = open_table(path, hints=Hints(columns=("id", "word")))
    if not (table.has("id") and table.has("word")):
        raise InputError(
            f"{table.source} needs the columns 'id' and 'word', and has {listed(table.header)}. "
            "Edit a table that `annotate -o` wrote, and keep its header."
        )
    ids, blind = set(items.ids), 0
    informed = table.texts("informed") if table.has("informed") else [None] * len(table)
    for row, (cell, word) in enumerate(zip(table.texts("id"), table.texts("word"), strict=True)):
        id = cell if cell in ids else _GUARD.sub("", cell or "")
        if id not in ids and (id or word):
            raise InputError(
                f"{table.place(row)}: {id!r:.200} is no item of {items.source}."
                f"{did_you_mean(id, items.ids[:20_000])} Correct the id, or give the SOURCE that "
                "was annotated."
            )
        if word and (informed[row] or "").lower() in _FALSE:
            blind += 1
        elif word:
            yield id, _GUARD.sub("", word)
    if blind:
        warn(
            f"{table.source}: leaving out {blind:,} of the rows, which are the prior's guesses. "
            "To keep one, empty its cell in the column 'informed'."
        )
