"""Find the items that have a word in any of their own tags, or in the name of their folder."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from topicgrove.data.collection import Collection
from topicgrove.data.folders import item_folders
from topicgrove.data.modes import TokenMode
from topicgrove.data.own_tags import all_tags
from topicgrove.features.queries import lemma, query_words
from topicgrove.features.stop_words import stop_list
from topicgrove.readers.words.tokenizer import normalise, tokenize


class LiteralIndex:
    """An inverted index of tags, folders' names and their single words, by lemma.

    A tag is not found by one of its words if that word is itself a tag, since a teddy bear is no
    answer to "bear" where photos are tagged so.
    """

    def __init__(self, items: Collection) -> None:
        self._options = items.options
        stop_words = stop_list(None, "en", is_prose=True)
        rows: dict[str, list[NDArray[np.integer]]] = defaultdict(list)
        for mode in all_tags(items).values():
            counts, tags = mode.counts.tocsc(), set(mode.vocabulary)
            having = np.split(counts.indices, counts.indptr[1:-1])
            for tag, found in zip(mode.vocabulary, having, strict=True):
                for word in {tag, *set(tokenize(tag)) - tags - stop_words} if len(found) else ():
                    rows[word].append(found)
        by_folder = defaultdict(list)
        for row, folders in enumerate(item_folders(items)):
            for folder in folders:
                by_folder[folder].append(row)
        for folder, inside in by_folder.items():
            for word in {normalise(folder), *set(tokenize(folder)) - stop_words}:
                rows[word].append(np.array(inside))
        self._words = TokenMode(csr_array((0, len(rows)), dtype=np.int32), tuple(rows), "tags")
        self._rows: dict[str, list[NDArray[np.integer]]] = defaultdict(list)
        for word, parts in rows.items():
            self._rows[lemma(word)] += parts

    def match(self, query: str) -> tuple[list[str], list[str]]:
        """Return the query's words that some item has, and those that none has."""
        return query_words(query, "tags", self._words, self._options)

    def rows(self, word: str) -> NDArray[np.integer]:
        """Return the items that have the word, or another form of it."""
        return np.concatenate([np.empty(0, np.intp), *self._rows.get(lemma(word), ())])
