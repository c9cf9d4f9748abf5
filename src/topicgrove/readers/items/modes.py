"""The modes that a table's own columns make: tags, texts and vectors."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode, VectorMode
from topicgrove.data.options import ReadOptions
from topicgrove.errors import warn
from topicgrove.readers.items.languages import split_by_language
from topicgrove.readers.items.merging import (
    Groups,
    pick,
)
from topicgrove.readers.items.roles import Roles
from topicgrove.readers.items.vector_columns import entries, stack_vectors
from topicgrove.readers.table import Cell, Table
from topicgrove.readers.vectors import check_width
from topicgrove.readers.words.counting import count_tokens
from topicgrove.readers.words.tags import (
    tag_of,
    united,
    written_tags,
)
from topicgrove.readers.words.texts import Text, ready_words


def count_tags(
    cells: Sequence[Cell],
    separator: str,
    groups: Groups,
    written: Counter[str],
    place: Callable[[int], str],
) -> TokenMode:
    """Also counts each spelling into `written`."""
    written.update(chain.from_iterable(written_tags(cell, separator) for cell in cells))
    plain = {text: tag_of(text) for text in written}.__getitem__
    tags = (list(filter(None, map(plain, written_tags(cell, separator)))) for cell in cells)
    return count_tokens(groups.join(list(tags), united) if groups.several else tags, "tags", place)


def texts_by_mode(
    table: Table,
    rows: Sequence[int],
    roles: Roles,
    options: ReadOptions,
    earlier: Collection | None,
) -> dict[str, Sequence[Text]]:
    """For each mode of text, an entry for each of these rows."""
    texts: dict[str, Sequence[Text]] = {}
    for mode, name in roles.text.items():
        chosen = pick(table.cells(name), rows)
        texts[mode] = list(map(ready_words, chosen)) if options.pretokenized else chosen
    if roles.language and texts and (earlier is None or earlier.options.language):
        languages = pick(table.texts(roles.language), rows)
        place = f"{table.source}, column {roles.language!r}"
        return split_by_language(texts, languages, place, earlier)
    return texts


def vector_modes(
    table: Table, rows: Sequence[int], roles: Roles, groups: Groups, earlier: Collection | None
) -> dict[str, VectorMode]:
    """An item of several rows has the first vector among them."""
    known = {} if earlier is None else {name.casefold(): name for name in earlier.vector_modes}
    modes = {}
    for title, at in roles.vectors.items():
        label = f"{table.source}, column {title!r}"
        if earlier is not None and title.casefold() not in known:
            warn(f"{label} is left out: the model has no mode of vectors of that name.")
            continue
        name = known.get(title.casefold(), title)
        modes[name] = mode = _vector_mode(table, at, rows, groups)
        if earlier is not None:
            fitted = earlier.vector_modes[name]
            check_width(mode, fitted.vectors.shape[1], fitted.encoder, label)
    return modes


def _vector_mode(table: Table, at: int, rows: Sequence[int], groups: Groups) -> VectorMode:
    cells = table.values(at)
    cure = f"Write each vector of the column {table.header[at]!r} in full, or delete the column."
    vectors = stack_vectors(table, range(len(table)), lambda row: entries(cells[row]), cure)
    present = VectorMode(vectors).present
    chosen = groups.join(rows, lambda own: max(own, key=present.__getitem__))
    return VectorMode(vectors[np.asarray(chosen, np.intp)])
