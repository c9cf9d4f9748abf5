"""Kernels that number a corpus's pairs of words, and look them up. Each works through one source
word or class at a time with a dense row, so nothing is hashed."""

import numpy as np

from topicgrove.models.alignment.state import COLUMNS, Corpus, Rows
from topicgrove.numerics.arrays import Floats, Ints, Longs
from topicgrove.numerics.jit import jit


@jit
def list_members(keys: Ints, members: Rows, filled: Longs) -> None:
    """List the positions of each key. `filled` starts as the rows' starts."""
    for at in range(len(keys)):
        members.entries[filled[keys[at]]] = at
        filled[keys[at]] += 1


@jit
def number_pairs(
    corpus: Corpus, uses: Rows, sentence_of: Ints, first: int, last: int, pairs: Rows, latest: Ints
) -> None:
    """Number the pairs of these source words, whose tokens `uses` lists. `latest` starts at −1 for
    all words."""
    count = pairs.starts[first]
    for word in range(first, last):
        begin = count
        for use in range(uses.starts[word], uses.starts[word + 1]):
            token = uses.entries[use]
            sentence = sentence_of[token]
            start = corpus.target_starts[sentence]
            length = corpus.target_starts[sentence + 1] - start
            cell = corpus.cell_starts[sentence] + (token - corpus.source_starts[sentence]) * length
            for j in range(length):
                other = np.uint32(corpus.target[np.uint64(start + j)])
                if latest[other] < begin:
                    latest[other], pairs.entries[count] = count, other
                    count += 1
                corpus.cells[np.uint64(cell + j)] = latest[other]
        pairs.starts[word + 1] = count


@jit
def look_up(
    known: Rows, values: Floats, pairs: Rows, classes: Ints, members: Rows, twins: Ints,
    bonus: float, row: Floats, table: Floats, column: int,
) -> None:  # fmt: skip
    """Give each pair the sum of the known pairs' values in its two classes.

    `members` lists the words of each source class, and `twins` gives the target class that is
    spelled like it, or −1. That pair gains the bonus. `row` starts and ends as zeros.
    """
    for group in range(len(twins)):
        words = members.entries[members.starts[group] : members.starts[group + 1]]
        for word in words:
            for at in range(known.starts[word], known.starts[word + 1]):
                row[classes[known.entries[at]]] += values[at]
        if twins[group] >= 0:
            row[twins[group]] += bonus
        for word in words:
            for at in range(np.uint64(pairs.starts[word]), np.uint64(pairs.starts[word + 1])):
                value = row[np.uint32(classes[np.uint32(pairs.entries[at])])]
                table[at * np.uint64(COLUMNS) + np.uint64(column)] = value
        for word in words:
            for at in range(known.starts[word], known.starts[word + 1]):
                row[classes[known.entries[at]]] = 0
        if twins[group] >= 0:
            row[twins[group]] = 0
