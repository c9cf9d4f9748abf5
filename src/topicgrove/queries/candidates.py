"""Choose the words that `annotate` may suggest: fitted words, a user's own, or the concepts."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode
from topicgrove.data.own_tags import all_tags
from topicgrove.data.text import listed
from topicgrove.errors import InputError, did_you_mean, warn
from topicgrove.features.concepts.vocabulary import load_concepts
from topicgrove.features.concepts.zero_shot import ZeroShot, find_siglip2, find_zero_shot
from topicgrove.features.queries import query_words
from topicgrove.queries.predictor import Predictor
from topicgrove.readers.files.lines import text_lines
from topicgrove.readers.files.paths import expanded
from topicgrove.readers.options import names_word_list
from topicgrove.readers.words.tags import tag_of
from topicgrove.storage.inputs import protect

Names = Iterable[str] | str

CONCEPTS = "concepts"  # What --mode calls them.
MAX_CANDIDATES = 10_000


@dataclass(frozen=True)
class Candidates:
    """The words that may be suggested, by where their scores come from."""

    mode: str | None
    learned: Mapping[str, int] = field(default_factory=dict)  # With their columns in the mode.
    unseen: Sequence[str] = ()  # A user's words that the mode lacks.
    concepts: Mapping[str, int] = field(default_factory=dict)  # With their positions.
    scorer: ZeroShot | None = None  # For the last two.
    barred: Mapping[int, NDArray[np.bool_]] = field(default_factory=dict)
    """Columns of the mode, each with the items that it may not be suggested for."""

    @property
    def words(self) -> list[str]:
        return [*self.learned, *self.unseen, *self.concepts]

    def filtered(self, fitted: Collection, only: Names | None, skip: Names | None) -> Self:
        """Apply --only-tags and --skip-tags. A string is a list with commas."""
        if only is None and skip is None:
            return self
        name, words, concepts = self.mode or CONCEPTS, dict.fromkeys(self.words), load_concepts()
        kind = "tags" if self.mode is None else fitted.token_modes[self.mode].kind
        tokens = TokenMode(csr_array((0, len(words)), dtype=np.int32), tuple(words), kind)

        def find(option: str, entries: Names) -> set[str]:
            found = set()
            for entry in map(str, entries.split(",") if isinstance(entries, str) else entries):
                known, unknown = query_words(entry, name, tokens, fitted.options)
                if entry in words or (len(known) == 1 and not unknown):
                    found.add(entry if entry in words else known[0])
                elif (concept := concepts.find(entry)) in self.concepts.values():
                    found.add(concepts.names[concept or 0])
                elif entry := entry.strip():
                    near = did_you_mean(entry.lower(), words)
                    warn(f"{option} has {entry!r}, which is no word of the mode {name!r}.{near}")
            return found

        allowed = set(words) if only is None else find("--only-tags", only)
        if not (allowed := allowed - find("--skip-tags", () if skip is None else skip)):
            raise InputError(
                f"--only-tags and --skip-tags leave no word of {name!r}. Allow at least one."
            )
        return replace(
            self,
            learned={word: at for word, at in self.learned.items() if word in allowed},
            unseen=[word for word in self.unseen if word in allowed],
            concepts={word: at for word, at in self.concepts.items() if word in allowed},
        )


def usual_candidates(predictor: Predictor, mode: str | None, is_asked: bool) -> Candidates:
    """Return the words of a mode or, with None, the concepts.

    Unless the mode was asked for, the concepts join its words while those have too few examples.
    """
    fitted, siglip2 = predictor.fitted, find_siglip2(predictor.fitted)
    words = () if mode is None else fitted.token_modes[mode].vocabulary
    headings = fitted.headings if mode in all_tags(fitted) else ()
    learned = {word: column for column, word in enumerate(words) if word not in headings}
    if mode is not None and (is_asked or not siglip2 or not predictor.lacks_examples(mode)):
        return Candidates(mode, learned)
    concepts = load_concepts()
    tagged = set(map(concepts.find, words))
    others = {name: at for at, name in enumerate(concepts.names) if at not in tagged}
    return Candidates(mode, learned, concepts=others, scorer=siglip2)


def given_candidates(
    fitted: Collection, mode: str | None, given: Names | os.PathLike[str]
) -> Candidates:
    """Return a user's own words, as they were typed."""
    vocabulary = () if mode is None else fitted.token_modes[mode].vocabulary
    columns = {tag_of(word.replace("_", " ")): column for column, word in enumerate(vocabulary)}
    words = _read_words(given)
    learned = {word: columns[key] for key, word in words.items() if key in columns}
    unseen = [word for word in words.values() if word not in learned]
    scorer = find_zero_shot(fitted) if unseen else None
    if unseen and scorer is None:
        problem = (
            f"--candidates has {listed(unseen, 5)}, which the model has not learned. To score any "
            "word, fit pictures with --features siglip2."
        )
        if not learned:
            raise InputError(problem)
        warn(f"{problem} The other words are scored.")
        unseen = []
    return Candidates(mode, learned, unseen, scorer=scorer)


def _read_words(given: Names | os.PathLike[str]) -> dict[str, str]:
    """Return the words of a list or a file by their plain forms, each in its first spelling."""
    if isinstance(given, str | os.PathLike) and names_word_list(given):
        protect([given])
        lines = text_lines(expanded(given))
        entries: Iterable[str] = (entry for line in lines for entry in re.split("[,;\t]", line))
    elif isinstance(given, Iterable):
        entries = map(str, given.split(",") if isinstance(given, str) else given)
    else:
        raise InputError(f"`candidates` is {given!r:.60}. Give a list of words, or a file.")
    words: dict[str, str] = {}
    for entry in entries:
        word = " ".join(entry.strip().strip('"').split())
        if key := tag_of(word.replace("_", " ")):
            words.setdefault(key, word)
        if len(words) > MAX_CANDIDATES:
            raise InputError(f"--candidates has over {MAX_CANDIDATES:,} words. Give fewer.")
    if not words:
        raise InputError(
            f"--candidates {given!s:.200} has no words. Give them with commas between, or in a "
            "file with one on each line."
        )
    return words
