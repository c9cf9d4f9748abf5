"""Whatever an estimator is handed in Python, as a checked collection."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from topicgrove.data.bitext import Bitext
from topicgrove.data.collection import Collection
from topicgrove.data.modes import Mode, TokenMode, VectorMode, numbered_words
from topicgrove.data.packed import PackedTexts
from topicgrove.errors import InputError
from topicgrove.numerics.blocks import dense_blocks
from topicgrove.readers.matrices import checked_counts
from topicgrove.readers.source import read
from topicgrove.readers.tables.frames import column_cells, is_frame
from topicgrove.readers.vectors import as_matrix, vector_mode
from topicgrove.readers.words.texts import Text, kept_texts, read_texts, ready_words

_WANTED = (
    "Give a collection from `topicgrove.read`, a data frame, a list of texts, a list of lists of "
    "words, a count matrix, or a dict with one of the last three for each mode."
)


def as_collection(X: Any, like: Collection | None = None) -> Collection:
    """A collection whose counts are safe for a kernel. It may share arrays with `X`, unchanged.

    A lone count matrix is the mode "words", and its words are the columns' numbers. Texts and
    lists of words are the mode "text". In a dict, a dense array with fractions or negative numbers
    is a mode of vectors.

    `like` is a model's fitted items, as in `read`: a data frame is read as those were, and
    lone texts, counts or vectors take the name of their only such mode.
    """
    if isinstance(X, Collection):
        return _checked(X)
    if isinstance(X, Bitext):
        raise InputError("X is bitext, which this model cannot read. Give it to HMBiTAM or BiTAM.")
    if is_frame(X) and not _holds_numbers(X):
        return read(X, like=like)
    earlier = Collection((), {}) if like is None else like
    modes: dict[str, Mode] = {}
    if isinstance(X, Mapping) and not issparse(X):  # SciPy's DOK format is a dict too.
        if not X or not all(isinstance(name, str) for name in X):
            raise InputError(f"X must name each mode with a string. {_WANTED}")
        for name, value in X.items():
            label = f"X[{name!r}]"
            if name in earlier.vector_modes or (name not in earlier.modes and _is_real(value)):
                modes[name] = _vector_mode(value, label)
            else:
                modes[name] = _mode(value, label, name, earlier)
    elif (lone := _lone_vector_mode(earlier)) and _dense_numbers(X) is not None:
        modes[lone] = _vector_mode(X, "X")
    else:
        mode = _mode(X, "X", _lone_name("text", earlier), earlier)
        modes = {_lone_name(mode.kind, earlier): mode}
    lengths = {name: len(mode) for name, mode in modes.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(
            f"The modes of X have different numbers of rows: {lengths}. Give each a row for every "
            "item, with an empty row where an item lacks the mode."
        )
    ids = tuple(map(str, range(max(lengths.values()))))
    return Collection(ids=ids, modes=modes, source="X", **kept_texts(modes.values()))


def _mode(value: Any, name: str, text_name: str, earlier: Collection) -> TokenMode:
    """`name` is what messages call the value, and `text_name` is its mode if it is text."""
    if isinstance(value, str | bytes | os.PathLike):
        raise InputError(
            f"{name} is the single value {value!r:.60}. Read a file with `topicgrove.read(path)`, "
            "or put one text in a list."
        )
    if is_frame(value):
        return _count_mode(value.to_numpy(), name, tuple(map(str, value.columns)))
    if hasattr(value, "to_list") and hasattr(value, "to_frame"):  # A column of a data frame.
        value = column_cells(value)
    if issparse(value) or _is_matrix(value):
        return _count_mode(value, name)
    if not isinstance(value, Iterable) or isinstance(value, Mapping | set | frozenset):
        raise InputError(f"{name} is of the type {type(value).__name__}. {_WANTED}")
    rows = list(value)
    if not rows:
        raise InputError(f"{name} has no items. {_WANTED}")
    if not any(map(_is_wordy, rows)) and any(map(_is_numeric, rows)):
        return _count_mode(rows, name)
    pretokenized = earlier.options.vocabulary.pretokenized
    texts = [_text(row, f"{name}[{i}]", pretokenized) for i, row in enumerate(rows)]
    return read_texts(texts, text_name, "X", earlier, lambda row: f"{name}[{row}]")


def _vector_mode(value: Any, name: str) -> VectorMode:
    return vector_mode(as_matrix(value, name), lambda row: f"{name}, row {row}")


def _dense_numbers(value: Any) -> np.ndarray | None:
    """Return the value as a dense array of real numbers, if it is one."""
    is_rows = isinstance(value, list | tuple) and not any(map(_is_wordy, value))
    if not (is_rows or hasattr(value, "__array__")):
        return None
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array if array.dtype.kind in "biuf" and array.size else None


def _is_real(value: Any) -> bool:
    """Return whether this is a dense array of floats that cannot be counts."""
    array = _dense_numbers(value)
    if array is None or array.dtype.kind != "f":
        return False
    parts = dense_blocks(np.atleast_1d(array))
    return any(((part < 0) | (part > np.floor(part))).any() for part in parts)


def _lone_vector_mode(earlier: Collection) -> str | None:
    """Return the mode that a lone dense array belongs to, where that is a mode of vectors."""
    names = [name for name, mode in earlier.modes.items() if mode.kind in ("counts", "vectors")]
    return names[0] if len(names) == 1 and names[0] in earlier.vector_modes else None


def _count_mode(matrix: Any, name: str, words: tuple[str, ...] | None = None) -> TokenMode:
    counts = checked_counts(matrix, name)
    for length, unit in zip(counts.shape, ("sample", "feature"), strict=True):
        if not length:  # In scikit-learn's words.
            raise InputError(
                f"{name} has 0 {unit}(s) (shape={counts.shape}) while a minimum of 1 is required."
            )
    if words and len(set(words)) < len(words):
        raise InputError(f"{name} has two columns with one name. Rename one.")
    return TokenMode(counts, words or numbered_words(counts.shape[1]), "counts")


def _text(item: Any, name: str, pretokenized: bool) -> Text:
    if item is None or (isinstance(item, float) and np.isnan(item)):
        return None
    if isinstance(item, str):
        return ready_words(item) if pretokenized else item
    if _is_list(item) and all(isinstance(word, str) for word in item):
        return ready_words(list(item))
    raise InputError(f"{name} is {item!r:.60}. Give each item as a text or a list of words.")


def _lone_name(kind: str, earlier: Collection) -> str:
    alike = [name for name, other in earlier.modes.items() if other.kind == kind]
    return alike[0] if len(alike) == 1 else "words" if kind == "counts" else "text"


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or np.ndim(value) > 0


def _is_wordy(item: Any) -> bool:
    return isinstance(item, str) or (_is_list(item) and any(isinstance(x, str) for x in item))


def _is_numeric(item: Any) -> bool:
    """Return whether an item without words holds anything at all."""
    return len(item) > 0 if _is_list(item) else item is not None and item == item


def _is_matrix(value: Any) -> bool:
    return hasattr(value, "__array__") and np.asarray(value).dtype.kind not in "OUT"


def _holds_numbers(frame: Any) -> bool:
    """Return whether a data frame is a table of counts, with a column for each word."""
    return all(
        dtype.kind in "biuf" if hasattr(dtype, "kind") else dtype.is_numeric()
        for dtype in frame.dtypes
    )


def _checked(collection: Collection) -> Collection:
    """A collection may have been built or changed by hand."""
    name, n_items = collection.source, len(collection)
    if not n_items:
        raise InputError(f"There are no items in {name}. Give at least one.")
    if not (
        isinstance(collection.ids, PackedTexts)
        or all(isinstance(item, str) for item in collection.ids)
    ):
        raise InputError(f"The ids of {name} must be strings.")
    for field in ("pictures", "labels", "times", "snippets"):
        values = getattr(collection, field)
        if values is not None and not (
            len(values) == n_items
            and (
                isinstance(values, PackedTexts)
                or all(isinstance(value, str | None) for value in values)
            )
        ):
            raise InputError(f"The {field} of {name} must be a string or None for each item.")
    if any(
        len(each) != n_items
        for each in (collection.locations, collection.stamps, collection.texts)
        if each is not None
    ):
        # They are other items'.
        collection = replace(collection, locations=None, stamps=None, texts=None)
    modes: dict[str, Mode] = {}
    for key, mode in collection.modes.items():
        if isinstance(mode, VectorMode):
            parts = mode.vectors
            if mode.regions > 1:
                parts = np.reshape(parts, (len(parts), mode.regions, -1))
            checked = _vector_mode(parts, f"the mode {key!r} of {name}")
            if len(checked) != n_items:
                raise InputError(
                    f"The mode {key!r} of {name} has {len(checked):,} vectors. It needs one for "
                    f"each of the {n_items:,} items."
                )
            modes[key] = replace(mode, vectors=checked.vectors, regions=checked.regions)
            continue
        counts = checked_counts(mode.counts, f"the mode {key!r} of {name}")
        if counts.shape != (n_items, len(set(mode.vocabulary))) or (
            counts.shape[1] != len(mode.vocabulary)
        ):
            raise InputError(
                f"The mode {key!r} of {name} has the shape {counts.shape}. It needs a row for each "
                f"of the {n_items:,} items, and a column for each word, with no word repeated."
            )
        modes[key] = replace(mode, counts=counts)
    return replace(collection, modes=modes)
