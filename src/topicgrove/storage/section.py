"""Take values out of a loaded file, checking each, so that no kernel meets a bad index."""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from topicgrove.errors import InputError
from topicgrove.numerics.arrays import are_finite

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # Listing topics needs no SciPy.

Shape = Sequence[int | None]
_INT32_MAX = 2**31 - 1


class LazyArray(NamedTuple):
    """An array that is still in its file."""

    read: Callable[[], np.ndarray]


class Section:
    """One dict of a .grove file. Each failure is an InputError that names the file and the field.

    Bounds are inclusive, and None in a shape stands for any length.
    """

    def __init__(
        self, fields: Mapping[str, Any], file: str, prefix: str = "", version: int = 0
    ) -> None:
        self._fields, self._prefix = fields, prefix
        self.file, self.version = file, version  # Only a file's outermost section has its format.

    def require(self, condition: object, key: str, problem: str) -> None:
        """Refuse the file unless `condition` holds. `problem` reads on from the field's name."""
        if not condition:
            raise InputError(
                f"{self.file} is damaged: {self._prefix}{key} {problem}. "
                "Copy it again, or fit the model again."
            )

    def has(self, key: str) -> bool:
        """Whether the field is there and is not null."""
        return self._fields.get(key) is not None

    def value(self, key: str) -> Any:
        """Any JSON value, null too, that holds no array."""
        value = self._get(key)
        self.require(_is_json(value), key, "must not hold an array")
        return value

    def to_state(self) -> dict[str, Any]:
        """The fields as they are, unchecked, to be written to another file."""
        return dict(self._fields)

    def section(self, key: str) -> "Section":
        value = self._get(key)
        self.require(isinstance(value, dict), key, "must be an object")
        return Section(value, self.file, f"{self._prefix}{key}.")

    def sections(self, key: str) -> list["Section"]:
        entries = self._list(key, (dict,), "objects", None)
        prefix = f"{self._prefix}{key}"
        return [Section(entry, self.file, f"{prefix}[{i}].") for i, entry in enumerate(entries)]

    def text(self, key: str, choices: Collection[str] | None = None) -> str:
        value = self._get(key)
        self.require(isinstance(value, str), key, "must be a string")
        if choices is not None:
            self.require(value in choices, key, f"is {value!r:.60}, not one of {list(choices)}")
        return value

    def texts(self, key: str, length: int | None = None) -> tuple[str, ...]:
        return tuple(self._list(key, (str,), "strings", length))

    def optional_texts(self, key: str, length: int | None = None) -> tuple[str | None, ...]:
        return tuple(self._list(key, (str, type(None)), "strings and nulls", length))

    def pairs(self, key: str, second: type) -> list[tuple[str, Any]]:
        """A list of pairs, each of a string and a value of this type."""
        pairs = self._list(key, (list,), "pairs", None)
        sound = all(list(map(type, pair)) == [str, second] for pair in pairs)
        self.require(sound, key, f"must be a list of pairs of a string and a {second.__name__}")
        return list(map(tuple, pairs))

    def flag(self, key: str) -> bool:
        value = self._get(key)
        self.require(isinstance(value, bool), key, "must be true or false")
        return value

    def integer(self, key: str, low: int | None = None, high: int | None = None) -> int:
        value = self._get(key)
        self.require(type(value) is int, key, "must be a whole number")
        self._within(key, value, value, low, high)
        return value

    def number(self, key: str, low: float | None = None, high: float | None = None) -> float:
        value = self._get(key)
        finite = type(value) in (int, float) and abs(value) <= sys.float_info.max
        self.require(finite, key, "must be a finite number")
        self._within(key, value, value, low, high)
        return float(value)

    def array(
        self,
        key: str,
        dtype: DTypeLike,
        shape: Shape,
        low: float | None = None,
        high: float | None = None,
    ) -> NDArray[Any]:
        """A finite, C-contiguous, writable array that was saved with exactly this dtype."""
        value, wanted = self._get(key), np.dtype(dtype)
        self.require(isinstance(value, np.ndarray), key, "must be an array")
        self.require(value.dtype.newbyteorder("=") == wanted, key, f"must hold {wanted}")
        fits = value.ndim == len(shape) and all(
            length in (None, actual) for length, actual in zip(shape, value.shape, strict=True)
        )
        self.require(fits, key, f"has the shape {value.shape}, not {tuple(shape)}")
        if value.size:
            least, most = value.min().item(), value.max().item()
            self.require(np.isfinite([float(least), float(most)]).all(), key, "must be finite")
            self._within(key, least, most, low, high)
        return np.require(value, wanted, ["C_CONTIGUOUS", "WRITEABLE", "ALIGNED"])

    def floats(self, key: str, shape: Shape, keeps_halves: bool = False) -> NDArray[np.float32]:
        """An array that was saved as float32 or, to take less room, as float16."""
        value = self._get(key)
        if getattr(value, "itemsize", None) == 2 and value.dtype.kind == "f":
            if keeps_halves:
                bits = Section({key: value.view(np.uint16)}, self.file, self._prefix)
                self.require(are_finite(value), key, "must be finite")
                return bits.array(key, np.uint16, shape).view(np.float16)
            value = value.astype(np.float32)  # NumPy is slow to compare halves.
        return Section({key: value}, self.file, self._prefix).array(key, np.float32, shape)

    def counts(self, key: str, shape: Shape, dtype: DTypeLike = np.int32) -> "csr_array":
        """What `counts_state` saved: int32 indices in order, and positive entries."""
        from scipy.sparse import csr_array

        part = self.section(key)
        rows, columns = part.integer("rows", 0, _INT32_MAX), part.integer("columns", 0, _INT32_MAX)
        fits = shape[0] in (None, rows) and shape[1] in (None, columns)
        self.require(fits, key, f"has the shape {(rows, columns)}, not {tuple(shape)}")
        data = part.array("data", dtype, (None,), low=1 if dtype is np.int32 else 0)
        indices = part.array("indices", np.int32, data.shape, 0, columns - 1)
        indptr = part.array("indptr", np.int32, (rows + 1,), 0, len(data))
        rising = indptr[0] == 0 and indptr[-1] == len(data) and (np.diff(indptr) >= 0).all()
        part.require(rising, "indptr", "must rise from 0 to the number of entries")
        matrix = csr_array((data, indices, indptr), shape=(rows, columns))
        part.require(matrix.has_canonical_format, "indices", "must rise within each row")
        return matrix

    def _get(self, key: str) -> Any:
        self.require(key in self._fields, key, "is missing")
        value = self._fields[key]
        return value.read() if isinstance(value, LazyArray) else value

    def _list(self, key: str, types: tuple[type, ...], noun: str, length: int | None) -> list[Any]:
        value = self._get(key)
        sound = isinstance(value, list) and all(issubclass(t, types) for t in set(map(type, value)))
        self.require(sound, key, f"must be a list of {noun}")
        self.require(length in (None, len(value)), key, f"has {len(value)} entries, not {length}")
        return value

    def _within(
        self, key: str, least: float, most: float, low: float | None, high: float | None
    ) -> None:
        self.require(low is None or least >= low, key, f"holds {least}, which is below {low}")
        self.require(high is None or most <= high, key, f"holds {most}, which is above {high}")


def counts_state(counts: "csr_array", dtype: DTypeLike = np.int32) -> dict[str, Any]:
    """A sparse matrix of counts or weights in the form that `Section.counts` reads."""
    counts = counts.tocsr()
    if not (counts.has_canonical_format and counts.data.all()):
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    if max(counts.nnz, counts.data.max(initial=0)) > _INT32_MAX:
        raise InputError("A .grove file holds counts below 2**31. Fit fewer or shorter items.")
    return {
        "rows": counts.shape[0],
        "columns": counts.shape[1],
        "indptr": counts.indptr.astype(np.int32, copy=False),
        "indices": counts.indices.astype(np.int32, copy=False),
        "data": counts.data.astype(dtype, copy=False),
    }


def _is_json(value: Any) -> bool:
    pending = [value]
    while pending:
        entry = pending.pop()
        if isinstance(entry, np.ndarray | LazyArray):
            return False
        if isinstance(entry, list | dict):
            pending.extend(entry.values() if isinstance(entry, dict) else entry)
    return True
