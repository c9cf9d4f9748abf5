"""Find the items that have a word in any of their own tags, or in the name of their folder."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection, item_folders
from topicgrove.data.modes import TokenMode
from topicgrove.data.own_tags import all_tags
from topicgrove.features.queries import query_words
from topicgrove.features.stop_words import stop_list
from topicgrove.readers.words.tokenizer import normalise, tokenize

Rows = NDArray[np.integer]


class LiteralIndex:
    """An inverted index of the items' tags and folders, by whole names and by their words."""

    def __init__(self, items: Collection) -> None:
        self._options = items.options
        self._whole: dict[str, list[Rows]] = defaultdict(list)
        self._parts: dict[str, list[Rows]] = defaultdict(list)
        stop_words, tags = stop_list(None, "en", is_prose=True), list(_tags(items))
        for tag, rows in tags:
            self._whole[tag].append(rows)
        # A teddy bear is no answer to "bear" where other photos are tagged so.
        barred = stop_words.union(self._whole)
        for tag, rows in tags:
            for word in () if tag.isalpha() else set(tokenize(tag)) - barred:
                self._parts[word].append(rows)
        for folder, rows in _folders(items):
            words = tokenize(folder)
            undated = " ".join(word for word in words if not word.isdecimal())
            for name in {normalise(folder), undated} - {""}:
                self._whole[name].append(rows)
            for word in set(words) - stop_words:
                self._parts[word].append(rows)
        known = tuple({**self._whole, **self._parts})
        self._words = TokenMode(csr_array((0, len(known)), dtype=np.int32), known, "tags")

    def match(self, query: str) -> tuple[list[str], list[str]]:
        """Return the query's words as the items spell them, and those that no item has."""
        return query_words(query, "tags", self._words, self._options)

    def whole(self, word: str) -> list[Rows]:
        """Return the items that have this tag, or lie in a folder of this name but for a date."""
        return self._whole.get(word, [])

    def partial(self, word: str) -> list[Rows]:
        """Return the items that have this word within a tag or the name of a folder."""
        return self._parts.get(word, [])


def _tags(items: Collection) -> Iterator[tuple[str, Rows]]:
    for mode in all_tags(items).values():
        counts = mode.counts.tocsc()
        for at in np.flatnonzero(np.diff(counts.indptr)):
            yield mode.vocabulary[at], counts.indices[counts.indptr[at] : counts.indptr[at + 1]]


def _folders(items: Collection) -> Iterator[tuple[str, Rows]]:
    inside = defaultdict(list)
    for row, folders in enumerate(item_folders(items)):
        for folder in folders:
            inside[folder].append(row)
    return ((folder, np.array(rows)) for folder, rows in inside.items())
