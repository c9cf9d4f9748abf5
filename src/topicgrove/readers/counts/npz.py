"""A sparse matrix that `scipy.sparse.save_npz` wrote."""

import math
import zipfile
from pathlib import Path
from typing import Any

from numpy.lib import format as npy
from scipy import sparse

from topicgrove.errors import InputError
from topicgrove.readers.counts.entries import Parsed, check_shape
from topicgrove.readers.matrices import checked_counts
from topicgrove.storage.inputs import record

MAX_UNPACKED_BYTES = 8_000_000_000

_SAVE = "Save the counts with `scipy.sparse.save_npz(path, scipy.sparse.csr_array(counts))`."


def read_npz(path: Path, encoding: str | None) -> Parsed:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(path, archive)
        with record(path).open("rb") as file:
            matrix = sparse.load_npz(file)  # Which never unpickles.
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{path} does not fit in memory, though it is within the limit of "
            f"{MAX_UNPACKED_BYTES:,} bytes, unpacked. Use fewer items."
        ) from None
    except Exception as error:  # zipfile, NumPy and SciPy raise a dozen kinds between them.
        raise InputError(
            f"{path} is damaged, or no sparse matrix ({error!s:.200}). {_SAVE}"
        ) from None
    if matrix.ndim == 2:
        check_shape(path, matrix.shape[0], matrix.shape[1], matrix.data.size)
    return Parsed(checked_counts(matrix, str(path)))


def _check_members(path: Path, archive: zipfile.ZipFile) -> None:
    """NumPy allocates what an array's header claims, so that must be what the member holds."""
    if "format.npy" not in archive.namelist():
        raise InputError(f"{path} holds no sparse matrix. {_SAVE}")
    if (size := sum(member.file_size for member in archive.infolist())) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}. "
            "Use fewer items."
        )
    for member in archive.infolist():
        with archive.open(member) as file:
            is_first = npy.read_magic(file) == (1, 0)
            header: Any = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = header(file)
        if dtype.hasobject:
            raise InputError(f"{path} holds pickled objects, which are not read. {_SAVE}")
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size:
            raise ValueError(f"{member.filename} claims the shape {shape}")
