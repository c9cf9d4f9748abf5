"""Count tokens into a matrix, or check a user's. Kernels trust it: they have no bounds checks."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from topicgrove.data.modes import MAX_ITEM_TOKENS, TokenKind, TokenMode
from topicgrove.errors import InputError
from topicgrove.numerics.blocks import dense_blocks, row_sums

MAX_MODE_TOKENS = 2**31 - 1  # That are counted at once, and entries of one matrix.
MAX_WORDS = 10_000_000  # Columns of one matrix.
MAX_ITEMS = 100_000_000

_VECTORS = 'Embeddings go in a dict, as a dense array: {"embedding": vectors}.'


def checked_counts(matrix: Any, name: str, *, fractions: bool = False) -> sparse.csr_array:
    """Return the matrix as `TokenMode.counts` wants it. `name` is what messages call the matrix.

    Arrays that are in that form already are shared with `matrix`, so nothing may write to them.
    With `fractions`, a matrix that has any stays in floats, for the check before a fit to refuse.
    """
    if not sparse.issparse(matrix):
        matrix = _dense(matrix, name)
    if matrix.ndim != 2:
        raise InputError(
            f"{name} has the shape {matrix.shape}. Reshape your data to items × words: "
            "one item is one row."
        )
    if matrix.shape[0] > MAX_ITEMS or matrix.shape[1] > MAX_WORDS:
        raise InputError(
            f"{name} has the shape {matrix.shape}, and the limit is {MAX_ITEMS:,} items by "
            f"{MAX_WORDS:,} words. Drop rare words, or use fewer items."
        )
    if matrix.dtype.kind not in "biuf":
        kind = "Complex data" if matrix.dtype.kind == "c" else f"The type {matrix.dtype}"
        raise InputError(f"{kind} not supported: {name} must hold counts of words.")
    if (sound := _as_it_is(matrix)) is not None:
        _check_totals(row_sums(sound), name)
        return sound
    counts = _sparse(matrix, name)
    _check_values(counts, name, fractions)
    _check_totals(counts.sum(axis=1), name)
    counts.eliminate_zeros()
    if fractions and any((part % 1).any() for part in dense_blocks(counts.data)):
        return counts
    arrays = (counts.data, counts.indices, counts.indptr)
    plain = tuple(part.astype(np.int32, copy=False) for part in arrays)
    return sparse.csr_array(plain, shape=counts.shape)


def count_tokens(
    items: Iterable[Sequence[str]], kind: TokenKind, place: Callable[[int], str]
) -> TokenMode:
    """The vocabulary is sorted, so that the order of items and of tags leaves no trace in it."""
    numbers: defaultdict[str, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    tokens, ends = array("i"), array("i", [0])
    for row, words in enumerate(items):
        _check_lengths(len(words), len(tokens) + len(words), place, row)
        tokens.extend(map(numbers.__getitem__, words))
        ends.append(len(tokens))
    vocabulary = tuple(sorted(numbers))
    ranks = np.argsort([numbers[word] for word in vocabulary]).astype(np.int32)
    counts = sparse.csr_array(
        (np.ones(len(tokens), np.int32), ranks[np.asarray(tokens)], np.array(ends, np.int32)),
        shape=(len(ends) - 1, len(vocabulary)),
    )
    counts.sum_duplicates()
    return TokenMode(counts, vocabulary, kind)


def _check_lengths(in_item: float, in_all: float, place: Callable[[int], str], row: int) -> None:
    if in_item > MAX_ITEM_TOKENS:
        raise InputError(
            f"{place(row)}: the item has {in_item:,.0f} tokens in one mode, and the limit is "
            f"{MAX_ITEM_TOKENS:,}. Split it into several items."
        )
    if in_all > MAX_MODE_TOKENS:
        raise InputError(
            f"{place(row)}: the items have over {MAX_MODE_TOKENS:,} tokens in one mode, "
            "which is the limit. Use fewer items."
        )


def _as_it_is(matrix: Any) -> sparse.csr_array | None:
    """A CSR matrix of integers that needs no mending, in int32. Its own flags are not trusted."""
    if not sparse.issparse(matrix) or matrix.format != "csr":
        return None
    data, indices, indptr = arrays = (matrix.data, matrix.indices, matrix.indptr)
    if not (
        all(part.ndim == 1 and part.dtype.kind in "iu" for part in arrays)
        and len(indptr) == matrix.shape[0] + 1
        and 0 == indptr[0] < indptr[-1] == len(indices) == len(data) <= MAX_MODE_TOKENS
        and (indptr[1:] >= indptr[:-1]).all()
        and 0 <= int(indices.min()) <= int(indices.max()) < matrix.shape[1]
        and 1 <= int(data.min()) <= int(data.max()) <= MAX_ITEM_TOKENS
    ):
        return None
    plain = tuple(np.require(part, np.int32, ["C", "A", "E"]) for part in arrays)
    counts = sparse.csr_array(plain, shape=matrix.shape)
    return counts if counts.has_canonical_format else None


def _check_totals(lengths: np.ndarray, name: str) -> None:
    if len(lengths):
        longest = int(lengths.argmax())
        _check_lengths(lengths[longest], 0, lambda row: f"{name}, row {row}", longest)


def _dense(matrix: Any, name: str) -> np.ndarray:
    try:
        dense = np.asarray(matrix)
        return dense.astype(np.float64) if dense.dtype in (object, np.float16) else dense
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"{name} is no matrix of numbers with rows of equal length ({error}). Give counts as "
            "items × words, a list of texts, or a list of lists of words."
        ) from None


def _sparse(matrix: Any, name: str) -> sparse.csr_array:
    """Convert to sparse float64, where the sums of repeated entries cannot wrap round."""
    try:
        if getattr(matrix, "format", None) == "coo":
            # Building it anew checks its indices, and the conversion below is the copy.
            values = matrix.data.astype(np.float64, copy=False)
            matrix = sparse.coo_array((values, (matrix.row, matrix.col)), shape=matrix.shape)
        elif sparse.issparse(matrix):
            # SciPy's own check passes over this where the last pointer is 0, and then crashes.
            if hasattr(matrix, "indptr") and (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("its index pointers fall")
            matrix = matrix.copy()
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            matrix = matrix.astype(np.float64, copy=False)
        counts = sparse.csr_array(matrix, dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{name} is a damaged sparse matrix ({error}). Build it again.") from None
    counts.sum_duplicates()
    return counts


def _check_values(counts: sparse.csr_array, name: str, fractions: bool) -> None:
    values = counts.data
    for wrong, problem, cure in (
        (~np.isfinite(values), "NaN or infinity", "Put 0 where a word is absent."),
        (values < 0, "Negative values", f"Give how often each word occurs. {_VECTORS}"),
        (
            (values != np.rint(values)) & (not fractions),
            "Fractions",
            "Give raw counts, not tf-idf or shares: with scikit-learn, use CountVectorizer. "
            f"{_VECTORS}",
        ),
    ):
        if wrong.any():
            entry = int(wrong.argmax())
            row = np.searchsorted(counts.indptr, entry, side="right") - 1
            raise InputError(
                f"{problem} in data: {name} holds {values[entry]:g} in row {row}, "
                f"column {counts.indices[entry]}. {cure}"
            )
