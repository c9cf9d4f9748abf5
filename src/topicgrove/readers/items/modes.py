"""The modes that a table's own columns make: tags, texts, their languages, and vectors."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from topicgrove.data.collection import Collection
from topicgrove.data.modes import TokenMode, VectorMode
from topicgrove.data.text import listed
from topicgrove.errors import InputError, warn
from topicgrove.readers.items.roles import Roles
from topicgrove.readers.items.rows import Groups, pick
from topicgrove.readers.items.vector_columns import entries, stack_vectors
from topicgrove.readers.matrices import count_tokens
from topicgrove.readers.table import Cell, Table
from topicgrove.readers.vectors import check_width
from topicgrove.readers.words.tags import tag_of, united, written_tags
from topicgrove.readers.words.texts import Text, ready_words
from topicgrove.readers.words.tokenizer import normalise

MAX_LANGUAGES = 200
UNDETERMINED = "und"  # ISO 639's code, for a row whose language is not given.


def count_tags(
    cells: Sequence[Cell],
    separator: str,
    groups: Groups,
    written: Counter[str],
    place: Callable[[int], str],
) -> TokenMode:
    """Count each item's tags into a mode, and each spelling into `written`."""
    written.update(chain.from_iterable(written_tags(cell, separator) for cell in cells))
    plain = {text: tag_of(text) for text in written}.__getitem__
    tags = (list(filter(None, map(plain, written_tags(cell, separator)))) for cell in cells)
    return count_tokens(groups.join(list(tags), united) if groups.several else tags, "tags", place)


def texts_by_mode(
    table: Table,
    rows: Sequence[int],
    roles: Roles,
    pretokenized: bool,
    earlier: Collection | None,
) -> dict[str, Sequence[Text]]:
    """Return the texts of these rows, by mode."""
    texts: dict[str, Sequence[Text]] = {}
    for mode, name in roles.text.items():
        chosen = pick(table.cells(name), rows)
        texts[mode] = list(map(ready_words, chosen)) if pretokenized else chosen
    if roles.language and texts and (earlier is None or earlier.options.columns.language):
        languages = [_language(value) for value in pick(table.texts(roles.language), rows)]
        place = f"{table.source}, column {roles.language!r}"
        return _by_language(texts, languages, place, earlier)
    return texts


def vector_modes(
    table: Table, rows: Sequence[int], roles: Roles, groups: Groups, earlier: Collection | None
) -> dict[str, VectorMode]:
    """Read the columns of vectors. An item of several rows has the first vector among them."""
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


def _by_language(
    columns: dict[str, Sequence[Text]], languages: list[str], place: str, earlier: Collection | None
) -> dict[str, Sequence[Text]]:
    """A mode is named after its language or, among several columns of text, `column_language`."""
    if len(distinct := sorted(set(languages))) > MAX_LANGUAGES:
        raise InputError(
            f"{place}: there are {len(distinct):,} languages ({listed(distinct, 3)}), and the "
            f"limit is {MAX_LANGUAGES}. Give --language a column of codes such as en and de."
        )
    several = len(columns if earlier is None else earlier.options.columns.text or ()) > 1
    modes: dict[str, Sequence[Text]] = {}
    for column, texts in columns.items():
        for language in distinct:
            pairs = zip(texts, languages, strict=True)
            own = [text if its == language else None for text, its in pairs]
            if any(own):
                modes[f"{column}_{language}" if several else language] = own
    if earlier is not None and (new := [name for name in modes if name not in earlier.modes]):
        warn(
            f"{place}: the model has no mode for {listed(new)}, so that text is left out. "
            f"Its modes are {listed(list(earlier.modes))}."
        )
        return {name: texts for name, texts in modes.items() if name not in new}
    return modes


def _language(cell: str | None) -> str:
    """Return one spelling for `EN`, `en.` and `ｅｎ`, and one for `pt_BR` and `pt-BR`."""
    plain = normalise(unicodedata.normalize("NFKC", cell or ""))
    return plain.strip(" .,;").replace("_", "-") or UNDETERMINED
