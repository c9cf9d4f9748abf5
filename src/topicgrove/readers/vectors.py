"""Check a user's vectors, whether they come as an array or as a .npy file."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from scipy.sparse import issparse

from topicgrove.data.modes import VectorMode
from topicgrove.errors import InputError
from topicgrove.numerics.arrays import are_finite
from topicgrove.numerics.blocks import dense_blocks
from topicgrove.numerics.scratch import Spool, is_large
from topicgrove.numerics.stored import note_copy
from topicgrove.storage.inputs import record

MAX_VECTOR_WIDTH = 16_384  # Of one region.
MAX_REGIONS = 256

_SAVE = "Save one array of numbers, items × width: `numpy.save(path, numpy.stack(vectors))`."


def open_npy(path: Path) -> np.ndarray:
    """Mapped, so that a header cannot claim more memory than the file has. Nothing is unpickled."""
    try:
        with record(path).open("rb") as file:
            if file.read(len(npy.MAGIC_PREFIX)) != npy.MAGIC_PREFIX:
                raise InputError(f"{path} is not a .npy file, and pickles are not read. {_SAVE}")
        return npy.open_memmap(path, mode="r")
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError, EOFError) as error:
        if "Python objects" in str(error):
            raise InputError(f"{path} holds pickled objects, which are not read. {_SAVE}") from None
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from None


def as_matrix(value: Any, name: str) -> np.ndarray:
    """Real numbers, items × width or items × regions × width. The values are not looked at yet."""
    try:
        array: Any = value if issparse(value) else np.asarray(value)
        if array.dtype == object:  # Such as a data frame's column of arrays.
            array = np.array(array.tolist(), np.float64)
    except (ValueError, TypeError, OverflowError, RuntimeError) as error:
        raise InputError(
            f"{name} is no array of numbers with rows of one width ({error}). "
            "Give a row of NaN for an item that has no vector."
        ) from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} is of the type {array.dtype}. Give real numbers.")
    if array.ndim not in (2, 3) or not all(array.shape[1:]):
        raise InputError(
            f"{name} has the shape {array.shape}. Give items × width: one vector is one row. "
            "For the regions of pictures, give items × regions × width."
        )
    if array.ndim == 3 and array.shape[1] > MAX_REGIONS:
        raise InputError(
            f"{name} has {array.shape[1]:,} regions for each item, and the limit is {MAX_REGIONS}. "
            "Average neighbouring ones first."
        )
    if array.shape[-1] > MAX_VECTOR_WIDTH:
        raise InputError(
            f"{name} has vectors of width {array.shape[-1]:,}, and the limit is "
            f"{MAX_VECTOR_WIDTH:,}. Reduce them first, with PCA for instance."
        )
    return array.toarray() if issparse(array) else array


def vector_mode(matrix: np.ndarray, place: Callable[[int], str]) -> VectorMode:
    """Return the mode of what `as_matrix` gave."""
    return VectorMode(checked_vectors(matrix, place), regions=math.prod(matrix.shape[1:-1]))


def checked_vectors(matrix: np.ndarray, place: Callable[[int], str]) -> NDArray[np.float32]:
    """Return vectors as `VectorMode` holds them, with zeros for a row or region of NaN.

    An array that is in that form already is shared, so nothing may write to the result.
    """
    kinds = (np.float32, np.float16) if is_large(len(matrix)) else (np.float32,)
    is_plain = matrix.dtype in kinds and matrix.flags.c_contiguous and matrix.flags.aligned
    if is_plain and matrix.size and are_finite(matrix):
        return np.asarray(matrix).reshape(len(matrix), -1)
    if is_large(len(matrix)):
        return spooled_vectors([matrix], None, place)
    return _mended(matrix, place)


def spooled_vectors(
    matrices: Sequence[np.ndarray], rows: NDArray[np.integer] | None, place: Callable[[int], str]
) -> NDArray[np.float32]:
    """Check the matrices' vectors, or those of these rising `rows`, into a temporary file."""
    is_half = all(each.dtype == np.float16 for each in matrices)
    spool, first = Spool(np.float16 if is_half else np.float32, math.prod(matrices[0].shape[1:])), 0
    is_copy = True
    for block in chain.from_iterable(map(dense_blocks, matrices)):
        chosen, first = block, first + len(block)
        if rows is not None:
            chosen = block[rows[slice(*rows.searchsorted([first - len(block), first]))] - first]
        spool.add(_mended(chosen, lambda row: place(spool.length + row)))
        is_copy &= len(chosen) == len(block) and not np.isnan(block[..., 0]).any()
    vectors = spool.array()
    if is_copy:
        note_copy(vectors, matrices)
    return vectors


def _mended(matrix: np.ndarray, place: Callable[[int], str]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        vectors = np.array(matrix, np.float32, order="C")
    vectors[np.isnan(vectors).all(axis=-1)] = 0
    vectors = vectors.reshape(len(vectors), math.prod(vectors.shape[1:]))
    if not (finite := np.isfinite(vectors)).all():
        row, column = np.unravel_index(finite.argmin(), finite.shape)
        value = matrix[row].flat[column]
        raise InputError(
            f"{place(int(row))}: the vector holds {value:g} at position {column}. "
            "Give finite numbers within ±3e38, or a whole row of NaN where an item has no vector."
        )
    return vectors


def check_width(mode: VectorMode, width: int, encoder: str | None, label: str) -> None:
    if mode.vectors.shape[1] != width:
        raise InputError(
            f"{label}: the vectors have width {mode.vectors.shape[1]:,}, but the model was fitted "
            f"on width {width:,}. Give vectors from the same encoder as for the fit"
            + (f", which was {encoder}." if encoder else ".")
        )
